# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The two parts of a generated name. Never change them, or existing resources would no longer be found."""

from __future__ import annotations

import base64
import hashlib
import re
import unicodedata


def slug(text: str, length: int, *, letter_first: bool = False) -> str:
    """Reduces `text` to at most `length` lowercase letters, digits and single hyphens. The result may be empty."""
    # Unicode 3.2's tables are the same in every Python.
    decomposed = unicodedata.ucd_3_2_0.normalize("NFKD", text[:1024])
    unaccented = re.sub(r"[\u0300-\u036f]", "", decomposed)
    words = "-".join(re.findall(r"[A-Za-z0-9]+", unaccented)).lower()
    if letter_first and words[:1].isdigit():
        words = f"n{words}"
    return words[:length].rstrip("-")


def digest(length: int, *texts: str) -> str:
    """A base32 hash of `texts`. Each is prefixed with its length, so ("ab", "c") differs from ("a", "bc")."""
    encoded = (text.encode("utf-8", "surrogatepass") for text in texts)
    hashed = hashlib.sha256(b"".join(b"%d:%s" % (len(data), data) for data in encoded))
    return base64.b32encode(hashed.digest()).decode().lower()[:length]
