# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The connection options, and the google-auth credentials that they select."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from ..._engine.model.errors import CloudError, Code, ErrorDetail, invalid_option
from .links import PROJECT
from .options import AUTH_KINDS
from .scopes import scope_urls

KIND_BY_OPTION = {
    "service_account_file": "serviceaccount",
    "service_account_contents": "serviceaccount",
    "access_token": "accesstoken",
    "service_account_email": "machineaccount",
}


def choose_credential(params: Mapping[str, Any]) -> dict[str, Any]:
    """Returns auth_kind and the options of that kind. A credential in the task replaces those in the environment."""
    given = {option: params[option] for option in KIND_BY_OPTION if params.get(option)}
    inherited = {option: value for option in KIND_BY_OPTION if (value := _inherited(option))}
    # An account's email is not a credential, and playbooks often give it while the key is in the environment.
    secrets = [option for option in given if option != "service_account_email"]
    inherited_kind = _inherited("auth_kind")
    if secrets and inherited_kind not in map(KIND_BY_OPTION.get, given):
        inherited_kind = ""
    implied_kind = next(map(KIND_BY_OPTION.get, secrets or inherited or given), "application")
    kind = params.get("auth_kind") or inherited_kind or implied_kind
    source = given if kind in map(KIND_BY_OPTION.get, given) else inherited
    return {"auth_kind": kind, **{option: value for option, value in source.items() if KIND_BY_OPTION[option] == kind}}


def _inherited(option: str) -> str:
    value = os.environ.get(f"GCP_{option.upper()}", "").strip()
    return os.path.expanduser(os.path.expandvars(value)) if option == "service_account_file" else value


def endpoint(params: Mapping[str, Any]) -> str | None:
    """The SDK appends paths directly to this URL, so a bare host needs the API's base path."""
    url = (params.get("api_url") or "").strip().rstrip("/")
    if not url:
        return None
    return f"{url}/" if urlsplit(url).path else f"{url}/compute/v1/"


def connection_errors(params: Mapping[str, Any]) -> Iterator[ErrorDetail]:
    project, credential = (params.get("project") or "").strip(), choose_credential(params)
    kind = credential["auth_kind"]
    if kind not in AUTH_KINDS:
        yield invalid_option(f"GCP_AUTH_KIND must be one of {', '.join(AUTH_KINDS)}, not {kind[:20]!r}.")
    if not project:
        yield invalid_option("project is needed.", "Set the option, or the environment variable GCP_PROJECT.")
    elif len(project) > 255 or not PROJECT.fullmatch(project):
        yield invalid_option(f"{project[:80]!r} is not a project.", "Give its id or number, not its display name.")
    if kind == "accesstoken" and "access_token" not in credential:
        yield invalid_option("auth_kind: accesstoken needs access_token.", "Set the option, or GCP_ACCESS_TOKEN.")
    elif kind == "accesstoken" and not all("!" <= each <= "~" for each in credential["access_token"].strip()):
        yield invalid_option("access_token contains spaces or other characters that a token cannot contain.")
    if kind == "serviceaccount" and not credential.keys() & KIND_BY_OPTION:
        yield invalid_option("auth_kind: serviceaccount needs service_account_file or service_account_contents.")
    if params.get("api_url") and not params["api_url"].strip().startswith(("https://", "http://")):
        yield invalid_option("api_url is not a URL.", "The default is https://compute.googleapis.com/compute/v1/.")


def load_credentials(params: Mapping[str, Any]) -> Any:
    credential = choose_credential(params)
    kind, scopes = credential["auth_kind"], scope_urls(params.get("scopes") or ["compute"])
    if kind == "accesstoken":
        from google.oauth2.credentials import Credentials

        return Credentials(credential["access_token"].strip())
    if kind == "serviceaccount":
        return _from_key(credential, scopes)
    if kind == "machineaccount":
        from google.auth import compute_engine

        return compute_engine.Credentials(credential.get("service_account_email") or "default")
    import google.auth
    from google.auth.exceptions import GoogleAuthError

    try:
        return google.auth.default(scopes=scopes)[0]
    except GoogleAuthError as error:
        hint = "Run `gcloud auth application-default login`, or give service_account_file or access_token."
        raise CloudError(ErrorDetail(Code.AUTH, str(error.args[0]), hint)) from error


def _from_key(params: Mapping[str, Any], scopes: list[str]) -> Any:
    from google.oauth2.service_account import Credentials

    path = params.get("service_account_file")
    try:
        key = Path(path).read_bytes() if path else params["service_account_contents"]
        info = key if isinstance(key, Mapping) else json.loads(key)
        return Credentials.from_service_account_info(info, scopes=scopes)
    except OSError as error:
        raise CloudError(ErrorDetail(Code.AUTH, f"service_account_file cannot be read: {error.strerror}.")) from None
    except (ValueError, TypeError, AttributeError):
        # The library's error message may quote the key.
        message = f"{'service_account_file' if path else 'service_account_contents'} is not a service account key."
        raise CloudError(ErrorDetail(Code.AUTH, message, "Give the whole JSON file, as Google issued it.")) from None
