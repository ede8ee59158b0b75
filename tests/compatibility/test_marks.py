"""Resources that a released version has marked must be found, finished and deleted by every later one.

Each marks-v*.json holds what one half-made instance had in each cloud. Add a file for a new version; never edit one.
"""

from __future__ import annotations

import json
from pathlib import Path

import pytest

FIXTURES = sorted(Path(__file__).parent.glob("marks-v*.json"))
VOLUMES = [{"name": "data", "size": 10}, {"name": "scratch", "size": 10, "keep": False}]


def plant(site, kind, name, fields):
    operator = site.operator
    if site.profile.provider != "openstack":
        takes_name = kind != "address" or site.profile.provider == "gce"
        getattr(operator, f"create_{kind}")(*([name] if takes_name else []), **fields)
    elif kind == "instance":
        operator.make("compute", "/servers", "server", {"name": name, **operator.smallest_server, **fields})
    elif kind == "volume":
        operator.make("volume", "/volumes", "volume", {"name": name, "size": 10, **fields})
    else:
        pool = operator.named("network", "/networks", "public")["id"]
        operator.make("network", "/floatingips", "floatingip", {"floating_network_id": pool, **fields})


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_released_marks_are_found_finished_and_deleted(simulator, fixture):
    for resource in json.loads(fixture.read_text())[simulator.profile.provider]:
        plant(simulator, **resource)
    planted = {each.id for each in simulator.held()}

    (found,) = simulator.info(all=True, deployment="Shop.eu")["instances"]

    assert (found["name"], found["group"]) == ("web1", "Web_Servers")
    assert {each["id"] for each in found["resources"]} == planted

    simulator.ok("web1", deployment="Shop.eu", data_volumes=VOLUMES, **simulator.profile.address)

    assert {each.id for each in simulator.held()} == planted
    assert {each.attached_to for each in simulator.held() if each.kind != "instance"} == {found["id"]}

    simulator.ok("web1", deployment="Shop.eu", state="absent")

    assert [each.name.startswith("web1-data-") for each in simulator.held()] == [True]
    simulator.ok("web1", deployment="Shop.eu", state="absent", purge_volumes=True)
    assert simulator.operator.holdings() == []
