# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""One request at a time, as plain JSON. The SDK's models are avoided: reading their attributes sends requests."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeVar

from ..._engine.model.errors import CloudError, Code, Effect, ErrorDetail, invalid_option
from ..._engine.provider.interface import RequestExecutor
from .budget import Budget
from .errors import BadToken, error_of_reply, error_of_transport
from .options import CONNECTION

Row = dict[str, Any]
T = TypeVar("T")

INSTANCES = "/linode/instances"
VOLUMES = "/volumes"
IPS = "/networking/ips"
RESERVED_IPS = "/networking/reserved/ips"  # Takes only 10 reads and deletes a minute, so addresses are read from IPS.
FIREWALLS = "/networking/firewalls"
IMAGES = "/images"
TAGS = "/tags"


class Client:
    def __init__(self, params: Mapping[str, Any], executor: RequestExecutor) -> None:
        from linode_api4 import LinodeClient
        from requests.adapters import HTTPAdapter

        self.executor = executor
        root, self._version = _endpoint(params)
        # The SDK's retries would send a create twice.
        self._sdk = LinodeClient(
            _token(params), base_url=root, user_agent="hardened.cloud", retry=False, ca_path=_ca_path(params)
        )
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
        self._token_doubted = False
        self._lists, self._image_lists, self._others = Budget(200), Budget(20), Budget(1600)

    def get(self, path: str) -> Any:
        return self._read(path, self._others, None)

    def find(self, path: str) -> Row | None:
        """None only if the API says that there is no such thing."""
        try:
            return dict(self.get(path))
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND:
                return None
            raise

    def unless_deleted(self, instance_id: int | str, read: Callable[[str], T], desired_attachment: str) -> T | None:
        """Read a part of an instance, such as `ips`. Returns None only if the instance itself no longer exists."""
        try:
            return read(f"{INSTANCES}/{instance_id}/{desired_attachment}")
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND and self.find(f"{INSTANCES}/{instance_id}") is None:
                return None
            raise

    def page(self, path: str, number: int, size: int, where: Row | None = None) -> Row:
        budget = self._image_lists if path == IMAGES else self._lists
        return dict(self._read(f"{path}?page={number}&page_size={size}", budget, where))

    def write(self, method: str, path: str, body: Row | None = None) -> Any:
        return self.executor.write(partial(self._send, method, path, data=body))

    def _read(self, path: str, budget: Budget, where: Row | None) -> Any:
        def send(timeout: float) -> Any:
            document = self._send("get", path, timeout, filters=where)
            budget.heed(self.executor.runtime.now(), self._call.response.headers)
            return document

        return self.executor.read(send, budget)

    def _send(self, method: str, path: str, timeout: float, **arguments: Any) -> Any:
        # Every recording of reserved addresses is of the beta, which serves all that v4 does.
        version = "v4beta" if path.startswith((IPS, RESERVED_IPS, TAGS)) else self._version
        self._call.timeout, self._call.response = timeout, None
        try:
            document = getattr(self._sdk, method)(f"/{version}{path}", **arguments)
        except Exception as error:
            raise self._failure(error) from error
        self._token_doubted = False
        return document

    def _failure(self, error: Exception) -> CloudError:
        if self._call.response is None:
            return error_of_transport(error)
        failure = error_of_reply(self._call.response)
        if isinstance(failure, BadToken) and not self._token_doubted:
            # A token cannot be renewed, but one refusal alone is too little to give up a half-made launch for.
            self._token_doubted, failure.effect = True, Effect.BUSY
        return failure

    def _keep_response(self, response: Any, **_options: Any) -> None:
        """The SDK shows no headers. The body is read first, so that a reply that breaks off counts as no reply."""
        _body = response.content
        self._call.response = response


def _token(params: Mapping[str, Any]) -> str:
    token = (params.get("api_token") or "").strip()
    if not token:
        raise CloudError(ErrorDetail(Code.AUTH, "No Linode token was given.", "Set api_token, or LINODE_API_TOKEN."))
    if not re.fullmatch(r"[!-~]+", token):  # `requests` would quote it in its error, in a form that is not masked.
        raise CloudError(ErrorDetail(Code.AUTH, "api_token holds a blank or a character that no token has."))
    return token


def _endpoint(params: Mapping[str, Any]) -> tuple[str, str]:
    """linode.cloud wants the URL with a slash and no version, the SDK the other way round. Both are taken."""
    url, version = ((params.get(name) or CONNECTION[name]["default"]).strip() for name in ("api_url", "api_version"))
    parts = re.fullmatch(r"(https?://[^/\s]+\S*?)(?:/(v4|v4beta))?/*", url)
    if not parts:
        raise CloudError(invalid_option(f"api_url must be a URL, not {url!r}.", "Start it with https://."))
    url_is_inherited = url == os.environ.get("LINODE_API_URL", "").strip()
    version_is_the_tasks = version not in ("v4", os.environ.get("LINODE_API_VERSION", "").strip())
    return parts[1], parts[2] if parts[2] and not (url_is_inherited and version_is_the_tasks) else version.strip("/")


def _ca_path(params: Mapping[str, Any]) -> str | None:
    path: str | None = params.get("ca_path")
    if path and not os.path.exists(path):
        raise CloudError(invalid_option(f"ca_path {path!r} does not exist."))
    return path
