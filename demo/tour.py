"""Installs the collection, runs site.yml against the lab step by step, and checks the result of each step."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import openstack

from support.playbooks import PlaybookRun, run_playbook

DEMO = Path(__file__).resolve().parent
TITLES = {"gce": "GCE", "linode": "Linode", "openstack": "OpenStack"}
NAMES = ["web1", "web2", "web3"]
BAD_NAMES = {"gce": "Web_2", "openstack": "web2\N{ROCKET}"}


@dataclass(frozen=True)
class Run:
    cloud: str
    playbook_run: PlaybookRun

    @property
    def result(self) -> dict[str, Any]:
        return self.playbook_run.result("Show the result")["launch_result"]

    @property
    def outcomes(self) -> list[str]:
        return sorted(instance["outcome"] for instance in self.result["instances"])

    @property
    def answers(self) -> dict[str, str]:
        results = self.playbook_run.results("Ask each host its name")
        return {host: results[host]["stdout"].strip() for host in sorted(results)}

    def show(self) -> None:
        lines = self.result["msg"].splitlines()
        if self.answers:
            lines.append(f"Over SSH, the hosts report their names: {', '.join(self.answers.values())}")
        margin = f"   {TITLES[self.cloud]:<10}| "
        for line in lines:
            print(textwrap.fill(line, 110, initial_indent=margin, subsequent_indent=margin + "  "))

    def expect(self, condition: bool, what: str) -> None:
        if not condition:
            raise SystemExit(f"{self.playbook_run.output}\nThe demo failed on {TITLES[self.cloud]}: expected {what}.")

    def expect_usable(self, outcomes: list[str]) -> None:
        self.expect(self.playbook_run.status == 0 and self.outcomes == outcomes, f"success, with {outcomes}")
        self.expect(self.answers == {name: name for name in NAMES}, "every host to answer with its own name")


class Tour:
    def __init__(self, clouds: Sequence[str], scratch: Path, pool: ThreadPoolExecutor) -> None:
        self._clouds = clouds
        self._scratch = scratch
        self._pool = pool
        self._environment = {**os.environ, "ANSIBLE_COLLECTIONS_PATH": str(scratch / "collections")}
        self._project = openstack.connect(cloud="lab")

    def run(self) -> None:
        self._install()
        self._refuse()
        self._allow_floating_ips(2)
        # OpenStack mostly waits, so it starts now and is shown last.
        halfway = self._pool.submit(self._play, "openstack")
        self._launch([cloud for cloud in self._clouds if cloud != "openstack"])
        self._recover(halfway.result())
        self._tear_down()

    def _install(self) -> None:
        say("Build the collection, and install it in a scratch folder. Each step runs demo/site.yml with that copy.")
        self._galaxy("build", str(DEMO.parent))
        (tarball,) = self._scratch.glob("*.tar.gz")
        self._galaxy("install", "--offline", tarball.name)
        shutil.copytree(DEMO / "clouds", self._scratch / "clouds")
        print(f"   Installed {tarball.name}")

    def _refuse(self) -> None:
        cloud = self._clouds[0]
        names = f"web1, {BAD_NAMES[cloud]}, web3"
        say(f'A bad name is refused before any request is sent. Names: "{names}"')
        run = self._play(cloud, names)
        run.show()
        codes = [error["code"] for error in run.result["errors"]]
        run.expect(
            run.playbook_run.status != 0 and codes == ["invalid_name"] and run.outcomes == ["skipped"] * 3, "a refusal"
        )

    def _launch(self, clouds: Sequence[str]) -> None:
        if clouds:
            say(f'Make a key and a firewall, launch, and run a command on each host. Names: "{", ".join(NAMES)}"')
        for run in self._pool.map(self._play, clouds):
            run.show()
            run.expect_usable(["created"] * 3)

    def _recover(self, run: Run) -> None:
        say("Launch three servers with a quota of two floating IPs. The task fails, and says exactly what exists.")
        run.show()
        run.expect(
            run.playbook_run.status != 0 and run.outcomes == ["created", "created", "partial"], "one partial server"
        )
        servers = self._servers()
        run.expect(servers == {each["id"] for each in run.result["instances"]}, "the result to list every server")

        say("Raise the quota, and run the same playbook again. It finishes the incomplete server, and builds no other.")
        self._allow_floating_ips(3)
        rerun = self._play("openstack")
        rerun.show()
        rerun.expect_usable(["unchanged", "unchanged", "updated"])
        rerun.expect(self._servers() == servers, "the same three servers")

    def _tear_down(self) -> None:
        say("Tear down, with launch_state: absent.")
        for run in self._pool.map(lambda cloud: self._play(cloud, state="absent"), self._clouds):
            run.show()
            run.expect(run.playbook_run.status == 0 and run.outcomes == ["deleted"] * 3, "three deletions")
            if run.cloud == "openstack":
                run.expect(not self._servers() and not list(self._project.network.ips()), "an empty project")
                groups = {group.name for group in self._project.network.security_groups()}
                run.expect(groups <= {"default"} and not list(self._project.compute.keypairs()), "no key or firewall")

    def _play(self, cloud: str, names: str = ", ".join(NAMES), state: str = "present") -> Run:
        variables = f'cloud={cloud} names="{names}" launch_state={state}'
        playbook = (DEMO / "site.yml").read_text()
        return Run(cloud, run_playbook(playbook, self._environment, self._scratch, "--extra-vars", variables))

    def _galaxy(self, *arguments: str) -> None:
        command = ["ansible-galaxy", "collection", *arguments]
        done = subprocess.run(
            command, cwd=self._scratch, env=self._environment, input="", capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(done.stdout + done.stderr)

    def _allow_floating_ips(self, count: int) -> None:
        quota = f"/quotas/{self._project.current_project_id}"
        openstack.connect(cloud="lab-admin").network.put(quota, json={"quota": {"floatingip": count}}, raise_exc=True)

    def _servers(self) -> set[str]:
        return {server.id for server in self._project.compute.servers()}


def say(step: str) -> None:
    print(f"\n== {step}")


def main() -> None:
    clouds = ["openstack"] if sys.argv[1:] == ["openstack"] else list(TITLES)
    kind = "a real OpenStack, with no hypervisor," if "LAB_REAL_OPENSTACK" in os.environ else "simulated clouds"
    print(f"This runs against {kind} on this machine. No account is used.\nThe projects start with no key and no rule.")
    with tempfile.TemporaryDirectory(prefix="demo-") as scratch, ThreadPoolExecutor() as pool:
        Tour(clouds, Path(scratch), pool).run()
    say("Every step had the expected result.")


if __name__ == "__main__":
    main()
