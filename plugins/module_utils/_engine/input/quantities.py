# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads durations such as `90m`, and amounts such as `2` or `25%`."""

from __future__ import annotations

import re

from ..._names.errors import quote
from ..model.desired import Amount
from ..model.errors import invalid_option
from ..provider.interface import AddError

MAX_LENGTH = 40
MAX_DAYS = 3650
SECONDS_BY_UNIT = {
    unit: seconds
    for units, seconds in (
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3600),
        ("d day days", 86400),
    )
    for unit in units.split()
}
_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_TERM = re.compile(rf"({_NUMBER})\s*([A-Za-z]+)\s*")


def read_duration(option: str, value: object, add_error: AddError) -> float | None:
    """Returns seconds, or None if the value is invalid."""
    text = str(value).strip()
    problem, hint = "is not a duration", "Write it like 90m, 2h or 3d, or give a number of seconds."
    seconds = _seconds(text) if len(text) <= MAX_LENGTH else None
    if seconds is not None and re.search(r"[0-9\s]M(?![A-Za-z])", text):
        problem, hint = "could mean minutes or months", "Write m for minutes, or give the number of days."
    elif seconds is not None and 0 < seconds <= MAX_DAYS * 86400:
        return seconds
    elif seconds is not None:
        problem = f"must be more than zero and at most {MAX_DAYS} days"
    add_error(invalid_option(f"{option}: {quote(text)} {problem}.", hint))
    return None


def read_amount(option: str, value: object, minimum: int, add_error: AddError) -> Amount:
    text = str(value).strip()
    match = re.fullmatch(rf"({_NUMBER})\s*(%?)", text) if len(text) <= MAX_LENGTH else None
    if match:
        number, is_percentage = float(match[1]), bool(match[2])
        if number <= 100 if is_percentage else number.is_integer() and number >= minimum:
            return Amount(number, is_percentage)
    hint = f"Give a whole number of at least {minimum}, or a percentage up to 100%, such as 25%."
    add_error(invalid_option(f"{option}: {quote(text)} is not a valid number of instances.", hint))
    return Amount(minimum)


def _seconds(text: str) -> float | None:
    if re.fullmatch(_NUMBER, text):
        return float(text)
    terms = [(float(number), unit.lower()) for number, unit in _TERM.findall(text)]
    if not terms or _TERM.sub("", text) or any(unit not in SECONDS_BY_UNIT for _number, unit in terms):
        return None
    return sum(number * SECONDS_BY_UNIT[unit] for number, unit in terms)
