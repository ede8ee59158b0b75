"""Identity v3: tokens and the catalog."""

from __future__ import annotations

import secrets
from datetime import datetime, timedelta, timezone
from http import HTTPStatus

from ..history import Row
from ..wire import Request, Response
from .api import ApiError, Call, Service, User, route
from .state import ADMIN_PROJECT_ID, PROJECT_ID, REGION, State

USERS = {
    "lab": User("0c9b8a7d6e5f4a3b2c1d0e9f8a7b6c5d", "demo", "Zq7-member-Xw4k", PROJECT_ID, "demo"),
    "lab-admin": User("9e8d7c6b5a4f4e3d2c1b0a9f8e7d6c5b", "admin", "Vy3-keeper-Jn8r", ADMIN_PROJECT_ID, "admin", True),
}
UNAUTHORIZED = "The request you have made requires authentication."
_DOMAIN = {"id": "default", "name": "Default"}
_CATALOG = (
    ("keystone", "identity", "/identity/v3"),
    ("nova", "compute", "/compute/v2.1"),
    ("glance", "image", "/image"),
    ("neutron", "network", "/network"),
    ("cinder", "block-storage", "/volume/v3"),
)


class Keystone(Service):
    prefix = "/identity"

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self.tokens: dict[str, User] = {}
        self._application_credentials: dict[str, tuple[Row, User]] = {}

    def authenticate(self, request: Request) -> User:
        if user := self.tokens.get(request.headers.get("x-auth-token", "")):
            return user
        raise ApiError(401, UNAUTHORIZED)

    def error(self, error: ApiError) -> Response:
        fault = {"code": error.status, "title": HTTPStatus(error.status).phrase, "message": error.message}
        return Response.of(error.status, {"error": fault})

    @route("GET", "", public=True)
    def versions(self, call: Call) -> Response:
        return Response.of(300, {"versions": {"values": [self._version(call)]}})

    @route("GET", "/v3", public=True)
    def version(self, call: Call) -> Response:
        return Response.of(200, {"version": self._version(call)})

    @route("POST", "/v3/auth/tokens", public=True)
    def issue(self, call: Call) -> Response:
        try:
            identity, scope = call.body["auth"]["identity"], call.body["auth"].get("scope")
            method = identity["methods"][0]
            user = self._identify(method, identity[method])
        except (KeyError, IndexError) as missing:
            raise ApiError(400, f"Invalid input for field auth: {missing} is a required property") from None
        if scope and method == "application_credential":
            raise ApiError(401, "Application credentials cannot request a scope.")
        if not user or (scope and not _names(scope.get("project", {}), user.project_id, user.project_name)):
            raise ApiError(401, UNAUTHORIZED)

        token = f"gAAAAA{secrets.token_urlsafe(48)}"
        now = datetime.now(timezone.utc)
        document: Row = {
            "methods": [method],
            "user": {"id": user.id, "name": user.name, "domain": _DOMAIN, "password_expires_at": None},
            "audit_ids": [secrets.token_urlsafe(16)],
            "issued_at": f"{now:%Y-%m-%dT%H:%M:%S}.000000Z",
            "expires_at": f"{now + timedelta(hours=1):%Y-%m-%dT%H:%M:%S}.000000Z",
        }
        self.tokens[token] = user
        if scope or method == "application_credential":
            document |= self._scope(call, user)
        return Response.of(201, {"token": document}, {"X-Subject-Token": token})

    @route("POST", "/v3/users/{}/application_credentials")
    def create_application_credential(self, call: Call, user_id: str) -> Response:
        if user_id != call.user.id:
            raise ApiError(403, "Cannot create an application credential for another user.")
        credential = {
            "secret": secrets.token_urlsafe(32),
            **call.body["application_credential"],
            "id": secrets.token_hex(16),
            "project_id": call.user.project_id,
        }
        self._application_credentials[credential["id"]] = credential, call.user
        return Response.of(201, {"application_credential": credential})

    def _identify(self, method: str, proof: Row) -> User | None:
        if method == "token":
            if proof["id"] not in self.tokens:
                raise ApiError(404, "Failed to validate token")
            return self.tokens[proof["id"]]
        if method == "password":
            for user in USERS.values():
                if _names(proof["user"], user.id, user.name) and proof["user"]["password"] == user.password:
                    return user
        if method == "application_credential":
            for credential, user in self._application_credentials.values():
                by_name = proof.get("name") == credential["name"] and _names(proof["user"], user.id, user.name)
                if (by_name or proof.get("id") == credential["id"]) and proof["secret"] == credential["secret"]:
                    return user
        return None

    def _scope(self, call: Call, user: User) -> Row:
        roles = ["admin", "member", "reader"] if user.is_admin else ["member", "reader"]
        return {
            "project": {"id": user.project_id, "name": user.project_name, "domain": _DOMAIN},
            "is_domain": False,
            "roles": [{"id": role, "name": role} for role in roles],
            "catalog": [
                {"id": name, "name": name, "type": kind, "endpoints": _endpoints(name, call.request.base_url + path)}
                for name, kind, path in _CATALOG
                if name != "cinder" or not self.state.knobs.no_cinder
            ],
        }

    def _version(self, call: Call) -> Row:
        return {"id": "v3.14", "status": "stable", "links": [{"rel": "self", "href": self.url(call, "/v3/")}]}


def _endpoints(name: str, url: str) -> list[Row]:
    return [
        {"id": f"{name}-{interface}", "interface": interface, "region": REGION, "region_id": REGION, "url": url}
        for interface in ("public", "internal")
    ]


def _names(reference: Row, its_id: str, its_name: str) -> bool:
    """Whether a reference, by id or by name and domain, means this user or project."""
    if "name" not in reference or "id" in reference:
        return reference.get("id") == its_id
    if "domain" not in reference:
        raise ApiError(
            400, "Expecting to find domain in user or project. The server could not comply with the request."
        )
    in_domain = all(str(value).lower() == "default" for value in reference["domain"].values())
    return in_domain and reference["name"] == its_name
