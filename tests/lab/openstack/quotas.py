"""The quota API, which Nova and Cinder have in common."""

from __future__ import annotations

from typing import ClassVar

from ..wire import Response
from .api import ApiError, Call, Service, is_true, route
from .state import DEFAULT_QUOTAS


class ServiceWithQuotas(Service):
    quota_group: ClassVar[str]

    @property
    def limits(self) -> dict[str, int]:
        return self.state.quotas[self.quota_group]

    @route("GET", r"/v[\d.]+/os-quota-sets/{}(/detail|)")
    def quota(self, call: Call, project_id: str, detail: str) -> Response:
        self.guard_quotas(call)
        if project_id != call.user.project_id:
            call.require_admin("os-quota-sets:show")
        if not detail and not is_true(call.param("usage")):
            return Response.of(200, {"quota_set": {"id": project_id, **self.limits}})
        usage = {
            name: {"limit": limit, "in_use": self.state.usage[name], "reserved": 0}
            for name, limit in self.limits.items()
        }
        return Response.of(200, {"quota_set": {"id": project_id, **usage}})

    @route("PUT", r"/v[\d.]+/os-quota-sets/{}")
    def set_quota(self, call: Call, project_id: str) -> Response:
        call.require_admin("os-quota-sets:update")
        limits = {name: limit for name, limit in call.body["quota_set"].items() if name != "force"}
        if unknown := sorted(limits.keys() - self.limits.keys()):
            raise ApiError(400, f"Bad key(s) in quota set: {', '.join(unknown)}")
        self.limits.update(limits)
        return Response.of(200, {"quota_set": self.limits})

    @route("DELETE", r"/v[\d.]+/os-quota-sets/{}")
    def revert_quota(self, call: Call, project_id: str) -> Response:
        call.require_admin("os-quota-sets:delete")
        self.limits.update(DEFAULT_QUOTAS[self.quota_group])
        return Response(202 if self.quota_group == "compute" else 200)
