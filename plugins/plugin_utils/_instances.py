# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The action of the instance modules."""

from __future__ import annotations

from ._progress import ProgressAction


class InstanceAction(ProgressAction):
    """Runs the module with live progress."""
