"""tests/lab/run, as its caller sees it."""

from __future__ import annotations

import json
import os
import pty
import signal
import socket
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

RUN = Path(__file__).resolve().parents[1] / "run"
PROMISED = {
    *("OS_CLIENT_CONFIG_FILE", "OS_CLOUD", "GCP_PROJECT", "GCP_AUTH_KIND", "GCP_ACCESS_TOKEN"),
    *("CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE", "LINODE_API_URL", "LINODE_API_TOKEN"),
    *("LAB_SSH_USER", "LAB_SSH_KEY", "LAB_SSH_PORT", "NO_GCE_CHECK"),
}
CALLERS_OWN = (
    *("OS_PASSWORD", "OS_CLOUD", "GOOGLE_APPLICATION_CREDENTIALS", "GCP_SERVICE_ACCOUNT_FILE", "LINODE_TOKEN"),
    *("LINODE_API_TOKEN", "https_proxy", "HTTP_PROXY", "ALL_PROXY", "LAB_REAL_OPENSTACK"),
)
BOOT_A_SERVER = """
import time, openstack
cloud = openstack.connect()
began = time.monotonic()
server = cloud.compute.create_server(
    name="one",
    image_id=cloud.image.find_image("cirros").id,
    flavor_id=cloud.compute.find_flavor("Medium").id,
    networks=[{"uuid": cloud.network.find_network("private").id}],
)
server = cloud.compute.wait_for_server(server, interval=0.5, wait=600)
print(server.addresses["private"][0]["addr"], time.monotonic() - began)
"""
LOG_IN = """
python -c "$0" | { read -r address seconds; echo "$seconds"
  ssh -F none -o BatchMode=yes -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ConnectionAttempts=60 \\
    -i "$LAB_SSH_KEY" -p "$LAB_SSH_PORT" "$LAB_SSH_USER@$address" true; }
"""
COUNT_SIGNALS = """
import signal, sys
numbers = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
print("ready", flush=True)
number = signal.sigwait(numbers)
sys.exit(99 if signal.sigtimedwait(numbers, 1) else number + 10)
"""


def run(*arguments, program=RUN, **options):
    return subprocess.run([program, *arguments], capture_output=True, text=True, check=False, **options)


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What a command sees that is run through a symlink, from a directory with a `lab` of its own."""
    directory = tmp_path_factory.mktemp("a caller")
    (directory / "link").symlink_to(RUN)
    (directory / "lab.py").write_text("raise SystemExit('the wrong lab')")
    script = """
import json, os, shutil, sys
import ansible_collections.hardened.cloud.plugins, googleapiclient, linode_api4
print(json.dumps({"cwd": os.getcwd(), "environment": dict(os.environ), "input": input(), "arguments": sys.argv[1:],
                  "bins": [os.path.dirname(path) for path in (sys.executable, shutil.which("ansible-playbook"))]}))
"""
    environment = {**os.environ, **dict.fromkeys(CALLERS_OWN, "the caller's"), "KEPT": "yes"}
    arguments = ("--", "python", "-c", script, "--latency", "--", "a b")
    result = run(*arguments, program="./link", cwd=directory, env=environment, input="typed\n")
    assert result.returncode == 0, result.stderr
    return {**json.loads(result.stdout), "directory": directory}


def test_the_command_has_the_callers_directory_input_and_arguments(seen):
    assert (seen["cwd"], seen["input"]) == (str(seen["directory"]), "typed")
    assert seen["arguments"] == ["--latency", "--", "a b"]


def test_ansible_is_on_the_path_beside_the_python_of_the_sdks(seen):
    python, ansible = seen["bins"]
    assert python == ansible


def test_the_labs_variables_replace_the_callers_credentials_and_proxies(seen):
    environment = seen["environment"]
    assert PROMISED - set(environment) == set()
    assert [key for key, value in environment.items() if value == "the caller's"] == []
    assert (environment["OS_CLOUD"], environment["KEPT"]) == ("lab", "yes")


def test_nothing_is_left_afterwards(seen):
    assert not Path(seen["environment"]["LAB_SSH_KEY"]).exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(seen["environment"]["LINODE_API_URL"]).port))


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (["sh", "-c", "exit 3"], 3),
        (["sh", "-c", "kill -TERM $$"], -signal.SIGTERM),
        (["sh", "-c", "kill -KILL $$"], -signal.SIGKILL),
        (["no-such-command"], 127),
        (["/"], 126),
    ],
)
def test_it_exits_as_the_command_did(command, status):
    result = run("--", *command)
    assert (result.returncode, result.stdout) == (status, "")
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command_once(number):
    command = [RUN, "--", "python", "-c", COUNT_SIGNALS]
    with subprocess.Popen(["env", "--default-signal", *command], stdout=subprocess.PIPE, start_new_session=True) as lab:
        assert lab.stdout.readline() == b"ready\n"
        lab.send_signal(number)
        assert lab.wait() == number + 10


def test_ctrl_c_at_a_terminal_reaches_the_command_once():
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", "env", "--default-signal", RUN, "--", "python", "-c", COUNT_SIGNALS]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE) as lab:
        assert lab.stdout.readline() == b"ready\n"
        os.write(keyboard, b"\x03")
        assert lab.wait() == signal.SIGINT + 10
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--"], "no COMMAND"), (["--boot-seconds", "-1", "--", "true"], "invalid seconds value: '-1'")],
)
def test_bad_usage_is_named(arguments, cause):
    result = run(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_latency_delays_each_request():
    script = """
import os, time, requests
began = time.monotonic()
requests.get(os.environ["LINODE_API_URL"], timeout=600)
print(time.monotonic() - began)
"""
    assert float(run("--latency", "1", "--", "python", "-c", script).stdout) >= 1


@pytest.mark.parametrize(
    "options", [[], pytest.param(["--real-openstack"], marks=[pytest.mark.real_openstack, pytest.mark.lab_stress])]
)
def test_a_server_takes_its_boot_time_and_then_accepts_a_login(options):
    result = run(*options, "--boot-seconds", "4", "--", "sh", "-c", LOG_IN, BOOT_A_SERVER)
    assert result.returncode == 0, result.stderr
    assert float(result.stdout) >= 4
