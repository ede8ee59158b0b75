"""The lab's SSH server, judged by the OpenSSH client and by Ansible."""

from __future__ import annotations

import os
import socket
import subprocess
import time
from dataclasses import replace

import pytest

from lab.cloud import ALL_OPEN, Access, Host, Opening
from lab.ssh import NEVER, Login, SshServer

WEB = Host("1", "web", ("127.9.0.1", "127.9.1.1", "2001:db8::1", "192.0.2.1"))
GATE = Host("2", "gate", ("127.9.0.2",))


@pytest.fixture
def hosts():
    return [WEB, GATE]


@pytest.fixture
def server(hosts, tmp_path):
    with SshServer(hosts.copy, tmp_path / "ssh") as server:
        (tmp_path / "config").write_text(
            f"User {server.user}\nPort {server.port}\nIdentityFile {server.key_file}\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {tmp_path}/known\nStrictHostKeyChecking accept-new\nBatchMode yes\n"
        )
        yield server


@pytest.fixture
def ssh(server, tmp_path):
    def run(*arguments, text=""):
        command = ["ssh", "-F", tmp_path / "config", *arguments]
        return subprocess.run(command, input=text, capture_output=True, text=True, check=False)

    return run


def banner(server, address):
    try:
        with socket.create_connection((address, server.port), timeout=60) as sock:
            return sock.recv(4)
    except ConnectionError:
        return b""


def await_banner(server, address):
    deadline = time.monotonic() + 60
    while banner(server, address) != b"SSH-":
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_a_command_runs_on_the_instance(server, ssh, tmp_path):
    done = ssh("127.9.1.1", 'echo "$LAB_INSTANCE_NAME $LAB_INSTANCE_ID $(cat)" ~lab; echo oh >&2; exit 3', text="in")
    assert done.stdout.startswith(f"web 1 in {tmp_path}/ssh/homes/")
    assert (done.returncode, done.stderr.splitlines()[-1]) == (3, "oh")
    assert server.logins == [Login("web", "1", "127.9.1.1", None)]


def test_a_terminal_is_given_on_request(ssh):
    assert ssh("-tt", "127.9.0.1", "test -t 1 && echo terminal").stdout == "terminal\n"


def test_only_the_user_with_the_key_gets_in(server, ssh):
    assert "Permission denied" in ssh("-l", "root", "127.9.0.1", "true").stderr
    server.key_file.unlink()
    server.key_file.with_suffix(".pub").unlink()
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", server.key_file], check=True)
    assert "Permission denied" in ssh("127.9.0.1", "true").stderr
    assert server.logins == []


def test_a_bare_project_lets_in_only_the_given_keys_for_the_given_users(server, hosts, ssh, tmp_path):
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", tmp_path / "own"], check=True)
    own, lab = (tmp_path / "own.pub").read_text(), server.key_file.with_suffix(".pub").read_text()
    hosts[0] = replace(WEB, access=Access(ALL_OPEN, frozenset({("root", own), ("root", "no key"), (None, lab)})))

    assert ssh("127.9.0.1", "echo $USER").stdout == "lab\n"
    assert ssh("-l", "root", "-i", tmp_path / "own", "127.9.0.1", "echo $USER").stdout == "root\n"
    assert "Permission denied" in ssh("-l", "root", "127.9.0.1", "true").stderr
    hosts[0] = replace(WEB, access=Access(ALL_OPEN, frozenset()))
    assert "Permission denied" in ssh("127.9.0.1", "true").stderr


def test_a_bare_project_answers_only_the_sources_that_the_port_is_open_to(server, hosts, ssh):
    keys = frozenset({(None, server.key_file.with_suffix(".pub").read_text())})

    def gets_in(port, source):
        hosts[0] = replace(WEB, access=Access(frozenset({Opening("tcp", port, port, source)}), keys))
        server.catch_up()
        return [ssh(*route, "127.9.0.1", "true").returncode == 0 for route in ((), ("-J", "127.9.0.2"))]

    assert gets_in(server.port, "127.0.0.0/8") == [True, True]
    assert gets_in(server.port, "127.9.0.2/32") == [False, True]
    assert gets_in(server.port, "192.0.2.0/24") == gets_in(22, "0.0.0.0/0") == [False, False]


