"""The command that does each piece of work."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import yaml
from peers.install import MODULES
from peers.tasks import peer_task

from lab.ssh.server import CONTROLLER
from support.playbooks import on_localhost
from support.sites import CloudFixture

from .model import MAX_UNAVAILABLE, Work
from .seeding import LARGE_NETWORK

_SCRIPTS = Path(__file__).parent / "scripts"
_PUBLIC_ADDRESS = {"gce": {"public_ip": True}, "linode": {}, "openstack": {"auto_ip": True}}
_BAD_NAME = "x" * 300
NEXT_IMAGE = {"gce": "debian-13", "linode": "linode/debian13", "openstack": "cirros-next"}


def command(work: Work, names: list[str], cloud: CloudFixture) -> list[str]:
    if work.who == "script":
        options = json.dumps(cloud.options())
        return [sys.executable, str(_SCRIPTS / f"{work.provider}_baseline.py"), work.action, options, *names]
    return _playbook(cloud, _tasks(work, names, cloud))


def warm_up_command(cloud: CloudFixture) -> list[str]:
    """A task that changes nothing, and leaves the module's bytecode in the cache."""
    return _playbook(cloud, [{f"hardened.cloud.{cloud.profile.module}": cloud.options(["warm"]), "check_mode": True}])


def address_options(work: Work) -> dict[str, Any]:
    if work.is_seeded:
        return {"network": LARGE_NETWORK} if work.provider == "openstack" else {}
    return _PUBLIC_ADDRESS[work.provider]


def _playbook(cloud: CloudFixture, tasks: list[dict[str, Any]]) -> list[str]:
    playbook = cloud.directory / "playbook.yml"
    playbook.write_text(yaml.safe_dump([on_localhost(*tasks)], sort_keys=False))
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
    address = address_options(work) if state == "present" else {}
    if work.who == "role":
        port = int(cloud.environment["LAB_SSH_PORT"])
        options = cloud.options(**address, open_ports=[{"port": port, "from": CONTROLLER}])
        variables = {
            "launch_provider": work.provider,
            "launch_names": names,
            "launch_options": {name: value for name, value in options.items() if name != "authorized_keys"},
            "launch_user": "root" if work.provider == "linode" else cloud.environment["LAB_SSH_USER"],
            "launch_authorize_key": True,
            "launch_private_key_file": str(cloud.directory / "new_key"),
            "launch_ssh_port": port,
            "launch_known_hosts_file": str(cloud.directory / "known_hosts"),
        }
        return [{"ansible.builtin.include_role": {"name": "hardened.cloud.launch"}, "vars": variables}]
    options = cloud.options([_BAD_NAME] if work.action == "refusal" else names, state=state, **address)
    profile = cloud.profile
    if work.is_seeded and len(names) > 1:  # As people write so many. A list would time Ansible's own templating.
        options["names"] = f"bench-[{names[0].removeprefix('bench-')}:{names[-1].removeprefix('bench-')}]"
    if work.action == "fallback":
        options[profile.placement_option] = [profile.sold_out, *profile.places]
    keywords = {}
    if work.action == "check-roll":  # The cloud cannot show whether check mode did its work.
        failed_when = f"result.summary.replaced | length != {len(names)}"
        keywords = {"check_mode": True, "register": "result", "failed_when": failed_when}
    return [{f"hardened.cloud.{profile.module}": each, **keywords} for each in _options_of_each_task(work, options)]


def _options_of_each_task(work: Work, options: dict[str, Any]) -> list[dict[str, Any]]:
    if work.action == "teardown-all":
        return [{"all": True, "deployment": "default", "state": "absent"}]
    if not (work.replaces or work.action == "check-roll"):
        return [options]
    image = {"image_family" if work.provider == "gce" else "image": NEXT_IMAGE[work.provider]}
    options = {**options, **image, "on_drift": "replace"}
    if work.action != "replacements":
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
