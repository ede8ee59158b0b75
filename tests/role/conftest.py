"""Clouds whose instances answer over real SSH, and the role run against them through ansible-playbook."""

from __future__ import annotations

import contextlib

import pytest
import yaml

from lab.ssh import SshServer
from support.playbooks import on_localhost
from support.results import Result, check_shape
from support.sites import REAL, SIMULATORS, open_cloud


class Stage:
    def __init__(self, cloud, ssh):
        self.cloud, self.ssh, self.directory = cloud, ssh, cloud.directory
        self.file = cloud.directory / "hosts.yml"
        self.known_hosts = cloud.directory / "known hosts"
        self.config = cloud.directory / "ssh_config"  # Keeps the developer's own out.
        self.config.touch()
        cloud.environment["ANSIBLE_SSH_ARGS"] = "-o ControlMaster=no"

    def script(self, name, text):
        path = self.directory / name
        path.write_text(text)
        path.chmod(0o700)
        return str(path)

    def variables(self, names=None, options=None, **variables):
        """Variables are given without their prefix."""
        given = {
            "provider": self.cloud.profile.provider,
            "options": self.cloud.options(**(options or {})),
            **({} if names is None else {"names": names}),
            "user": self.ssh.user,
            "private_key_file": str(self.ssh.key_file),
            "ssh_port": self.ssh.port,
            "ssh_common_args": f"-F {self.config}",
            "known_hosts_file": str(self.known_hosts),
            **variables,
        }
        return {f"launch_{key}": value for key, value in given.items()}

    def role(self, names=None, how="include_role", **variables):
        return {how: {"name": "hardened.cloud.launch"}, "vars": self.variables(names, **variables)}

    def attempt(self, label, names=None, **variables):
        """The role, rescued, and then a task of this name that shows what it left."""
        seen = {"result": "{{ launch_result }}", "groups": "{{ groups }}", "rescued": "{{ rescued }}"}
        return {
            "block": [self.role(names, **variables), {"set_fact": {"rescued": False}}],
            "rescue": [{"set_fact": {"rescued": "{{ ansible_failed_result.msg }}"}}],
            "always": [{"name": label, "debug": {"msg": seen}}],
        }

    def play(self, *plays, arguments=(), **environment):
        playbook_run = self.cloud.play(plays, *arguments, **environment)
        assert playbook_run.status == 0, playbook_run.output
        return playbook_run

    def launch(self, names=None, *, then=(), arguments=(), **variables):
        playbook_run = self.play(on_localhost(self.attempt("seen", names, **variables)), *then, arguments=arguments)
        return self.seen(playbook_run, "seen")

    def seen(self, playbook_run, label):
        seen = Seen(min(playbook_run.results(label).items())[1]["msg"], playbook_run)
        check_shape(seen.result)
        assert seen.rescued == (seen.result["msg"] if seen.result["errors"] else False)
        return seen

    def visit(self, pattern, label="visit"):
        """A play in which each host says who it is."""
        return {"hosts": pattern, "gather_facts": False, "tasks": [{"name": label, "raw": "echo $LAB_INSTANCE_ID"}]}

    def assert_visited(self, playbook_run, names, label="visit"):
        """Each name led to the instance that the cloud holds under it."""
        answers = {host: result["stdout"].strip() for host, result in playbook_run.results(label).items()}
        held = self.cloud.instances()
        assert answers == {name: held[name].id for name in names}, playbook_run.output

    def listed(self):
        """The variables of each host in the inventory file, and the members of each group."""
        everything = yaml.load(self.file.read_text(), yaml.BaseLoader)["all"]
        groups = {name: list(group.get("hosts", ())) for name, group in everything["children"].items()}
        return everything["hosts"], groups

    def ids(self):
        return {(each.kind, each.id) for each in self.cloud.held()}


class Seen:
    def __init__(self, shown, playbook_run):
        self.result, self.groups, self.rescued = Result(shown["result"], []), shown["groups"], shown["rescued"]
        self.playbook_run = playbook_run
        self.errors = {(each["name"], each["step"], each["code"]) for each in self.result["errors"]}


@contextlib.contextmanager
def staged(name, directory, bare=False):
    with (
        open_cloud(name, directory, speed=1, bare=bare) as cloud,
        SshServer(cloud.backend.hosts, directory / "ssh") as ssh,
    ):
        yield Stage(cloud, ssh)


@pytest.fixture(params=[*SIMULATORS, REAL])
def each_cloud(request, tmp_path):
    with staged(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture
def stage(tmp_path):
    """For what is not about the cloud."""
    with staged("linode", tmp_path) as opened:
        yield opened


@pytest.fixture
def nova(tmp_path):
    """For names that only OpenStack takes."""
    with staged("openstack", tmp_path) as opened:
        yield opened


@pytest.fixture(params=["openstack", REAL])
def openstack_stage(request, tmp_path):
    with staged(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture
def gce_stage(tmp_path):
    with staged("gce", tmp_path) as opened:
        yield opened


@pytest.fixture
def bare_gce(tmp_path):
    with staged("gce", tmp_path, bare=True) as opened:
        yield opened