def test_only_running_instances_answer(server, hosts):
    assert [banner(server, address) for address in ("127.9.0.1", "127.9.0.3", "127.0.0.1")] == [b"SSH-", b"", b""]
    hosts.remove(WEB)
    assert banner(server, "127.9.0.1") == b""


def test_a_recycled_address_shows_a_new_key(hosts, ssh):
    assert [ssh("127.9.0.1", "true").returncode for attempt in range(2)] == [0, 0]
    hosts[0] = Host("3", "web", WEB.addresses)
    assert "Host key verification failed" in ssh("127.9.0.1", "true").stderr


def test_the_host_key_follows_the_boot_disk(server, hosts, ssh):
    assert ssh("127.9.0.1", "true").returncode == 0
    hosts.remove(WEB)
    server.catch_up()
    hosts.insert(0, WEB)
    server.catch_up()
    assert ssh("127.9.0.1", "touch old").returncode == 0
    hosts[0] = replace(WEB, boot_disk="second")
    assert "Host key verification failed" in ssh("127.9.0.1", "true").stderr
    assert ssh("-o", "HostKeyAlias=replaced", "127.9.0.1", "test ! -e old").returncode == 0


def test_a_host_without_ssh_refuses_connections(server, hosts, ssh):
    hosts[0] = replace(WEB, has_ssh=False)
    server.catch_up()
    assert "Connection refused" in ssh("127.9.0.1", "true").stderr
    assert "open failed" in ssh("-J", "127.9.0.2", "127.9.0.1", "true").stderr


def test_a_thousand_hosts_answer(server, hosts):
    many = [Host(f"n{n}", f"n{n}", (f"127.10.{n // 250}.{n % 250 + 1}",)) for n in range(1000)]
    hosts += many
    for host in many[::50]:
        await_banner(server, host.addresses[0])


def test_a_bastion_leads_to_lab_hosts_only(server, ssh):
    server.behave("web", behind_bastion=True)
    assert banner(server, "127.9.0.1") == b""
    assert ssh("-J", "127.9.0.2", "127.9.0.1", "echo $LAB_INSTANCE_NAME").stdout == "web\n"
    assert [(login.name, login.via) for login in server.logins] == [("gate", None), ("web", "gate")]
    with socket.create_server(("127.0.0.1", 0)) as outsider:
        assert "open failed" in ssh("-W", f"127.0.0.1:{outsider.getsockname()[1]}", "127.9.0.2").stderr


def test_quirks_hold_a_login_back(server, ssh):
    server.behave("web", port_after=NEVER, key_after=NEVER, booting_until=NEVER)
    assert banner(server, "127.9.0.1") == b""
    server.behave("web", port_after=0)
    await_banner(server, "127.9.0.1")
    assert "Permission denied" in ssh("127.9.0.1", "true").stderr
    server.behave("web", key_after=0)
    assert "System is booting up" in ssh("127.9.0.1", "true").stderr
    assert server.logins == []


@pytest.mark.parametrize(
    ("quirks", "status", "output"),
    [
        ({}, 0, "status: done\n"),
        ({"cloud_init_after": NEVER}, 0, "status: running\n"),
        ({"cloud_init": "error"}, 1, "status: error\n"),
        ({"cloud_init": "degraded"}, 2, "status: done\n"),
        ({"cloud_init": "missing"}, 127, ""),
    ],
)
def test_cloud_init_stands_in(server, ssh, quirks, status, output):
    server.behave("web", **quirks)
    done = ssh("127.9.0.1", "cloud-init status")
    assert (done.returncode, done.stdout) == (status, output)


def test_ansible_works_over_it(server, tmp_path):
    (tmp_path / "play.yml").write_text(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - ansible.builtin.raw: echo $LAB_INSTANCE_NAME > raw
            - ansible.builtin.command: cp raw command
        """
    )
    settings = {
        "ANSIBLE_SSH_ARGS": f"-F {tmp_path}/config",
        "ANSIBLE_SSH_TRANSFER_METHOD": "sftp",
        "ANSIBLE_HOME": str(tmp_path),
    }
    command = ["ansible-playbook", "-i", "127.9.0.1,", "-u", server.user, tmp_path / "play.yml"]
    subprocess.run(command, env=os.environ | settings, stdin=subprocess.DEVNULL, check=True)
    assert [path.read_text() for path in tmp_path.glob("ssh/homes/*/command")] == ["web\n"]
