# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Requests to one OpenStack project. openstacksdk supplies the configuration, the login and the transport.

The SDK's resource and cloud layers are not used, because they hide errors and retry writes.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import quote

from ..._engine.model.errors import HINTS, CloudError, Code, Effect, ErrorDetail, invalid_option
from ..._engine.provider.interface import RequestExecutor
from .credentials import check_login, load_config
from .errors import error_of, request_id, translated_errors

Row = dict[str, Any]

COMPUTE, IMAGE, NETWORK, VOLUME = "compute", "image", "network", "block-storage"
# These paths are added to a catalog URL that has no version. The SDK's version discovery would cost one request for
# each service, and it treats a failed request as a cloud without microversions.
API_PATHS = {COMPUTE: "/v2.1", IMAGE: "/v2", NETWORK: "/v2.0", VOLUME: "/v3/{project}"}
VERSIONED_URL = re.compile(r"(.*/v\d(?:\.\d)?)(?:/[^/]+)?")
# Later microversions change how lists show a cell that is down, so only single requests use them.
HIGHEST_MICROVERSION = 67
MICROVERSION_HEADER = "X-OpenStack-Nova-API-Version"
VOLUME_MICROVERSION_HEADER = "OpenStack-API-Version"
MAX_PAGE_RETRIES = 5
IDS_PER_REQUEST = 100  # Keeps a URL under 8 KB.


