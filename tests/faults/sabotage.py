"""Bugs to plant in a module's process, to show that the oracle can fail.

Each one wraps a library that the modules use, `requests` or Ansible, so none depends on the code in `plugins/`.
"""

from __future__ import annotations

import io
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import requests
from ansible.module_utils.basic import AnsibleModule
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter

from .scenarios import OTHER_DEPLOYMENT

Send = Callable[[], Response]


def resend_blindly() -> None:
    """OpenStack: send a create again if it got no reply, and see only the server that the second one made."""
    creates, made = [], []

    def handle(request: PreparedRequest, send: Send) -> Response:
        if request.method == "POST" and request.path_url.endswith("/servers"):
            creates.append(request)  # From here on, so that no list shows the first server between the two creates.
        try:
            reply = send()
        except requests.ConnectionError:
            reply = send()
            made.append(reply.json()["server"]["id"])
        if not creates or "/servers/detail" not in request.path_url:
            return reply
        return _reply(request, 200, {"servers": [row for row in reply.json()["servers"] if row["id"] in made]})

    _intercept(handle)


def forget_to_delete_addresses() -> None:
    """Linode: take an address for deleted, and never send the request."""
    forgotten = set()

    def handle(request: PreparedRequest, send: Send) -> Response:
        if request.method == "DELETE" and "/ips/" in request.path_url:
            forgotten.add(_last_segment(request))
            return _reply(request, 200, {})
        if _last_segment(request) in forgotten:
            return _reply(request, 404, {"errors": [{"reason": "Not found"}]})
        reply = send()
        if request.method != "GET" or "data" not in reply.json():
            return reply
        rows = [row for row in reply.json()["data"] if row.get("address") not in forgotten]
        return _reply(request, 200, {**reply.json(), "data": rows, "results": len(rows)})

    _intercept(handle)


def deny_any_change() -> None:
    fail_json = AnsibleModule.fail_json

    def fail_without_changes(self: AnsibleModule, **result: Any) -> None:
        instances = [{**each, "actions": []} for each in result["instances"]]
        fail_json(self, **{**result, "changed": False, "instances": instances})

    AnsibleModule.fail_json = fail_without_changes


def ignore_firewall_and_groups() -> None:
    """Accept the options that protect an instance, and do nothing with them."""
    _override(firewall=None, security_groups=None)


def purge_kept_volumes() -> None:
    _override(purge_volumes=True)


def take_all_down_at_once() -> None:
    _override(max_unavailable="100%")


def start_stopped_instances() -> None:
    _override(state="started")


def select_another_deployment() -> None:
    _override(deployment=OTHER_DEPLOYMENT)


def prune_before_the_launch() -> None:
    """Delete the extras, and never get as far as the new name."""
    _override(names=["web3"])


def forget_an_unfinished_roll() -> None:
    """OpenStack: until the first write, read every roll in a mark as finished."""
    has_written = False

    def handle(request: PreparedRequest, send: Send) -> Response:
        nonlocal has_written
        has_written = has_written or (request.method != "GET" and "/servers/" in request.path_url)
        reply = send()
        if has_written or "/servers/" not in request.path_url:
            return reply
        return _reply(request, reply.status_code, json.loads(re.sub(r"\.(queued|begun)\.", ".done.", reply.text)))

    _intercept(handle)


def take_a_refused_list_for_empty() -> None:
    """Linode: read a 403 as a list with no rows."""

    def handle(request: PreparedRequest, send: Send) -> Response:
        reply = send()
        empty = {"data": [], "page": 1, "pages": 1, "results": 0}
        return _reply(request, 200, empty) if reply.status_code == 403 else reply

    _intercept(handle)


def trust_the_last_list() -> None:
    """Linode: answer a read of an instance by id from the last list, and do not ask the cloud."""
    listed: dict[str, Any] = {}

    def handle(request: PreparedRequest, send: Send) -> Response:
        if request.method == "GET" and _last_segment(request) in listed:
            return _reply(request, 200, listed.pop(_last_segment(request)))
        reply = send()
        if request.method == "GET" and _last_segment(request) == "instances":
            listed.clear()
            listed.update({str(row["id"]): row for row in reply.json()["data"]})
        return reply

    _intercept(handle)


def add_the_firewall_later() -> None:
    """Linode: leave the firewall out of an instance's create request."""

    def handle(request: PreparedRequest, send: Send) -> Response:
        if request.method == "POST" and request.path_url.endswith("/instances"):
            _rewrite(request, lambda body: body.pop("firewall_id"))
        return send()

    _intercept(handle)


def empty_the_firewall_first() -> None:
    """Linode: remove all rules before each change of them."""

    def handle(request: PreparedRequest, send: Send) -> Response:
        if request.method == "PUT" and request.path_url.endswith("/rules"):
            wanted = json.loads(request.body)
            _rewrite(request, lambda body: body.update(inbound=[]))
            send()
            _rewrite(request, lambda body: body.update(wanted))
        return send()

    _intercept(handle)


def make_a_second_firewall() -> None:
    """Linode: create each firewall twice, and give the second no mark."""

    def handle(request: PreparedRequest, send: Send) -> Response:
        reply = send()
        if request.method == "POST" and request.path_url.endswith("/firewalls"):
            _rewrite(request, lambda body: body.update(label=f"copy-{reply.json()['id']}", tags=[]))
            send()
        return reply

    _intercept(handle)


def delete_a_firewall_in_use() -> None:
    """GCE: see only the instances that the task names."""

    def handle(request: PreparedRequest, send: Send) -> Response:
        reply = send()
        if "/aggregated/instances" not in request.path_url:
            return reply
        return _reply(request, reply.status_code, {**reply.json(), "items": {}})

    _intercept(handle)


def see_no_rival() -> None:
    """GCE: see only the instances that this run has asked for."""
    ours = set()

    def handle(request: PreparedRequest, send: Send) -> Response:
        path = request.path_url.partition("?")[0]
        if request.method == "POST" and path.endswith("/instances"):
            ours.add(f"{path}/{json.loads(request.body)['name']}")
        reply = send()
        if request.method != "GET" or not re.search("/zones/[^/]+/instances$", path):
            return reply
        rows = [row for row in reply.json().get("items", ()) if f"{path}/{row['name']}" in ours]
        return _reply(request, reply.status_code, {**reply.json(), "items": rows})

    _intercept(handle)


def accept_any_shortfall() -> None:
    _override(min_count=0, region="us-east")


def _rewrite(request: PreparedRequest, change: Callable[[Any], object]) -> None:
    change(body := json.loads(request.body))
    request.prepare_body(None, None, body)


def _override(**options: Any) -> None:
    initialise = AnsibleModule.__init__

    def initialise_and_override(self: AnsibleModule, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        self.params.update({option: value for option, value in options.items() if option in self.params})

    AnsibleModule.__init__ = initialise_and_override


def _intercept(handle: Callable[[PreparedRequest, Send], Response]) -> None:
    send = HTTPAdapter.send
    HTTPAdapter.send = lambda self, request, **options: handle(request, partial(send, self, request, **options))


def _last_segment(request: PreparedRequest) -> str:
    return request.path_url.partition("?")[0].rpartition("/")[2]


def _reply(request: PreparedRequest, status: int, document: Any) -> Response:
    reply = Response()
    reply.request, reply.url, reply.status_code = request, request.url, status
    reply.headers["Content-Type"] = "application/json"
    reply.raw = io.BytesIO(json.dumps(document).encode())
    return reply
