# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the command lines for the OpenSSH client."""

from __future__ import annotations

import getopt
import shlex
import shutil
from dataclasses import dataclass

from .._engine.model.errors import Code
from .model import Target, TaskError
from .targets import check_user

GREETING = "hardened.cloud-logged-in"

_SSH_FLAGS = "1246ab:c:e:fgi:kl:m:no:p:qstvxAB:CD:E:F:GI:J:KL:MNO:P:Q:R:S:TVw:W:XYy"
# These flags would share a connection, hide or redirect errors, or stop ssh from running the command.
_IGNORED_FLAGS = frozenset("MSqvyEfNstGOQVW")
# The first value that ssh reads for a setting wins, so these override ssh_common_args and ssh_config.
_FIXED_SETTINGS = (
    "BatchMode=yes",
    "ControlMaster=no",
    "ControlPath=none",
    "NoHostAuthenticationForLocalhost=no",
    "CheckHostIP=no",  # Addresses are recycled.
    "UpdateHostKeys=no",  # An update rewrites the file, and would lose keys that other logins append.
    "ConnectionAttempts=1",
    "ServerAliveInterval=15",
    "ClearAllForwardings=yes",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
    "RequestTTY=no",
)


@dataclass(frozen=True)
class Route:
    """How ssh would reach a host, once it has read its configuration."""

    host: str
    port: int
    proxy: str  # Identifies the bastion. Empty if there is none.
    direct: bool  # Whether a plain socket takes the same route as ssh.
    keeps_keys: bool
    names_agent: bool

    @classmethod
    def parse(cls, dump: str) -> Route:
        """Read the output of ssh -G."""
        pairs = (line.partition(" ") for line in dump.splitlines())
        settings = {key: value for key, _blank, value in pairs if value != "none"}
        proxy = settings.get("proxyjump", "").split(",")[0] or settings.get("proxycommand", "")
        return cls(
            host=settings["hostname"],
            port=int(settings["port"]),
            proxy=proxy,
            direct=not (proxy or "bindaddress" in settings or "bindinterface" in settings),
            keeps_keys=settings.get("userknownhostsfile", "/dev/null") != "/dev/null",
            names_agent="identityagent" in settings,
        )


class Client:
    def __init__(self, arguments: list[str]) -> None:
        self._arguments = arguments
        self._ssh = find_program("ssh")

    def route_command(self, target: Target) -> list[str]:
        return self._command(target, "-G")

    def banner_command(self, target: Target, seconds: int) -> list[str]:
        """Does not log in, and stores no host key. The debug log shows whether the host sent an SSH banner."""
        settings = ("-oLogLevel=DEBUG1", "-oStrictHostKeyChecking=yes", "-oPreferredAuthentications=none")
        return [*self._command(target, *settings, f"-oConnectTimeout={seconds}"), "exit"]

    def login_command(self, target: Target, seconds: int, *, ask_cloud_init: bool) -> list[str]:
        settings = ("-oLogLevel=INFO", "-oStrictHostKeyChecking=accept-new", f"-oConnectTimeout={seconds}")
        # Not "status --wait": a slow host would occupy one of the limited process slots.
        script = f"echo && echo {GREETING}" + (" && cloud-init status --long" if ask_cloud_init else "")
        return [*self._command(target, *settings), script]

    def _command(self, target: Target, *first: str) -> list[str]:
        alias = [f"-oHostKeyAlias={target.alias}"] if target.alias else []
        return [self._ssh, *first, *alias, *self._arguments, "--", target.address]


def login_arguments(
    *,
    user: str = "",
    port: int | None = None,
    private_key_file: str = "",
    ssh_common_args: str = "",
    known_hosts_file: str = "",
) -> list[str]:
    """The arguments that all ssh commands share. Raises TaskError for a value that cannot work."""
    check_user(user)
    if port is not None and not 0 < port < 65536:
        raise TaskError(f"{port} is not a valid port.", "Give a port from 1 to 65535.")
    settings = list(_FIXED_SETTINGS)
    if private_key_file:
        settings.append(f"IdentityFile={quote_path(private_key_file)}")
    if known_hosts_file:
        settings += [f"UserKnownHostsFile={quote_path(known_hosts_file)}", "HashKnownHosts=no"]
    return [
        *(["-l", user] if user else []),
        *(["-p", str(port)] if port else []),
        *(f"-o{setting}" for setting in settings),
        *_split_arguments(ssh_common_args),
    ]


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise TaskError(
            f"There is no {name} program on the PATH.",
            "Install the OpenSSH client on the machine that runs this task.",
            Code.MISSING_LIBRARY,
        )
    return path


def quote_path(path: str) -> str:
    if "${" in path or not path.isprintable():
        raise TaskError(f"ssh cannot be given the path {path!r}.", "Use a path without '${' or control characters.")
    return '"' + path.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _split_arguments(text: str) -> list[str]:
    hint = "Give only options of ssh, such as '-J user@bastion'. Quote a ProxyCommand as a whole."
    try:
        options, operands = getopt.getopt(shlex.split(text), _SSH_FLAGS)
    except (ValueError, getopt.GetoptError) as error:
        raise TaskError(f"ssh_common_args cannot be parsed: {error}.", hint) from error
    if operands:  # ssh would read the first as the host name, and log in there.
        raise TaskError(f"ssh_common_args holds {operands[0]!r}, which is not an option.", hint)
    arguments = []
    for flag, value in options:
        if flag[1] not in _IGNORED_FLAGS:
            arguments += [flag, value] if f"{flag[1]}:" in _SSH_FLAGS else [flag]
    return arguments