class Client:
    def __init__(self, params: Mapping[str, Any], executor: RequestExecutor) -> None:
        self.executor = executor
        self.warn = executor.warnings.add
        self.has_written = False
        self.microversion = 1  # The x of compute API 2.x.
        try:
            self.config, self._given = load_config(params)
            self._session = self.config.get_session()
        except ImportError:
            raise  # The engine tells the user how to install the SDK.
        except Exception as error:
            hint = "Give cloud or auth, or set OS_CLOUD or the other OS_ variables."
            # A YAML error quotes the offending line, which may hold a password.
            cause = str(error).split("\n", 1)[0]
            raise CloudError(ErrorDetail(Code.AUTH, f"The cloud's settings cannot be used: {cause}", hint)) from error
        executor.log.attach_to(self._session.session)
        self.project, self.region, self._urls = executor.read(self._log_in)
        self.newest_microversion = self._negotiate()
        self.microversion = min(self.newest_microversion, HIGHEST_MICROVERSION)

    def has(self, service: str) -> bool:
        return service in self._urls

    def owns(self, row: Row) -> bool:
        return self.project is not None and row.get("project_id", row.get("tenant_id")) == self.project

    def get(self, service: str, path: str, microversion: int | None = None, **query: Any) -> Row:
        url = self._url(service) + path
        headers = _microversion_header(service, microversion)
        try:
            return self.executor.read(lambda timeout: self._send(service, "GET", url, timeout, headers, params=query))
        except CloudError as error:
            # Name the request, because the cloud may only say "The resource could not be found."
            if error.detail.code is not Code.INTERRUPTED:
                advice = error.detail.hint or HINTS.get(error.detail.code, "")
                hint = f"The request was GET {path}, to the {service} service. {advice}"
                error.detail = replace(error.detail, hint=hint.strip())
            raise

    def find(self, service: str, collection: str, resource_id: str) -> Row | None:
        try:
            document = self.get(service, f"/{collection}/{quote(resource_id, safe='')}")
        except CloudError as error:
            if error.detail.code is Code.NOT_FOUND:
                return None
            raise
        return (
            document
            if service == IMAGE
            else document[collection.removeprefix("os-").removesuffix("s").replace("-", "_")]
        )

    def read_by_post(self, service: str, path: str, body: Row) -> Row | None:
        """For an action that changes nothing. None if the resource is gone, or has nothing to give in its state."""

        def send(timeout: float) -> Row | None:
            try:
                return self._send(service, "POST", self._url(service) + path, timeout, json=body)
            except CloudError as error:
                if error.detail.code not in (Code.NOT_FOUND, Code.CONFLICT):
                    raise
                return None

        return self.executor.read(send)

    def rows(self, service: str, path: str, key: str, **query: Any) -> list[Row]:
        """Reads every page. It ignores the URLs in paging links, which often name the wrong host behind a proxy."""
        rows: list[Row] = []
        retries = 0
        while True:
            try:
                page = self.get(service, path, **query)
            except CloudError as error:
                if "marker" not in query or error.effect is not Effect.REFUSED or error.detail.code is Code.AUTH:
                    raise
                # The marker's row was just deleted, which is common in a teardown. Continue from the row before it.
                rows.pop()
                retries += 1
                if not rows or retries > MAX_PAGE_RETRIES:
                    raise CloudError(error.detail, Effect.BUSY) from error
                query["marker"] = rows[-1]["id"]
                continue
            rows += page[key]
            has_next = page.get("next") or any(link["rel"] == "next" for link in page.get(f"{key}_links", ()))
            if not has_next or not page[key] or query.get("marker") == page[key][-1]["id"]:
                return rows
            query["marker"] = page[key][-1]["id"]

    def neutron_rows(self, collection: str, fields: str = "", **query: Any) -> list[Row]:
        """`fields` names the columns to return, separated by spaces. By default, all are returned."""
        return self.rows(NETWORK, f"/{collection}", collection.replace("-", "_"), **query, fields=fields.split())

    def neutron_rows_by(self, collection: str, column: str, ids: Sequence[str], fields: str = "") -> list[Row]:
        batches = [{column: ids[start : start + IDS_PER_REQUEST]} for start in range(0, len(ids), IDS_PER_REQUEST)]
        pages = self.executor.map(lambda query: self.neutron_rows(collection, fields, **query), batches)
        return [row for page in pages for row in page]

    def write(
        self,
        service: str,
        method: str,
        path: str,
        body: Row | None = None,
        revision: int | None = None,
        microversion: int | None = None,
    ) -> Row:
        """With a revision, Neutron refuses if the resource has changed since it was read."""
        url = self._url(service) + path
        headers = _microversion_header(service, microversion)
        if revision is not None:
            headers["If-Match"] = f"revision_number={revision}"
        self.has_written = True
        return self.executor.write(lambda timeout: self._send(service, method, url, timeout, headers, json=body))

    def newest_microversion_of(self, service: str) -> int:
        """The x of compute API 2.x, or of volume API 3.x."""
        root = VERSIONED_URL.sub(r"\1/", self._url(service))
        document = self.executor.read(lambda timeout: self._send(service, "GET", root, timeout))
        versions = document.get("versions") or [document["version"]]
        return max((int(each["version"].split(".")[1]) for each in versions if each.get("version")), default=1)

    def _url(self, service: str) -> str:
        if service not in self._urls:
            hint = "Check region_name and interface." if self.project else "Name a project in the credentials."
            where = f" in the region {self.region!r}" if self.region else ""
            raise CloudError(invalid_option(f"The cloud's catalog lists no {service} service{where}.", hint))
        return self._urls[service]

    def _log_in(self, timeout: float) -> tuple[str | None, str, dict[str, str]]:
        self._session.timeout = timeout
        with translated_errors():
            self._reach_keystone()
            project = self._session.get_project_id()
            if hasattr(self._session.auth, "get_access"):  # A fixed token and endpoint involve no login.
                check_login(self._session.auth.get_access(self._session), self._given, self.config.config["auth_type"])
            region = self.config.get_region_name(COMPUTE) or self._region_in_catalog()
            urls = {service: self._endpoint(service, project, region) for service in API_PATHS}
        self._session.timeout = self.executor.api_timeout
        return project, region, {service: url for service, url in urls.items() if url}

    def _reach_keystone(self) -> None:
        """Fails early if Keystone does not answer. The auth plugin would ignore that timeout and wait again."""
        from keystoneauth1 import exceptions
        from keystoneauth1.identity.generic.base import BaseGenericPlugin

        auth = self._session.auth
        if isinstance(auth, BaseGenericPlugin) and auth.auth_url:
            with suppress(exceptions.HttpError, exceptions.DiscoveryFailure):
                auth.get_discovery(self._session, auth.auth_url, authenticated=False)

    def _endpoint(self, service: str, project: str | None, region: str) -> str | None:
        from keystoneauth1.exceptions import CatalogException

        config = self.config
        try:
            url = config.get_endpoint(service) or self._session.get_endpoint(
                service_type=config.get_service_type(service),
                service_name=config.get_service_name(service),
                interface=config.get_interface(service),
                region_name=config.get_region_name(service) or region or None,
            )
        except CatalogException:
            return None
        if not url or not config.has_service(service):
            return None
        url = str(url).rstrip("/").replace("%(project_id)s", project or "").replace("%(tenant_id)s", project or "")
        return url if VERSIONED_URL.fullmatch(url) else url + API_PATHS[service].format(project=project)

    def _region_in_catalog(self) -> str:
        """Nova's first region. It is used for all services, because each may list its regions in another order."""
        auth: Any = self._session.auth
        if not hasattr(auth, "get_access"):
            return ""
        catalog = auth.get_access(self._session).service_catalog
        endpoints = catalog.get_endpoint_data_list(COMPUTE, interface=self.config.get_interface(COMPUTE))
        return next((each.region_name for each in endpoints if each.region_name), "")

    def _negotiate(self) -> int:
        try:
            return self.newest_microversion_of(COMPUTE)
        except CloudError as error:
            if error.detail.code in (Code.NOT_FOUND, Code.AUTH):  # Some proxies hide the version document.
                return 1
            raise

    def _send(
        self, service: str, method: str, url: str, timeout: float, headers: Mapping[str, str] | None = None, **rest: Any
    ) -> Row:
        headers = {"Accept": "application/json", **(headers or {})}
        if service == COMPUTE and self.microversion > 1:
            headers.setdefault(MICROVERSION_HEADER, f"2.{self.microversion}")
        # The session renews an expired token, but a thread can still get a 401 while another thread renews it.
        for _attempt in range(2):
            with translated_errors():
                response = self._session.request(
                    url, method, headers=dict(headers), timeout=timeout, raise_exc=False, log=False, **rest
                )
            if response.status_code != 401:
                break
        if response.status_code >= 400:
            raise error_of(response)
        try:
            return dict(response.json()) if response.content or method == "GET" else {}
        except (TypeError, ValueError) as error:
            detail = ErrorDetail(Code.PROVIDER, f"The {service} service did not send JSON.", None, request_id(response))
            raise CloudError(detail, Effect.OUTCOME_UNKNOWN) from error


def _microversion_header(service: str, microversion: int | None) -> dict[str, str]:
    if microversion is None:
        return {}
    if service == VOLUME:
        return {VOLUME_MICROVERSION_HEADER: f"volume 3.{microversion}"}
    return {MICROVERSION_HEADER: f"2.{microversion}"}
