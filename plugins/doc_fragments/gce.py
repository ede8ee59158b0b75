# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The connection options of the Compute Engine modules."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
requirements:
  - google-api-python-client >= 2.100.0
notes:
  - Requests go through the proxy in E(https_proxy), unless E(no_proxy) names the host.
options:
  project:
    description:
      - The project's id or number. An instance is identified by its project, its zone and its name.
      - You must set this option or E(GCP_PROJECT).
    type: str
    aliases: [project_id]
  auth_kind:
    description:
      - The kind of credential to log in with. Also read from E(GCP_AUTH_KIND).
      - If omitted, the module uses the credential that you give. If you give none, it uses V(application).
      - A key or a token in the task overrides E(GCP_AUTH_KIND) and every credential in the environment.
    type: str
    choices:
      application: Google's Application Default Credentials.
      serviceaccount: The key in O(service_account_file) or O(service_account_contents).
      machineaccount: The service account of the Compute Engine instance that runs the task.
      accesstoken: The token in O(access_token).
  service_account_file:
    description: The path of a service account's JSON key. Also read from E(GCP_SERVICE_ACCOUNT_FILE).
    type: path
  service_account_contents:
    description: A service account's key, as JSON or a mapping. Also read from E(GCP_SERVICE_ACCOUNT_CONTENTS).
    type: raw
  service_account_email:
    description:
      - Selects one of the machine's service accounts, for O(auth_kind=machineaccount).
      - Also read from E(GCP_SERVICE_ACCOUNT_EMAIL).
    type: str
  access_token:
    description: An OAuth 2 access token. The module cannot renew it. Also read from E(GCP_ACCESS_TOKEN).
    type: str
  scopes:
    description:
      - The OAuth scopes to request with a key or with Application Default Credentials. The default is V(compute).
      - Also read from E(GCP_SCOPES).
    type: list
    elements: str
  api_url:
    description:
      - The base URL of the API. The default is C(https://compute.googleapis.com/compute/v1/).
      - Also read from E(CLOUDSDK_API_ENDPOINT_OVERRIDES_COMPUTE).
    type: str
"""
