"""Compute Engine's refusals, in their immediate form and in the form that an operation carries."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ..history import Row
from ..wire import Response


@dataclass
class ApiError(Exception):
    status: int
    reason: str
    message: str
    code: str | None = None  # Its name inside an operation, if it can turn up there.
    domain: str = "global"
    details: list[Row] = field(default_factory=list)

    def response(self) -> Response:
        cause = {"domain": self.domain, "reason": self.reason, "message": self.message}
        error: Row = {"code": self.status, "message": self.message, "errors": [cause]}
        if self.details and not self.code:
            error["details"] = self.details
        return Response.of(self.status, {"error": error})


class BreachError(ApiError):
    """A request that no correct client sends, whatever the cloud holds."""


def breach(message: str) -> BreachError:
    return BreachError(400, "invalid", message)


def invalid(where: str, value: object, why: str) -> ApiError:
    return ApiError(400, "invalid", f"Invalid value for field '{where}': '{value}'. {why}")


def bad_request(message: str) -> ApiError:
    return ApiError(400, "badRequest", message)


def not_found(path: str, code: str | None = None) -> ApiError:
    return ApiError(404, "notFound", f"The resource '{path}' was not found", code)


def already_exists(path: str) -> ApiError:
    return ApiError(409, "alreadyExists", f"The resource '{path}' already exists", "RESOURCE_ALREADY_EXISTS")


def not_ready(path: str) -> ApiError:
    return ApiError(400, "resourceNotReady", f"The resource '{path}' is not ready", "RESOURCE_NOT_READY")


def in_use(noun: str, path: str, user: str) -> ApiError:
    message = f"The {noun} resource '{path}' is already being used by '{user}'"
    return ApiError(400, "resourceInUseByAnotherResource", message, "RESOURCE_IN_USE_BY_ANOTHER_RESOURCE")


def forbidden(permission: str, path: str) -> ApiError:
    return ApiError(403, "forbidden", f"Required '{permission}' permission for '{path}'")


def against_policy(constraint: str) -> ApiError:
    message = f"Constraint constraints/{constraint} violated for this project."
    return ApiError(412, "conditionNotMet", message, "CONDITION_NOT_MET")


def infeasible(needed: str, allowed: str) -> ApiError:
    message = f"The update needs the action {needed}, but the most disruptive allowed action is {allowed}."
    return ApiError(400, "badRequest", message, "INFEASIBLE")


def resized_too_often(path: str, as_rate_limit: bool) -> ApiError:
    message = f"The disk '{path}' cannot be resized, as it is being rate limited."
    return ApiError(403, "rateLimitExceeded", message, domain="usageLimits") if as_rate_limit else bad_request(message)


def unreachable(scope: str) -> ApiError:
    return ApiError(503, "backendError", f"The scope '{scope}' cannot be reached.")


def unauthenticated() -> ApiError:
    return ApiError(401, "authError", "Request had invalid authentication credentials.")


def rate_limited(cause: str = "RATE_LIMIT_EXCEEDED") -> ApiError:
    detail = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": cause, "domain": "googleapis.com"}
    return ApiError(403, "rateLimitExceeded", "Rate Limit Exceeded", domain="usageLimits", details=[detail])


def quota_exceeded(metric: str, limit: float, region: str | None) -> ApiError:
    info = {
        "metricName": f"compute.googleapis.com/{metric.lower()}",
        "limitName": f"{metric.replace('_', '-')}-per-project{'-region' if region else ''}",
        "limit": limit,
        "dimensions": {"region": region} if region else {"global": "global"},
    }
    message = f"Quota '{metric}' exceeded.  Limit: {limit:.1f} {f'in region {region}' if region else 'globally'}."
    return ApiError(403, "quotaExceeded", message, "QUOTA_EXCEEDED", "usageLimits", [{"quotaInfo": info}])


def stockout(scope: str, with_details: bool) -> ApiError:
    message = f"The zone '{scope}' does not have enough resources available to fulfill the request."
    if not with_details:
        return ApiError(503, "backendError", message, "ZONE_RESOURCE_POOL_EXHAUSTED")
    place = {"zone": scope.rpartition("/")[2], "zonesAvailable": ""}
    details = [
        {"errorInfo": {"reason": "resource_availability", "domain": "compute.googleapis.com", "metadatas": place}}
    ]
    return ApiError(503, "backendError", message, "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", details=details)


def insufficient_capacity() -> ApiError:
    return ApiError(503, "backendError", "There is not enough capacity for the request.", "INSUFFICIENT_CAPACITY")


def full_subnetwork() -> ApiError:
    return ApiError(400, "badRequest", "IP space of the subnetwork is exhausted.", "IP_SPACE_EXHAUSTED")


def internal() -> ApiError:
    return ApiError(
        503, "backendError", "Internal error. Please try again or contact Google Support.", "INTERNAL_ERROR"
    )


def raiser(error: ApiError) -> Callable[[], None]:
    def fail() -> None:
        raise error

    return fail
