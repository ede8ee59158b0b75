from __future__ import annotations

import json
import time

import pytest
import requests

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code, Effect
from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.errors import error_of_reply


def reply(status, body, **headers):
    response = requests.Response()
    response.status_code, response._content = status, body.encode()
    response.headers.update({name.replace("_", "-"): value for name, value in headers.items()})
    return response


@pytest.mark.parametrize(
    ("status", "reason", "effect", "code"),
    [
        (400, "Linode busy.", Effect.BUSY, Code.PROVIDER),
        (400, "Label must be unique among your linodes", Effect.REFUSED, Code.CONFLICT),
        (400, "Address must be currently unassigned.", Effect.REFUSED, Code.CONFLICT),
        (400, "This Volume is already attached to a Linode.", Effect.REFUSED, Code.CONFLICT),
        (400, "Account Limit reached. Please open a support ticket.", Effect.REFUSED, Code.QUOTA),
        (400, "Additional Reserved IPv4 addresses require technical justification.", Effect.REFUSED, Code.QUOTA),
        (400, "The Placement Group is at full capacity", Effect.REFUSED, Code.CAPACITY),
        (400, "Password does not meet strength requirement", Effect.REFUSED, Code.PROVIDER),
        (400, "You've reached a limit for the number of active services on your account.", Effect.REFUSED, Code.QUOTA),
        (403, "The plan you chose is not currently available in the selected region.", Effect.REFUSED, Code.CAPACITY),
        (400, "The selected region does not have any availability for the plan", Effect.REFUSED, Code.CAPACITY),
        (400, "linode_id is not valid", Effect.REFUSED, Code.NOT_FOUND),
        (401, "Invalid Token", Effect.REFUSED, Code.AUTH),
        (403, "Unauthorized", Effect.REFUSED, Code.AUTH),
        (404, "Not found", Effect.REFUSED, Code.NOT_FOUND),
        (408, "Please try again", Effect.OUTCOME_UNKNOWN, Code.PROVIDER),
        (429, "Too many requests", Effect.THROTTLED, Code.PROVIDER),
        (500, "Please try again", Effect.OUTCOME_UNKNOWN, Code.PROVIDER),
        (503, "Service unavailable", Effect.OUTCOME_UNKNOWN, Code.PROVIDER),
    ],
)
def test_what_each_refusal_means(status, reason, effect, code):
    error = error_of_reply(reply(status, json.dumps({"errors": [{"reason": reason, "field": None}]})))

    assert (error.effect, error.detail.code, error.detail.message) == (effect, code, reason)


def test_every_reason_is_kept_with_its_field():
    errors = [{"reason": "Too short", "field": "label"}, {"reason": "No"}]

    assert error_of_reply(reply(400, json.dumps({"errors": errors}))).detail.message == "label: Too short; No"


@pytest.mark.parametrize("body", ["<html>nginx</html>", "", "[]", '{"errors": "no"}', '{"errors": [{}]}'])
@pytest.mark.parametrize(
    ("status", "effect"), [(200, Effect.OUTCOME_UNKNOWN), (400, Effect.OUTCOME_UNKNOWN), (404, Effect.REFUSED)]
)
def test_a_reply_that_is_not_the_apis_proves_nothing(status, effect, body):
    error = error_of_reply(reply(status, body))

    assert (error.effect, error.detail.code) == (effect, Code.PROVIDER)


def test_the_pause_comes_from_either_header():
    reset = str(int(time.time()) + 1000)

    assert error_of_reply(reply(429, "", Retry_After="7", X_RateLimit_Reset=reset)).retry_after == 7
    assert 500 < error_of_reply(reply(429, "", X_RateLimit_Reset=reset)).retry_after <= 1000
    assert error_of_reply(reply(429, "")).retry_after is None
