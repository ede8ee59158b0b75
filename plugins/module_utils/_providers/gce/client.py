# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sends requests through google-api-python-client. Any thread may call it, and only the engine retries."""

from __future__ import annotations

import json
import threading
import uuid
from collections.abc import Mapping
from functools import partial
from typing import Any

from ..._engine.model.errors import CloudError, Effect
from ..._engine.provider.interface import RateLimiter, RequestExecutor
from .credentials import choose_credential, endpoint, load_credentials, unused_options
from .errors import is_missing, of_exception, of_incomplete_list, unexpected_reply
from .links import Row
from .transport import Transport


class Client:
    """Methods are named as in the API, such as "instances.insert". The project is the task's unless one is given."""

    def __init__(self, params: Mapping[str, Any], executor: RequestExecutor) -> None:
        from googleapiclient.discovery import build_from_document

        self.executor = executor
        self.project: str = params["project"].strip()
        kind = choose_credential(params)["auth_kind"]
        executor.warnings.update(f"{each} is not used, because auth_kind is {kind}." for each in unused_options(params))
        self._transport = Transport(load_credentials(params), kind != "accesstoken", executor)
        # Without `http` the SDK would search for credentials itself, and finally ask the metadata server.
        self._service = build_from_document(
            _discovery_document(), http=self._transport.http(), client_options={"api_endpoint": endpoint(params)}
        )
        self._collections: dict[str, Any] = {}
        self._first_requests: dict[str, str] = {}
        self._lock = threading.Lock()
        self._reads = RateLimiter()

    def read(self, method: str, *, optional: bool = False, **arguments: Any) -> Row:
        """An optional read fails at once if it is rate limited, because its caller can do without it."""

        def send(timeout: float) -> Row:
            try:
                return self._send(method, arguments, timeout)
            except CloudError as error:
                if optional and error.effect is Effect.THROTTLED:
                    error.effect = Effect.REFUSED
                raise

        return self.executor.read(send, self._reads)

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

    def write(self, method: str, key: str, **arguments: Any) -> Row:
        """Returns the operation. Each write carries a requestId, so that it is safe to send again."""
        request = json.dumps([method, arguments], sort_keys=True)
        # If a different request reused the id, Google would return the old operation and do nothing.
        is_first = self._first_requests.setdefault(key, request) == request
        request_id = key if is_first else str(uuid.uuid5(uuid.UUID(key), request))
        return self.executor.write(partial(self._send, method, {**arguments, "requestId": request_id}))

    def _send(self, method: str, arguments: Mapping[str, Any], timeout: float) -> Row:
        collection, verb = method.split(".")
        request = getattr(self._collection(collection), verb)(**{"project": self.project, **arguments})
        try:
            reply = request.execute(http=self._transport.http(timeout), num_retries=0)
        except Exception as error:
            raise of_exception(error) from error
        # The SDK returns a reply that is not JSON as text, and an empty one would read as an empty list.
        if not isinstance(reply, dict) or "kind" not in reply:
            raise unexpected_reply()
        if verb == "list" and (incomplete := of_incomplete_list(collection, reply)):
            raise incomplete
        return reply

    def _collection(self, name: str) -> Any:
        with self._lock:
            if name not in self._collections:
                self._collections[name] = getattr(self._service, name)()  # Slow: it builds every method.
            return self._collections[name]


def _discovery_document() -> Row:
    """The SDK's description of the API, with empty schemas. The SDK only builds docstrings from them, slowly."""
    from googleapiclient.discovery_cache import get_static_doc

    document = json.loads(get_static_doc("compute", "v1"))
    return {**document, "schemas": {name: {"type": "object", "properties": {}} for name in document["schemas"]}}
