"""A simulated Compute Engine."""

from __future__ import annotations

from .simulator import GceSimulator
from .switches import Knobs, Quirks

__all__ = ["GceSimulator", "Knobs", "Quirks"]
