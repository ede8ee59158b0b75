# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns Compute Engine's errors, from a reply or from an operation, into CloudError."""

from __future__ import annotations

import json
import re
import ssl
from dataclasses import replace

from ..._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    ErrorDetail,
    code_of_status,
    effect_of_status,
    seconds_to_wait,
)
from ..._engine.model.formatting import some_of
from .links import Row, last_segment

# A reply says rateLimitExceeded where an operation says RATE_LIMIT_EXCEEDED, so case and underscores are ignored.
# The first match counts. The HTTP status misleads: a rate limit is a 403, and a lack of capacity is a 503.
_CAUSES = (
    ("operationrateexceeded", Code.PROVIDER, Effect.BUSY),
    ("ratelimitexceeded|concurrentoperations", Code.QUOTA, Effect.THROTTLED),
    ("quotaexceeded", Code.QUOTA, Effect.REFUSED),
    ("resourcepoolexhausted|resourceavailability|insufficientcapacity|ipspaceexhausted", Code.CAPACITY, Effect.REFUSED),
    ("resourcenotready", Code.PROVIDER, Effect.BUSY),
    ("alreadyexists|inuse", Code.CONFLICT, Effect.REFUSED),
    ("notfound", Code.NOT_FOUND, Effect.REFUSED),
    ("internalerror", Code.PROVIDER, Effect.OUTCOME_UNKNOWN),
)
UNEXPECTED_REPLY = ErrorDetail(Code.PROVIDER, "The reply did not come from Compute Engine.", "Check api_url.")
_IN_USE = re.compile(r"already (?:exists|in[ -]use|being used)")
# Some disk types can be resized only once in several hours, so waiting does not help.
_DISK_RATE_LIMITED = re.compile(r"(?is)(?=.*disk).*rate[ -]limited")
_FULL_SUBNETWORK = "The subnetwork has no free address. Free some, expand its range, or choose another subnetwork."
# With these warnings, a list may lack rows although its status is 200.
_INCOMPLETE = {
    "UNREACHABLE": Effect.BUSY,
    "PARTIAL_SUCCESS": Effect.BUSY,
    "LIST_OVERHEAD_QUOTA_EXCEED": Effect.THROTTLED,
}


class _ApiError(CloudError):
    """An error in Google's own format. A 404 from a proxy is not one, so it never means that a resource is absent."""

    def __init__(self, status: int, detail: ErrorDetail, effect: Effect, retry_after: float | None) -> None:
        super().__init__(detail, effect, retry_after)
        self.status = status


def has_status(error: CloudError, *statuses: int) -> bool:
    return isinstance(error, _ApiError) and error.status in statuses


def of_reply(status: int, content: bytes, retry_after: str | None) -> CloudError:
    pause = seconds_to_wait(retry_after)
    try:
        error = json.loads(content)["error"]
        message = str(error["message"])
        reasons = [str(each.get("reason")) for each in (*error.get("errors", ()), *error.get("details", ()))]
    except (ValueError, LookupError, TypeError, AttributeError):
        detail = replace(UNEXPECTED_REPLY, message=f"{UNEXPECTED_REPLY.message} Its HTTP status is {status}.")
        return CloudError(detail, effect_of_status(status), pause)
    code, effect = _classify(status, reasons, message)
    return _ApiError(status, ErrorDetail(code, message), effect, pause)


def of_operation(operation: Row, conflict_hint: str | None = None) -> CloudError | None:
    """The error of a finished operation, if any. Its request id is the operation's name, which Google asks for."""
    if "error" not in operation:
        return None
    causes = operation["error"].get("errors", ())
    message = " ".join(each.get("message") or each.get("code", "") for each in causes) or "The operation failed."
    reasons = [each.get("code", "") for each in causes]
    code, effect = _classify(operation.get("httpErrorStatusCode", 400), reasons, message)
    hint = _FULL_SUBNETWORK if any(each.startswith("IP_SPACE_EXHAUSTED") for each in reasons) else None
    return with_conflict_hint(CloudError(ErrorDetail(code, message, hint, operation["name"]), effect), conflict_hint)


def of_incomplete_list(collection: str, page: Row) -> CloudError | None:
    warning = page.get("warning", {})
    if warning.get("code") not in _INCOMPLETE:
        return None
    message = f"Compute Engine's list of {collection} is incomplete ({warning['code']}). {warning.get('message', '')}"
    return CloudError(ErrorDetail(Code.PROVIDER, message.strip(), "Try again later."), _INCOMPLETE[warning["code"]])


