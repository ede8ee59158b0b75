# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: instances
short_description: The instances of a deployment on GCE, OpenStack or Linode, in the groups they were launched in
version_added: 1.0.0
description:
  - Lists the instances of a deployment, and puts each in the group that it was launched in. The group is stored in
    the cloud, so the plugin works from any machine.
  - A group whose name is not a valid variable name, such as C(web-servers), appears under that name and also with
    underscores, as C(web_servers).
  - A misspelt setting is an error, and so is a module option that is not under O(options). Any other unknown key is
    ignored with a warning.
  - The file's name must end in C(hardened.yml) or C(hardened.yaml).
  - Each host gets C(hardened_provider), C(hardened_name), C(hardened_id), C(hardened_status), C(hardened_public_ip),
    C(hardened_private_ip), C(hardened_ipv6), C(hardened_location), C(hardened_group), C(hardened_deployment),
    C(hardened_created_at), C(hardened_expires_at), C(hardened_resources) and C(hardened_details), as the provider's
    C(_info) module returns them.
  - SSH stores each host's key under the id of its instance, with the same C(HostKeyAlias) as the C(launch) role.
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
      - Without C(names), the whole deployment is read. If the zone or region is also left out, every one is read.
      - With C(all_deployments=true), every deployment is read.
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
      - They go into each host's C(ansible_ssh_common_args), after its key alias. That host variable overrides a group
        variable of the same name, and Ansible's own setting.
    type: str
    default: ""
notes:
  - If the cloud cannot be read, the source fails and adds no host. Ansible reports a failed inventory source as a
    warning and continues, unless C(any_unparsed_is_failed) is set in the C([inventory]) section of its configuration.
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
import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleParserError
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import set_fallbacks
from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils._ansible.options import (
    by_name_and_alias,
    how_options_were_given,
    misreading_warnings,
    without_blanks,
)
from ..module_utils._ansible.secrets import masked, secrets_in, with_inner_secrets_marked
from ..module_utils._ansible.values import parse_mappings, remove_unusable
from ..module_utils._engine.info import read_info
from ..module_utils._engine.model.errors import Record
from ..module_utils._engine.requests.runtime import Runtime
from ..module_utils._names.errors import quote
from ..module_utils._names.suggest import did_you_mean
from ..module_utils._providers.registry import PROVIDERS
from ..plugin_utils._hosts import address_of, host_key_alias, host_name_error
from ..plugin_utils._names import inert, unwrap

