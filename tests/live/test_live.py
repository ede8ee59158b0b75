"""`make live`, tried on the simulators alone."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

from lab.ssh import SshServer
from live.facts import observations
from live.life import Life
from live.login import make_keys
from live.report import masked, report, verdict
from live.settings import RefusalError, read_settings
from support import sites
from support.modules import ModuleProcess

OPENSTACK = {"image": "cirros", "flavor": "performance1-1", "resize_to": "Medium", "network": "private"}
ACCOUNTS = {"gce": "lab-project", "linode": "lab", "openstack": "lab"}
STEPS = ["empty", "launch", "scale", "resize", "grow", "roll", "restart", "prune", "remove"]


@dataclass
class ForkedModules:
    """Runs the modules the cheap way. After each run it notes who can reach the instances."""

    cloud: sites.CloudFixture
    sources: set[str]
    interrupted: bool = False

    def run(self, module, arguments, stoppable):
        output = ModuleProcess(module, arguments, self.cloud.environment, self.cloud.speed).finish()[0]
        for each in self.cloud.held("instance"):
            self.sources.update(opening.source for opening in self.cloud.operator.access(each).openings)
        return json.loads(output)


def settings_for(provider, directory, options):
    (directory / "options.yml").write_text(json.dumps(options))
    return read_settings(provider, ACCOUNTS[provider], str(directory / "options.yml"))


def live(cloud, **options):
    settings = settings_for(cloud.profile.provider, cloud.directory, options)
    modules, keys = ForkedModules(cloud, set()), make_keys(cloud.directory)
    life = Life(settings, keys, modules, print, lambda seconds: time.sleep(seconds / cloud.speed))
    life.run()
    return life, report(life, cloud.environment)


def start(cloud, account):
    environment = {**cloud.environment, "PYTHONPATH": f"{Path(__file__).parents[1]}:{cloud.environment['PYTHONPATH']}"}
    return subprocess.Popen(
        [sys.executable, "-m", "live", cloud.profile.provider, account],
        env=environment,
        cwd=cloud.directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )


@pytest.mark.parametrize(
    ("provider", "options", "denied"),
    [
        ("gce", {}, {"That resize keeps an ephemeral address"}),
        ("linode", {"reserved_ip": True}, {"A rebuild leaves volumes attached"}),
        ("openstack", OPENSTACK, set()),
    ],
)
def test_a_whole_life_in_an_empty_project(tmp_path, provider, options, denied):
    with (
        sites.simulated(provider, tmp_path, bare=True, speed=30) as cloud,
        SshServer(cloud.backend.hosts, tmp_path) as ssh,
    ):
        user = {"login_user": ssh.user} if provider == "openstack" else {}
        life, text = live(cloud, **options, **user, login_from="127.0.0.0/8", login_port=ssh.port)

        assert life.has_passed, text
        assert cloud.operator.holdings() == cloud.operator.shared() == []
    assert [name for name in life.steps if name in STEPS] == STEPS
    assert "2001:db8::1/128" in life.modules.sources
    assert {each for each in life.modules.sources if not each.endswith(("/32", "/128"))} == {"127.0.0.0/8"}
    answers = dict(observations(life))
    assert {fact for fact, answer in answers.items() if answer == "no"} == denied
    assert answers["The image installs every key of `authorized_keys`"] == "yes"
    assert not [answer for answer in answers.values() if "the step" in answer]
    tokens = [value for name, value in cloud.environment.items() if "TOKEN" in name]
    assert not [each for each in (*tokens, "lab-project", "127.", "ssh-ed25519") if each in text]


def test_a_failure_is_reported_and_cleaned_up(openstack):
    shared = openstack.operator.shared()

    life, text = live(openstack, **{**OPENSTACK, "flavor": "too-big"})

    assert list(life.steps) == ["empty", "launch", "remove"]
    assert "These steps failed: launch. Nothing is left" in text
    assert "Error capacity" in text
    assert "not checked: the step `grow` did not run" in text
    assert (openstack.operator.holdings(), openstack.operator.shared()) == ([], shared)


def test_an_address_that_the_cloud_left_unmarked_is_not_reported_as_gone(openstack):
    openstack.backend.no_address_descriptions = True
    openstack.operator.allow("instance", 1)

    life, text = live(openstack, **OPENSTACK, auto_ip=True)

    (address,) = openstack.held()
    assert address.name in verdict(life)
    assert "Nothing is left" not in text
    assert dict(observations(life))["The cloud stores a floating IP's description"] == "no"


def test_a_failed_clean_up_says_how_to_finish_it(gce):
    gce.backend.knobs.forbidden.add("firewalls.delete")
    gce.backend.knobs.failing_instances["*"] = "stockout"

    life, text = live(gce)

    assert list(life.steps)[-1] == "remove, attempt 3"
    assert "THE CLEAN-UP FAILED" in text
    assert f"`deployment: {life.settings.deployment}`" in text


def test_ctrl_c_cleans_up_even_if_it_is_repeated_and_nobody_reads_the_output(tmp_path):
    with sites.simulated("linode", tmp_path, speed=1, bare=True, boot_seconds=600) as cloud:
        created = threading.Event()

        def press_ctrl_c(request, forward):
            response = forward(request)
            if request.method == "POST" and request.path.endswith("/linode/instances"):
                created.set()
            if created.is_set():
                os.killpg(process.pid, signal.SIGINT)
            return response

        cloud.gateway.interceptors.append(press_ctrl_c)
        with start(cloud, "lab") as process:
            assert "You may be billed for: two g6-nanode-1" in process.stdout.readline()
            process.stdout.close()

        assert process.returncode == 130
        assert cloud.operator.holdings() == cloud.operator.shared() == []
        (path,) = tmp_path.glob("build/live-*.md")
        assert "These steps failed: launch. Nothing is left" in path.read_text()


def test_it_touches_no_account_that_was_not_named(linode):
    assert "you must name the account" in start(linode, "").communicate()[0]
    assert linode.gateway.log == []
    assert "not someone-else's" in start(linode, "someone-else").communicate()[0]
    del linode.environment["LINODE_API_TOKEN"]
    assert "Set LINODE_API_TOKEN" in start(linode, "lab").communicate()[0]
    assert len(linode.gateway.log) == 1


@pytest.mark.parametrize(
    ("provider", "options", "words"),
    [
        ("gce", {"login_from": "0.0.0.0/0"}, "no wider than"),
        ("gce", {"login_from": "128.0.0.0/1"}, "no wider than"),
        ("gce", {"login_from": "::/0"}, "no wider than"),
        ("gce", {"tags": "http-server", "project": "other"}, "cannot set project, tags"),
        ("linode", {"open_ports": [], "deployment": "shop"}, "cannot set deployment, open_ports"),
        ("linode", {"type": "g6-standard-1"}, "must differ"),
        ("linode", ["type"], "a mapping"),
        ("openstack", {"image": "cirros"}, "must set flavor, resize_to"),
        ("openstack", {**OPENSTACK, "security_groups": "default"}, "cannot set security_groups"),
    ],
)
def test_options_cannot_widen_the_run(tmp_path, provider, options, words):
    with pytest.raises(RefusalError, match=words):
        settings_for(provider, tmp_path, options)


def test_the_report_masks_what_a_cloud_may_quote():
    text = "acme: me@acme.example from 192.0.2.7 or 2001:db8::7, pw hunt2@x.y/z, at https://n.example:8774/v2 12:30:01"

    assert masked(text, "acme", {"OS_PASSWORD": "hunt2@x.y/z"}) == (
        "<account>: <email> from <address> or <address>, pw <hidden>, at <endpoint>/v2 12:30:01"
    )
