# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Presents a provider that has no handlers yet as a Session. It goes when the last provider has them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from ..model.errors import CloudError, ErrorDetail
from ..model.observed import Kind
from ..model.plan import Difference, Strategy
from .interface import RequestExecutor, Session
from .lookups import Lookups


@dataclass(frozen=True, kw_only=True)
class _LegacySession(Session):
    provider: Any

    def compare(self, *arguments: Any) -> Any:
        return self.provider.compare(*arguments)

    def update(self, *arguments: Any) -> Any:
        return self.provider.update(*arguments)


def legacy_session(provider: Any, executor: RequestExecutor, to_launch: Sequence[Any]) -> Session:
    def handler(kind: Kind) -> Any:
        is_instance = kind is Kind.INSTANCE
        shared = ("delete", "set_mark", "set_power", "details", "attach", "detach", "is_copy")
        return SimpleNamespace(
            **{name: getattr(provider, name) for name in shared},
            get=lambda location, resource_id: provider.get(kind, location, resource_id),
            create=provider.create_instance if is_instance else provider.create_attachment,
            list=provider.list_instances
            if is_instance
            else lambda scope, up: provider.list_attachments(scope, kind, up),
        )

    default_location = provider.log_in(executor)
    if to_launch:
        provider.resolve(to_launch)
    return _LegacySession(
        provider=provider,
        instances=handler(Kind.INSTANCE),
        addresses=handler(Kind.ADDRESS),
        volumes=handler(Kind.VOLUME),
        fields=(),
        check=lambda plans, predict: provider.check(plans, (), predict),
        poll=provider.poll,
        default_location=default_location,
    )


class References:
    def __init__(self) -> None:
        self._lookups: Any = None

    def load(self, executor: RequestExecutor, reads: Any) -> None:
        self._lookups = self._lookups or Lookups(executor)
        self._lookups.load(reads)

    def get(self, key: Any) -> Any:
        return self._lookups[key].value if self._lookups else None

    def detail(self, key: Any) -> ErrorDetail | None:
        return self._lookups[key].error if self._lookups else None

    def require(self, key: Any) -> Any:
        if detail := self.detail(key):
            raise CloudError(detail)
        return self.get(key)


def differs(option: str, wanted: Any, actual: Any, strategy: Strategy = Strategy.REPORT) -> list[Difference]:
    return [] if wanted is None or wanted == actual else [Difference(option, wanted, actual, strategy)]


def differs_as_set(option: str, wanted: Iterable[str] | None, actual: Iterable[str]) -> list[Difference]:
    return differs(option, None if wanted is None else sorted(set(wanted)), sorted(set(actual)), Strategy.IN_PLACE)


def differs_when_merged(option: str, wanted: Mapping[str, str | None], actual: Mapping[str, str]) -> list[Difference]:
    changes = {key: value for key, value in wanted.items() if actual.get(key) != value}
    return differs(option, changes or None, {key: actual.get(key) for key in changes}, Strategy.IN_PLACE)
