# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns Linode's failures into CloudError. The API has no error codes, so most are recognised by their wording."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, code_of_status, effect_of_status
from .rate_limits import seconds_until_reset

_SOLD_OUT = r"not (currently )?available in the selected|not have any availability|sold out"
_NO_ROOM = r"no (host|room|space)\b"  # Linode does not document how a failed job words this.
_LIMITS = (
    (Code.QUOTA, r"account limit|reached a limit|technical justification|maximum number|quota"),
    (Code.CAPACITY, "capacity"),
)
_CODES = (
    *_LIMITS,
    (Code.CONFLICT, r"must be unique|already|currently unassigned|must be detached|too many active firewalls"),
    (Code.NOT_FOUND, r"valid reserved ipv4|linode_id is not valid"),  # It was deleted, but a list still showed it.
)
_SCOPE_HINT = "Check the token's scopes and the user's grants. To create a resource, a user must be allowed to tag it."
CHANGED_SINCE_LISTED = ErrorDetail(Code.CONFLICT, "Someone else changed the resource after it was listed.")


class Forbidden(CloudError):
    """The token is valid, but it lacks a scope, or its user lacks a grant."""


class InvalidToken(CloudError):
    """The token is wrong, has expired, or was revoked."""


def error_of_reply(response: Any) -> CloudError:
    status = response.status_code
    effect, retry_after = effect_of_status(status), seconds_until_reset(response.headers)
    reason = _reasons(response)
    if reason is None:
        # The API did not write this reply, so even a 404 proves nothing. A 400 from nginx is temporary.
        detail = ErrorDetail(Code.PROVIDER, f"The reply (HTTP {status}) did not come from the Linode API.")
        return CloudError(detail, Effect.OUTCOME_UNKNOWN if status < 401 else effect, retry_after)
    if status == 401 and "invalid token" in reason.lower():
        return InvalidToken(ErrorDetail(Code.AUTH, reason, "Check api_token: it may have expired or been revoked."))
    if status in (400, 403) and re.search(_SOLD_OUT, reason, re.IGNORECASE):
        return CloudError(ErrorDetail(Code.CAPACITY, reason))
    if status in (401, 403):
        return Forbidden(ErrorDetail(Code.AUTH, reason, _SCOPE_HINT))
    if status != 400:
        return CloudError(ErrorDetail(code_of_status(status), reason), effect, retry_after)
    if "linode busy" in reason.lower():
        return CloudError(ErrorDetail(Code.PROVIDER, reason), Effect.BUSY)
    code = next((code for code, wording in _CODES if re.search(wording, reason, re.IGNORECASE)), Code.PROVIDER)
    return CloudError(ErrorDetail(code, reason))


def code_of_failed_job(reason: str) -> Code:
    """Never `conflict` or `not_found`, which the engine would answer by sending the write again."""
    codes = ((Code.CAPACITY, f"{_SOLD_OUT}|{_NO_ROOM}"), *_LIMITS)
    return next((code for code, wording in codes if re.search(wording, reason, re.IGNORECASE)), Code.PROVIDER)


def error_of_transport(error: Exception) -> CloudError:
    """The class of the exception does not prove that nothing was sent: a read timeout can be a ConnectionError."""
    message = f"The Linode API did not answer: {re.sub(r' at 0x[0-9a-f]+', '', str(error))}"
    if "CERTIFICATE_VERIFY_FAILED" in message:
        return CloudError(ErrorDetail(Code.PROVIDER, message, "Set ca_path to a file with the issuer's certificate."))
    code = Code.TIMEOUT if "timed out" in message else Code.PROVIDER
    return CloudError(ErrorDetail(code, message, "Check api_url and the network."), Effect.OUTCOME_UNKNOWN)


def is_read_refused(error: CloudError) -> bool:
    """Whether the API will always refuse this read, although it answers others."""
    is_unsupported = error.effect is Effect.REFUSED and error.detail.code in (Code.PROVIDER, Code.NOT_FOUND)
    return is_unsupported or isinstance(error, Forbidden)


@contextmanager
def before_writing() -> Iterator[None]:
    """Wraps a read that a write depends on. If the read fails, the write was never sent, so it had no effect."""
    try:
        yield
    except CloudError as error:
        if error.effect is Effect.OUTCOME_UNKNOWN:
            error.effect = Effect.BUSY
        raise


def _reasons(response: Any) -> str | None:
    try:
        errors = response.json()["errors"]
        return "; ".join(": ".join(filter(None, (each.get("field"), each["reason"]))) for each in errors) or None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
