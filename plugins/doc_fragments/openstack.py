# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How the OpenStack modules connect."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - openstacksdk >= 1.0.0
options:
  cloud:
    description:
      - The name of a cloud in C(clouds.yaml), or a mapping that holds such an entry.
      - Without it, E(OS_CLOUD) or the other C(OS_) variables are used. The other connection options override either.
    type: raw
  auth:
    description:
      - What the auth plugin needs, such as C(auth_url), C(username), C(password) and C(project_name).
      - Only the secrets in it are masked in results.
    type: dict
  auth_type:
    description: The auth plugin, such as V(password) or V(v3applicationcredential).
    type: str
  region_name:
    description: The region. A server's identity is its project, its region and its name.
    type: str
  interface:
    description: Which of the catalog's endpoints to use. The public ones, unless C(clouds.yaml) says otherwise.
    type: str
    choices: [admin, internal, public]
    aliases: [endpoint_type]
  validate_certs:
    description: Verify the cloud's TLS certificates. On, unless C(clouds.yaml) says otherwise.
    type: bool
    aliases: [verify]
  ca_cert:
    description: A file of CA certificates to verify against.
    type: path
    aliases: [cacert]
  client_cert:
    description: A client certificate's file.
    type: path
    aliases: [cert]
  client_key:
    description: The file of that certificate's private key.
    type: path
    aliases: [key]
"""
