# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sends requests as plain JSON. The SDK's models are not used, because reading their attributes sends requests."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, invalid_option
from ..._engine.provider.interface import RequestExecutor, WriteResult
from .errors import CHANGED_SINCE_LISTED, InvalidToken, before_writing, error_of_reply, error_of_transport
from .listing import Lister
from .listing import Row as Row  # pylint: disable=useless-import-alias
from .options import CONNECTION
from .rate_limits import PerMinuteLimiter

T = TypeVar("T")

INSTANCES = "/linode/instances"
VOLUMES = "/volumes"
IPS = "/networking/ips"
RESERVED_IPS = "/networking/reserved/ips"  # Allows only 10 reads and deletes a minute, so addresses are read from IPS.
FIREWALLS = "/networking/firewalls"
IMAGES = "/images"
TAGS = "/tags"


class Client:
    def __init__(self, params: Mapping[str, Any], executor: RequestExecutor) -> None:
        from linode_api4 import LinodeClient
        from requests.adapters import HTTPAdapter

        self.executor, self.warnings = executor, executor.warnings
        self.lists = Lister(self.page, executor)
        root, self._version = _endpoint(params)
        token, ca_path = _token(params), params.get("ca_path")
        if ca_path and not os.path.exists(ca_path):
            raise CloudError(invalid_option(f"ca_path {ca_path!r} does not exist."))
        # The SDK's retries would send a create twice.
        self._sdk = LinodeClient(token, base_url=root, user_agent="hardened.cloud", retry=False, ca_path=ca_path)
        self._call = call = threading.local()

        class TimeoutAdapter(HTTPAdapter):
            """The SDK sets no timeout."""

            def send(self, request: Any, *args: Any, **kwargs: Any) -> Any:
                return super().send(request, *args, **{**kwargs, "timeout": call.timeout})

        session = self._sdk.session
        for scheme in ("http://", "https://"):
            session.mount(scheme, TimeoutAdapter(pool_maxsize=executor.concurrency))
        executor.log.attach_to(session)
        session.hooks["response"].append(self._keep_response)
        session.auth = lambda request: request  # Otherwise a login in ~/.netrc replaces the token.
        self._token_was_refused = False
        self._list_limiter, self._image_list_limiter, self._get_limiter = map(PerMinuteLimiter, (200, 20, 1600))

    def get(self, path: str) -> Any:
        return self._read(path, self._get_limiter, None)

    def find(self, path: str, read: Callable[[str], Any] | None = None) -> Any:
        """Returns None only if the API says that the path does not exist."""
        try:
            return read(path) if read else dict(self.get(path))
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND:
                return None
            raise

    def find_in_region(self, region: str, path: str, resource_id: str) -> Row | None:
        """The id is checked before it goes into a URL, because `undo` can hold any text."""
        row = self.find(f"{path}/{resource_id}") if re.fullmatch(r"[0-9]+(?:\.[0-9]+)*", resource_id) else None
        return row if row and row["region"] == region else None

    def unless_deleted(self, instance_id: int | str, read: Callable[[str], T], subpath: str) -> T | None:
        """Reads a path below an instance, such as `ips`. Returns None only if the instance itself no longer exists."""
        try:
            return read(f"{INSTANCES}/{instance_id}/{subpath}")
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND and self.find(f"{INSTANCES}/{instance_id}") is None:
                return None
            raise

    def read_again(self, path: str, is_unchanged: Callable[[Row], bool] = lambda row: True) -> Row:
        """Call this before a write that is harmful if the list was stale. Linode has no conditional requests."""
        with before_writing():
            row: Row = self.get(path)
        if not is_unchanged(row):
            raise CloudError(CHANGED_SINCE_LISTED, Effect.BUSY)
        return row

    def page(self, path: str, number: int, size: int, where: Row | None = None) -> Row:
        limiter = self._image_list_limiter if path == IMAGES else self._list_limiter
        return dict(self._read(f"{path}?page={number}&page_size={size}", limiter, where))

    def create(self, path: str, body: Row) -> Any:
        """Linode has no idempotency keys, so the body must carry the mark."""
        return self.executor.write(partial(self._send, "post", path, data=body))

    def write(self, method: str, path: str, body: Row | None = None) -> WriteResult:
        self.executor.write(partial(self._send, method, path, data=body))
        return WriteResult()

    def _read(self, path: str, limiter: PerMinuteLimiter, where: Row | None) -> Any:
        def send(timeout: float) -> Any:
            document = self._send("get", path, timeout, filters=where)
            limiter.record_headers(self.executor.runtime.now(), self._call.response.headers)
            return document

        return self.executor.read(send, limiter)

    def _send(self, method: str, path: str, timeout: float, **arguments: Any) -> Any:
        # Linode's recorded tests use reserved addresses only through v4beta, which also serves everything in v4.
        version = "v4beta" if path.startswith((IPS, RESERVED_IPS, TAGS)) else self._version
        self._call.timeout, self._call.response = timeout, None
        try:
            document = getattr(self._sdk, method)(f"/{version}{path}", **arguments)
        except Exception as error:
            failure = error_of_transport(error) if self._call.response is None else error_of_reply(self._call.response)
            if isinstance(failure, InvalidToken) and not self._token_was_refused:
                # A token cannot be renewed, but a single refusal should not end a launch halfway.
                self._token_was_refused, failure.effect = True, Effect.BUSY
            raise failure from error
        self._token_was_refused = False
        return document

    def _keep_response(self, response: Any, **_options: Any) -> None:
        """The SDK hides the headers. The body is read first, so that a truncated reply counts as no reply."""
        _body = response.content
        self._call.response = response


def _token(params: Mapping[str, Any]) -> str:
    token = (params.get("api_token") or "").strip()
    if not token:
        raise CloudError(ErrorDetail(Code.AUTH, "No Linode token was given.", "Set api_token or LINODE_API_TOKEN."))
    if not re.fullmatch(r"[!-~]+", token):  # `requests` would quote it in its error, in a form that is not masked.
        raise CloudError(ErrorDetail(Code.AUTH, "api_token contains whitespace or another invalid character."))
    return token


def _endpoint(params: Mapping[str, Any]) -> tuple[str, str]:
    """Accepts both forms of the URL: linode.cloud ends it with a slash, and the SDK ends it with the version."""
    url, version = ((params.get(name) or CONNECTION[name]["default"]).strip() for name in ("api_url", "api_version"))
    match = re.fullmatch(r"(https?://[^/\s]+\S*?)(?:/(v4|v4beta))?/*", url)
    if not match:
        raise CloudError(invalid_option(f"api_url must be a URL, not {url!r}.", "Start it with https://."))
    url_is_inherited = url == os.environ.get("LINODE_API_URL", "").strip()
    task_sets_version = version not in ("v4", os.environ.get("LINODE_API_VERSION", "").strip())
    return match[1], match[2] if match[2] and not (url_is_inherited and task_sets_version) else version.strip("/")


def without_empty(fields: Row) -> Row:
    return {key: value for key, value in fields.items() if value}
