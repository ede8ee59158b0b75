# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""How the Linode modules connect."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - linode-api4 >= 5.14.0
options:
  api_token:
    description:
      - The Linode personal access token to log in with.
      - If you omit it, the module tries E(LINODE_API_TOKEN), E(LINODE_TOKEN) and E(LINODE_ACCESS_TOKEN), in that order.
    type: str
    aliases: [access_token]
  api_url:
    description: The URL of the API, with or without the version. You can also set E(LINODE_API_URL).
    type: str
    default: https://api.linode.com/
  api_version:
    description:
      - The API version to use if O(api_url) does not include one. You can also set E(LINODE_API_VERSION).
      - If the task sets a version other than V(v4), it also overrides the version in E(LINODE_API_URL).
      - Requests for the account's IP addresses and tags always use V(v4beta).
    type: str
    default: v4
  ca_path:
    description: The path of the CA certificates to trust instead of the usual ones. You can also set E(LINODE_CA).
    type: path
"""
