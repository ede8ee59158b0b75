"""The cloud modules' RETURN blocks are copies of one source."""

from __future__ import annotations

from ansible_collections.hardened.cloud.plugins.module_utils._providers.registry import PROVIDERS
from tools.write_returns import cloud_modules, with_return_block


def test_every_cloud_module_has_the_return_block_of_the_source():
    modules = cloud_modules()

    outdated = [module.name for module in modules if module.read_text() != with_return_block(module)]

    assert len(modules) == 2 * len(PROVIDERS)
    assert outdated == [], "Edit tests/tools/returns/, and run `make returns`."
