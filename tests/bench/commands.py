"""The command that does each piece of work."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import yaml
from peers.install import MODULES
from peers.tasks import peer_task

from support.playbooks import on_localhost
from support.sites import CloudFixture

from .model import MAX_UNAVAILABLE, Work

_SCRIPTS = Path(__file__).parent / "scripts"
_PUBLIC_ADDRESS = {"gce": {"public_ip": True}, "linode": {}, "openstack": {"auto_ip": True}}
_BAD_NAME = "x" * 300
NEXT_IMAGE = {"gce": "debian-13", "linode": "linode/debian13", "openstack": "cirros-next"}


def command(work: Work, names: list[str], cloud: CloudFixture) -> list[str]:
    if work.who == "script":
        options = json.dumps(cloud.options())
        return [sys.executable, str(_SCRIPTS / f"{work.provider}_baseline.py"), work.action, options, *names]
    playbook = cloud.directory / "playbook.yml"
    playbook.write_text(yaml.safe_dump([on_localhost(*_tasks(work, names, cloud))], sort_keys=False))
    return ["ansible-playbook", str(playbook)]


def _tasks(work: Work, names: list[str], cloud: CloudFixture) -> list[dict[str, Any]]:
    state = "absent" if work.action == "teardown" else "present"
    if work.who == "ping":
        return [{"ansible.builtin.ping": {}}]
    if work.who in ("loop", "async"):
        loop = {**peer_task(work.provider, "{{ item }}", state), "loop": names}
        if work.provider == "openstack":
            loop[MODULES["openstack"]]["timeout"] = 600  # As long as ours.
        return [loop] if work.who == "loop" else _all_at_once(loop, len(names))
    address = _PUBLIC_ADDRESS[work.provider] if state == "present" else {}
    if work.who == "role":
        variables = {
            "launch_provider": work.provider,
            "launch_names": names,
            "launch_options": cloud.options(**address),
            "launch_user": cloud.environment["LAB_SSH_USER"],
            "launch_private_key_file": cloud.environment["LAB_SSH_KEY"],
            "launch_ssh_port": int(cloud.environment["LAB_SSH_PORT"]),
            "launch_known_hosts_file": str(cloud.directory / "known_hosts"),
        }
        return [{"ansible.builtin.include_role": {"name": "hardened.cloud.launch"}, "vars": variables}]
    options = cloud.options([_BAD_NAME] if work.action == "refusal" else names, state=state, **address)
    return [{f"hardened.cloud.{cloud.profile.module}": each} for each in _options_of_each_task(work, options)]


def _options_of_each_task(work: Work, options: dict[str, Any]) -> list[dict[str, Any]]:
    if work.action == "teardown-all":
        return [{"all": True, "deployment": "default", "state": "absent"}]
    if not work.replaces:
        return [options]
    image = {"image_family" if work.provider == "gce" else "image": NEXT_IMAGE[work.provider]}
    options = {**options, **image, "on_drift": "replace"}
    if work.action == "roll":
        return [{**options, "max_unavailable": MAX_UNAVAILABLE}]
    return [{**options, "names": [name]} for name in options["names"]]


def _all_at_once(loop: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """Each smaller batch would wait for a boot of its own."""
    return [
        {**loop, "async": 900, "poll": 0, "register": "started"},
        {
            "ansible.builtin.async_status": {"jid": "{{ started.results[item].ansible_job_id }}"},
            "loop": list(range(count)),
            "register": "job",
            "until": "job is finished",
            "retries": 900,
            "delay": 1,
        },
    ]
