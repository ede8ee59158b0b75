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
def cloud(request, tmp_path):
    with sites.simulated(request.param, tmp_path, boot_seconds=0) as opened:
        install.admit(opened)
        yield opened


def play(cloud, *tasks):
    playbook_run = cloud.play([on_localhost(*tasks)])
    assert playbook_run.status == 0, playbook_run.output


@pytest.mark.parametrize("cloud", install.MODULES, indirect=True)
def test_adopt_takes_over_what_a_peer_made_without_a_reboot(cloud):
    play(cloud, peer_task(cloud.profile.provider, "web1"))
    cloud.backend.strict = True
    made = cloud.instances()["web1"]
    assert made.status == "running"
    refused = cloud.run("web1", state="absent")
    assert ({error["code"] for error in refused["errors"]}, refused.writes) == ({"conflict"}, [])

    adopted = cloud.ok("web1", adopt=True)

    [write] = adopted.writes
    assert re.fullmatch(MARKING[cloud.profile.provider], f"{write.request.method} {write.request.path}")
    assert adopted.of("web1")["drift"] == []
    assert cloud.instances() == {"web1": made}
    cloud.ok("web1", state="absent")
    assert cloud.instances() == {}


@pytest.mark.parametrize("cloud", ["openstack"], indirect=True)
def test_a_server_that_the_peer_has_wiped_is_torn_down_whole(cloud):
    volumes = [{"name": "data", "size": 1, "keep": False}]
    cloud.ok("web1", auto_ip=True, tags="web", metadata={"tier": "front"}, data_volumes=volumes)
    play(cloud, peer_task("openstack", "web1"))
    wiped = cloud.instances()["web1"].raw
    assert (wiped["tags"], wiped["metadata"]) == ([], {})
    assert cloud.run("web1", state="absent").failed
    assert sorted(held.kind for held in cloud.held()) == ["address", "instance", "volume"]

    cloud.ok("web1", state="absent", adopt=True)

    assert cloud.operator.holdings() == []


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


@pytest.mark.parametrize("cloud", ["gce"], indirect=True)
def test_the_guard_is_in_every_python_of_a_cloud_fixture(cloud):
    command = [sys.executable, "-c", "import socket; print(socket.getaddrinfo.__module__)"]

    assert subprocess.check_output(command, env=cloud.environment, text=True) == "sitecustomize\n"
