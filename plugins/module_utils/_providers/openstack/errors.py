# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Turns OpenStack's error replies and the SDK's exceptions into CloudError."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..._engine.model import errors
from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, invalid_option

NO_ROUTE_HINT = "Attach the network's subnet to a router whose gateway is on the external network."
CONFIRM_RESIZE_HINT = "Confirm or revert the server's resize first."
START_FIRST_HINT = "Set state: started, so that the task starts the server first. The server then stays running."
UNRESCUE_HINT = "End the rescue first, with: openstack server unrescue ID"
HINTS_BY_PATTERN = {
    r"in vm_state (shelved|suspended|paused)": START_FIRST_HINT,
    r"in vm_state rescued": UNRESCUE_HINT,
    r"in vm_state resized": CONFIRM_RESIZE_HINT,
    r"flavors with zero disk": "This flavor has no disk. Set boot_from_volume: true, or choose another flavor.",
    r"update_port:allowed_address_pairs": "Most clouds allow allowed_address_pairs only on the project's own networks.",
    r"failed to generate fingerprint": "Nova cannot read the first key of authorized_keys. Check that it is complete.",
    r"not in the same availability_zone": "This cloud cannot attach across zones. Put the server in the volume's zone.",
}

# The services have no error codes in common, and one status stands for many causes. The first match counts.
CAUSES = (
    (r"ExternalGatewayForFloatingIPNotFound|is not reachable from subnet", Code.UNREACHABLE_NETWORK, Effect.REFUSED),
    (r"OverQuota|Quota exceeded|exceeds? allowed|LimitExceeded|Maximum number of", Code.QUOTA, Effect.REFUSED),
    (r"larger than maximum allowed limit", Code.QUOTA, Effect.REFUSED),
    (r"No valid host|No more IP addresses|IpAddress(GenerationFailure|Exhausted)", Code.CAPACITY, Effect.REFUSED),
    (r"Invalid key_name|Unable to find security_group", Code.NOT_FOUND, Effect.REFUSED),
    (r"SecurityGroupRuleExists", Code.CONFLICT, Effect.BUSY),  # Another run has just added one of the rules.
    (r"flavors with zero disk", Code.INVALID_OPTION, Effect.REFUSED),
    (r"is locked|has not been resized", Code.CONFLICT, Effect.REFUSED),
    (r"in task_state|in vm_state building|is not ready|RevisionNumberConstraintFailed", Code.CONFLICT, Effect.BUSY),
    (r"in vm_state|not in the same availability_zone", Code.CONFLICT, Effect.REFUSED),  # Waiting does not help.
    (r"already attached|status must be|must be available|already has a floating", Code.CONFLICT, Effect.REFUSED),
)


def error_of(response: Any) -> CloudError:
    status = response.status_code
    code, effect = errors.code_of_status(status), errors.effect_of_status(status)
    if effect is Effect.REFUSED:
        code, effect = _cause(response.text) or (code, effect)
    if status == 413 and code is Code.PROVIDER and "Retry-After" in response.headers:
        effect = Effect.THROTTLED  # How older clouds limit rates.
    message = _message(response)
    hint = next((hint for pattern, hint in HINTS_BY_PATTERN.items() if re.search(pattern, message)), None)
    hint = NO_ROUTE_HINT if code is Code.UNREACHABLE_NETWORK else hint
    detail = ErrorDetail(code, message, hint, request_id(response))
    return CloudError(detail, effect, errors.seconds_to_wait(response.headers.get("Retry-After")))


def boot_error(server: dict[str, Any]) -> ErrorDetail:
    message = (server.get("fault") or {}).get("message") or "The server's status is ERROR, and Nova gives no reason."
    if "No valid host" in message:  # Nothing else proves that the zone has no room.
        return ErrorDetail(Code.CAPACITY, message)
    return ErrorDetail(Code.QUOTA if _cause(message) == (Code.QUOTA, Effect.REFUSED) else Code.PROVIDER, message)


@contextmanager
def translated_errors() -> Iterator[None]:
    from keystoneauth1 import exceptions

    try:
        yield
    except exceptions.HttpError as error:  # Only the login raises these.
        translated = error_of(error.response)
        if translated.effect is Effect.REFUSED:
            translated.detail = ErrorDetail(Code.AUTH, f"The login was refused: {translated}", None, error.request_id)
        raise translated from error
    except exceptions.SSLError as error:
        raise CloudError(ErrorDetail(Code.PROVIDER, str(error), "Check ca_cert."), Effect.OUTCOME_UNKNOWN) from error
    except (exceptions.ConnectionError, exceptions.DiscoveryFailure, exceptions.InvalidResponse, ValueError) as error:
        code = Code.TIMEOUT if isinstance(error, exceptions.ConnectTimeout) else Code.PROVIDER
        detail = ErrorDetail(code, f"The cloud gave no usable answer: {error}")
        raise CloudError(detail, Effect.OUTCOME_UNKNOWN) from error
    except exceptions.ClientException as error:
        raise CloudError(ErrorDetail(Code.AUTH, str(error))) from error
    except OSError as error:  # requests raises this if a certificate file is missing.
        raise CloudError(invalid_option(str(error), "Check ca_cert, client_cert and client_key.")) from error


def _cause(text: str) -> tuple[Code, Effect] | None:
    return next(((code, effect) for pattern, code, effect in CAUSES if re.search(pattern, text)), None)


def request_id(response: Any) -> str | None:
    return response.headers.get("X-OpenStack-Request-Id") or response.headers.get("X-Compute-Request-Id") or None


def _message(response: Any) -> str:
    try:
        document = response.json()
        # Each service wraps its message in one object, under a key of its own.
        return str(document.get("message") or next(iter(document.values()))["message"])
    except (ValueError, AttributeError, LookupError, TypeError, StopIteration):
        text = " ".join(re.sub(r"<[^>]*>", " ", response.text[:2000]).split())
        return f"HTTP {response.status_code}: {text[:300]}"
