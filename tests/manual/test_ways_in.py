"""From an empty project to a login, by the README and the how-to pages."""

from __future__ import annotations

import pytest
import yaml

from support.manual import blocks, open_lab, save_files
from support.playbooks import run_playbook
from support.sites import REAL

APP = [f"{cloud}{number}" for cloud in ("gce", "lin", "nova") for number in range(1, 5)]


def answers(playbook_run):
    return {host: result["stdout"].strip() for host, result in playbook_run.results("Run a command").items()}


def calls(playbook_run):
    return [each["task"] for each in playbook_run.records if each["task"].endswith(("_instance", "_server"))]


def test_the_readme_leads_from_an_empty_project_to_a_command(tmp_path):
    (example,) = blocks("README.md", "yaml")
    with open_lab(tmp_path, ["linode"], bare=True) as lab:
        playbook_run = run_playbook(example, lab.environment, tmp_path)

    assert len(example.splitlines()) < 20
    assert playbook_run.status == 0, playbook_run.output
    assert sorted(each["host"] for each in playbook_run.records if "stdout" in each["result"]) == [
        "web1",
        "web2",
        "web3",
    ]


@pytest.mark.parametrize("name", ["gce", "linode", "openstack", REAL])
def test_one_call_leads_to_a_login_and_a_teardown_leaves_the_project_empty(name, tmp_path):
    save_files("docs/first-login.md", tmp_path)
    playbook = (tmp_path / "site.yml").read_text()
    with open_lab(tmp_path, [name], bare=True) as lab:
        cloud, before = lab.clouds[name], lab.everything()
        variables = ("-e", f"@{cloud.profile.provider}.yml")

        launch = run_playbook(playbook, lab.environment, tmp_path, *variables)

        assert launch.status == 0, launch.output
        assert answers(launch) == {name: lab.instances()[name].id for name in ("web1", "web2")}
        assert (tmp_path / "id_ed25519").stat().st_mode & 0o777 == 0o600
        access = cloud.operator.access(lab.instances()["web1"])
        assert {line.split()[1] for _user, line in access.keys} == {
            (tmp_path / "id_ed25519.pub").read_text().split()[1]
        }
        assert [access.admits(lab.ssh.port, source) for source in ("127.0.0.0/8", "192.0.2.1")] == [True, False]

        teardown = run_playbook(playbook, lab.environment, tmp_path, *variables, "-e", "launch_state=absent")

        assert teardown.status == 0, teardown.output
        assert lab.everything() == before


def test_an_inventory_comes_up_on_three_clouds_behind_a_bastion(tmp_path):
    save_files("docs/from-inventory.md", tmp_path)
    (tmp_path / "host_vars/lin2.yml").write_text("size: g6-standard-1")
    bastion, app = yaml.safe_load((tmp_path / "site.yml").read_text())
    with open_lab(tmp_path, bare=True) as lab:
        before = lab.everything()

        launch = run_playbook([bastion, app], lab.environment, tmp_path, "-i", "hosts.yml")

        assert launch.status == 0, launch.output
        held = lab.instances()
        assert answers(launch) == {name: held[name].id for name in APP}
        assert calls(launch)[1:] == ["Run gce_instance", "Run linode_instance", "Run openstack_server"]
        sizes = {name: held[name].size for name in ("gce1", "gce2", "lin1", "lin2")}
        assert sizes == {"gce1": "e2-medium", "gce2": "e2-small", "lin1": "g6-nanode-1", "lin2": "g6-standard-1"}
        assert {each.via for each in lab.ssh.logins if each.name != "gate"} == {"gate"}

        arguments = ("-i", "hosts.yml", "-e", "launch_state=absent")
        teardown = run_playbook([{**app, "hosts": "all"}], lab.environment, tmp_path, *arguments)

        assert teardown.status == 0, teardown.output
        assert lab.everything() == before
