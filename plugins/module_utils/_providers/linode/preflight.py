# Copyright (c) hardened.cloud contributors
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Finds what is certain to fail, before the first write."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import cast

from ..._engine.model.desired import DesiredInstance
from ..._engine.model.errors import Code, ErrorDetail, InstanceError, Stage, invalid_option
from ..._engine.model.observed import Instance, Kind
from ..._engine.model.plan import Action, Plan, Step
from ..._engine.provider.lookups import Lookup, LookupStatus
from .catalog import ACCOUNT_SETTINGS, ALL_OPTIONS, DEFAULT_FIREWALLS, Catalog
from .client import INSTANCES, VOLUMES, Client, Row
from .jobs import Jobs
from .listing import MIN_PAGE_SIZE
from .template import Template

DISKS = 2  # A new instance's image and swap disks count towards its limit on volumes.
SAFE_USER_DATA_BYTES = 16384
_AVAILABILITY = "/regions/{0.region}/availability"
_LOGIN_HINT = "Give authorized_keys, authorized_users or root_pass."
_REBUILD_OPTIONS = ("image", "stackscript_id", "authorized_users")
_REGION_CAPABILITIES = {
    "user_data": "Metadata",
    "data_volumes": "Block Storage",
    "vpc_subnet": "VPCs",
    "open_ports": "Cloud Firewall",
    "placement_group": "Placement Group",
}


def check(
    client: Client, catalog: Catalog, jobs: Jobs, places: Set[tuple[str, str]], plans: Sequence[Plan], predict: bool
) -> list[InstanceError]:
    """`places` has each name of the task with each of its regions."""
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
    errors = [InstanceError(None, Stage.PREFLIGHT, detail) for detail in details]
    for desired in new if predict else ():
        errors += [InstanceError(desired.name, Stage.PREFLIGHT, each) for each in _sold_out(catalog, desired.template)]
    errors += _firewall_conflicts(steps)
    errors += _label_conflicts(client, new, places) if new else ()
    errors += _check_roll(client, catalog, jobs, [step for step in steps if step.action.is_disruptive], predict)
    return list(dict.fromkeys(errors))


def _check_roll(
    client: Client, catalog: Catalog, jobs: Jobs, steps: Sequence[Step], predict: bool
) -> Iterator[InstanceError]:
    resizes, rebuilds = ([step for step in steps if step.action is each] for each in (Action.RESIZE, Action.REPLACE))
    resized, rebuilt = (dict.fromkeys(step.desired.template for step in each) for each in (resizes, rebuilds))
    catalog.load(rebuilt, ("region", *_REBUILD_OPTIONS))
    details = [detail for template in resized for detail in catalog.errors(template, "type")]
    for template in rebuilt:
        client.warnings.update(_user_data_warnings(catalog, template) if template.user_data else ())
        details += _missing_for_rebuild(template)
        details += [detail for option in _REBUILD_OPTIONS for detail in catalog.errors(template, option)]
        details += _stackscript_errors(catalog, template)
    if predict and steps:
        catalog.load((), (), [_AVAILABILITY.format(each) for each in resized])
        details += [detail for template in resized for detail in _sold_out(catalog, template)]
        details += [detail for template in rebuilt for detail in _region_limits(catalog, template, ["user_data"])]
        details += _missing_scopes(client, jobs, _instance(steps[0]), [_instance(step) for step in rebuilds])
        misfits = client.executor.map(lambda step: _misfit(client, catalog, step), resizes)
        yield from filter(None, misfits)
    yield from (InstanceError(None, Stage.PREFLIGHT, detail) for detail in details)


def _instance(step: Step) -> Instance:
    return cast(Instance, step.instance)


def _missing_for_rebuild(template: Template) -> Iterator[ErrorDetail]:
    if template.image is None:
        yield invalid_option("image is needed to replace an instance.", "Give one, such as linode/debian12.")
    if not template.has_login:
        yield invalid_option("A replaced instance needs a way to log in.", _LOGIN_HINT)


def _missing_scopes(
    client: Client, jobs: Jobs, any_instance: Instance, rebuilt: Sequence[Instance]
) -> Iterator[ErrorDetail]:
    events = Lookup.of(lambda: jobs.read_events(int(any_instance.id)))
    if events.error and events.status is LookupStatus.FORBIDDEN:
        yield events.error
    is_refused = rebuilt and Lookup.of(lambda: client.page(VOLUMES, 1, MIN_PAGE_SIZE)).status is LookupStatus.FORBIDDEN
    if is_refused and any(client.executor.map(lambda each: _rows_of(client, each, "volumes"), rebuilt)):
        message = "A rebuild may detach an instance's volumes, and the token may not attach them again."
        yield ErrorDetail(Code.AUTH, message, "Add the scope volumes:read_write.")