def unread_locations(page: Row) -> set[str]:
    """The zones and regions that a page of an aggregated list leaves out."""
    warned = (
        name for name, each in page.get("items", {}).items() if each.get("warning", {}).get("code") in _INCOMPLETE
    )
    return set(map(last_segment, (*page.get("unreachables", ()), *warned)))


def of_incomplete_aggregated_list(collection: str, page: Row) -> CloudError | None:
    if unread := unread_locations(page):
        message = f"Compute Engine could not list the {collection} in {some_of(sorted(unread))}."
        hint = "Try again later, or set zone to limit the task to one zone."
        return CloudError(ErrorDetail(Code.PROVIDER, message, hint), Effect.BUSY)
    return of_incomplete_list(collection, page)


def busy(message: str) -> CloudError:
    """The engine tries the write again after its next snapshot."""
    return CloudError(ErrorDetail(Code.PROVIDER, message), Effect.BUSY)


def with_conflict_hint(error: CloudError, hint: str | None) -> CloudError:
    if hint and error.detail.code is Code.CONFLICT:
        error.detail = replace(error.detail, hint=hint)
    return error


def of_exception(error: Exception) -> CloudError:
    from google.auth.exceptions import GoogleAuthError, TransportError
    from googleapiclient.errors import HttpError
    from requests.exceptions import InvalidSchema, InvalidURL, ProxyError

    if isinstance(error, HttpError):
        return of_reply(error.resp.status, error.content, error.resp.get("retry-after"))
    if isinstance(error, GoogleAuthError):
        is_transient = error.retryable or isinstance(error, TransportError)
        message = f"The task could not get an access token: {_without_password(error.args[0] if error.args else error)}"
        return CloudError(ErrorDetail(Code.AUTH, message), Effect.BUSY if is_transient else Effect.REFUSED)
    cause = _root_cause(error)  # The outer errors quote the URL, which would make each instance's error differ.
    if isinstance(cause, ssl.SSLCertVerificationError):
        hint = "If a proxy has its own certificate authority, set REQUESTS_CA_BUNDLE to the file with its certificates."
        return CloudError(ErrorDetail(Code.PROVIDER, f"Compute Engine's certificate is not trusted: {cause}", hint))
    if isinstance(cause, TimeoutError):
        detail = ErrorDetail(Code.TIMEOUT, "Compute Engine did not answer in time.")
    else:
        message = f"Compute Engine did not answer ({type(cause).__name__}: {_without_password(cause)})."
        detail = ErrorDetail(Code.PROVIDER, message)
    if isinstance(error, (ProxyError, InvalidURL, InvalidSchema)):
        detail = replace(detail, hint="Check https_proxy and no_proxy, and api_url if it is set.")
    return CloudError(detail, Effect.OUTCOME_UNKNOWN)


def _root_cause(error: BaseException) -> BaseException:
    """urllib3 passes some causes as an argument, and does not chain them."""
    chained = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    inner = chained or next((each for each in error.args if isinstance(each, BaseException)), None)
    return _root_cause(inner) if inner else error


def _without_password(cause: object) -> str:
    """A proxy's URL can hold a password."""
    return re.sub(r"//\S*@", "//", str(cause))


def _classify(status: int, reasons: list[str], message: str) -> tuple[Code, Effect]:
    folded = " ".join(reasons).replace("_", "").lower()
    if _DISK_RATE_LIMITED.search(message):
        return Code.PROVIDER, Effect.REFUSED
    if "does not have enough resources available" in message:  # The reason of a stock-out in a reply is undocumented.
        return Code.CAPACITY, Effect.REFUSED
    for pattern, code, effect in _CAUSES:
        if re.search(pattern, folded):
            return code, effect
    if "conditionnotmet" in folded:
        # A stale fingerprint is worth another try. An organization policy has the same reason, but is permanent.
        return Code.PROVIDER, Effect.BUSY if "fingerprint" in message.lower() else Effect.REFUSED
    # For an address that is deleted or in use, and a disk that is already detached, the reason is only "invalid".
    if re.search(r"IP address .* was not found|No attached disk found", message):
        return Code.NOT_FOUND, Effect.REFUSED
    if _IN_USE.search(message):
        return Code.CONFLICT, Effect.REFUSED
    return code_of_status(status), effect_of_status(status)
