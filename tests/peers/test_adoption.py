"""Taking over from the peers, on the simulators."""

from __future__ import annotations

import re
import subprocess
import sys

import pytest
import yaml

from peers import install
from peers.guard.sitecustomize import guarded
from peers.tasks import peer_task
from support import sites
from support.playbooks import on_localhost

# The one write that sets the mark. It restarts nothing.
MARKING = {
    "gce": r"POST .*/instances/[^/]+/setMetadata",
    "linode": r"PUT /v4/linode/instances/\d+",
    "openstack": r"(POST|PUT) /compute/v2.1/servers/[^/]+/metadata(/[^/]+)?",
}


@pytest.fixture
def site(request, tmp_path):
    with sites.simulated(request.param, tmp_path, boot_seconds=0) as opened:
        install.admit(opened)
        yield opened


def play(site, *tasks):
    played = site.play([on_localhost(*tasks)])
    assert played.status == 0, played.output


@pytest.mark.parametrize("site", install.MODULES, indirect=True)
def test_adopt_takes_over_what_a_peer_made_without_a_reboot(site):
    play(site, peer_task(site.profile.provider, "web1"))
    site.cloud.strict = True
    made = site.instances()["web1"]
    assert made.status == "running"
    refused = site.run("web1", state="absent")
    assert ({error["code"] for error in refused["errors"]}, refused.writes) == ({"conflict"}, [])

    adopted = site.ok("web1", adopt=True)

    [write] = adopted.writes
    assert re.fullmatch(MARKING[site.profile.provider], f"{write.request.method} {write.request.path}")
    assert adopted.of("web1")["drift"] == []
    assert site.instances() == {"web1": made}
    site.ok("web1", state="absent")
    assert site.instances() == {}


@pytest.mark.parametrize("site", ["openstack"], indirect=True)
def test_a_server_that_the_peer_has_wiped_is_torn_down_whole(site):
    volumes = [{"name": "data", "size": 1, "keep": False}]
    site.ok("web1", auto_ip=True, tags="web", metadata={"tier": "front"}, data_volumes=volumes)
    play(site, peer_task("openstack", "web1"))
    wiped = site.instances()["web1"].raw
    assert (wiped["tags"], wiped["metadata"]) == ([], {})
    assert site.run("web1", state="absent").failed
    assert sorted(held.kind for held in site.held()) == ["address", "instance", "volume"]

    site.ok("web1", state="absent", adopt=True)

    assert site.operator.holdings() == []


def test_the_pages_example_marks_existing_servers(openstack):
    page = (install.TESTS.parent / "docs/migration.md").read_text()
    made = {name: openstack.operator.create_instance(name) for name in ("web1", "web2")}

    play(openstack, *yaml.safe_load(re.search(r"```yaml\n(.*?)```", page, re.S)[1]))

    assert openstack.instances() == made
    assert all("hardened.cloud" in held.raw["metadata"] for held in openstack.instances().values())


def test_the_guard_resolves_only_loopback():
    asked = []
    resolve = guarded(lambda host, port: asked.append(host))

    resolve("127.0.0.1", 80)
    for host in ("cloud.invalid", "127.0.0.1.invalid"):
        with pytest.raises(PermissionError):
            resolve(host, 443)

    assert asked == ["127.0.0.1"]


@pytest.mark.parametrize("site", ["gce"], indirect=True)
def test_the_guard_is_in_every_python_of_a_site(site):
    command = [sys.executable, "-c", "import socket; print(socket.getaddrinfo.__module__)"]

    assert subprocess.check_output(command, env=site.environment, text=True) == "sitecustomize\n"
