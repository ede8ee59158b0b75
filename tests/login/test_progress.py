"""Live progress through ansible-playbook. PROGRESS_PLAYBOOK_COMMAND tries another ansible-core."""

from __future__ import annotations

import json
import os
import re
import subprocess
import sys

import pytest

from lab.ssh import NEVER
from support.playbooks import with_shortcuts

WAIT = "hardened.cloud.wait_for_login"


@pytest.fixture
def play(sshd):
    def start(tasks, *arguments, settings=None, **keywords):
        path = sshd.directory / "play.json"
        variables = {"ansible_python_interpreter": sys.executable}
        path.write_text(
            json.dumps([{"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks, **keywords}])
        )
        home = sshd.directory / "home"
        places = {"ANSIBLE_HOME": home, "ANSIBLE_REMOTE_TMP": home / "tmp", "ANSIBLE_ASYNC_DIR": home / "async"}
        process = subprocess.Popen(
            [os.environ.get("PROGRESS_PLAYBOOK_COMMAND", "ansible-playbook"), path, *arguments],
            env=with_shortcuts(sshd.environment | places | (settings or {})),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        sshd.playbooks.append(process)
        return process

    return start


def progress_by_task(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output
    parts = re.split(r"TASK \[(.*?)\] \*+", output)[1:]
    return {
        name: re.findall(r"progress: \[\w+\] (.*)", text) for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def test_counts_show_while_the_module_runs(sshd, play):
    hosts = sshd.boot("prompt") + sshd.boot("late", port_after=NEVER) + [{"name": "lost"}]
    process = play([{WAIT: sshd.options(hosts), "ignore_errors": True}])
    assert "progress: [localhost] 1 of 3 reachable, 1 failed\n" in iter(process.stdout.readline, "")
    assert list(sshd.directory.rglob("progress-*"))
    sshd.server.behave("late", port_after=0)
    assert "progress: [localhost] 2 of 3 reachable, 1 failed\n" in process.stdout.read()
    assert process.wait() == 0
    assert not list(sshd.directory.rglob("progress-*"))


def test_task_keywords_work_as_for_any_module(sshd, play):
    (host,) = sshd.boot("web")
    mark = sshd.directory / "mark"
    sshd.config.write_text(f'Match exec "echo $FROM_PLAY $FROM_TASK >> {mark}"\n')
    sudo = sshd.directory / "sudo"  # Like the real one, it drops the environment; unlike it, it needs no rights.
    sudo.write_text(
        '#!/bin/sh\nwhile [ "$1" != /bin/sh ]; do shift; done\nexec env -i PATH="$PATH" HOME="$HOME" "$@"\n'
    )
    sudo.chmod(0o700)
    remote = {
        "ansible_user": sshd.server.user,
        "ansible_port": sshd.server.port,
        "ansible_private_key_file": str(sshd.server.key_file),
        "ansible_connection": "ssh",
        "ansible_ssh_args": f"-F none -oStrictHostKeyChecking=accept-new -oUserKnownHostsFile={sshd.known_hosts}",
    }
    await_job = {"register": "job", "until": "job.finished", "retries": 120, "delay": 1}
    tasks = [
        {"name": "environment", WAIT: {}, "environment": {"FROM_TASK": "{{ 'task' }}"}},
        {"name": "loop", WAIT: {}, "loop": [1, 2], "delegate_to": "localhost"},
        {"name": "become", WAIT: {}, "become": True, "become_exe": str(sudo)},
        {"name": "remote", WAIT: {}, "delegate_to": host["address"], "vars": remote, "register": "remote"},
        {"name": "check", WAIT: {}, "check_mode": True, "register": "check"},
        {"name": "no_log", WAIT: {}, "no_log": True},
        {"name": "async", WAIT: {}, "async": 120, "poll": 1, "register": "polled"},
        {"name": "poll 0", WAIT: {}, "async": 120, "poll": 0, "register": "started"},
        {"async_status": {"jid": "{{ started.ansible_job_id }}"}, **await_job},
        {"assert": {"that": [f"{name}.reachable == ['web']" for name in ("remote", "check", "polled", "job")]}},
    ]
    settings = {"ANSIBLE_BECOME_ALLOW_SAME_USER": "1"}
    keywords = {"module_defaults": {WAIT: sshd.options([host])}, "environment": {"FROM_PLAY": "play"}}
    shown = progress_by_task(play(tasks, settings=settings, **keywords))
    finished = {name: lines.count("1 of 1 reachable") for name, lines in shown.items() if lines}
    assert finished == {"environment": 1, "loop": 2, "become": 1}
    assert set(mark.read_text().splitlines()) == {"play task", "play"}


def test_a_failure_can_be_rescued_and_its_text_is_never_templated(sshd, play):
    hosts = sshd.boot("web", forced_reply="{{ 7*7 }}")
    again = {"register": "first", "until": "'ran no command' in first.msg", "retries": 20, "delay": 0}
    tasks = [
        {WAIT: sshd.options(hosts, timeout=2), "failed_when": False, **again},
        {"set_fact": {"kept": "{{ first.errors[0].message }}"}},
        {"assert": {"that": ["'7*7' in kept", "'49' not in kept"]}},
    ]
    check = {"assert": {"that": "ansible_failed_result.not_reachable == ['lost']"}, "name": "rescued"}
    tasks.append({"block": [{"name": "failing", WAIT: sshd.options([{"name": "lost"}])}], "rescue": [check]})
    shown = progress_by_task(play(tasks))
    assert shown[WAIT][-1] == "0 of 1 reachable, 1 failed"
    assert "rescued" in shown


def test_the_wait_stops_when_the_task_times_out(sshd, play):
    noted, python = sshd.directory / "pid", sshd.directory / "python"
    python.write_text(f'#!/bin/sh\necho $$ > {noted}\nexec {sys.executable} "$@"\n')
    python.chmod(0o700)
    options = sshd.options(sshd.boot("web", port_after=NEVER), timeout=300)
    tasks = [
        {WAIT: {"hosts": []}, "register": "nobody"},
        {"assert": {"that": "nobody.unreachable | default([]) == nobody.not_reachable == []"}},
        {WAIT: options, "timeout": 5, "vars": {"ansible_python_interpreter": str(python)}},
    ]
    process = play(tasks)
    output = process.communicate()[0]
    assert process.returncode == 2
    assert "converted to bool" not in output
    command = ["ps", "-o", "stat=", "-p", noted.read_text().strip()]
    sshd.until(lambda: subprocess.run(command, capture_output=True, text=True, check=False).stdout[:1] in ("", "Z"))


def test_a_callback_for_programs_gets_no_stray_line(sshd, play):
    (sshd.directory / "lines.py").write_text(
        "import json\n"
        "from ansible.plugins.callback import CallbackBase\n"
        "class CallbackModule(CallbackBase):\n"
        "    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, 'stdout', 'lines'\n"
        "    def v2_playbook_on_stats(self, stats):\n"
        "        print(json.dumps(stats.ok))\n"
    )
    settings = {"ANSIBLE_STDOUT_CALLBACK": "lines", "ANSIBLE_CALLBACK_PLUGINS": str(sshd.directory)}
    output = play([{WAIT: sshd.options(sshd.boot("web"))}], settings=settings).communicate()[0]
    assert '{"localhost": 1}' in output
    assert "reachable" not in output
