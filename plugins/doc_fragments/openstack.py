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
      - If you give a name, that entry is used, and the credentials in C(OS_) variables are ignored.
      - Otherwise the task inherits the entry that E(OS_CLOUD) names, or else the other C(OS_) variables.
      - A mapping replaces the inherited settings that it names. The other connection options replace both.
    type: raw
  auth:
    description:
      - The settings for the login, such as C(auth_url), C(username), C(password) and C(project_name).
      - A project, user or domain that you name here replaces the inherited one, whether either is a name or an id.
      - A password, token or application credential that you give here replaces an inherited one of any of these kinds.
      - An application credential works only in its own project. If you name another project, the task fails before it
        reads or changes anything.
      - Secrets such as the password are masked in results. User, project and domain names are not.
    type: dict
  auth_type:
    description:
      - The kind of login, as the name of a keystoneauth plugin, such as V(password) or V(v3applicationcredential).
      - If you leave it out, it follows from the password, token or application credential in O(auth). If O(auth) has
        none of these, it is inherited.
    type: str
  region_name:
    description: The region to work in. Servers are looked up by name within one project and one region.
    type: str
  interface:
    description: Which endpoints of the service catalog to use. If none is given or inherited, the public ones are used.
    type: str
    choices: [admin, internal, public]
    aliases: [endpoint_type]
  validate_certs:
    description: Whether to verify the cloud's TLS certificates. The default is the inherited setting, or else V(true).
    type: bool
    aliases: [verify]
  ca_cert:
    description: The path of a file with the CA certificates that the cloud's certificates are verified against.
    type: path
    aliases: [cacert]
  client_cert:
    description: The path of a TLS client certificate.
    type: path
    aliases: [cert]
  client_key:
    description: The path of the private key for O(client_cert).
    type: path
    aliases: [key]
"""
