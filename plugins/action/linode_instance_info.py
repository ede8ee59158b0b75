# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..plugin_utils._in_place import InPlaceAction


class ActionModule(InPlaceAction):
    """Runs linode_instance_info."""