def _misfit(client: Client, catalog: Catalog, resize: Step) -> InstanceError | None:
    """Whether the instance's disks or volumes are too much for a smaller type."""
    instance, size = _instance(resize), catalog.row(resize.desired.template, "type")
    specs = instance.raw.row["specs"]
    if size is None or (size["disk"] >= specs["disk"] and size["memory"] >= specs["memory"]):
        return None
    disks, volumes = (_rows_of(client, instance, each) for each in ("disks", "volumes"))
    if (used := sum(disk["size"] for disk in disks)) > size["disk"]:
        message = f"The instance's disks take {used} MB, but the type {size['id']} has only {size['disk']} MB."
        hint = "Shrink the disks in Cloud Manager first. The module never resizes a disk."
    elif len(disks) + len(volumes) > _max_devices(size):
        message = f"An instance of type {size['id']} can have at most {_max_devices(size)} disks and volumes."
        hint = "Detach some volumes first."
    else:
        return None
    return InstanceError(resize.desired.name, Stage.PREFLIGHT, invalid_option(message, hint))


def _rows_of(client: Client, instance: Instance, subpath: str) -> Sequence[Row]:
    """Empty if the read fails, because preflight refuses only what is certain."""
    return Lookup.of(lambda: client.lists.every(f"{INSTANCES}/{instance.id}/{subpath}")).value or []


def _max_devices(size: Row) -> int:
    return min(max(int(size["memory"]) // 1024, 8), 64)


def _missing_options(template: Template) -> Iterator[ErrorDetail]:
    for option, example in (("type", "g6-nanode-1"), ("image", "linode/debian12")):
        if getattr(template, option) is None:
            yield invalid_option(f"{option} is needed to create an instance.", f"Give one, such as {example}.")
    if not template.has_login:
        yield invalid_option("A new instance needs a way to log in.", _LOGIN_HINT)


def _incompatible_references(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    group = catalog.row(template, "placement_group")
    if group and group["region"] != template.region:
        yield invalid_option(f"The placement group {group['label']!r} is in {group['region']}, not {template.region}.")
    yield from _stackscript_errors(catalog, template)


def _stackscript_errors(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    script, image = catalog.row(template, "stackscript_id"), catalog.row(template, "image")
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
    yield from _region_limits(catalog, template, _REGION_CAPABILITIES)
    size = catalog.row(template, "type")
    if size and len(template.data_volumes) > (max_volumes := _max_devices(size) - DISKS):
        yield invalid_option(f"An instance of type {size['id']} can have at most {max_volumes} data_volumes.")


def _region_limits(catalog: Catalog, template: Template, options: Iterable[str]) -> Iterator[ErrorDetail]:
    region = catalog.row(template, "region")
    for option in options:
        capability = _REGION_CAPABILITIES[option]
        if region and getattr(template, option) and capability not in region["capabilities"]:
            yield invalid_option(f"The region {template.region} lacks {capability}, which {option} needs.")


def _sold_out(catalog: Catalog, template: Template) -> Iterator[ErrorDetail]:
    size, offers = catalog.row(template, "type"), catalog.document(_AVAILABILITY.format(template))
    if size and isinstance(offers, list) and any(row["plan"] == size["id"] and not row["available"] for row in offers):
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


def _firewall_conflicts(steps: Sequence[Step]) -> Iterator[InstanceError]:
    for step in steps:
        if (
            step.difference
            and step.difference.option == "open_ports"
            and (conflict := step.difference.payload.conflict)
        ):
            yield InstanceError(step.desired.name, Stage.PREFLIGHT, conflict)


def _label_conflicts(
    client: Client, new: Sequence[DesiredInstance], places: Set[tuple[str, str]]
) -> Iterator[InstanceError]:
    rows = client.lists.every_within(INSTANCES, 1)
    if rows is None:
        # Linode does not document whether its filter ignores case, so a large account is searched for usual spellings.
        spellings = {spell(desired.name) for desired in new for spell in (str, str.lower, str.upper, str.capitalize)}
        rows = client.lists.search(INSTANCES, [{"label": each} for each in sorted(spellings)])
    by_label = {desired.name.lower(): desired for desired in new}
    for row in rows:
        desired = by_label.get(row["label"].lower()) if row["status"] != "deleting" else None
        if desired and (row["label"], row["region"]) not in places:
            message = f"The instance {row['label']!r} (id {row['id']}) in {row['region']} already has this label."
            hint = "Labels are unique in a Linode account, across regions and ignoring case. Choose another name."
            yield InstanceError(desired.name, Stage.PREFLIGHT, ErrorDetail(Code.CONFLICT, message, hint))
