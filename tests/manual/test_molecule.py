"""The real Molecule runs the scenario of the manual. One scenario has a platform on each cloud, to save CPU time."""

from __future__ import annotations

import contextlib
import re
import subprocess
import time

import psutil
import yaml

from support.manual import open_lab, save_files
from support.playbooks import run_playbook, with_shortcuts


def start(lab, directory, run, command):
    environment = {**with_shortcuts(lab.environment), "MOLECULE_EPHEMERAL_DIRECTORY": str(directory / run)}
    environment["ANSIBLE_SSH_CONTROL_PATH"] = "none"  # Molecule's, under this HOME, is too long for a socket.
    environment["RECORD_FILE"] = str(directory / f"{run}.jsonl")
    with open(directory / f"{run}.log", "w") as log:
        return subprocess.Popen(
            ["molecule", command], cwd=directory, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


def finish(process, directory, run):
    status = process.wait()
    output = (directory / f"{run}.log").read_text()
    assert status == 0, output
    return output


def kill_at_first_instance(process, cloud, others):
    while not cloud.instances().keys() - others:
        assert process.poll() is None
        time.sleep(0.1)
    for each in (psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)):
        with contextlib.suppress(psutil.NoSuchProcess):
            each.kill()
    process.wait()


def test_molecule_passes_beside_other_runs_and_a_killed_run_can_be_removed(tmp_path):
    save_files("docs/molecule.md", tmp_path)
    file = tmp_path / "molecule/default/molecule.yml"
    scenario = yaml.safe_load(file.read_text())
    with open_lab(tmp_path, bare=True) as lab:
        before, linode = lab.everything(), lab.clouds["linode"]

        # Two runs of the scenario are killed half-way. They have only the Linode platform, and one expires at once.
        nanode = scenario["platforms"][1]
        for run, options in (("killed", {}), ("lost", {"expires_in": 1})):
            file.write_text(
                yaml.safe_dump({**scenario, "platforms": [{**nanode, "options": nanode["options"] | options}]})
            )
            others = set(linode.instances())
            kill_at_first_instance(start(lab, tmp_path, run, "create"), linode, others)
        (lost,) = linode.instances().keys() - others
        of_others = lab.everything()

        file.write_text(yaml.safe_dump(scenario))
        output = finish(start(lab, tmp_path, "whole", "test"), tmp_path, "whole")

        visited = {each.name for each in lab.ssh.logins}
        assert sorted(re.sub(r"m\w{8}-", "", name) for name in visited) == ["1-debian", "2-nanode", "3-cirros"], output
        assert all(re.search(rf"{name} +: ok=1 ", output) for name in ("debian", "nanode", "cirros")), output
        assert lab.everything() == of_others
        assert not list((tmp_path / "whole").glob("hardened_cloud_*"))

        sweep = run_playbook((tmp_path / "sweep.yml").read_text(), lab.environment, tmp_path)
        assert sweep.result("On Linode")["summary"]["deleted"] == [lost]

        file.write_text(yaml.safe_dump({**scenario, "platforms": [nanode]}))
        finish(start(lab, tmp_path, "killed", "destroy"), tmp_path, "killed")
        assert lab.everything() == before
