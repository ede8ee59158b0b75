# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds what is certain to fail, before the first write."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.observed import Kind
from ..._engine.model.plan import Action, Plan
from .catalog import ACCOUNT_SETTINGS, ALL_OPTIONS, DEFAULT_FIREWALLS, Catalog
from .client import INSTANCES, Client
from .template import Template

DISKS = 2  # A new instance's image and swap disks count towards its limit on volumes.
SAFE_USER_DATA_BYTES = 16384
_AVAILABILITY = "/regions/{0.region}/availability"
_REGION_CAPABILITIES = {
    "user_data": "Metadata",
    "data_volumes": "Block Storage",
    "vpc_subnet": "VPCs",
    "placement_group": "Placement Group",
}


def check(client: Client, catalog: Catalog, plans: Sequence[Plan], predict: bool) -> list[InstanceError]:
    steps = [step for plan in plans for step in plan.steps]
    new = [step.desired for step in steps if step.does(Action.CREATE, Kind.INSTANCE)]
    counts: Counter[Template] = Counter(desired.template for desired in new)
    new_firewall = [step.desired.template for step in steps if step.difference and step.difference.option == "firewall"]
    details = [detail for template in new_firewall for detail in catalog.errors(template, "firewall")]
    if new:
        catalog.load(counts, ALL_OPTIONS, [ACCOUNT_SETTINGS, DEFAULT_FIREWALLS])
        if catalog.document(ACCOUNT_SETTINGS) is None:
            client.warnings.add(
                "The account's settings could not be read, so its default kind of network interface is not known. "
                "New instances get legacy interfaces if the account allows them."
            )
    for template in counts:
        client.warnings.update(_user_data_warnings(catalog, template) if template.user_data else ())
        details += _missing_options(template)
        details += [detail for option in ALL_OPTIONS for detail in catalog.errors(template, option)]
        details += _incompatible_references(catalog, template)
    if predict:
        catalog.load((), (), [_AVAILABILITY.format(each) for each in counts if catalog.row(each, "region")])
        replaced = {step.target.id for step in steps if step.target and step.does(Action.DELETE, Kind.INSTANCE)}
        details += _full_placement_groups(catalog, counts, replaced)
        details += [detail for template in counts for detail in _region_and_type_limits(catalog, template)]
    errors = [InstanceError(None, Stage.PREFLIGHT, detail) for detail in dict.fromkeys(details)]
    return [*errors, *(_label_conflicts(client, new) if new else ())]


def _missing_options(template: Template) -> Iterator[ErrorDetail]:
    for option, example in (("type", "g6-nanode-1"), ("image", "linode/debian12")):
        if getattr(template, option) is None:
            yield invalid_option(f"{option} is needed to create an instance.", f"Give one, such as {example}.")
    if not (template.authorized_keys or template.authorized_users or template.root_pass):
        hint = "Give authorized_keys, authorized_users or root_pass."
        yield invalid_option("A new instance needs a way to log in.", hint)


def _incompatible_references(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    group, script, image = (catalog.row(template, each) for each in ("placement_group", "stackscript_id", "image"))
    if group and group["region"] != template.region:
        yield invalid_option(f"The placement group {group['label']!r} is in {group['region']}, not {template.region}.")
    if script is None:
        return
    if image and not {image["id"], "any/all"} & set(script["images"]):
        hint = f"It runs on {', '.join(script['images'])}."
        yield invalid_option(f"StackScript {script['id']} does not run on {image['id']}.", hint)
    required = [each["name"] for each in script["user_defined_fields"] if "default" not in each]
    if missing := [name for name in required if name not in template.stackscript_data]:
        yield invalid_option(f"StackScript {script['id']} needs {', '.join(missing)} in stackscript_data.")


def _user_data_warnings(catalog: Catalog, template: Template) -> Iterator[str]:
    catalog.warn_if_failed(template, "image", "it is not known whether it runs user_data")
    for option, capability in (("image", "cloud-init"), ("region", "Metadata")):
        row = catalog.row(template, option)
        if row and capability not in row["capabilities"]:
            yield (
                f"The {option} {row['id']} lacks {capability}, so nothing will run user_data. "
                f"Choose another {option}, or put the script in a StackScript and give stackscript_id."
            )
    if len((template.user_data or "").encode()) > SAFE_USER_DATA_BYTES:
        yield f"user_data is longer than {SAFE_USER_DATA_BYTES} bytes, and Linode will probably refuse it."


def _region_and_type_limits(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    region, size = catalog.row(template, "region"), catalog.row(template, "type")
    for option, capability in _REGION_CAPABILITIES.items():
        if region and getattr(template, option) and capability not in region["capabilities"]:
            yield invalid_option(f"The region {template.region} lacks {capability}, which {option} needs.")
    if size is None:
        return
    max_volumes = min(max(size["memory"] // 1024, 8), 64) - DISKS
    if len(template.data_volumes) > max_volumes:
        yield invalid_option(f"An instance of type {size['id']} can have at most {max_volumes} data_volumes.")
    offers = catalog.document(_AVAILABILITY.format(template))
    if isinstance(offers, list) and any(each["plan"] == size["id"] and not each["available"] for each in offers):
        yield ErrorDetail(Code.CAPACITY, f"The type {size['id']} is sold out in {template.region}.")


def _full_placement_groups(catalog: Catalog, counts: Counter[Template], replaced: set[str]) -> Iterator[ErrorDetail]:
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
            usage = f"It has {len(group['members'])} of at most {limit}."
            message = f"The placement group {group['label']!r} has no room for the new instances. {usage}"
            yield ErrorDetail(Code.QUOTA, message, "Spread the instances over several placement groups.")


def _label_conflicts(client: Client, new: Sequence[DesiredInstance]) -> Iterator[InstanceError]:
    rows = client.lists.every_within(INSTANCES, 1)
    if rows is None:
        # Linode does not document whether its filter ignores case, so a large account is searched for usual spellings.
        spellings = {spell(desired.name) for desired in new for spell in (str, str.lower, str.upper, str.capitalize)}
        rows = client.lists.search(INSTANCES, [{"label": each} for each in sorted(spellings)])
    by_label = {desired.name.lower(): desired for desired in new}
    for row in rows:
        desired = by_label.get(row["label"].lower()) if row["status"] != "deleting" else None
        if desired and (row["label"], row["region"]) != (desired.name, desired.location):
            message = f"The instance {row['label']!r} (id {row['id']}) in {row['region']} already has this label."
            hint = "Labels are unique in a Linode account, across regions and ignoring case. Choose another name."
            yield InstanceError(desired.name, Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))