# The SDKs read environment variables with these prefixes, so the same options can reach different accounts.
SDK_VARIABLES = ("OS_", "GCP_", "GOOGLE_", "CLOUDSDK_")
GROUP_NAME = re.compile(r"\w[\w.-]*", re.ASCII)
TYPO_SIMILARITY = 0.75  # Any lower, and `hostnames`, a setting of other plugins, would count as a typo of `names`.


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):
    NAME = "hardened.cloud.instances"
    inventory: Any

    def verify_file(self, path: str) -> bool:
        return path.endswith(("hardened.yml", "hardened.yaml")) and bool(super().verify_file(path))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._check_keys(self._read_config_data(path), path)
        self.templar.available_variables = self._vars or {}
        query = _Query(self.get_option("provider"), self.templar.template(self.get_option("options")))
        if self.get_option("cache"):
            key = f"{self.get_cache_key(path)}_{query.fingerprint()}"
            found = self._cache.get(key) if cache else None
            if found is None:
                found = self._cache[key] = query.read()
        else:
            found = query.read()
        for warning in (*query.warnings, *found["warnings"]):
            self.display.warning(f"{path}: {warning}")
        # This comes after the cache, because a cache does not record that text must not be templated.
        for instance in self._usable_as_hosts(_map_text(found["instances"], inert), path):
            self._add(instance)

    def _check_keys(self, config: Mapping[Any, Any], path: str) -> None:
        """Ansible ignores unknown keys. A misplaced `deployment` would then list the hosts of another deployment."""
        module_options = {name for each in PROVIDERS.values() for name in by_name_and_alias(each.info_spec)}
        options = self.get_option("options")
        unused = {*self.option_definitions, *module_options} - {*config, *options}
        errors = []
        for key, value in config.items():
            # A file may repeat an option at the top, to define a YAML anchor for it.
            if key in self.option_definitions or (key in options and options[key] == value):
                continue
            unknown = f"{quote(str(key))} is not a setting of this plugin."
            meant = key if key in module_options else did_you_mean(str(key), unused, similarity=TYPO_SIMILARITY)
            if meant == key:
                errors.append(f"{unknown} Move it under 'options'.")
            elif meant:
                place = " under 'options'" if meant in module_options else ""
                errors.append(f"{unknown} Did you mean {quote(meant)}{place}?")
            else:
                self.display.warning(f"{path}: {unknown} It is ignored.")
        if errors:
            raise AnsibleParserError(" ".join(errors))

    def _usable_as_hosts(self, instances: list[Record], path: str) -> Iterator[Record]:
        by_name = defaultdict(list)
        for instance in instances:
            by_name[instance["name"]].append(instance)
        for name, same_name in by_name.items():
            if error := host_name_error(name):
                self.display.warning(f"{path}: {quote(name)} is left out. {error}")
            elif len(same_name) == 1:
                yield same_name[0]
            else:
                ids = ", ".join(each["id"] for each in same_name)
                self.display.warning(
                    f"{path}: {quote(name)} is left out, because {len(same_name)} instances have that name: {ids}. "
                    "Delete or rename all but one, or give a deployment and a location that hold only one."
                )

    def _add(self, instance: Record) -> None:
        name, provider = instance["name"], self.get_option("provider")
        self.inventory.add_host(name)
        if group := instance["group"]:
            self.inventory.add_host(name, self.inventory.add_group(self._sanitize_group_name(group)))
            if GROUP_NAME.fullmatch(group):  # Anyone who may edit an instance may put any text into its mark.
                self.inventory.add_host(name, self.inventory.add_group(group))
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
            self.display.warning(f"{quote(name)} has no {missing}, so Ansible will try to resolve its name.")


class _Query:
    """Validates the file's `options` and reads the cloud, in the same way as the provider's `_info` module."""

    def __init__(self, provider: str, options: Mapping[str, Any]) -> None:
        self._make_provider, spec = PROVIDERS[provider]
        given = _map_text(options, str.__str__)
        parse_mappings(given, spec)
        self.warnings = list(misreading_warnings(given, spec))
        self._as_given = how_options_were_given(given, spec)
        given = without_blanks(given, spec)
        set_fallbacks(spec, given)
        self._refused = remove_unusable(given, spec)
        if not given.keys() & {"all", "names", *spec["names"]["aliases"]}:
            given["all"] = True
        spec = with_inner_secrets_marked(spec, given)
        checked = ArgumentSpecValidator(spec).validate(given)
        self._params = checked.validated_parameters
        self._secrets = secrets_in(self._params, spec)
        if checked.error_messages:
            raise AnsibleParserError(self._masked(f"Invalid options for {provider}: {checked.errors.msg}"))

    def read(self) -> Record:
        params = {**self._params, **self._as_given, "refused": self._refused}
        report = read_info(params, self._make_provider(self._params), Runtime())
        if report.failed:
            raise AnsibleParserError(self._masked(report.result["msg"]))
        return {
            # Names and addresses are not masked, because Ansible would then connect to the wrong host.
            "instances": [
                {**each, "details": _map_text(each["details"], self._masked)} for each in report.result["instances"]
            ],
            "warnings": [self._masked(warning) for warning in report.warnings],
        }

    def fingerprint(self) -> str:
        """A cache key that differs between accounts. The hash is slow on purpose, as its input may hold a password."""
        variables = {name: value for name, value in os.environ.items() if name.startswith(SDK_VARIABLES)}
        text = json.dumps([self._params, self._as_given, variables], sort_keys=True, default=str)
        return hashlib.pbkdf2_hmac("sha256", text.encode(), InventoryModule.NAME.encode(), 200_000, dklen=6).hex()

    def _masked(self, text: str) -> str:
        return masked(text, self._secrets)


def _map_text(value: object, change: Callable[[str], str]) -> Any:
    """Copies `value` into plain lists and dicts, and applies `change` to every string, including keys."""
    value = unwrap(value)
    if isinstance(value, Mapping):
        return {_map_text(key, change): _map_text(item, change) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_map_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
