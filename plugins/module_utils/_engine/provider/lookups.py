# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Looking up what options refer to, such as an image or a network, and the errors for a bad reference."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from ..._names.suggest import did_you_mean
from ..model.errors import CloudError, Code, Effect, ErrorDetail, InstanceError, Stage
from ..model.formatting import some_of
from ..requests.executor import RequestExecutor

MAX_CHOICES_SHOWN = 8


class LookupStatus(Enum):
    FOUND = auto()
    NOT_FOUND = auto()  # The cloud answered, and nothing matches, or more than one thing does.
    FORBIDDEN = auto()  # The user may not read it, but may still be allowed to use it.
    UNAVAILABLE = auto()  # The read failed.


class BadReferenceError(CloudError):
    """A read that worked shows no match, or several. A 404 for a whole list is a failed read instead."""


@dataclass(frozen=True)
class Lookup:
    status: LookupStatus
    value: Any = None
    error: ErrorDetail | None = None
    is_outage: bool = False  # The cloud did not refuse the read, so it may work later.

    @classmethod
    def of(cls, read: Callable[[], Any]) -> Lookup:
        """`read` reports that nothing matches by returning None, or by raising `not_found`."""
        try:
            value = read()
        except BadReferenceError as error:
            return cls(LookupStatus.NOT_FOUND, error=error.detail)
        except CloudError as error:
            if error.detail.code is Code.INTERRUPTED:
                raise
            status = LookupStatus.FORBIDDEN if error.detail.code is Code.AUTH else LookupStatus.UNAVAILABLE
            return cls(status, error=error.detail, is_outage=error.effect is not Effect.REFUSED)
        return cls(LookupStatus.NOT_FOUND if value is None else LookupStatus.FOUND, value)

    @property
    def is_unknown(self) -> bool:
        """A failed read never means that the thing does not exist."""
        return self.status in (LookupStatus.FORBIDDEN, LookupStatus.UNAVAILABLE)

    def require(self) -> Any:
        if self.error:
            raise CloudError(self.error)
        return self.value


class Lookups:
    """Makes each lookup once. A failure is kept and not raised, because it matters only to a write that needs it."""

    def __init__(self, executor: RequestExecutor) -> None:
        self._executor = executor
        self._results: dict[Hashable, Lookup] = {}

    def load(self, reads: Mapping[Any, Callable[[], Any]]) -> None:
        keys = [key for key in reads if key not in self._results]
        lookups = self._executor.map(lambda key: Lookup.of(reads[key]), keys)
        self._results.update(zip(keys, lookups, strict=True))
        self._executor.failed_lookups.extend(each.error for each in lookups if each.error and each.is_outage)

    def __getitem__(self, key: Hashable) -> Lookup:
        """What was never loaded is unknown."""
        return self._results.get(key, Lookup(LookupStatus.UNAVAILABLE))

    def warn_if_failed(self, key: Hashable, subject: str, consequence: str) -> bool:
        """Warns "SUBJECT could not be read, so CONSEQUENCE.", and returns whether it did."""
        lookup = self[key]
        if not (lookup.is_unknown and lookup.error):
            return False
        self._executor.warnings.add(failed_read_warning(subject, consequence, lookup.error))
        return True


def failed_read_warning(subject: str, consequence: str, cause: ErrorDetail) -> str:
    return f"{subject} could not be read, so {consequence}. The cloud said: {cause.message}"


def pick(what: str, wanted: str, rows: Sequence[Mapping[str, Any]], name_key: str = "name") -> Mapping[str, Any]:
    """The one row with this id or, if there is none, with this name."""
    by_id = [row for row in rows if str(row.get("id")) == wanted]
    matches = by_id or [row for row in rows if row.get(name_key) == wanted]
    if not matches:
        raise not_found(what, wanted, (row.get(name_key) or str(row.get("id")) for row in rows))
    if len(matches) > 1:
        message = f"More than one {what} is called {wanted!r}: {', '.join(str(row['id']) for row in matches)}."
        raise BadReferenceError(ErrorDetail(Code.AMBIGUOUS, message, "Give the id instead of the name."))
    return matches[0]


def not_found(what: str, wanted: str, choices: Iterable[str] = ()) -> CloudError:
    known = sorted(set(choices))
    hint = f"The choices are {some_of(known, MAX_CHOICES_SHOWN)}." if known else None
    if guess := did_you_mean(wanted, known):
        hint = f"Did you mean {guess!r}?"
    return BadReferenceError(ErrorDetail(Code.NOT_FOUND, f"There is no {what} {wanted!r}.", hint))


def over_quota(what: str, needed: float, used: float, limit: float) -> list[InstanceError]:
    """A negative limit means that there is no limit."""
    if needed <= 0 or limit < 0 or used + needed <= limit:
        return []
    message = (
        f"The quota for {what} is too small: {used:.0f} of {limit:.0f} are in use, and {needed:.0f} more are needed."
    )
    return [InstanceError(None, Stage.PREFLIGHT, ErrorDetail(Code.QUOTA, message))]
