# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Errors, with the codes and steps that results show."""

from __future__ import annotations

import traceback
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

Record = dict[str, Any]


class Code(str, Enum):
    INVALID_NAME = "invalid_name"
    INVALID_OPTION = "invalid_option"
    MISSING_LIBRARY = "missing_library"
    AUTH = "auth"
    NOT_FOUND = "not_found"
    AMBIGUOUS = "ambiguous"
    CONFLICT = "conflict"
    QUOTA = "quota"
    CAPACITY = "capacity"
    UNREACHABLE_NETWORK = "unreachable_network"
    TIMEOUT = "timeout"
    INTERRUPTED = "interrupted"
    PROVIDER = "provider"


class Stage(str, Enum):
    """The `step` of an error."""

    VALIDATE = "validate"
    PREFLIGHT = "preflight"
    CREATE = "create"
    BOOT = "boot"
    ADDRESS = "address"
    VOLUME = "volume"
    KEY = "key"
    FIREWALL = "firewall"
    UPDATE = "update"
    POWER = "power"
    RESIZE = "resize"
    REPLACE = "replace"
    DELETE = "delete"
    ROLLBACK = "rollback"
    # Only wait_for_login and the role get this far.
    PORT = "port"
    LOGIN = "login"
    CLOUD_INIT = "cloud_init"
    INVENTORY = "inventory"


@dataclass(frozen=True)
class ErrorDetail:
    """Leave the instance's name out of the message, so that `msg` shows equal errors once."""

    code: Code
    message: str
    hint: str | None = None
    request_id: str | None = None
    traceback: str | None = field(default=None, compare=False)  # Only for a bug of ours.
    console: str | None = field(default=None, compare=False)  # The last lines of an instance that did not boot.


@dataclass(frozen=True)
class InstanceError:
    name: str | None  # None if it concerns the whole task.
    stage: Stage
    detail: ErrorDetail


class Effect(Enum):
    """What a failed request did, and whether asking again can help."""

    REFUSED = auto()  # Nothing happened, and the answer will stay the same.
    BUSY = auto()  # Nothing happened, because the target is occupied for now.
    THROTTLED = auto()  # Nothing happened, and requests of this type must pause.
    OUTCOME_UNKNOWN = auto()  # It may have taken effect: a 5xx, a timeout, a dropped or garbled reply.


class CloudError(Exception):
    def __init__(self, detail: ErrorDetail, effect: Effect = Effect.REFUSED, retry_after: float | None = None) -> None:
        super().__init__(detail.message)
        self.detail = detail
        self.effect = effect
        self.retry_after = retry_after

    @classmethod
    def of(cls, error: Exception) -> CloudError:
        """Wraps an unexpected exception, so that the result still says what exists."""
        if isinstance(error, cls):
            return error
        message = f"Unexpected {type(error).__name__}: {error}"
        hint = "This is probably a bug in hardened.cloud. Please report it, with the output of a run with -vvv."
        detail = ErrorDetail(Code.PROVIDER, message, hint, traceback="".join(traceback.format_exception(error)))
        return cls(detail, Effect.OUTCOME_UNKNOWN)


INTERRUPTED = ErrorDetail(Code.INTERRUPTED, "The task was interrupted. It changed nothing after that.")

HINTS = {
    Code.AUTH: "Check the credentials and their permissions.",
    Code.QUOTA: "Raise the quota, or delete resources that count towards it.",
    Code.CAPACITY: "Try again later, or choose another size or location.",
}


def invalid_option(message: str, hint: str | None = None) -> ErrorDetail:
    return ErrorDetail(Code.INVALID_OPTION, message, hint)


def effect_of_status(status: int) -> Effect:
    """What an HTTP error status means, unless the provider knows better."""
    if status == 429:
        return Effect.THROTTLED
    return Effect.OUTCOME_UNKNOWN if status == 408 or status >= 500 else Effect.REFUSED


def code_of_status(status: int) -> Code:
    return {401: Code.AUTH, 403: Code.AUTH, 404: Code.NOT_FOUND, 409: Code.CONFLICT}.get(status, Code.PROVIDER)


def seconds_to_wait(retry_after_header: str | None) -> float | None:
    return float(retry_after_header) if retry_after_header and retry_after_header.isdecimal() else None


def error_record(error: InstanceError) -> Record:
    detail = error.detail
    # In another location, the task would create a second instance.
    must_stay = detail.code is Code.CAPACITY and error.stage in (Stage.POWER, Stage.RESIZE, Stage.REPLACE)
    hint = "Try again later, or choose another size with on_drift: update." if must_stay else detail.hint
    return {
        "name": error.name,
        "step": error.stage.value,
        "code": detail.code.value,
        "message": detail.message,
        "hint": hint or HINTS.get(detail.code),
        "request_id": detail.request_id,
        "console": detail.console,
    }
