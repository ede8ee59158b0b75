# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Every provider, by the name that users give it.

A module imports its own provider directly, so that its payload holds no other cloud's code.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._engine.provider.interface import Provider
from .gce.options import INFO_SPEC as GCE_INFO_SPEC
from .gce.provider import Gce
from .linode.options import INFO_SPEC as LINODE_INFO_SPEC
from .linode.provider import Linode
from .openstack.options import INFO_SPEC as OPENSTACK_INFO_SPEC
from .openstack.provider import OpenStack


class Registration(NamedTuple):
    provider: Callable[[Mapping[str, Any]], Provider]
    info_spec: dict[str, dict[str, Any]]


PROVIDERS = {
    "gce": Registration(Gce, GCE_INFO_SPEC),
    "linode": Registration(Linode, LINODE_INFO_SPEC),
    "openstack": Registration(OpenStack, OPENSTACK_INFO_SPEC),
}
