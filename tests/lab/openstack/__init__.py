"""A simulated OpenStack: Keystone, Nova, Glance, Neutron and Cinder behind one address."""

from __future__ import annotations

from .simulator import OpenStackSimulator

__all__ = ["OpenStackSimulator"]
