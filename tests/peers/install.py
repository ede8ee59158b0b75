"""The peers' modules, from the `ansible` package that tests/requirements/peers.txt pins, led to a cloud of the lab."""

from __future__ import annotations

import dataclasses
import fcntl
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from pathlib import Path

from lab.gateway import Forward
from lab.openstack import OpenStackSimulator
from lab.wire import Request, Response
from support.sites import CloudFixture

TESTS = Path(__file__).resolve().parents[1]
MODULES = {
    "gce": "google.cloud.gcp_compute_instance",
    "linode": "community.general.linode_v4",
    "openstack": "openstack.cloud.server",
}
# Two peers cannot be told an endpoint. This is the only change to their code.
_REDIRECTS = {
    "gce": (r"https://(?:compute|www)\.googleapis\.com/compute/v1", "{url}/compute/v1"),
    "linode": (r'(?<=LinodeClient\(module\.params\["access_token"\],)', ' base_url="{url}/v4",'),
}


def tool(requirements: str, name: str) -> Path:
    """The path of a program of one of the locked sets."""
    return Path(subprocess.check_output([TESTS / "tools/venv", requirements], text=True).strip(), "bin", name)


@functools.cache
def installed() -> Path:
    """A collections path with the three peers as they were released."""
    requirements = TESTS / "requirements/peers.txt"
    cache = Path(os.environ["HARDENED_CLOUD_CACHE"])
    target = cache / f"peers-{zlib.crc32(requirements.read_bytes())}"
    with (cache / "peers.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                package, chosen = Path(scratch, "package"), Path(scratch, "chosen")
                # The package asks for a newer Python and core than these three modules need.
                options = ["--quiet", "--system-certs", "--no-deps", "--python-version", "3.13", "--target", package]
                subprocess.run([tool("uv", "uv"), "pip", "install", *options, "-r", requirements], check=True)
                for provider in MODULES:
                    shutil.copytree(_collection(package, provider), _collection(chosen, provider))
                chosen.rename(target)
    return target


def version(provider: str) -> str:
    manifest = json.loads((_collection(installed(), provider) / "MANIFEST.json").read_text())
    return str(manifest["collection_info"]["version"])


def admit(cloud: CloudFixture) -> None:
    """Let the cloud's playbooks use its provider's peer, and no other module of that collection."""
    provider, root = cloud.profile.provider, cloud.directory / "peers"
    released, copy = _collection(installed(), provider), _collection(root, provider)
    (copy / "plugins/modules").mkdir(parents=True)
    for shared in ("MANIFEST.json", "meta", "plugins/module_utils"):
        (copy / shared).symlink_to(released / shared)

    module = f"plugins/modules/{MODULES[provider].rpartition('.')[2]}.py"
    source = (released / module).read_text()
    if provider in _REDIRECTS:
        pattern, replacement = _REDIRECTS[provider]
        source, changes = re.subn(pattern, replacement.format(url=cloud.gateway.url), source)
        if not changes:
            raise RuntimeError(f"{MODULES[provider]} has changed, and can no longer be kept on loopback")
    (copy / module).write_text(source)

    cloud.backend.strict = False  # The peers send fields that the providers ignore.
    if isinstance(cloud.backend, OpenStackSimulator):
        cloud.gateway.interceptors.append(_as_l3_agent)
    environment = cloud.environment
    environment["ANSIBLE_COLLECTIONS_PATH"] = f"{root}:{environment['ANSIBLE_COLLECTIONS_PATH']}"
    environment["ANSIBLE_COLLECTIONS_SCAN_SYS_PATH"] = "false"
    environment["PYTHONPATH"] = f"{TESTS / 'peers/guard'}:{environment['PYTHONPATH']}"
    if provider == "linode":
        environment["LINODE_ACCESS_TOKEN"] = environment["LINODE_API_TOKEN"]


def _as_l3_agent(request: Request, forward: Forward) -> Response | None:
    """The simulator leaves a bound floating IP DOWN. The peer waits for ACTIVE, which the real OpenStack reports."""
    response = forward(request)
    if response is None or (request.method, response.status) != ("GET", 200) or "/floatingips" not in request.path:
        return response
    document = response.json()
    for address in document["floatingips"] if "floatingips" in document else [document["floatingip"]]:
        if address.get("port_id") and "status" in address:
            address["status"] = "ACTIVE"
    return dataclasses.replace(response, body=json.dumps(document).encode())


def _collection(root: Path, provider: str) -> Path:
    return root.joinpath("ansible_collections", *MODULES[provider].split(".")[:2])
