# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is waited for, and how it can turn out."""

from __future__ import annotations

from dataclasses import dataclass

from .._engine.errors import Code, Fault, Stage


@dataclass(frozen=True)
class Target:
    name: str
    address: str
    alias: str = ""


@dataclass(frozen=True)
class Ready:
    warning: str = ""


@dataclass(frozen=True)
class Problem:
    """Why a host is not ready, in the terms of the result's errors."""

    stage: Stage
    code: Code
    message: str
    hint: str
    final: bool = False  # Waiting cannot mend it.
    vague: bool = False  # It says less than any other problem, so it replaces none that got as far.

    @property
    def fault(self) -> Fault:
        return Fault(self.code, self.message, self.hint)


Verdict = Ready | Problem  # pylint: disable=unsupported-binary-operation  # It judges as Python 3.8 would.


class TaskError(Exception):
    """A fault of the task itself, which no host could get past."""

    def __init__(self, message: str, hint: str, code: Code = Code.INVALID_OPTION) -> None:
        super().__init__(message)
        self.problem = Problem(Stage.VALIDATE, code, message, hint, final=True)
