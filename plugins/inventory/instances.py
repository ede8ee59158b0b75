# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: instances
short_description: The instances of a deployment on GCE, OpenStack or Linode, in the groups they were launched in
version_added: 1.0.0
description:
  - Reads one deployment in one location, and puts each instance in the group that its ownership mark names. Nothing but
    the cloud is consulted, so it works from any machine.
  - The file's name must end in C(hardened.yml) or C(hardened.yaml).
  - Each host gets C(hardened_provider), C(hardened_name), C(hardened_id), C(hardened_status), C(hardened_public_ip),
    C(hardened_private_ip), C(hardened_ipv6), C(hardened_location), C(hardened_group), C(hardened_deployment),
    C(hardened_resources) and C(hardened_details), as the provider's C(_info) module returns them.
  - Each host's key is kept under its instance's id, with the C(HostKeyAlias) that the C(launch) role uses.
  - Instances that share a name, or have one that Ansible would misread, such as C(localhost), are left out with a
    warning.
author: hardened.cloud contributors (!UNKNOWN)
requirements:
  - The provider's SDK, in the Python that runs Ansible
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Marks the file as one for this plugin.
    type: str
    required: true
    choices: [hardened.cloud.instances]
  provider:
    description: The cloud to read.
    type: str
    required: true
    choices: [gce, linode, openstack]
  options:
    description:
      - The options of the provider's C(_info) module, with the same aliases and environment variables.
      - Without C(names), the whole deployment is read.
      - Values may be vaulted, and may be templates that use lookups and extra variables.
    type: dict
    default: {}
  address:
    description:
      - Which address becomes C(ansible_host).
      - V(auto) is the first of V(public), V(private) and V(ipv6) that the host has.
    type: str
    default: auto
    choices: [auto, public, private, ipv6]
  ssh_common_args:
    description:
      - More options for C(ssh), such as a bastion or a C(UserKnownHostsFile).
      - They go into each host's C(ansible_ssh_common_args), after its key alias. That variable outranks the one of a
        group, and Ansible's own setting.
    type: str
    default: ""
notes:
  - A cloud that cannot be read is an error, and adds no host. Ansible itself turns any inventory source's error into a
    warning and goes on, unless C(any_unparsed_is_failed) is set in the C([inventory]) section of its configuration.
seealso:
  - module: hardened.cloud.gce_instance_info
  - module: hardened.cloud.linode_instance_info
  - module: hardened.cloud.openstack_server_info
"""

EXAMPLES = r"""
# shop.hardened.yml
plugin: hardened.cloud.instances
provider: linode
options:
  deployment: shop
  region: us-east
groups:
  launched: hardened_status == 'running'
keyed_groups:
  - key: hardened_details.type
    prefix: size
compose:
  ansible_user: "'root'"
