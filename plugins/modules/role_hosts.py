# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: role_hosts
short_description: Describe the hosts that the launch role adds to the inventory (private)
version_added: 1.1.0
author: hardened.cloud contributors (!UNKNOWN)
description: This action is private to the C(hardened.cloud.launch) role, and may change in any release.
"""

EXAMPLES = r"""
# Use the hardened.cloud.launch role instead.
"""
