"""How the services' error replies become CloudErrors."""

from __future__ import annotations

import json

import pytest
import requests

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code, Effect
from ansible_collections.hardened.cloud.plugins.module_utils._providers.openstack.errors import error_of


def reply(status, text, **headers):
    response = requests.Response()
    response.status_code, response._content = status, text.encode()
    response.headers.update({"X-OpenStack-Request-Id": "req-1", **headers})
    return response


@pytest.mark.parametrize(
    ("status", "message", "code", "effect"),
    [
        (403, "Quota exceeded for instances: Requested 1", Code.QUOTA, Effect.REFUSED),
        (403, "Policy doesn't allow this.", Code.AUTH, Effect.REFUSED),
        (413, "Maximum number of volumes allowed (1) exceeded", Code.QUOTA, Effect.REFUSED),
        (413, "Requested volume size 9G is larger than maximum allowed limit 5G.", Code.QUOTA, Effect.REFUSED),
        (413, "This request was rate-limited.", Code.PROVIDER, Effect.THROTTLED),
        (404, "External network 1 is not reachable from subnet 2.", Code.UNREACHABLE_NETWORK, Effect.REFUSED),
        (409, "No more IP addresses available on network 1.", Code.CAPACITY, Effect.REFUSED),
        (409, "Cannot 'stop' instance 1 while it is in task_state rebooting", Code.CONFLICT, Effect.BUSY),
        (409, "Cannot 'stop' instance 1 while it is in vm_state building", Code.CONFLICT, Effect.BUSY),
        (409, "Cannot 'stop' instance 1 while it is in vm_state rescued", Code.CONFLICT, Effect.REFUSED),
        (409, "Instance 1 is locked", Code.CONFLICT, Effect.REFUSED),
        (500, "Quota exceeded, or so it seemed", Code.PROVIDER, Effect.OUTCOME_UNKNOWN),
    ],
)
def test_causes(status, message, code, effect):
    error = error_of(reply(status, json.dumps({"wrapper": {"message": message}}), **{"Retry-After": "0"}))

    assert (error.detail.code, error.effect) == (code, effect)
    assert (error.detail.message, error.detail.request_id) == (message, "req-1")


@pytest.mark.parametrize("text", ["<html><h1>Bad\nGateway</h1></html>", "Bad Gateway"])
def test_a_proxys_page_is_shown_as_text(text):
    assert error_of(reply(502, text)).detail.message == "HTTP 502: Bad Gateway"
