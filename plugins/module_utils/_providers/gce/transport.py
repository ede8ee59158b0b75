# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Sends the SDK's requests with `requests`, which is installed with it. httplib2 needs PySocks to use a proxy."""

from __future__ import annotations

import os
import threading
from collections.abc import Mapping
from functools import partial
from types import SimpleNamespace
from typing import Any

from ..._engine.provider.interface import RequestExecutor


class Transport:
    """Holds the connections and the access token. All threads share one."""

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
        if not reply.ok:  # Ansible masks only the tokens that a task's options hold.
            content = content.replace(self._credentials.token.encode(), b"********")
        return httplib2.Response({**reply.headers, "status": reply.status_code}), content
