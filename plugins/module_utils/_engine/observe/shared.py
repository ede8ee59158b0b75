# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Reads a deployment's keys and firewalls, and finds out what uses them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import cast

from ..model.errors import CloudError, Code, Effect
from ..model.observed import NOT_AN_INSTANCE, Instance, Kind, Ref, Shared
from ..provider.interface import Scope, Session
from ..provider.lookups import failed_read_warning
from ..requests.executor import RequestExecutor

MAX_USERS_READ = 20


@dataclass(frozen=True)
class SharedQuery:
    deployment: str | None  # None for every deployment.
    kinds: Set[Kind]
    fresh: Set[Ref] = frozenset()  # These are read by id, because a list can lag.
    known: Mapping[str, Instance | None] = field(default_factory=dict)  # The task's instances by id. None if gone.
    needs_instances: bool = False  # Even if no key or firewall exists.
    needs_addresses: bool = False  # Even if no firewall has `from: deployment` yet.
    confirms_users: bool = False  # A list may still show an instance that another task has just deleted.


@dataclass(frozen=True)
class SharedSnapshot:
    at: float
    resources: tuple[Shared, ...] = ()
    instances: Mapping[str, Instance | None] = field(default_factory=dict)  # Of the whole project, as in `known`.
    addresses: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # By instance id.


@dataclass(frozen=True)
class SharedObserver:
    session: Session
    executor: RequestExecutor

    def list_readable(
        self, deployment: str | None, kinds: Iterable[Kind], required: Set[Kind], consequence: str | None
    ) -> dict[Kind, Sequence[Shared]]:
        """Leaves out each kind that the user may not read, and then warns if there is a consequence."""

        def read(kind: Kind) -> Sequence[Shared] | None:
            try:
                return self._list(deployment, kind)
            except CloudError as error:
                if kind in required or error.effect is not Effect.REFUSED or error.detail.code is Code.INTERRUPTED:
                    raise
                if consequence:
                    self.executor.warnings.add(failed_read_warning(f"The {kind.plural}", consequence, error.detail))
                return None

        kinds = sorted(self.session.shared_handlers.keys() & kinds)
        lists = zip(kinds, self.executor.map(read, kinds), strict=True)
        return {kind: listed for kind, listed in lists if listed is not None}

    def snapshot(self, query: SharedQuery, listed: Iterable[Shared] | None = None) -> SharedSnapshot:
        at = self.executor.runtime.now()
        if listed is None:
            lists = self.executor.map(lambda kind: self._list(query.deployment, kind), sorted(query.kinds))
            listed = (each for found in lists for each in found)
        resources = [each for each in listed if each.ref not in query.fresh]
        by_id = self.executor.map(lambda ref: self.session.handler(ref[0]).get("", ref[1]), sorted(query.fresh))
        resources += [cast(Shared, each) for each in by_id if each and each.mark]
        if not (resources or query.needs_instances):
            return SharedSnapshot(at)
        everywhere = self.session.instances.list(Scope(query.deployment, None, None))
        instances = {**{each.id: each for each in everywhere}, **query.known}
        for resource in resources if query.confirms_users else ():
            self._confirm_a_user(resource, instances, query.known)
        needs_addresses = query.needs_addresses or any(rule.for_deployment for each in resources for rule in each.rules)
        addresses = self._addresses(query.deployment, instances.values()) if needs_addresses else {}
        return SharedSnapshot(at, tuple(resources), instances, addresses)

    def users_of(self, resource: Shared, instances: Mapping[str, Instance | None]) -> frozenset[str]:
        uses = self.session.shared_handlers[resource.kind].uses
        by_own_record = (each for each in resource.users if each not in instances or instances[each])
        return frozenset([*by_own_record, *(each.id for each in instances.values() if each and uses(each, resource))])

    def _list(self, deployment: str | None, kind: Kind) -> Sequence[Shared]:
        listed = self.session.shared_handlers[kind].list(deployment)
        return [each for each in listed if each.mark and deployment in (None, each.mark.deployment)]

    def _confirm_a_user(
        self, resource: Shared, instances: dict[str, Instance | None], known: Mapping[str, Instance | None]
    ) -> None:
        """Reads users by id until one is sure to exist."""
        users = self.users_of(resource, instances)
        if NOT_AN_INSTANCE in users or not users.isdisjoint(known):
            return
        for user in sorted(users)[:MAX_USERS_READ]:
            listed = instances.get(user)
            if listed is None:
                return  # It may be too new to be listed.
            current = instances[user] = cast("Instance | None", self.session.instances.get(listed.location, user))
            if current and not current.deleting:
                return

    def _addresses(self, deployment: str | None, instances: Iterable[Instance | None]) -> dict[str, tuple[str, ...]]:
        firewalls = self.session.firewalls
        if firewalls is None:
            return {}
        ours = [each for each in instances if each and each.mark and deployment in (None, each.mark.deployment)]
        addresses = self.executor.map(lambda each: tuple(firewalls.addresses_of(each)), ours)
        return dict(zip((each.id for each in ours), addresses, strict=True))