"""

import hashlib
import json
import os
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils._ansible import MakeProvider
from ..module_utils._engine.records import Record
from ..module_utils._engine.runtime import Runtime
from ..module_utils._engine.survey import survey
from ..module_utils._gce.options import INFO_SPEC as GCE_SPEC
from ..module_utils._gce.provider import Gce
from ..module_utils._linode.options import INFO_SPEC as LINODE_SPEC
from ..module_utils._linode.provider import Linode
from ..module_utils._names.errors import quote
from ..module_utils._openstack.options import INFO_SPEC as OPENSTACK_SPEC
from ..module_utils._openstack.provider import OpenStack
from ..module_utils._options import ArgumentSpec, without_blanks
from ..module_utils._secrets import secrets_in, with_inner_secrets_marked
from ..plugin_utils._names import inert, unwrap
from ..plugin_utils._role.hosts import address_of, host_key_alias, objection_to_host_name

PROVIDERS: dict[str, tuple[ArgumentSpec, MakeProvider]] = {
    "gce": (GCE_SPEC, Gce),
    "linode": (LINODE_SPEC, Linode),
    "openstack": (OPENSTACK_SPEC, OpenStack),
}
# Variables that the SDKs read for themselves, and that can lead the same options to another account.
SDK_VARIABLES = ("OS_", "GOOGLE_", "CLOUDSDK_")


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "hardened.cloud.instances"
    inventory: Any

    def verify_file(self, path: str) -> bool:
        return path.endswith(("hardened.yml", "hardened.yaml")) and bool(super().verify_file(path))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        self.templar.available_variables = self._vars or {}
        query = _Query(self.get_option("provider"), self.templar.template(self.get_option("options")))
        if self.get_option("cache"):
            key = f"{self.get_cache_key(path)}_{query.fingerprint()}"
            found = self._cache.get(key) if cache else None
            if found is None:
                found = self._cache[key] = query.read()
        else:
            found = query.read()
        for warning in found["warnings"]:
            self.display.warning(f"{path}: {warning}")
        # Here and not in the reading, because a cache forgets which text is no template.
        for instance in self._fit_to_be_hosts(_map_text(found["instances"], inert), path):
            self._add(instance)

    def _fit_to_be_hosts(self, instances: list[Record], path: str) -> Iterator[Record]:
        by_name = defaultdict(list)
        for instance in instances:
            by_name[instance["name"]].append(instance)
        for name, namesakes in by_name.items():
            if objection := objection_to_host_name(name, in_file=False):
                self.display.warning(f"{path}: {quote(name)} is left out. {objection.message}")
            elif len(namesakes) == 1:
                yield namesakes[0]
            else:
                ids = ", ".join(each["id"] for each in namesakes)
                self.display.warning(
                    f"{path}: {quote(name)} is left out, because {len(namesakes)} instances have that name: {ids}. "
                    "Delete or rename all but one."
                )

    def _add(self, instance: Record) -> None:
        name, provider = instance["name"], self.get_option("provider")
        self.inventory.add_host(name)
        if instance["group"]:
            # Whoever may edit an instance may edit its mark.
            self.inventory.add_host(name, self.inventory.add_group(self._sanitize_group_name(instance["group"])))
        variables = {f"hardened_{key}": value for key, value in {"provider": provider, **instance}.items()}
        alias = shlex.quote(f"HostKeyAlias={host_key_alias(provider, instance)}")
        own = self.templar.template(self.get_option("ssh_common_args"))
        variables["ansible_ssh_common_args"] = inert(f"-o {alias} -o CheckHostIP=no {own}".rstrip())
        wanted = self.get_option("address")
        if address := address_of(instance, wanted):
            variables["ansible_host"] = address
        for key, value in variables.items():
            self.inventory.set_variable(name, key, value)

        strict = self.get_option("strict")
        self._set_composite_vars(self.get_option("compose"), variables, name, strict)
        self._add_host_to_composed_groups(self.get_option("groups"), variables, name, strict)
        self._add_host_to_keyed_groups(self.get_option("keyed_groups"), variables, name, strict)
        if instance["status"] == "running" and "ansible_host" not in self.inventory.get_host(name).vars:
            missing = "address" if wanted == "auto" else f"{wanted} address"
            self.display.warning(f"{quote(name)} has no {missing}, so Ansible will look its name up.")


class _Query:
    """The file's `options`, taken as the provider's `_info` module would take them."""

    def __init__(self, provider: str, options: Mapping[str, Any]) -> None:
        spec, self._make_provider = PROVIDERS[provider]
        given = without_blanks(_map_text(options, str.__str__), spec)
        if not given.keys() & {"all", "names", *spec["names"]["aliases"]}:
            given["all"] = True
        spec = with_inner_secrets_marked(spec, given)
        checked = ArgumentSpecValidator(spec).validate(given)
        self._params = checked.validated_parameters
        self._secrets = sorted(secrets_in(self._params, spec), key=len, reverse=True)
        if checked.error_messages:
            raise AnsibleParserError(self._masked(f"Invalid options for {provider}: {checked.errors.msg}"))

    def read(self) -> Record:
        report = survey(self._params, self._make_provider(self._params), Runtime())
        if report.failed:
            raise AnsibleParserError(self._masked(report.result["msg"]))
        return {
            # Names and addresses are spared: masking one would lead Ansible to the wrong host.
            "instances": [
                {**each, "details": _map_text(each["details"], self._masked)} for each in report.result["instances"]
            ],
            "warnings": [self._masked(warning) for warning in report.warnings],
        }

    def fingerprint(self) -> str:
        """Keeps one account's hosts from being served for another. Slow, because a password may be part of it."""
        variables = {name: value for name, value in os.environ.items() if name.startswith(SDK_VARIABLES)}
        text = json.dumps([self._params, variables], sort_keys=True, default=str)
        return hashlib.pbkdf2_hmac("sha256", text.encode(), InventoryModule.NAME.encode(), 200_000, dklen=6).hex()

    def _masked(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "********")
        return text


def _map_text(value: object, change: Callable[[str], str]) -> Any:
    """A copy in plain containers, with every key and value that is text changed."""
    value = unwrap(value)
    if isinstance(value, Mapping):
        return {_map_text(key, change): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
