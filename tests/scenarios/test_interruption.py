"""Once Ansible has given up on a task, its module sends no further write, and a rerun finishes the job."""

from __future__ import annotations

import os
import signal
import subprocess
import threading

import psutil
import pytest
import yaml

from support import sites
from support.modules import heed_ctrl_c
from support.playbooks import on_localhost

NAMES = ["web1", "web2", "web3"]


def hold_the_first_write(site):
    arrived, release, delivered = threading.Event(), threading.Event(), threading.Event()

    def intercept(request, forward):
        if not site.cloud.is_write(request):
            return forward(request)
        arrived.set()
        release.wait(120)
        response = forward(request)
        delivered.set()
        return response

    site.gateway.interceptors.append(intercept)
    return arrived, release, delivered


def newest_thread(pid):
    """Linux may give a process's signal to any thread that does not block it, and prefers the one that `kill` names."""
    return [each.id for each in psutil.Process(pid).threads() if each.id != pid][-1]


@pytest.mark.parametrize("way", ["ctrl-c", "sigterm", "sigterm-at-a-thread", "kill", "timeout"])
def test_ansible_gives_up(way, tmp_path):
    with sites.simulated("linode", tmp_path, speed=1) as site:
        arrived, release, delivered = hold_the_first_write(site)
        task = {"hardened.cloud.linode_instance": site.options(NAMES, concurrency=1, on_failure="rollback_all")}
        play = on_localhost(task, **({"timeout": 25} if way == "timeout" else {}))
        (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
        with subprocess.Popen(
            ["ansible-playbook", "play.yml"],
            cwd=tmp_path,
            env=site.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            preexec_fn=heed_ctrl_c,
        ) as ansible:
            assert arrived.wait(120)
            descendants = psutil.Process(ansible.pid).children(recursive=True)
            workers = psutil.Process(ansible.pid).children()
            if way == "ctrl-c":
                os.killpg(ansible.pid, signal.SIGINT)
            elif way == "sigterm":
                ansible.terminate()
            elif way == "sigterm-at-a-thread":
                os.kill(newest_thread(workers[0].pid), signal.SIGTERM)
            elif way == "kill":
                ansible.kill()
            assert ansible.wait(120) != 0
        psutil.wait_procs(workers, timeout=3)  # An orphan takes a moment to notice.
        release.set()
        assert delivered.wait(120)  # With timeout, the module has already ended, without waiting for this write.
        psutil.wait_procs(descendants, timeout=10)
        assert [each for each in descendants if each.is_running() and each.status() != psutil.STATUS_ZOMBIE] == []

        assert len(site.gateway.writes) == 1
        first = site.instances()["web1"]
        site.ok(NAMES)
        assert sorted(site.instances()) == NAMES
        assert site.instances()["web1"].id == first.id


@pytest.mark.parametrize("keywords", [{"async": 20, "poll": 2}, {"timeout": 20}], ids=["async", "timeout"])
def test_a_launch_that_outlasts_the_tasks_limit_reports_what_exists(keywords, tmp_path):
    with sites.simulated("linode", tmp_path, speed=1) as site, site.slow_boots():
        launch = {"hardened.cloud.linode_instance": site.options("web1"), "register": "launched", **keywords}

        play = on_localhost(launch, {"name": "show", "debug": {"var": "launched"}}, ignore_errors=True)
        played = site.play([play], ANSIBLE_ASYNC_DIR=str(tmp_path / "async"))

        result = played.result("show")["launched"]
        assert (result["failed"], result["changed"]) == (True, True), played.output
        assert result["instances"][0]["id"] == site.instances()["web1"].id
        assert result["errors"][0]["code"] == "timeout"
        assert f"{next(iter(keywords))}: 20" in result["msg"]


def test_a_module_that_is_told_to_stop_says_what_it_has_done(simulator):
    arrived, release, _delivered = hold_the_first_write(simulator)
    module = simulator.start(NAMES, concurrency=1, on_failure="rollback_all")
    assert arrived.wait(120)

    module.process.terminate()
    release.set()
    result = simulator.finish(module)

    assert len(result.writes) == 1
    assert result["changed"]
    assert {code for _step, code in result.causes} == {"interrupted"}
    assert result.outcomes == {"web1": "unknown", "web2": "skipped", "web3": "skipped"}
    assert [each["instance"] for each in result["leftovers"]] == ["web1"]
