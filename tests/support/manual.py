"""The manual's examples, and a lab of all three simulators to run them in."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from lab.cloud import Held
from lab.ssh import SshServer

from . import sites

ROOT = Path(__file__).parents[2]


def blocks(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)


def save_files(page: str, directory: Path) -> None:
    """Each example of the page starts with a comment that holds its path."""
    for text in blocks(page, "yaml"):
        path = directory / text.partition("\n")[0].removeprefix("# ")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@dataclass
class Lab:
    clouds: dict[str, sites.CloudFixture]
    ssh: SshServer
    environment: dict[str, str]

    def instances(self) -> dict[str, Held]:
        return {name: each for cloud in self.clouds.values() for name, each in cloud.instances().items()}

    def everything(self) -> set[tuple[str, str]]:
        held = (each for cloud in self.clouds.values() for each in (*cloud.held(), *cloud.operator.shared()))
        return {(each.kind, each.name) for each in held}


@contextlib.contextmanager
def open_lab(directory: Path, names: Sequence[str] = tuple(sites.SIMULATORS), *, bare: bool = False) -> Iterator[Lab]:
    with contextlib.ExitStack() as stack:
        clouds = {name: stack.enter_context(sites.open_cloud(name, directory, speed=1, bare=bare)) for name in names}
        ssh = stack.enter_context(
            SshServer(lambda: [host for cloud in clouds.values() for host in cloud.backend.hosts()], directory / "ssh")
        )
        environment = {key: value for cloud in clouds.values() for key, value in cloud.environment.items()}
        yield Lab(clouds, ssh, {**environment, **ssh.environment(), "ANSIBLE_SSH_ARGS": "-F none -o ControlMaster=no"})
