# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sends requests through google-api-python-client. Any thread may call it, and only the engine retries."""

from __future__ import annotations

import json
import os
import threading
import uuid
from collections.abc import Callable, Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..._engine.model.errors import CloudError, Effect
from ..._engine.provider.interface import RateLimiter, RequestExecutor
from ..._engine.provider.lookups import Lookup
from .credentials import KIND_BY_OPTION, choose_credential, endpoint, load_credentials
from .errors import UNEXPECTED_REPLY, has_status, of_exception, of_incomplete_aggregated_list, of_incomplete_list
from .links import Row

# Finds the error in a reply whose status is 200.
PageCheck = Callable[[Row], CloudError | None]  # pylint: disable=unsupported-binary-operation


class Client:
    """Methods are named as in the API, such as "instances.insert". The project is the task's unless one is given."""

    def __init__(self, params: Mapping[str, Any], executor: RequestExecutor) -> None:
        from googleapiclient.discovery import build_from_document

        self.executor = executor
        self.project: str = params["project"].strip()
        chosen = choose_credential(params)
        kind = chosen["auth_kind"]
        unused = [each for each in KIND_BY_OPTION if params.get(each) and each not in chosen]
        executor.warnings.update(f"{each} is not used, because auth_kind is {kind}." for each in unused)
        self._transport = _Transport(load_credentials(params), kind != "accesstoken", executor)
        document = _discovery_document()
        # An older SDK must ask for partial results. Without them, the error does not name the unreachable zone.
        parameters = document["resources"]["instances"]["methods"]["aggregatedList"]["parameters"]
        self._partial_results: Row = {"returnPartialSuccess": True} if "returnPartialSuccess" in parameters else {}
        # Without `http` the SDK would search for credentials itself, and finally ask the metadata server.
        self._service = build_from_document(
            document, http=self._transport.http(), client_options={"api_endpoint": endpoint(params)}
        )
        self._collections: dict[str, Any] = {}
        self._first_requests: dict[str, str] = {}
        self._lookups: dict[str, Lookup] = {}
        self._has_written = False
        self._lock = threading.Lock()
        self._reads = RateLimiter()

    def read(self, method: str, *, optional: bool = False, error_of: PageCheck | None = None, **arguments: Any) -> Row:
        """An optional read fails at once if Compute Engine says to wait, because its caller can do without it."""

        def send(timeout: float) -> Row:
            try:
                reply = self._send(method, arguments, timeout)
                if error_of and (incomplete := error_of(reply)):
                    raise incomplete
                return reply
            except CloudError as error:
                if optional and error.effect in (Effect.THROTTLED, Effect.BUSY):
                    error.effect = Effect.REFUSED
                raise

        return self.executor.read(send, self._reads)

    def find(self, method: str, **arguments: Any) -> Row | None:
        try:
            return self.read(method, **arguments)
        except CloudError as error:
            if has_status(error, 404):
                return None
            raise

    def look_up(self, subject: str, read: Callable[[], Any]) -> Lookup:
        """Preflight may check several sets of plans. Until the first write, they share one reading of each subject."""
        if self._has_written or subject not in self._lookups:
            self._lookups[subject] = Lookup.of(read)
        return self._lookups[subject]

    def pages(self, method: str, **arguments: Any) -> list[Row]:
        pages = [self.read(method, **arguments)]
        while token := pages[-1].get("nextPageToken"):
            pages.append(self.read(method, **arguments, pageToken=token))
        return pages

    def rows(self, collection: str, **arguments: Any) -> list[Row]:
        pages = self.pages(f"{collection}.list", error_of=partial(of_incomplete_list, collection), **arguments)
        return [row for page in pages for row in page.get("items", ())]

    def rows_everywhere(self, collection: str) -> list[Row]:
        """The rows of every zone and region. It fails if one of them cannot be read."""
        error_of = partial(of_incomplete_aggregated_list, collection)
        pages = self.pages(f"{collection}.aggregatedList", error_of=error_of, **self._partial_results)
        return [row for page in pages for scope in page.get("items", {}).values() for row in scope.get(collection, ())]

    def write(self, method: str, key: str, **arguments: Any) -> Row:
        """Returns the operation. Each write carries a requestId, so that it is safe to send again."""
        self._has_written = True
        request = json.dumps([method, arguments], sort_keys=True)
        # If a different request reused the id, Google would return the old operation and do nothing.
        is_first = self._first_requests.setdefault(key, request) == request
        request_id = key if is_first else str(uuid.uuid5(uuid.UUID(key), request))
        return self.executor.write(partial(self._send, method, {**arguments, "requestId": request_id}))

    def without_token(self, text: str) -> str:
        return text.replace(self._transport.token, "********")

    def _send(self, method: str, arguments: Mapping[str, Any], timeout: float) -> Row:
        collection, verb = method.split(".")
        request = getattr(self._collection(collection), verb)(**{"project": self.project, **arguments})
        try:
            reply = request.execute(http=self._transport.http(timeout), num_retries=0)
        except Exception as error:
            raise of_exception(error) from error
        # The SDK returns a reply that is not JSON as text, and an empty one would read as an empty list.
        if not isinstance(reply, dict) or "kind" not in reply:
            raise CloudError(UNEXPECTED_REPLY, Effect.OUTCOME_UNKNOWN)
        return reply

    def _collection(self, name: str) -> Any:
        with self._lock:
            if name not in self._collections:
                self._collections[name] = getattr(self._service, name)()  # Slow: it builds every method.
            return self._collections[name]


