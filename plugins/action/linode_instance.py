# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

from ..module_utils._names.rules import LINODE
from ..plugin_utils._instances import Cloud, InstanceAction


class ActionModule(InstanceAction):
    rule = LINODE

    def load_cloud(self) -> Cloud:
        from ..module_utils._linode.options import INSTANCE_SPEC
        from ..module_utils._linode.provider import Linode

        return INSTANCE_SPEC, Linode
