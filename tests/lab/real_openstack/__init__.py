"""A real OpenStack on loopback. Only the hypervisor, the network agents and the disks are stood in for."""

from __future__ import annotations

from .deployment import Deployment
from .proxy import RealOpenStack

__all__ = ["Deployment", "RealOpenStack"]
