"""Input past a limit is refused within small means, and text that looks like code stays text."""

from __future__ import annotations

import json
import resource
import subprocess
import sys

import pytest

from support import sites
from support.modules import PLUGINS
from support.playbooks import on_localhost

HOSTILE = ["{{ 7*7 }}", 'say "it\'s"', "$(touch x)", "../up", "a.*", "(", "50%", "a&b=c#d?"]


def nested(depth):
    value = "web1"
    for _level in range(depth):
        value = [value]
    return value


def within_small_means():
    resource.setrlimit(resource.RLIMIT_AS, (512 * 2**20,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    "names",
    [
        pytest.param(lambda: "web[1:999999999]", id="range"),
        pytest.param(lambda: "a[1:9999]b[1:9999]c[1:9999]", id="product"),
        pytest.param(lambda: "web12345," * 1_200_000, id="10 MB of text"),
        pytest.param(lambda: [f"{index:0>100}" for index in range(100_000)], id="10 MB of list"),
        pytest.param(lambda: nested(100), id="deep list"),
        pytest.param(lambda: "[" * 200_000 + "]" * 200_000, id="deep text"),
    ],
)
def test_past_a_limit(openstack, names):
    done = subprocess.run(
        [sys.executable, "-m", f"{PLUGINS}.modules.openstack_server"],
        input=json.dumps({"ANSIBLE_MODULE_ARGS": openstack.options(names())}),
        env=openstack.environment,
        preexec_fn=within_small_means,
        capture_output=True,
        text=True,
        check=False,
    )

    result = json.loads(done.stdout or "{}")
    assert [each["code"] for each in result.get("errors", ())] == ["invalid_name"], done.stderr[-2000:]
    assert len(result["msg"]) < 1000
    assert openstack.gateway.log == []


def test_names_tags_and_metadata_reach_the_cloud_and_come_back_as_text(tmp_path):
    tags = [text for text in HOSTILE if "/" not in text]
    # From a file that is read by a lookup, as users hand over text that they do not trust.
    (tmp_path / "names").write_text("\n".join(HOSTILE))
    (tmp_path / "tags").write_text("\n".join(tags))
    names = "{{ lookup('file', 'names') }}"
    with sites.simulated("openstack", tmp_path, speed=1) as cloud:
        neighbour = cloud.operator.create_instance("49")
        wanted = cloud.options(names, tags="{{ lookup('file', 'tags') }}", metadata={"..": "kept"})

        playbook_run = cloud.play(
            [
                on_localhost(
                    {"hardened.cloud.openstack_server": wanted, "register": "launched"},
                    {"hardened.cloud.openstack_server_info": {"names": "{{ launched.names }}"}, "register": "found"},
                    {"name": "show", "debug": {"msg": "{{ found.instances | map(attribute='name') }}"}},
                )
            ]
        )

        assert playbook_run.result("show")["msg"] == HOSTILE
        servers = cloud.instances()
        assert {name: cloud.profile.tags_of(servers[name]) for name in HOSTILE} == dict.fromkeys(HOSTILE, sorted(tags))
        cloud.ok(HOSTILE, metadata={"..": None})
        assert not any(".." in each.raw["metadata"] for each in cloud.held("instance"))
        assert cloud.instances() == servers
        cloud.ok(HOSTILE, state="absent", adopt=True)
        assert cloud.held() == [neighbour]


def test_a_providers_message_stays_text(linode):
    linode.refuse_writes_with(" ".join(HOSTILE))
    launch = {"hardened.cloud.linode_instance": linode.options("web1"), "register": "launched", "ignore_errors": True}

    playbook_run = linode.play(
        [on_localhost(launch, {"name": "show", "debug": {"msg": "{{ launched.errors[0].message }}"}})]
    )

    assert playbook_run.result("show")["msg"] == " ".join(HOSTILE)
