# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""List filters that always fit a URL. The SDK would send a longer GET as a POST to the URL for creates."""

from __future__ import annotations

import re
from collections.abc import Collection
from urllib.parse import quote_plus

# Of a URL's 2048 characters, this leaves room for the endpoint, the path and a page token.
MAX_FILTER_LENGTH = 1200


def one_of(field: str, values: Collection[str], before: str = "", after: str = "") -> str:
    """Matches these values, between the regexes `before` and `after`. It may match more, so check each result.

    If the values do not all fit, they are cut to the longest prefixes that do. So one list serves any number of them.
    """
    plain = {re.sub(r"[^A-Za-z0-9-]", ".", value) for value in values}
    longest = max(map(len, plain), default=0)
    for length in range(longest, 0, -1):
        prefixes = "|".join(sorted({value[:length] for value in plain}))
        text = f'{field} eq "{before}({prefixes}){after if length == longest else ".*"}"'
        if len(text) <= MAX_FILTER_LENGTH and len(quote_plus(text)) <= MAX_FILTER_LENGTH:
            return text
    return f'{field} eq "{before}.*"'
