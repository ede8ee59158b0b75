# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads the output of ssh and cloud-init, and decides whether a host is ready."""

from __future__ import annotations

import re
import shlex
from typing import NamedTuple

from .._engine.model.errors import Code, Stage
from .client import GREETING, Route
from .model import Problem, Ready, Verdict
from .process import Output

PORT_HINT = (
    "The likely cause is a firewall: check that a rule, such as one in open_ports, allows this port from your address. "
    "Otherwise the host has not started SSH, or there is no route to it."
)
_KEY_HINT = (
    "The port is open, so the likely cause is the key: check the user name, and that the host has your public key, "
    "as from authorized_keys or launch_authorize_key."
)
_BASTION_HINT = "Check that you can log in to the bastion, and that the host's firewall allows this port from it."
_CHANGED_KEY_HINT = "If you know why the key changed, remove the old one with: {}"
_CLOUD_INIT_HINT = "Read /var/log/cloud-init-output.log on the host."

_NOISE = re.compile(r"debug\d:|OpenSSH_|Warning: Permanently added|@@@|\*\* |stdio forwarding failed")
_BEFORE_BANNER = re.compile(r"(kex|ssh)_exchange_identification|banner exchange|stdio forwarding failed")
_CHANGED_KEY = re.compile(r"Offending \S+ key in (?P<file>.+):\d+\n(?:.*\n)*?Host key for (?P<name>\S+) has changed")
_HANG_UP = re.compile(r"(kex|ssh)_exchange_identification|Connection (closed|reset|to \S+ port \d+ timed out)")


class _KnownError(NamedTuple):
    pattern: str
    code: Code
    hint: str
    final: bool = False


_BASTION_ERRORS = (
    _KnownError(
        "Host key verification failed",
        Code.CONFLICT,
        "The bastion's host key is unknown or has changed. Log in to it once by hand, or set it up in ssh_config.",
        final=True,
    ),
    _KnownError(
        "Permission denied \\(",
        Code.AUTH,
        "The bastion refused the login. It takes its user and key from ssh_config or the ProxyCommand.",
    ),
)
_HOST_ERRORS = (
    _KnownError(
        "host key is known for .* strict checking",
        Code.CONFLICT,
        "Your StrictHostKeyChecking accepts no new host key. Store the key first, or use accept-new.",
        final=True,
    ),
    _KnownError(
        "Host key for .* has changed|host key for .* revoked|Host key verification failed",
        Code.CONFLICT,
        _CHANGED_KEY_HINT.format("ssh-keygen -R"),
        final=True,
    ),
    _KnownError(
        "System is booting|pam_nologin", Code.TIMEOUT, "The host has not finished booting. Increase the timeout."
    ),
    _KnownError("Too many authentication failures", Code.AUTH, "Add '-o IdentitiesOnly=yes' to the ssh arguments."),
    _KnownError("Permission denied \\(", Code.AUTH, _KEY_HINT),
    _KnownError(
        "password has expired|Password change required",
        Code.AUTH,
        "Log in as a user whose password is valid.",
    ),
    _KnownError("Unable to negotiate", Code.AUTH, "Allow one of the host's algorithms in ssh_config.", final=True),
)


def diagnose_banner(output: Output, route: Route) -> Verdict:
    # ssh logs this line after the banner exchange. Unlike the banner lines, it tells the host from a bastion.
    if f"authenticating to {route.host.lower()}:{route.port} as " in output.stderr.lower():
        return Ready()
    return _failure(output, route)


def diagnose_login(output: Output, route: Route, *, ask_cloud_init: bool) -> Verdict:
    lines = _lines(output.stdout)
    if GREETING in lines:
        return _diagnose_cloud_init(output, lines[lines.index(GREETING) + 1 :]) if ask_cloud_init else Ready()
    if lines or output.status not in (255, None):
        reply = last_line(output.stdout) or last_line(output.stderr) or f"exit status {output.status}"
        message = f"The host accepted the key, but ran no command: {reply}"
        return Problem(Stage.LOGIN, Code.AUTH, message, "Log in as the user that the image provides.")
    return _failure(output, route)


def last_line(text: str) -> str:
    return next(reversed(_lines(text)), "")


def _failure(output: Output, route: Route) -> Problem:
    lines = _lines(output.stderr)
    before_banner = bool(_BEFORE_BANNER.search(output.stderr))
    # A refusal that comes before the host's banner must be from the bastion.
    at_bastion = bool(route.proxy) and before_banner
    for known in _BASTION_ERRORS if at_bastion else _HOST_ERRORS:
        for line in lines:
            if re.search(known.pattern, line):
                hint = known.hint if at_bastion else _hint_for_changed_key(lines) or known.hint
                return Problem(Stage.PORT if at_bastion else Stage.LOGIN, known.code, line, hint, known.final)

    hint = _BASTION_HINT if route.proxy else PORT_HINT
    informative = [line for line in lines if not _HANG_UP.match(line)]
    if informative and output.status is not None:
        return Problem(Stage.PORT, Code.TIMEOUT, informative[-1], hint)
    if output.status is None:
        return Problem(Stage.LOGIN, Code.TIMEOUT, "The host did not answer in time.", hint, vague=True)
    message = "The connection was closed " + ("before the SSH banner." if before_banner else "during the login.")
    return Problem(Stage.PORT if before_banner else Stage.LOGIN, Code.TIMEOUT, message, hint, vague=True)


def _hint_for_changed_key(lines: list[str]) -> str | None:
    found = _CHANGED_KEY.search("\n".join(lines))
    return found and _CHANGED_KEY_HINT.format(shlex.join(["ssh-keygen", "-R", found["name"], "-f", found["file"]]))


def _diagnose_cloud_init(output: Output, lines: list[str]) -> Verdict:
    fields = {key: value.strip() for key, _colon, value in (line.partition(":") for line in lines)}
    status = fields.get("status", "")
    if output.status == 127 or status == "disabled":
        return Ready("cloud-init is missing or disabled, so the task waited only for the login")
    if "error" in status:
        cause = next((line[2:] for line in lines if line.startswith("- ")), "status: error")
        return Problem(Stage.CLOUD_INIT, Code.PROVIDER, f"cloud-init failed: {cause}", _CLOUD_INIT_HINT, final=True)
    if status.endswith("done"):
        degraded = output.status == 2 or "degraded" in fields.get("extended_status", status)
        return Ready("cloud-init finished with recoverable errors (see 'cloud-init status --long')" if degraded else "")
    if status:
        message = f"cloud-init has not finished (status: {status})."
        return Problem(Stage.CLOUD_INIT, Code.TIMEOUT, message, f"Increase the timeout. {_CLOUD_INIT_HINT}")
    message = f"cloud-init gave no status: {last_line(output.stderr) or 'no output'}"
    return Problem(Stage.CLOUD_INIT, Code.TIMEOUT, message, _CLOUD_INIT_HINT, vague=True)


def _lines(text: str) -> list[str]:
    """The lines that are worth showing, truncated and without control characters."""
    lines = ("".join(filter(str.isprintable, line[:300])).strip() for line in text.splitlines())
    return [line for line in lines if line and not _NOISE.match(line)]
