"""Ansible reads some lists of providers from YAML, so they cannot come from the registry. They must agree with it."""

from __future__ import annotations

import importlib
from pathlib import Path

import pytest
import yaml

from ansible_collections.hardened.cloud.plugins.module_utils._names.rules import RULES
from ansible_collections.hardened.cloud.plugins.module_utils._providers.registry import PROVIDERS

ROOT = Path(__file__).parents[2]


def test_every_provider_package_is_registered_with_its_name_rule():
    packages = {path.parent.name for path in ROOT.glob("plugins/module_utils/_providers/*/provider.py")}

    assert packages == set(PROVIDERS)
    assert {name: each.provider.capabilities.rule for name, each in PROVIDERS.items()} == RULES


@pytest.mark.parametrize("plugin", ["inventory.instances", "filter.safe_name", "test.valid_name"])
def test_the_plugins_offer_every_provider(plugin):
    documentation = importlib.import_module(f"ansible_collections.hardened.cloud.plugins.{plugin}").DOCUMENTATION

    assert set(yaml.safe_load(documentation)["options"]["provider"]["choices"]) == set(PROVIDERS)


def test_the_role_and_the_action_groups_cover_every_provider():
    role = yaml.safe_load((ROOT / "roles/launch/meta/argument_specs.yml").read_text())["argument_specs"]["main"]
    action_groups = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]

    assert set(role["options"]["launch_provider"]["choices"]) == set(PROVIDERS)
    assert {path.stem for path in ROOT.glob("roles/launch/tasks/providers/*.yml")} == set(PROVIDERS)
    assert set(action_groups) == set(PROVIDERS)
