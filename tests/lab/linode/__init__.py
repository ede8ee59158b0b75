"""A simulated Linode account, served as API v4."""

from __future__ import annotations

from .knobs import Knobs, Quirks
from .simulator import LinodeSimulator

__all__ = ["Knobs", "LinodeSimulator", "Quirks"]
