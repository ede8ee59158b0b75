# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Linode's failures in the engine's terms. The API has no error codes, so most are told apart by their wording."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..._engine.model.errors import (
    CloudError,
    Code,
    Effect,
    ErrorDetail,
    code_of_status,
    effect_of_status,
    seconds_to_wait,
)

_SOLD_OUT = r"not (currently )?available in the selected|not have any availability|sold out"
_CODES = (
    (Code.QUOTA, r"account limit|reached a limit|technical justification|maximum number|quota"),
    (Code.CAPACITY, "capacity"),
    (Code.CONFLICT, r"must be unique|already|currently unassigned|must be detached|too many active firewalls"),
    (Code.NOT_FOUND, r"valid reserved ipv4"),  # It was deleted, and a list still showed it.
)
_REFUSALS = (Code.PROVIDER, Code.NOT_FOUND)
_SCOPE_HINT = "Check the token's scopes and the user's grants. Whoever creates anything must be allowed to tag it."


class Denied(CloudError):
    """The token is good, but lacks the scope, or its user the grant."""


class BadToken(CloudError):
    pass


def error_of_reply(response: Any) -> CloudError:
    status = response.status_code
    effect, retry_after = effect_of_status(status), seconds_until_reset(response.headers)
    words = _reasons(response)
    if words is None:
        # Not the API's own answer, so not even a 404 says anything of what exists. nginx's 400 is a passing fault.
        detail = ErrorDetail(Code.PROVIDER, f"HTTP {status}, with a reply that is not the Linode API's.")
        return CloudError(detail, Effect.OUTCOME_UNKNOWN if status < 401 else effect, retry_after)
    if status == 401 and "invalid token" in words.lower():
        return BadToken(ErrorDetail(Code.AUTH, words, "Check api_token: it may have expired or been revoked."))
    if status in (400, 403) and re.search(_SOLD_OUT, words, re.IGNORECASE):
        return CloudError(ErrorDetail(Code.CAPACITY, words))
    if status in (401, 403):
        return Denied(ErrorDetail(Code.AUTH, words, _SCOPE_HINT))
    if status != 400:
        return CloudError(ErrorDetail(code_of_status(status), words), effect, retry_after)
    if "linode busy" in words.lower():
        return CloudError(ErrorDetail(Code.PROVIDER, words), Effect.BUSY)
    code = next((code for code, wording in _CODES if re.search(wording, words, re.IGNORECASE)), Code.PROVIDER)
    return CloudError(ErrorDetail(code, words))


def error_of_transport(error: Exception) -> CloudError:
    """The class of the exception does not prove that nothing was sent: a read timeout can be a ConnectionError."""
    message = f"No answer from the Linode API: {re.sub(r' at 0x[0-9a-f]+', '', str(error))}"
    if "CERTIFICATE_VERIFY_FAILED" in message:
        return CloudError(ErrorDetail(Code.PROVIDER, message, "Set ca_path to the certificate's authority."))
    code = Code.TIMEOUT if "timed out" in message else Code.PROVIDER
    return CloudError(ErrorDetail(code, message, "Check api_url, and the way to it."), Effect.OUTCOME_UNKNOWN)


def is_closed(error: CloudError) -> bool:
    """Whether the API will not answer this read, though it would others. Asking again cannot help."""
    return isinstance(error, Denied) or (error.effect is Effect.REFUSED and error.detail.code in _REFUSALS)


@contextmanager
def before_writing() -> Iterator[None]:
    """For a read that a write depends on: if it fails, the write is not in doubt, because it was never sent."""
    try:
        yield
    except CloudError as error:
        if error.effect is Effect.OUTCOME_UNKNOWN:
            error.effect = Effect.BUSY
        raise


def seconds_until_reset(headers: Mapping[str, str]) -> float | None:
    """Retry-After comes first, because it does not depend on our clock."""
    reset = seconds_to_wait(headers.get("X-RateLimit-Reset"))
    return seconds_to_wait(headers.get("Retry-After")) or (reset and max(reset - time.time(), 1))


def _reasons(response: Any) -> str | None:
    try:
        errors = response.json()["errors"]
        return "; ".join(": ".join(filter(None, (each.get("field"), each["reason"]))) for each in errors) or None
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
