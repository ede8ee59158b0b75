# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The connection options, and the google-auth credentials that they stand for."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from .._engine.errors import CloudError, Code, Fault, invalid_option
from .links import PROJECT
from .scopes import scope_urls

_KINDS = {
    "service_account_file": "serviceaccount",
    "service_account_contents": "serviceaccount",
    "access_token": "accesstoken",
    "service_account_email": "machineaccount",
}


def auth_kind(params: Mapping[str, Any]) -> str:
    """A key that was given must not be passed over for whatever account the machine happens to have."""
    return params.get("auth_kind") or next((kind for each, kind in _KINDS.items() if params.get(each)), "application")


def endpoint(params: Mapping[str, Any]) -> str | None:
    """The SDK puts paths straight behind this, so a bare host gets the API's own path."""
    url = (params.get("api_url") or "").strip().rstrip("/")
    if not url:
        return None
    return f"{url}/" if urlsplit(url).path else f"{url}/compute/v1/"


def connection_faults(params: Mapping[str, Any]) -> Iterator[Fault]:
    project, kind = (params.get("project") or "").strip(), auth_kind(params)
    if not project:
        yield invalid_option("project is needed.", "Set it, or GCP_PROJECT.")
    elif len(project) > 255 or not PROJECT.fullmatch(project):
        yield invalid_option(f"{project[:80]!r} is not a project.", "Give its id or number, not its display name.")
    if kind == "accesstoken" and not params.get("access_token"):
        yield invalid_option("auth_kind: accesstoken needs access_token.", "Set it, or GCP_ACCESS_TOKEN.")
    elif kind == "accesstoken" and not all("!" <= each <= "~" for each in params["access_token"].strip()):
        yield invalid_option("access_token holds blanks or other characters that no token has.")
    if kind == "serviceaccount" and not (params.get("service_account_file") or params.get("service_account_contents")):
        yield invalid_option("auth_kind: serviceaccount needs service_account_file or service_account_contents.")
    if params.get("api_url") and not params["api_url"].strip().startswith(("https://", "http://")):
        yield invalid_option("api_url is not a URL.", "The usual one is https://compute.googleapis.com/compute/v1/.")


def load_credentials(params: Mapping[str, Any]) -> Any:
    kind, scopes = auth_kind(params), scope_urls(params.get("scopes") or ["compute"])
    if kind == "accesstoken":
        from google.oauth2.credentials import Credentials

        return Credentials(params["access_token"].strip())
    if kind == "serviceaccount":
        return _from_key(params, scopes)
    if kind == "machineaccount":
        from google.auth import compute_engine

        return compute_engine.Credentials(params.get("service_account_email") or "default")
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        return google.auth.default(scopes=scopes)[0]
    except GoogleAuthError as error:
        hint = "Run `gcloud auth application-default login`, or give service_account_file or access_token."
        raise CloudError(Fault(Code.AUTH, str(error.args[0]), hint)) from error


def _from_key(params: Mapping[str, Any], scopes: list[str]) -> Any:
    from google.oauth2.service_account import Credentials

    path = params.get("service_account_file")
    try:
        key = Path(path).read_bytes() if path else params["service_account_contents"]
        return Credentials.from_service_account_info(
            key if isinstance(key, Mapping) else json.loads(key), scopes=scopes
        )
    except OSError as error:
        raise CloudError(Fault(Code.AUTH, f"service_account_file cannot be read: {error.strerror}.")) from None
    except (ValueError, TypeError, AttributeError):
        # The library's own words may quote the key.
        message = f"{'service_account_file' if path else 'service_account_contents'} holds no service account's key."
        raise CloudError(Fault(Code.AUTH, message, "Give the whole JSON file, as Google issued it.")) from None
