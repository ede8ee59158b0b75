# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Builds the command lines for the OpenSSH client."""

from __future__ import annotations

import getopt
import os
import shlex
import shutil
from dataclasses import dataclass
from functools import cache

from .._engine.model.errors import Code
from .model import Login, Target, TaskError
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
    agent: str  # The socket of the agent that ssh would ask. Empty if there is none.
    key_types: tuple[str, ...]  # The signature algorithms that ssh would use.
    host_key_checking: str  # The user's StrictHostKeyChecking. Empty if it is the default, which would prompt.

    @classmethod
    def parse(cls, dump: str) -> Route:
        """Read the output of ssh -G."""
        pairs = (line.partition(" ") for line in dump.splitlines())
        printed = {key: value for key, _blank, value in pairs}
        settings = {key: value for key, value in printed.items() if value != "none"}
        key_types = printed.get("pubkeyacceptedalgorithms") or printed.get("pubkeyacceptedkeytypes", "")
        proxy = settings.get("proxyjump", "").split(",")[0] or settings.get("proxycommand", "")
        return cls(
            host=settings["hostname"],
            port=int(settings["port"]),
            proxy=proxy,
            direct=not (proxy or "bindaddress" in settings or "bindinterface" in settings),
            keeps_keys=settings.get("userknownhostsfile", "/dev/null") != "/dev/null",
            agent=_agent_socket(printed.get("identityagent", "SSH_AUTH_SOCK")),
            key_types=tuple(filter(None, key_types.split(","))),
            host_key_checking=settings.get("stricthostkeychecking", "").replace("ask", ""),
        )


def _agent_socket(setting: str) -> str:
    if setting == "SSH_AUTH_SOCK" or (setting.startswith("$") and setting[1:].isidentifier()):
        return os.environ.get(setting.removeprefix("$"), "")
    return "" if setting == "none" else os.path.expanduser(os.path.expandvars(setting))


class Client:
    def __init__(self) -> None:
        self._ssh = find_program("ssh")

    def route_command(self, target: Target) -> list[str]:
        return self._command(target, "-G")

    def banner_command(self, target: Target, seconds: int) -> list[str]:
        """Does not log in, and stores no host key. The debug log shows whether the host sent an SSH banner."""
        settings = ("-oLogLevel=DEBUG1", "-oStrictHostKeyChecking=yes", "-oPreferredAuthentications=none")
        return [*self._command(target, *settings, f"-oConnectTimeout={seconds}"), "exit"]

    def login_command(self, target: Target, seconds: int, *, ask_cloud_init: bool, checking: str) -> list[str]:
        settings = ("-oLogLevel=INFO", f"-oStrictHostKeyChecking={checking}", f"-oConnectTimeout={seconds}")
        # Not "status --wait": a slow host would occupy one of the limited process slots.
        script = f"echo && echo {GREETING}" + (" && cloud-init status --long" if ask_cloud_init else "")
        return [*self._command(target, *settings), script]

    def _command(self, target: Target, *first: str) -> list[str]:
        alias = [f"-oHostKeyAlias={target.alias}"] if target.alias else []
        return [self._ssh, *first, *alias, *login_arguments(target.login), "--", target.address]


@cache
def login_arguments(login: Login) -> tuple[str, ...]:
    """The arguments that all ssh commands of a host share. Raises TaskError for a value that cannot work."""
    check_user(login.user)
    if login.port is not None and not 0 < login.port < 65536:
        raise TaskError(f"{login.port} is not a valid port.", "Give a port from 1 to 65535.")
    settings = list(_FIXED_SETTINGS)
    if login.private_key_file:
        settings.append(f"IdentityFile={quote_path(login.private_key_file)}")
    if login.known_hosts_file:
        settings += [f"UserKnownHostsFile={quote_path(login.known_hosts_file)}", "HashKnownHosts=no"]
    options = [option for option in split_options(login.ssh_common_args) if option[0][1] not in _IGNORED_FLAGS]
    return (
        *(["-l", login.user] if login.user else []),
        *(["-p", str(login.port)] if login.port else []),
        *(f"-o{setting}" for setting in settings),
        *(word for option in options for word in option),
    )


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


def split_options(text: str) -> list[tuple[str, ...]]:
    """Each flag of ssh, with its value if it takes one."""
    hint = "Give only options of ssh, such as '-J user@bastion'. Quote a ProxyCommand as a whole."
    try:
        options, operands = getopt.getopt(shlex.split(text), _SSH_FLAGS)
    except (ValueError, getopt.GetoptError) as error:
        raise TaskError(f"ssh_common_args cannot be parsed: {error}.", hint) from error
    if operands:  # ssh would read the first as the host name, and log in there.
        raise TaskError(f"ssh_common_args holds {operands[0]!r}, which is not an option.", hint)
    return [(flag, value) if f"{flag[1]}:" in _SSH_FLAGS else (flag,) for flag, value in options]
