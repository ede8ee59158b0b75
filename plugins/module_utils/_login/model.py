# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The hosts to wait for, and the possible results of a wait."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._engine.model.errors import Code, ErrorDetail, Stage


@dataclass(frozen=True)
class Login:
    """The SSH settings of a host. The fields are named as the options of wait_for_login."""

    user: str = ""
    port: int | None = None
    private_key_file: str = ""
    known_hosts_file: str = ""
    ssh_common_args: str = ""


@dataclass(frozen=True)
class Target:
    name: str
    address: str
    alias: str = ""
    login: Login = field(default_factory=Login)


@dataclass(frozen=True)
class Ready:
    warning: str = ""


@dataclass(frozen=True)
class Problem:
    """Why a host is not ready."""

    stage: Stage
    code: Code
    message: str
    hint: str
    final: bool = False  # A retry cannot succeed.
    vague: bool = False  # It names no cause, so it does not replace a specific error from the same or a later stage.

    @property
    def fault(self) -> ErrorDetail:
        return ErrorDetail(self.code, self.message, self.hint)


Verdict = Ready | Problem  # pylint: disable=unsupported-binary-operation  # pylint assumes Python 3.8.


class TaskError(Exception):
    """An error in the settings, which makes every host that has them fail."""

    def __init__(self, message: str, hint: str, code: Code = Code.INVALID_OPTION) -> None:
        super().__init__(message)
        self.problem = Problem(Stage.VALIDATE, code, message, hint, final=True)
