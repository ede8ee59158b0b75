"""Every example in the docs and in the modules runs on the lab, and the README's output is what the lab gives."""

from __future__ import annotations

import importlib
import re

import pytest
import yaml

from support.manual import ROOT, blocks, open_lab
from support.modules import PLUGINS
from support.playbooks import on_localhost, run_playbook

# Their examples need a setting that these tests make, and run them in.
RUN_ELSEWHERE = {
    "docs/inventory.md": "tests/inventory",
    "docs/migration.md": "tests/peers",
    "docs/fleet.md": "below",
    "docs/capacity.md": "below",
    **dict.fromkeys(("README.md", "docs/first-login.md", "docs/from-inventory.md"), "test_ways_in.py"),
    "docs/molecule.md": "test_molecule.py",
}
PAGES = [
    str(path.relative_to(ROOT)) for pattern in ("*.md", "docs/*.md", "roles/*/*.md") for path in ROOT.glob(pattern)
]


@pytest.fixture
def lab(tmp_path):
    """Runs examples against all three simulators, one after the other, and returns the clouds and the run."""
    with open_lab(tmp_path) as opened:

        def run(examples):
            documents = [yaml.safe_load(example) for example in examples]
            plays = [play for items in documents for play in (items if "hosts" in items[0] else [on_localhost(*items)])]
            return run_playbook(plays, opened.environment, tmp_path)

        run.clouds = opened.clouds
        yield run


@pytest.mark.parametrize("page", sorted(page for page in PAGES if blocks(page, "yaml") and page not in RUN_ELSEWHERE))
def test_the_examples_of_a_page(lab, page):
    playbook_run = lab(blocks(page, "yaml"))

    assert playbook_run.status == 0, playbook_run.output
    assert playbook_run.records


@pytest.mark.parametrize("module", ["gce_instance", "linode_instance", "openstack_server"])
def test_the_examples_of_a_module_and_its_info_module(lab, module):
    playbook_run = lab(
        importlib.import_module(f"{PLUGINS}.modules.{module}{ending}").EXAMPLES for ending in ("", "_info")
    )

    assert playbook_run.status == 0, playbook_run.output
    assert lab.clouds[module.split("_")[0]].gateway.writes


def test_the_failure_in_the_readme_is_real(openstack):
    openstack.operator.allow("address", 2)

    result = openstack.run("web[1:3]", auto_ip=True, preflight=False)

    def in_general(text):
        return re.sub(r"[0-9a-f-]{36}|web\d", "*", text).strip()

    assert in_general(result["msg"]) == in_general(blocks("README.md", "text")[0])


def test_the_examples_of_a_fleets_life_do_what_they_say(lab):
    *changes, removal = blocks("docs/fleet.md", "yaml")
    linode = lab.clouds["linode"]

    assert lab(changes).status == 0

    fleet = {name: (each.size, each.image) for name, each in linode.instances().items() if name != "runner-4711"}
    assert fleet == dict.fromkeys(("cp1", "wk1", "wk2"), ("g6-standard-1", "linode/debian13"))
    assert sorted(each.size for each in linode.held("volume")) == ["10", "10", "20", "20", "20"]
    assert sorted(each.name for each in linode.operator.disruptions() if each.wipes) == ["cp1", "wk1", "wk2", "wk2"]

    assert lab([removal]).status == 0

    assert [each.name for each in linode.held()] == ["runner-4711"]


def test_the_examples_of_capacity_do_what_they_say(lab):
    gce = lab.clouds["gce"]
    volume, address = gce.operator.create_volume("ledger"), gce.operator.create_address()

    playbook_run = lab(
        each.replace("{{ ledger_address }}", address.ips[0]) for each in blocks("docs/capacity.md", "yaml")
    )

    assert playbook_run.status == 0, playbook_run.output
    zones = {name: each.location[-1] for name, each in gce.instances().items()}
    assert [zones[f"runner{number}"] for number in "123"] == list("aaa")
    assert sorted(zones[f"db{number}"] for number in "1234") == list("aabb")
    assert sorted(name for name in zones if name.startswith("pool")) == ["pool1", "pool2", "pool3"]
    own = {each.attached_to for each in gce.held() if each.id in (volume.id, address.id)}
    assert own == {gce.instances()["ledger1"].id}
