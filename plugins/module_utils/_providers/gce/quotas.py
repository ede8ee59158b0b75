# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the quotas that a launch is certain to exceed. A resource whose metric is not known is left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from ..._engine.model.errors import InstanceError
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from ..._engine.provider.lookups import Lookup, over_quota
from .catalog import Catalog
from .client import Client
from .links import Link, Row, region_of
from .template import Template

_SERIES_IN_CPUS = ("e2", "n1", "f1", "g1", "custom")  # Any other series has a metric of its own.
_DISK_METRICS = {"pd-standard": "DISKS_TOTAL_GB", "pd-balanced": "SSD_TOTAL_GB", "pd-ssd": "SSD_TOTAL_GB"}
_ALL_CPUS = "CPUS_ALL_REGIONS"


def quota_errors(client: Client, catalog: Catalog, project: Row, plans: Sequence[Plan]) -> Iterator[InstanceError]:
    by_region = defaultdict(list)
    for plan in plans:
        # A name that waits for its old instance to be deleted will reuse that instance's quota.
        if plan.wait is None and any(step.action is Action.CREATE for step in plan.steps):
            by_region[region_of(plan.desired.location)].append(plan)
    global_needs: Counter[str] = Counter()
    for region, regional_plans in by_region.items():
        quotas = _by_metric(Lookup.of(partial(client.read, "regions.get", region=region)).value or {})
        if not quotas:
            client.executor.warnings.add(f"The quotas of {region} could not be read, so they were not checked.")
        needs: Counter[str] = Counter()
        for plan in regional_plans:
            for metric, amount in _needs(catalog, plan, quotas):
                (global_needs if metric == _ALL_CPUS else needs)[metric] += amount
        yield from _compare(needs, quotas, f" in {region}")
    yield from _compare(global_needs, _by_metric(project), "")


def _by_metric(row: Row) -> dict[str, Row]:
    return {quota["metric"]: quota for quota in row.get("quotas", ())}


def _compare(needs: Mapping[str, int], quotas: Mapping[str, Row], where: str) -> Iterator[InstanceError]:
    for metric, amount in needs.items():
        if quota := quotas.get(metric):
            yield from over_quota(metric + where, amount, quota.get("usage", 0), quota.get("limit", -1))


def _needs(catalog: Catalog, plan: Plan, quotas: Mapping[str, Row]) -> Iterator[tuple[str, int]]:
    template: Template = plan.desired.template
    yield "STATIC_ADDRESSES", len(plan.attachments_to_create(Kind.ADDRESS))
    for volume in plan.attachments_to_create(Kind.VOLUME):
        yield _disk_metric(template.volume_types.get(volume.volume_name)), volume.size
    if not plan.needs(Action.CREATE, Kind.INSTANCE):
        return
    yield "INSTANCES", 1
    yield "IN_USE_ADDRESSES", int(template.is_public)
    image_size = int(catalog.row(template.image).get("diskSizeGb", 0))
    yield _disk_metric(template.disk_type), template.options.get("disk_size", image_size)
    machine = catalog.row(template.machine_type)
    if machine.get("accelerators"):
        return  # These series count against quotas for GPUs instead.
    # A shared-core E2 shows its guest two CPUs but gets one at most, and Google does not say which of these counts.
    cpus = 1 if machine.get("isSharedCpu") else machine.get("guestCpus", 0)
    series = machine.get("name", "").partition("-")[0]
    if template.is_preemptible and quotas.get("PREEMPTIBLE_CPUS", {}).get("limit"):
        yield "PREEMPTIBLE_CPUS", cpus
    else:
        yield "CPUS" if series in _SERIES_IN_CPUS else f"{series.upper()}_CPUS", cpus
    if not template.is_preemptible:
        yield _ALL_CPUS, cpus


def _disk_metric(disk_type: Link | None) -> str:
    """Empty for the default disk type, whose metric depends on the machine series."""
    return _DISK_METRICS.get(disk_type.name, "") if disk_type else ""
