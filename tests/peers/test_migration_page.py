"""docs/migration.md, held to the peers as they are released and to our own argument specs."""

from __future__ import annotations

import importlib
import re

import pytest
import yaml
from ansible.parsing.plugin_docs import read_docstring

from peers import install
from support.modules import PLUGINS

PAGE = (install.TESTS.parent / "docs/migration.md").read_text()
SECTIONS = {text.split("\n", 1)[0]: text for text in PAGE.split("\n## ")[1:]}
OUR_PROVIDER = {
    **{module: provider for provider, module in install.MODULES.items()},
    "gce": "gce",
    "linode.cloud.instance": "linode",
}


def table(peer, heading):
    lines = SECTIONS[peer].split(f"| {heading} |")[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]


def quoted(cell):
    return re.findall(r"`([^`]+)`", cell)


def released(provider):
    """The peer's options, and what it returns."""
    namespace, collection, module = install.MODULES[provider].split(".")
    plugins = install.installed() / "ansible_collections" / namespace / collection / "plugins"
    documents = read_docstring(str(plugins / f"modules/{module}.py"))
    options = set(documents["doc"]["options"])
    if provider == "openstack":
        fragment = (plugins / "doc_fragments/openstack.py").read_text()
        options |= set(
            yaml.safe_load(re.search(r"DOCUMENTATION = r?('''|\"\"\")(.*?)\1", fragment, re.S)[2])["options"]
        )
    return options, documents["returndocs"]


@pytest.mark.parametrize(("provider", "peer"), install.MODULES.items())
def test_each_option_and_return_key_of_the_peer_is_mapped(provider, peer):
    options, returns = released(provider)
    inner = {f"{key}.{name}" for key, value in returns.items() for name in value.get("contains", ())}

    assert f"Version {install.version(provider)}," in SECTIONS[peer]
    assert sorted(name for row in table(peer, "Option") for name in quoted(row[0])) == sorted(options)
    assert {name for row in table(peer, "Return key") for name in quoted(row[0])} - inner == set(returns)


@pytest.mark.parametrize(("peer", "provider"), OUR_PROVIDER.items())
def test_we_have_what_the_page_says_and_lack_the_rest(peer, provider):
    spec = importlib.import_module(f"{PLUGINS}.module_utils._providers.{provider}.options").INSTANCE_SPEC
    accepted = {*spec, *(alias for option in spec.values() for alias in option.get("aliases", ()))}

    for theirs, ours, difference in table(peer, "Option"):
        if ours == "none":
            assert not accepted & set(quoted(theirs))
        else:
            assert set(quoted(theirs if ours == "same" else ours)) <= set(spec)
        if difference.startswith("The old name"):
            assert set(quoted(theirs)) <= accepted
