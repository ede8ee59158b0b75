# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""What is certain to fail, found before the first write."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from .catalog import ACCOUNT_SETTINGS, ALL_OPTIONS, DEFAULT_FIREWALLS, Catalog
from .instances import Instances
from .template import Template

DISKS = 2  # A new instance's image and swap, which take slots as volumes do.
SAFE_USER_DATA_BYTES = 16384


def check(catalog: Catalog, instances: Instances, plans: Sequence[Plan], predict: bool) -> list[InstanceError]:
    new = [plan.desired for plan in plans if plan.needs(Action.CREATE, Kind.INSTANCE)]
    counts: Counter[Template] = Counter(desired.template for desired in new)
    faults = [
        detail
        for plan in plans
        if _changes_firewall(plan)
        for detail in catalog.faults(plan.desired.template, "firewall")
    ]
    if new:
        catalog.load(counts, ALL_OPTIONS, [ACCOUNT_SETTINGS, DEFAULT_FIREWALLS])
        if catalog.document(ACCOUNT_SETTINGS) is None:
            catalog.warn(
                "The account's settings could not be read, so its default kind of network interface is not known. "
                "New instances get legacy interfaces if the account allows them."
            )
    for template in counts:
        _warn_of_user_data(catalog, template)
        faults += _omissions(template)
        faults += [detail for option in ALL_OPTIONS for detail in catalog.faults(template, option)]
        faults += _mismatches(catalog, template)
    if predict:
        catalog.load((), (), [_availability_path(template) for template in counts if catalog.row(template, "region")])
        faults += _overfull_groups(catalog, counts, _replaced(plans))
        faults += [detail for template in counts for detail in _shortages(catalog, template)]
    errors = [InstanceError(None, Stage.PREFLIGHT, detail) for detail in dict.fromkeys(faults)]
    return [*errors, *(_label_clashes(instances, new) if new else ())]


def _changes_firewall(plan: Plan) -> bool:
    return any(step.difference and step.difference.option == "firewall" for step in plan.steps)


def _replaced(plans: Sequence[Plan]) -> set[str]:
    deletes = (step for plan in plans for step in plan.steps if step.action is Action.DELETE)
    return {step.target.id for step in deletes if step.kind is Kind.INSTANCE and step.target}


def _availability_path(template: Template) -> str:
    return f"/regions/{template.region}/availability"


def _omissions(template: Template) -> Iterator[ErrorDetail]:
    for option, example in (("type", "g6-nanode-1"), ("image", "linode/debian12")):
        if getattr(template, option) is None:
            yield invalid_option(f"{option} is needed to create an instance.", f"Give one, such as {example}.")
    if not (template.authorized_keys or template.authorized_users or template.root_pass):
        yield invalid_option(
            "Linode creates no instance without a way to log in.",
            "Give authorized_keys, authorized_users or root_pass.",
        )


def _mismatches(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    """References that exist, but do not go together."""
    group = catalog.row(template, "placement_group")
    if group and group["region"] != template.region:
        yield invalid_option(f"The placement group {group['label']!r} is in {group['region']}, not {template.region}.")
    script, image = catalog.row(template, "stackscript_id"), catalog.row(template, "image")
    if script is None:
        return
    if image and not {image["id"], "any/all"} & set(script["images"]):
        hint = f"It takes {', '.join(script['images'])}."
        yield invalid_option(f"StackScript {script['id']} does not run on {image['id']}.", hint)
    required = [each["name"] for each in script["user_defined_fields"] if "default" not in each]
    if missing := [name for name in required if name not in template.stackscript_data]:
        yield invalid_option(f"StackScript {script['id']} needs {', '.join(missing)} in stackscript_data.")


def _warn_of_user_data(catalog: Catalog, template: Template) -> None:
    if not template.user_data:
        return
    catalog.warn_if_unread(template, "image", "it is not known whether it runs user_data")
    for option, capability in (("image", "cloud-init"), ("region", "Metadata")):
        row = catalog.row(template, option)
        if row and capability not in row["capabilities"]:
            catalog.warn(
                f"The {option} {row['id']} lacks {capability}, so nothing will run user_data. "
                f"Choose another {option}, or put the script in a StackScript and give stackscript_id."
            )
    if len(template.user_data.encode()) > SAFE_USER_DATA_BYTES:
        catalog.warn(f"user_data is longer than {SAFE_USER_DATA_BYTES} bytes, and Linode will probably refuse it.")


def _shortages(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    region, size = catalog.row(template, "region"), catalog.row(template, "type")
    needs = {
        "Metadata": template.user_data and "user_data",
        "Block Storage": template.data_volumes and "data_volumes",
        "VPCs": template.vpc_subnet and "vpc_subnet",
        "Placement Group": template.placement_group and "placement_group",
    }
    for capability, option in needs.items():
        if region and option and capability not in region["capabilities"]:
            yield invalid_option(f"The region {template.region} lacks {capability}, which {option} needs.")
    if size is None:
        return
    most_volumes = min(max(size["memory"] // 1024, 8), 64) - DISKS
    if len(template.data_volumes) > most_volumes:
        yield invalid_option(f"An instance of type {size['id']} takes at most {most_volumes} data_volumes.")
    offers = catalog.document(_availability_path(template))
    if isinstance(offers, list) and any(each["plan"] == size["id"] and not each["available"] for each in offers):
        yield ErrorDetail(Code.CAPACITY, f"The type {size['id']} is sold out in {template.region}.")


def _overfull_groups(catalog: Catalog, counts: Counter[Template], replaced: set[str]) -> Iterator[ErrorDetail]:
    joining: Counter[int] = Counter()
    for template, count in counts.items():
        group, region = catalog.row(template, "placement_group"), catalog.row(template, "region")
        if not (group and region):
            continue
        is_flexible = group["placement_group_policy"] == "flexible"
        limits = region.get("placement_group_limits") or {}
        limit = limits.get("maximum_linodes_per_flexible_pg" if is_flexible else "maximum_linodes_per_pg")
        staying = sum(str(member["linode_id"]) not in replaced for member in group["members"])
        joining[group["id"]] += count
        if limit and staying + joining[group["id"]] > limit:
            message = f"The placement group {group['label']!r} holds {len(group['members'])} of at most {limit}."
            yield ErrorDetail(Code.QUOTA, message, "Spread the instances over several placement groups.")


def _label_clashes(instances: Instances, new: Sequence[DesiredInstance]) -> Iterator[InstanceError]:
    desired_instances = {desired.name.lower(): desired for desired in new}
    for row in instances.namesakes(desired.name for desired in new):
        desired = desired_instances.get(row["label"].lower())
        if (
            desired
            and (row["label"], row["region"]) != (desired.name, desired.location)
            and row["status"] != "deleting"
        ):
            detail = ErrorDetail(
                Code.CONFLICT,
                f"The label is taken by {row['label']!r} (id {row['id']}) in {row['region']}.",
                "Labels are unique in a Linode account, whatever the region or the case. Choose another name.",
            )
            yield InstanceError(desired.name, Stage.PREFLIGHT, detail)
