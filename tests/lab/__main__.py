"""Starts the lab's three clouds and its SSH server, runs a command against them, and stops them."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from .cloud import Cloud, Settings
from .command import Command, Interrupted, exit_with
from .gateway import Gateway
from .gce import GceSimulator
from .linode import LinodeSimulator
from .openstack import OpenStackSimulator
from .openstack.operator import OpenStackOperator
from .real_openstack import Deployment, RealOpenStack
from .real_openstack.deployment import ADDRESS_VARIABLE
from .real_openstack.processes import StartError
from .ssh import SshServer

LAB_FAILED = 125  # As env and timeout have it.
_CLEARED = ("OS_", "GCP_", "GCE_", "GOOGLE_", "GCLOUD_", "CLOUDSDK_", "LINODE_", ADDRESS_VARIABLE)


def seconds(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tests/lab/run",
        usage="%(prog)s [--real-openstack] [--bare] [--boot-seconds N] [--latency SECONDS] -- COMMAND...",
        description=__doc__,
    )
    parser.add_argument("--real-openstack", action="store_true", help="run OpenStack itself, not its simulator")
    parser.add_argument("--bare", action="store_true", help="start with no key, firewall or rule, and enforce them")
    parser.add_argument("--boot-seconds", type=seconds, default=0, metavar="N", help="how long an instance boots")
    parser.add_argument("--latency", type=seconds, default=0, metavar="SECONDS", help="added to every API request")
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.command[:1] == ["--"]:
        del options.command[0]
    if not options.command:
        parser.error("no COMMAND to run")
    return options


def without_credentials(directory: Path) -> dict[str, str]:
    """The caller's environment, less all that could lead a command to a cloud outside the lab."""
    no_secrets = directory / "secure.yaml"
    no_secrets.write_text("clouds: {}\n")
    return {
        **{
            key: value
            for key, value in os.environ.items()
            if not key.startswith(_CLEARED) and not key.lower().endswith("_proxy")
        },
        # With these unset, the SDKs would look in the caller's home and ask a metadata server.
        "OS_CLIENT_SECURE_FILE": str(no_secrets),
        "CLOUDSDK_CONFIG": str(directory / "gcloud"),
        "NO_GCE_CHECK": "true",
    }


@contextlib.contextmanager
def lab(options: argparse.Namespace) -> Iterator[dict[str, str]]:
    """Yields the environment for the command."""
    with contextlib.ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
        environment = without_credentials(directory)
        settings = Settings(boot_seconds=options.boot_seconds, bare=options.bare)
        clouds: list[Cloud] = [GceSimulator(settings), LinodeSimulator(settings)]
        if options.real_openstack:
            print("lab: starting OpenStack", file=sys.stderr)
            deployment = stack.enter_context(Deployment(options.boot_seconds))
            environment |= deployment.environment()
            real = RealOpenStack(deployment, bare=options.bare)
            if options.bare:
                OpenStackOperator(real).reset_access()
            clouds.append(real)
        else:
            clouds.append(OpenStackSimulator(settings))
        for cloud in clouds:
            stack.callback(report_violations, cloud)
            gateway = stack.enter_context(Gateway(cloud, options.latency))
            environment |= cloud.environment(gateway.url, directory)
        ssh = SshServer(lambda: [host for cloud in clouds for host in cloud.hosts()], directory)
        stack.enter_context(ssh)
        yield environment | ssh.environment()


def report_violations(cloud: Cloud) -> None:
    for violation in cloud.violations:
        print(f"lab: {cloud.provider} violation: {violation}", file=sys.stderr)


def main() -> int:
    options = parse_options()
    try:
        command = Command(options.command)
        with lab(options) as environment:
            return command.run(environment)
    except Interrupted as interruption:
        return interruption.status
    except (StartError, subprocess.CalledProcessError) as error:
        print(f"lab: {error}", file=sys.stderr)
        return LAB_FAILED


if __name__ == "__main__":
    exit_with(main())
