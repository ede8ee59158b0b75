"""A few lab hosts, and wait_for_login run against them with the real OpenSSH client."""

from __future__ import annotations

import json
import os
import time

import pytest

from lab.cloud import Host
from lab.ssh import SshServer
from support.modules import ModuleProcess, heed_ctrl_c


class LoginFixture:
    def __init__(self, directory):
        self.directory = directory
        self.running = {}
        self.server = SshServer(lambda: list(self.running.values()), directory / "ssh")
        self.known_hosts = directory / "known_hosts"
        self.config = directory / "config"  # Keeps the developer's own ssh_config out.
        self.config.touch()
        self.environment = {key: value for key, value in os.environ.items() if key != "SSH_AUTH_SOCK"}
        self.modules, self.playbooks = [], []

    def boot(self, *names, **quirks):
        """Start instances, each on the address that its name had before, and give them as the module takes them."""
        self.server.behave(*names, **quirks)
        for name in names:
            number = list(self.running).index(name) if name in self.running else len(self.running)
            self.running[name] = Host(os.urandom(6).hex(), name, (f"127.8.{number // 250}.{number % 250 + 1}",))
        self.server.catch_up()
        hosts = [self.running[name] for name in names]
        return [{"name": host.name, "address": host.addresses[0], "host_key_alias": f"lab-{host.id}"} for host in hosts]

    def bastion(self, **quirks):
        """Start a bastion, and give the ssh arguments that lead through it."""
        (gate,) = self.boot("gate", **quirks)
        self.config.write_text(
            f"Host gate\nHostName {gate['address']}\nPort {self.server.port}\nUser {self.server.user}\n"
            f"IdentityFile {self.server.key_file}\nUserKnownHostsFile {self.directory}/gate\n"
            "StrictHostKeyChecking accept-new\n"
        )
        return "-J gate"

    def options(self, hosts, ssh="", **options):
        return {
            "hosts": hosts,
            "user": self.server.user,
            "port": self.server.port,
            "private_key_file": str(self.server.key_file),
            "known_hosts_file": str(self.known_hosts),
            "ssh_common_args": f"-F {self.config} {ssh}",
            "timeout": 120,
            **options,
        }

    def start(self, hosts, **options):
        module = ModuleProcess("wait_for_login", self.options(hosts, **options), self.environment, prepare=heed_ctrl_c)
        self.modules.append(module)
        return module

    def finish(self, module):
        result = json.loads(module.finish()[0])
        assert result["changed"] is False
        assert result.get("failed", False) == bool(result["errors"]) == bool(module.process.exitcode)
        return result

    def wait(self, hosts, **options):
        return self.finish(self.start(hosts, **options))

    def wait_out(self, hosts, says, **options):
        """Run into the deadline. A loaded machine may not get far in a short one, so then allow more."""
        for timeout in (2, 8, 30):
            result = self.wait(hosts, timeout=timeout, **options)
            if all(text in result["msg"] for text in says):
                return result
        pytest.fail(f"Not all of {says} in: {result['msg']}")

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def logins(self, name):
        return [login for login in self.server.logins if login.name == name]


@pytest.fixture
def sshd(tmp_path):
    sshd = LoginFixture(tmp_path)
    with sshd.server:
        yield sshd
        for module in sshd.modules:
            module.process.terminate()
            module.process.join()
        for process in sshd.playbooks:
            process.terminate()
            process.wait()
