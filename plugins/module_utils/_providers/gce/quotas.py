# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds the quotas that a task is certain to exceed. A resource whose metric is not known is left out."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from ..._engine.model.errors import ErrorDetail, InstanceError
from ..._engine.model.observed import Instance, Kind, Status
from ..._engine.model.plan import TURN, Action, Plan, Step
from ..._engine.provider.lookups import over_quota
from .catalog import Catalog
from .client import Client
from .links import Link, Row, last_segment, region_of
from .replacement import Replacement
from .template import Template
from .volumes import Volumes

Need = tuple[str, int]  # A quota's metric, and an amount. A negative amount is freed.

_SERIES_IN_CPUS = ("e2", "n1", "f1", "g1", "custom")  # Any other series has a metric of its own.
_DISK_METRICS = {"pd-standard": "DISKS_TOTAL_GB", "pd-balanced": "SSD_TOTAL_GB", "pd-ssd": "SSD_TOTAL_GB"}
_ALL_CPUS = "CPUS_ALL_REGIONS"
_ALL_GPUS = "GPUS_ALL_REGIONS"


def uses_quota(plan: Plan) -> bool:
    return any(step.action in (Action.CREATE, Action.RESIZE, Action.REPLACE, Action.GROW) for step in plan.steps)


@dataclass
class Quotas:
    client: Client
    catalog: Catalog
    volumes: Volumes
    replacement: Replacement

    def errors(self, project: Row, plans: Sequence[Plan]) -> Iterator[InstanceError]:
        by_region = defaultdict(list)
        for plan in plans:
            # A name that waits for its old instance to be deleted will reuse that instance's quota.
            if plan.wait in (None, TURN) and uses_quota(plan):
                by_region[region_of(plan.desired.location)].append(plan)
        global_needs: Counter[str] = Counter()
        for region, regional_plans in by_region.items():
            quotas = _by_metric(
                self.client.look_up(region, partial(self.client.read, "regions.get", region=region)).value or {}
            )
            if not quotas:
                self.client.executor.warnings.add(
                    f"The quotas of {region} could not be read, so they were not checked."
                )
            needs: Counter[str] = Counter()
            for metric, amount in self._needs(regional_plans, quotas):
                (global_needs if metric in (_ALL_CPUS, _ALL_GPUS) else needs)[metric] += amount
            yield from _compare(needs, quotas, f" in {region}")
        yield from _compare(global_needs, _by_metric(project), "")

    def _needs(self, plans: Sequence[Plan], quotas: Mapping[str, Row]) -> Iterator[Need]:
        for plan in plans:
            yield from self._to_create(plan, quotas)
        steps = [step for plan in plans for step in plan.steps]
        for step in steps:
            if step.action is Action.GROW and step.target and step.difference:
                yield _disk_metric(step.target.raw.get("type")), step.difference.wanted - step.difference.actual
            if step.action is Action.RESIZE and step.instance and step.instance.status is Status.RUNNING:
                yield from self._to_resize(step.desired.template, step.instance, quotas)
        yield from self._to_replace(step for step in steps if step.action is Action.REPLACE)

    def _to_create(self, plan: Plan, quotas: Mapping[str, Row]) -> Iterator[Need]:
        template: Template = plan.desired.template
        yield "STATIC_ADDRESSES", len(plan.attachments_to_create(Kind.ADDRESS))
        for volume in plan.attachments_to_create(Kind.VOLUME):
            yield _disk_metric(self.catalog.path(template.volume_types.get(volume.volume_name))), volume.size
        if not plan.needs(Action.CREATE, Kind.INSTANCE):
            return
        yield "INSTANCES", 1
        yield "IN_USE_ADDRESSES", int(template.is_public)
        image_size = int(self.catalog.row(template.image).get("diskSizeGb", 0))
        yield _disk_metric(self.catalog.path(template.disk_type)), template.options.get("disk_size", image_size)
        yield from _cpus(self.catalog.row(template.machine_type), template.is_preemptible, quotas)
        if not template.is_preemptible:  # Preemptible GPUs count against either of two quotas.
            yield from self._gpus(template)

    def _gpus(self, template: Template) -> Iterator[Need]:
        included = self.catalog.row(template.machine_type).get("accelerators", ())
        cards = {each["guestAcceleratorType"]: each["guestAcceleratorCount"] for each in included}
        cards = {self.catalog.name(link): count for link, count in (template.accelerators or {}).items()} or cards
        for name, count in cards.items():
            if name.startswith("nvidia-"):
                yield f"{name.replace('tesla-', '').replace('-', '_').upper()}_GPUS", count
                yield _ALL_GPUS, count

    def _to_resize(self, template: Template, instance: Instance, quotas: Mapping[str, Row]) -> Iterator[Need]:
        link, scheduling = Link.parse(instance.raw["machineType"]), instance.raw.get("scheduling", {})
        is_preemptible = scheduling.get("preemptible") or scheduling.get("provisioningModel") == "SPOT"
        self.catalog.load([link])
        if current := self.catalog.row(link):
            yield from _cpus(self.catalog.row(template.machine_type), is_preemptible, quotas)
            # A shared-core type may free as many CPUs as its guest sees.
            freed = _cpus({**current, "isSharedCpu": False}, is_preemptible, quotas)
            yield from ((metric, -amount) for metric, amount in freed)

    def _to_replace(self, steps: Iterable[Step]) -> Iterator[Need]:
        """Each old disk is deleted after its new disk is created. So at least one old disk exists beside them all."""
        old_sizes = defaultdict(list)
        for step in steps:
            if not (step.instance and (old := self.volumes.boot_disk(step.instance))):
                continue
            new = self.replacement.new_disk(step.desired.template, step.instance, old)
            if not self.volumes.was_listed(step.instance, new["name"]):
                yield _disk_metric(new.get("type")), int(new["sizeGb"])
            old_sizes[_disk_metric(old.get("type"))].append(int(old["sizeGb"]))
        yield from ((metric, min(sizes) - sum(sizes)) for metric, sizes in old_sizes.items())


def over_global_quota(project: Row, metric: str, amount: int) -> Iterator[ErrorDetail]:
    return (each.detail for each in _compare({metric: amount}, _by_metric(project), ""))


def _by_metric(row: Row) -> dict[str, Row]:
    return {quota["metric"]: quota for quota in row.get("quotas", ())}


def _compare(needs: Mapping[str, int], quotas: Mapping[str, Row], where: str) -> Iterator[InstanceError]:
    for metric, amount in needs.items():
        if quota := quotas.get(metric):
            yield from over_quota(metric + where, amount, quota.get("usage", 0), quota.get("limit", -1))


def _cpus(machine: Row, is_preemptible: bool, quotas: Mapping[str, Row]) -> Iterator[Need]:
    if machine.get("accelerators"):
        return  # These series count against quotas for GPUs instead.
    # A shared-core E2 shows its guest two CPUs but gets one at most, and Google does not say which of these counts.
    cpus = 1 if machine.get("isSharedCpu") else machine.get("guestCpus", 0)
    series = machine.get("name", "").partition("-")[0]
    if is_preemptible and quotas.get("PREEMPTIBLE_CPUS", {}).get("limit"):
        yield "PREEMPTIBLE_CPUS", cpus
    else:
        yield "CPUS" if series in _SERIES_IN_CPUS else f"{series.upper()}_CPUS", cpus
    if not is_preemptible:
        yield _ALL_CPUS, cpus


def _disk_metric(disk_type: str | None) -> str:
    """Empty for the default disk type, whose metric depends on the machine series."""
    return _DISK_METRICS.get(last_segment(disk_type or ""), "")
