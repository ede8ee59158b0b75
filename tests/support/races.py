"""Two controllers that race on one cloud."""

from __future__ import annotations

import re
import threading
from typing import Any

from lab.gateway import Forward, Interceptor
from lab.wire import Request, Response

from . import sites
from .results import Result


def race(
    cloud: sites.CloudFixture, first: dict[str, Any], second: dict[str, Any], *, may_delete_others: bool = False
) -> list[Result]:
    """Both decide what to do before either has written. Returns the results, once neither has deleted the other's."""
    both_decided = threading.Barrier(2, timeout=120)
    with sites.other_controller(cloud) as other:
        controllers = [(cloud, first, []), (other, second, [])]
        for controller, _options, replies in controllers:
            controller.gateway.interceptors.append(held_at_first_write(cloud, both_decided, replies))
        started = [controller.start(**options) for controller, options, _replies in controllers]
        results = [
            controller.finish(process) for (controller, *_rest), process in zip(controllers, started, strict=True)
        ]
    for result, (_controller, _options, replies) in zip(results, controllers, strict=True):
        assert not result.failed, result["msg"]
        made = set(re.split(r"[^\w.-]+", " ".join(replies)))
        deleted = [each.request.path for each in result.writes if each.request.method == "DELETE"]
        assert may_delete_others or [path for path in deleted if path.rsplit("/", 1)[1] not in made] == []
    return results


def held_at_first_write(cloud: sites.CloudFixture, barrier: threading.Barrier, replies: list[str]) -> Interceptor:
    lock, waited = threading.Lock(), []

    def intercept(request: Request, forward: Forward) -> Response | None:
        if not cloud.backend.is_write(request):
            return forward(request)
        with lock:
            if not waited:
                waited.append(barrier.wait())
        response = forward(request)
        if request.method == "POST" and response.status < 300 and "attach" not in request.path:
            replies.append(response.body.decode())
        return response

    return intercept
