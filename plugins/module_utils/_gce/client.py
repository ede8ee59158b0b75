# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Requests through google-api-python-client, made safe for threads and never retried behind the engine's back."""

from __future__ import annotations

import json
import threading
import uuid
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any

from .._engine.errors import CloudError
from .._engine.pacing import Gate
from .._engine.wire import Wire
from .credentials import auth_kind, endpoint, load_credentials
from .errors import garbled, is_missing, of_exception
from .links import Row


class Client:
    """Methods are named as in the API, such as "instances.insert". The project is the task's unless one is given."""

    def __init__(self, params: Mapping[str, Any], wire: Wire) -> None:
        import google_auth_httplib2
        import httplib2
        from googleapiclient.discovery import build_from_document

        self.wire = wire
        self.project: str = params["project"].strip()
        self._credentials = load_credentials(params)
        self._plain_http, self._auth = httplib2.Http, google_auth_httplib2
        # A bare token cannot be renewed, and trying to would hide Google's 401.
        self._renew_on = () if auth_kind(params) == "accesstoken" else (401,)
        # Without `http` the SDK would look for credentials of its own, on the metadata server in the end.
        self._service = build_from_document(
            _lean_document(), http=httplib2.Http(), client_options={"api_endpoint": endpoint(params)}
        )
        self._collections: dict[str, Any] = {}
        self._idle: dict[float, list[Any]] = defaultdict(list)  # By timeout, which an open socket keeps.
        self._first_requests: dict[str, str] = {}
        self._lock = threading.Lock()
        self._login_lock = threading.Lock()
        self._reads = Gate()

    def read(self, method: str, **arguments: Any) -> Row:
        return self.wire.read(partial(self._send, method, arguments), self._reads)

    def find(self, method: str, **arguments: Any) -> Row | None:
        try:
            return self.read(method, **arguments)
        except CloudError as error:
            if is_missing(error):
                return None
            raise

    def pages(self, method: str, **arguments: Any) -> list[Row]:
        pages = [self.read(method, **arguments)]
        while token := pages[-1].get("nextPageToken"):
            pages.append(self.read(method, **arguments, pageToken=token))
        return pages

    def rows(self, collection: str, **arguments: Any) -> list[Row]:
        return [row for page in self.pages(f"{collection}.list", **arguments) for row in page.get("items", ())]

    def write(self, method: str, token: str, **arguments: Any) -> Row:
        """Returns the operation. httplib2 resends a POST whose connection drops, so each carries a requestId."""
        request = json.dumps([method, arguments], sort_keys=True)
        # Under a used id, Google would answer a different request with the old operation, and do nothing.
        is_first = self._first_requests.setdefault(token, request) == request
        request_id = token if is_first else str(uuid.uuid5(uuid.UUID(token), request))
        return self.wire.write(partial(self._send, method, {**arguments, "requestId": request_id}))

    def _send(self, method: str, arguments: Mapping[str, Any], timeout: float) -> Row:
        collection, verb = method.split(".")
        request = getattr(self._collection(collection), verb)(**{"project": self.project, **arguments})
        http = self._borrow(timeout)
        try:
            self._log_in(http)
            reply = request.execute(http=http, num_retries=0)
        except Exception as error:
            http.close()  # After a timeout, the late reply would be read as the next request's.
            raise of_exception(error) from error
        finally:
            with self._lock:
                self._idle[timeout].append(http)
        # The SDK returns a reply that is not JSON as text, and an empty one would read as an empty list.
        if not isinstance(reply, dict) or "kind" not in reply:
            raise garbled()
        return reply

    def _collection(self, name: str) -> Any:
        with self._lock:
            if name not in self._collections:
                self._collections[name] = getattr(self._service, name)()  # Slow: it builds every method.
            return self._collections[name]

    def _borrow(self, timeout: float) -> Any:
        """Threads that share an Http get each other's replies."""
        with self._lock:
            if self._idle[timeout]:
                return self._idle[timeout].pop()
        http = self._plain_http(timeout=timeout)
        http.follow_redirects = False
        return self._auth.AuthorizedHttp(self._credentials, http, refresh_status_codes=self._renew_on)

    def _log_in(self, http: Any) -> None:
        """One thread buys the token that all of them need."""
        with self._login_lock:
            if not self._credentials.valid:
                self._credentials.refresh(self._auth.Request(http.http))


def _lean_document() -> Row:
    """The SDK's own description of the API. It uses the schemas only to write docstrings, which is slow."""
    from googleapiclient.discovery_cache import get_static_doc

    document = json.loads(get_static_doc("compute", "v1"))
    return {**document, "schemas": {name: {"type": "object", "properties": {}} for name in document["schemas"]}}
