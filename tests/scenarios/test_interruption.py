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


def hold_the_first_write(cloud):
    arrived, release, delivered = threading.Event(), threading.Event(), threading.Event()

    def intercept(request, forward):
        if not cloud.backend.is_write(request):
            return forward(request)
        arrived.set()
        release.wait(120)
        response = forward(request)
        delivered.set()
        return response

    cloud.gateway.interceptors.append(intercept)
    return arrived, release, delivered


def newest_thread(pid):
    """Linux may give a process's signal to any thread that does not block it, and prefers the one that `kill` names."""
    return [each.id for each in psutil.Process(pid).threads() if each.id != pid][-1]


@pytest.mark.parametrize("way", ["ctrl-c", "sigterm", "sigterm-at-a-thread", "kill", "timeout"])
def test_ansible_gives_up(way, tmp_path):
    with sites.simulated("linode", tmp_path, speed=1) as cloud:
        arrived, release, delivered = hold_the_first_write(cloud)
        task = {"hardened.cloud.linode_instance": cloud.options(NAMES, concurrency=1, on_failure="rollback_all")}
        play = on_localhost(task, **({"timeout": 25} if way == "timeout" else {}))
        (tmp_path / "play.yml").write_text(yaml.safe_dump([play]))
        with subprocess.Popen(
            ["ansible-playbook", "play.yml"],
            cwd=tmp_path,
            env=cloud.environment,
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

        assert len(cloud.gateway.writes) == 1
        first = cloud.instances()["web1"]
        cloud.ok(NAMES)
        assert sorted(cloud.instances()) == NAMES
        assert cloud.instances()["web1"].id == first.id


@pytest.mark.parametrize("keywords", [{"async": 20, "poll": 2}, {"timeout": 20}], ids=["async", "timeout"])
def test_a_launch_that_outlasts_the_tasks_limit_reports_what_exists(keywords, tmp_path):
    with sites.simulated("linode", tmp_path, speed=1) as cloud, cloud.slow_boots():
        launch = {"hardened.cloud.linode_instance": cloud.options("web1"), "register": "launched", **keywords}

        play = on_localhost(launch, {"name": "show", "debug": {"var": "launched"}}, ignore_errors=True)
        playbook_run = cloud.play([play], ANSIBLE_ASYNC_DIR=str(tmp_path / "async"))

        result = playbook_run.result("show")["launched"]
        assert (result["failed"], result["changed"]) == (True, True), playbook_run.output
        assert result["instances"][0]["id"] == cloud.instances()["web1"].id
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