class _Transport:
    """Sends the SDK's requests with `requests`, because httplib2 needs PySocks to use a proxy. Threads share it."""

    def __init__(self, credentials: Any, is_renewable: bool, executor: RequestExecutor) -> None:
        import requests
        from google.auth import compute_engine
        from google.auth.transport.requests import AuthorizedSession, Request

        self._credentials = credentials
        self._login_lock = threading.Lock()
        self._verify = os.environ.get("HTTPLIB2_CA_CERTS") or None  # None leaves it to REQUESTS_CA_BUNDLE.
        login = requests.Session()
        # A proxy cannot reach this machine's metadata server.
        is_machine_account = isinstance(credentials, compute_engine.Credentials)
        login.trust_env = not is_machine_account
        # The SDK looks up its credentials' universe domain. For a machine account it would use the proxy.
        self._checked_credentials = None if is_machine_account else credentials
        self._login: Any = partial(Request(login), verify=self._verify)
        # Trying to renew a bare token would hide Google's 401.
        self._session = AuthorizedSession(credentials, (401,) if is_renewable else (), auth_request=self._login)
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, requests.adapters.HTTPAdapter(pool_maxsize=executor.concurrency))
        executor.log.attach_to(login)
        executor.log.attach_to(self._session)
        login.auth = self._session.auth = lambda request: request  # Otherwise ~/.netrc would replace the token.

    @property
    def token(self) -> str:
        """Known after the first request. Ansible masks only the tokens that a task's options hold."""
        return str(self._credentials.token)

    def http(self, timeout: float | None = None) -> Any:
        """What the SDK takes in place of an httplib2.Http."""
        return SimpleNamespace(request=partial(self._request, timeout), credentials=self._checked_credentials)

    def _request(
        self, timeout: float | None, uri: str, method: str, body: str | None, headers: Mapping[str, str]
    ) -> tuple[Any, bytes]:
        import httplib2

        with self._login_lock:  # One thread fetches the token for all of them.
            if not self._credentials.valid:
                self._credentials.refresh(partial(self._login, timeout=timeout))
        reply = self._session.request(
            method, uri, body, headers, timeout=timeout, verify=self._verify, allow_redirects=False
        )
        content = reply.content
        if not reply.ok:
            content = content.replace(self.token.encode(), b"********")
        return httplib2.Response({**reply.headers, "status": reply.status_code}), content


def _discovery_document() -> Row:
    """The SDK's description of the API, with empty schemas. The SDK only builds docstrings from them, slowly."""
    from googleapiclient.discovery_cache import get_static_doc

    document = json.loads(get_static_doc("compute", "v1"))
    return {**document, "schemas": {name: {"type": "object", "properties": {}} for name in document["schemas"]}}
