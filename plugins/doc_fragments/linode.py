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
      - A personal access token.
      - Without it, the first of E(LINODE_API_TOKEN), E(LINODE_TOKEN) and E(LINODE_ACCESS_TOKEN) that is set is used.
    type: str
    aliases: [access_token]
  api_url:
    description: The API's address, with or without its version. Also read from E(LINODE_API_URL).
    type: str
    default: https://api.linode.com/
  api_version:
    description:
      - The API's version, if O(api_url) has none. Also read from E(LINODE_API_VERSION).
      - A version other than V(v4) in the task also replaces the one in E(LINODE_API_URL).
      - Requests to the account's lists of addresses and tags always go to V(v4beta).
    type: str
    default: v4
  ca_path:
    description: The certificate authorities to trust instead of the usual ones. Also read from E(LINODE_CA).
    type: path
"""
