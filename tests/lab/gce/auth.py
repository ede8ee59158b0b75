"""Access tokens, and the OAuth endpoint at which a service account's key buys one."""

from __future__ import annotations

import functools
import secrets
from urllib.parse import parse_qsl

from ..history import Row
from ..wire import Request, Response
from . import errors
from .links import PROJECT

TOKEN_PATH = "/token"
ACCESS_TOKEN = "ya29.lab-access-token"
ACCOUNT = f"launcher@{PROJECT}.iam.gserviceaccount.com"
_SCOPES = {"https://www.googleapis.com/auth/compute", "https://www.googleapis.com/auth/cloud-platform"}


@functools.cache
def _key_pair() -> tuple[str, bytes]:
    from cryptography.hazmat.primitives.asymmetric import rsa
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    return private.decode(), key.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)


def service_account_key(base_url: str) -> Row:
    return {
        "type": "service_account",
        "project_id": PROJECT,
        "private_key_id": "lab-key",
        "private_key": _key_pair()[0],
        "client_email": ACCOUNT,
        "client_id": "100000000000000000001",
        "token_uri": base_url + TOKEN_PATH,
    }


class Tokens:
    def __init__(self) -> None:
        self.scopes = {ACCESS_TOKEN: _SCOPES}  # Of each token that is still good.

    def grant(self, request: Request) -> Response:
        from google.auth import jwt

        form = dict(parse_qsl(request.body.decode()))
        if form.get("grant_type") != "urn:ietf:params:oauth:grant-type:jwt-bearer":
            return Response.of(400, {"error": "unsupported_grant_type", "error_description": "Invalid grant_type."})
        try:
            claims = jwt.decode(form.get("assertion", ""), certs=_key_pair()[1], clock_skew_in_seconds=60)
        except ValueError:
            return Response.of(400, {"error": "invalid_grant", "error_description": "Invalid JWT Signature."})
        if not claims.get("scope"):
            return Response.of(400, {"error": "invalid_scope", "error_description": "Invalid OAuth scope."})
        token = f"ya29.{secrets.token_urlsafe()}"
        self.scopes[token] = set(claims["scope"].split())
        return Response.of(200, {"access_token": token, "expires_in": 3599, "token_type": "Bearer"})

    def check(self, request: Request) -> None:
        scheme, _space, token = request.headers.get("authorization", "").partition(" ")
        if scheme != "Bearer" or token not in self.scopes:
            raise errors.unauthenticated()
        if not self.scopes[token] & _SCOPES:
            raise errors.ApiError(403, "insufficientPermissions", "Request had insufficient authentication scopes.")
