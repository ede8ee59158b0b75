"""A real SSH server for the lab's running instances."""

from __future__ import annotations

from .machine import NEVER, Quirks
from .server import SshServer
from .session import Login

__all__ = ["NEVER", "Login", "Quirks", "SshServer"]
