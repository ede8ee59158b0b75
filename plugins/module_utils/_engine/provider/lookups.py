# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What every provider's preflight needs: lookups whose failure can wait, and the wording of its refusals."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

from ..._names.suggest import did_you_mean
from ..model.errors import CloudError, Code, ErrorDetail, InstanceError, Stage
from ..requests.executor import RequestExecutor

MOST_CHOICES_SHOWN = 8


class References:
    """The outcome of each lookup. A failed one matters only to a write that needs it."""

    def __init__(self) -> None:
        self._outcomes: dict[Hashable, Any] = {}

    def load(self, executor: RequestExecutor, lookups: Mapping[Any, Callable[[], Any]]) -> None:
        def attempt(key: Hashable) -> None:
            try:
                self._outcomes[key] = lookups[key]()
            except CloudError as error:
                self._outcomes[key] = error

        executor.map(attempt, [key for key in lookups if key not in self._outcomes])

    def get(self, key: Hashable) -> Any:
        """What was found, or None."""
        outcome = self._outcomes.get(key)
        return None if isinstance(outcome, CloudError) else outcome

    def detail(self, key: Hashable) -> ErrorDetail | None:
        outcome = self._outcomes.get(key)
        return outcome.detail if isinstance(outcome, CloudError) else None

    def require(self, key: Hashable) -> Any:
        if detail := self.detail(key):
            raise CloudError(detail)
        return self._outcomes[key]


def pick(what: str, wanted: str, rows: Sequence[Mapping[str, Any]], name_key: str = "name") -> Mapping[str, Any]:
    """The one row with exactly this id or, failing that, this name."""
    matches = [row for row in rows if str(row.get("id")) == wanted] or [
        row for row in rows if row.get(name_key) == wanted
    ]
    if not matches:
        raise not_found(what, wanted, (row.get(name_key) or str(row.get("id")) for row in rows))
    if len(matches) > 1:
        ids = ", ".join(str(row["id"]) for row in matches)
        raise CloudError(
            ErrorDetail(Code.AMBIGUOUS, f"More than one {what} is called {wanted!r}: {ids}.", "Give the id.")
        )
    return matches[0]


def not_found(what: str, wanted: str, choices: Iterable[str] = ()) -> CloudError:
    known = sorted(set(choices))
    if guess := did_you_mean(wanted, known):
        hint = f"Did you mean {guess!r}?"
    elif known:
        more = " and others" if len(known) > MOST_CHOICES_SHOWN else ""
        hint = f"The choices are {', '.join(known[:MOST_CHOICES_SHOWN])}{more}."
    else:
        hint = None
    return CloudError(ErrorDetail(Code.NOT_FOUND, f"There is no {what} {wanted!r}.", hint))


def over_quota(what: str, needed: float, used: float, limit: float) -> list[InstanceError]:
    """A negative limit is no limit."""
    if needed <= 0 or limit < 0 or used + needed <= limit:
        return []
    message = (
        f"The quota for {what} is too small: {used:.0f} of {limit:.0f} are in use, and {needed:.0f} more are needed."
    )
    return [InstanceError(None, Stage.PREFLIGHT, ErrorDetail(Code.QUOTA, message))]
