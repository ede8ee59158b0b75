# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""OpenStack's error replies, in the engine's terms."""

from __future__ import annotations

import re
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

NO_ROUTE_HINT = "Attach the network's subnet to a router whose gateway is on the external network."
HINTS_BY_WORDS = {
    r"in vm_state (shelved|suspended|paused)": "Wake the server: state: started does so first.",
    r"in vm_state rescued": "End the rescue first: 'openstack server unrescue ID' does so.",
    r"in vm_state resized": "Confirm or revert the server's resize first.",
    r"flavors with zero disk": "This flavor has no disk. Set boot_from_volume: true, or choose another flavor.",
    r"not in the same availability_zone": "This cloud attaches no volume across zones: put the server in the volume's.",
}

# The services have no error codes in common, and one status stands for many causes. The first match counts.
CAUSES = (
    (r"ExternalGatewayForFloatingIPNotFound|is not reachable from subnet", Code.UNREACHABLE_NETWORK, Effect.REFUSED),
    (r"OverQuota|Quota exceeded|exceeds? allowed|LimitExceeded|Maximum number of", Code.QUOTA, Effect.REFUSED),
    (r"larger than maximum allowed limit", Code.QUOTA, Effect.REFUSED),
    (
        r"No valid host|IpAddressGenerationFailure|No more IP addresses|IpAddressExhausted",
        Code.CAPACITY,
        Effect.REFUSED,
    ),
    (r"flavors with zero disk", Code.INVALID_OPTION, Effect.REFUSED),
    (r"is locked", Code.CONFLICT, Effect.REFUSED),
    (r"in task_state|in vm_state building|is not ready|RevisionNumberConstraintFailed", Code.CONFLICT, Effect.BUSY),
    (r"in vm_state|not in the same availability_zone", Code.CONFLICT, Effect.REFUSED),  # Only a person ends these.
    (r"already attached|status must be|must be available|already has a floating", Code.CONFLICT, Effect.REFUSED),
)


def error_of(response: Any) -> CloudError:
    status = response.status_code
    code, effect = code_of_status(status), effect_of_status(status)
    if effect is Effect.REFUSED:
        code, effect = cause_of(response.text) or (code, effect)
    if status == 413 and code is Code.PROVIDER and "Retry-After" in response.headers:
        effect = Effect.THROTTLED  # How older clouds limit rates.
    message = _message(response)
    hint = next((hint for pattern, hint in HINTS_BY_WORDS.items() if re.search(pattern, message)), None)
    detail = ErrorDetail(
        code, message, NO_ROUTE_HINT if code is Code.UNREACHABLE_NETWORK else hint, request_id(response)
    )
    return CloudError(detail, effect, seconds_to_wait(response.headers.get("Retry-After")))


def cause_of(text: str) -> tuple[Code, Effect] | None:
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
