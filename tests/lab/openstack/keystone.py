"""Identity v3: domains, projects, users, tokens and the catalog."""

from __future__ import annotations

import secrets
from dataclasses import replace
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
_ROLES = ("admin", "member", "reader")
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
        self._application_credentials: list[Row] = []
        self._delegated_tokens: set[str] = set()
        self._rows: dict[str, list[Row]] = {"domain": [{"id": "default", "name": "Default"}], "project": [], "user": []}
        self._roles: dict[tuple[str, str], str] = {}  # By the ids of a user and a project.
        for user in USERS.values():
            self._rows["project"].append({"id": user.project_id, "name": user.project_name, "domain_id": "default"})
            self._rows["user"].append(
                {"id": user.id, "name": user.name, "domain_id": "default", "password": user.password}
            )
            self._roles[user.id, user.project_id] = "admin" if user.is_admin else "member"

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
            proof = identity[method]
            if scope and method == "application_credential":
                detail = "Application credentials cannot request a scope."
                raise ApiError(401, f"Error authenticating with application credential: {detail}")
            project = self._project_of(scope) if scope else None
            user, bound_project = self._identify(method, proof)
        except (KeyError, IndexError) as missing:
            raise ApiError(400, f"Invalid input for field auth: {missing} is a required property") from None
        project = project or bound_project

        token = f"gAAAAA{secrets.token_urlsafe(48)}"
        now = datetime.now(timezone.utc)
        document: Row = {
            "methods": [method],
            "user": {**self._reference(user), "password_expires_at": None},
            "audit_ids": [secrets.token_urlsafe(16)],
            "issued_at": f"{now:%Y-%m-%dT%H:%M:%S}.000000Z",
            "expires_at": f"{now + timedelta(hours=1):%Y-%m-%dT%H:%M:%S}.000000Z",
        }
        holder = User(user["id"], user["name"], user["password"], "", "")
        if project:
            role = self._roles.get((user["id"], project["id"]))
            if not role:
                raise ApiError(401, UNAUTHORIZED)
            holder = replace(holder, project_id=project["id"], project_name=project["name"], is_admin=role == "admin")
            document |= self._scope(call, project, role)
        self.tokens[token] = holder
        if bound_project:
            self._delegated_tokens.add(token)
        return Response.of(201, {"token": document}, {"X-Subject-Token": token})

    @route("POST", "/v3/(domain|project|user)s")
    def create(self, call: Call, kind: str) -> Response:
        _require_admin(call, f"create_{kind}")
        row = {**({} if kind == "domain" else {"domain_id": "default"}), **call.body[kind], "id": secrets.token_hex(16)}
        if any(
            (each["name"], each.get("domain_id")) == (row["name"], row.get("domain_id")) for each in self._rows[kind]
        ):
            raise ApiError(409, f"Conflict occurred attempting to store {kind} - Duplicate entry.")
        self._rows[kind].append(row)
        return Response.of(201, {kind: {key: value for key, value in row.items() if key != "password"}})

    @route("GET", "/v3/roles")
    def roles(self, call: Call) -> Response:
        _require_admin(call, "list_roles")
        return Response.of(200, {"roles": [{"id": role, "name": role} for role in _ROLES]})

    @route("PUT", "/v3/projects/{}/users/{}/roles/{}")
    def grant(self, call: Call, project_id: str, user_id: str, role: str) -> Response:
        _require_admin(call, "create_grant")
        self._roles[user_id, project_id] = role
        return Response(204, b"", {})

    @route("POST", "/v3/users/{}/application_credentials")
    def create_application_credential(self, call: Call, user_id: str) -> Response:
        if user_id != call.user.id:
            raise ApiError(403, "Cannot create an application credential for another user.")
        credential = {
            "secret": secrets.token_urlsafe(32),
            **call.body["application_credential"],
            "id": secrets.token_hex(16),
            "user_id": user_id,
            "project_id": call.user.project_id,
        }
        self._application_credentials.append(credential)
        return Response.of(201, {"application_credential": credential})

    def _identify(self, method: str, proof: Row) -> tuple[Row, Row | None]:
        """The user, and the project that the credential is bound to, if any."""
        if method == "token":
            if proof["id"] not in self.tokens:
                raise ApiError(404, "Failed to validate token")
            if proof["id"] in self._delegated_tokens:
                raise ApiError(403, "Using a delegated token to create another token is not allowed.")
            return self._find("user", {"id": self.tokens[proof["id"]].id}), None
        if method == "password":
            user = self._find("user", proof["user"])
            if proof["user"]["password"] == user["password"]:
                return user, None
        if method == "application_credential":
            credential = self._application_credential(proof)
            if proof["secret"] == credential["secret"]:
                user = self._find("user", {"id": credential["user_id"]})
                return user, self._find("project", {"id": credential["project_id"]})
        raise ApiError(401, UNAUTHORIZED)

    def _application_credential(self, proof: Row) -> Row:
        by_id = "id" in proof
        wanted = (
            {"id": proof["id"]}
            if by_id
            else {"name": proof["name"], "user_id": self._find("user", proof["user"])["id"]}
        )
        for credential in self._application_credentials:
            if wanted.items() <= credential.items():
                return credential
        if by_id:
            raise ApiError(404, f"Could not find Application Credential: {proof['id']}.")
        raise ApiError(401, UNAUTHORIZED)

    def _project_of(self, scope: Row) -> Row:
        if "project" not in scope:  # Nobody here has a role on a domain or on the system.
            raise ApiError(401, UNAUTHORIZED)
        return self._find("project", scope["project"])

    def _find(self, kind: str, reference: Row) -> Row:
        """Keystone ignores the id of a reference that also has a name."""
        wanted = {"name": reference["name"]} if "name" in reference else {"id": reference["id"]}
        if "name" in wanted and kind != "domain":
            if "domain" not in reference:
                raise ApiError(
                    400, f"Expecting to find domain in {kind}. The server could not comply with the request."
                )
            wanted["domain_id"] = self._find("domain", reference["domain"])["id"]
        for row in self._rows[kind]:
            if wanted.items() <= row.items():
                return row
        raise ApiError(401, UNAUTHORIZED)

    def _reference(self, row: Row) -> Row:
        return {"id": row["id"], "name": row["name"], "domain": self._find("domain", {"id": row["domain_id"]})}

    def _scope(self, call: Call, project: Row, role: str) -> Row:
        return {
            "project": self._reference(project),
            "is_domain": False,
            "roles": [{"id": each, "name": each} for each in _ROLES[_ROLES.index(role) :]],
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


def _require_admin(call: Call, action: str) -> None:
    if not call.user.is_admin:
        raise ApiError(403, f"You are not authorized to perform the requested action: identity:{action}.")
