"""What a test may change about the simulated project."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Literal

Failure = Literal["stockout", "quota", "internal", "insufficient_capacity", "full_subnetwork"]


@dataclass
class Quirks:
    """Behaviour that Google leaves undocumented, or that is reported both ways. A client must work under either."""

    attaches_disk_of_same_name: bool = True  # Or an inline disk whose name is taken is alreadyExists.
    auto_delete_by_default: bool = False
    failed_insert_shows_instance: bool = True  # Or the doomed instance is never seen.
    failed_insert_leaves_disks: bool = False  # Those that it made with autoDelete off.
    labels_address_at_insert: bool = False  # Or the labels are dropped in silence.
    deletes_address_in_use: bool = True  # As Google's guide says. The instance keeps the IP as an ephemeral one.
    needless_power_change_succeeds: bool = True  # Or starting a running instance is a 400.
    start_resumes: bool = False
    replays_failed_operation: bool = True  # Or the same requestId gets a new attempt.
    replays_changed_request: bool = True  # Or a requestId that comes back with another request is a 400.
    remembers_operations: bool = True  # Or one is forgotten, with its requestId, an hour after it ends.
    filters_on_client_operation_id: bool = True  # Or such a filter matches nothing.
    regex_filter_spans_fields: bool = True  # The discovery document both shows and forbids it.
    wait_blocks: bool = True  # Or it returns at once, done or not.
    omits_empty_items: bool = True
    reports_region_quotas: bool = True  # Or there is only quotaStatusWarning.
    quota_fails_in_operation: bool = True  # Or at once, as a 403.
    conflicts_fail_in_operation: bool = False  # alreadyExists, resourceNotReady, in use, or a missing reference.
    stockout_has_details: bool = False
    usual_operation_statuses: bool = True  # Or every failed operation's httpErrorStatusCode is 400.
    usual_reasons: bool = True  # Or a 403 or a 404 gives another reason than forbidden or notFound.
    hostname_needs_two_labels: bool = True
    keeps_custom_type_name: bool = False  # Or one that equals a standard type reads back as that type.
    takes_128_byte_metadata_key: bool = False
    running_instance_is_not_ready: bool = True  # For setMachineType. Or the reason is badRequest.
    dry_run_succeeds: bool = True  # Or an update with NO_EFFECT that would change anything is INFEASIBLE.
    update_keeps_ephemeral_ip: bool = False  # Through the restart that it makes.
    update_of_stopped_instance_needs_capacity: bool = True  # Or the stock-out shows at the next start.
    sold_out_type_fails_in_operation: bool = True  # Or at once, as a 503. The same goes for a full zone.
    resize_to_same_size_succeeds: bool = False
    frequent_resize_is_rate_limit: bool = True  # A 403 that looks like throttling, but lasts for hours. Or a 400.
    unreachable_scope_has_warning: bool = True  # Or only `unreachables` tells of it.
    unreachables_on_every_page: bool = True  # Or only on the first.

    @classmethod
    def contrary(cls) -> Quirks:
        return cls(**{name: not value for name, value in asdict(cls()).items()})


@dataclass
class Knobs:
    """The project's circumstances. Names and methods are shell patterns, such as `web-*` or `regions.*`."""

    failing_instances: dict[str, Failure] = field(default_factory=dict)
    failing_disks: dict[str, Failure] = field(default_factory=dict)  # An inline disk takes its instance down too.
    failing_addresses: dict[str, Failure] = field(default_factory=dict)
    failing_firewalls: dict[str, Failure] = field(default_factory=dict)
    room: dict[str, int] = field(default_factory=lambda: {"us-central1-c": 0})  # How many instances can run, by zone.
    ids: dict[str, str] = field(default_factory=dict)  # The id that the next resource of this exact name gets.
    project_metadata: dict[str, str] = field(default_factory=dict)  # Such as ssh-keys and enable-oslogin.
    sold_out_types: set[str] = field(default_factory=set)  # No instance can start with these machine types.
    failing_boot_attachments: set[str] = field(
        default_factory=set
    )  # Exact names. A new boot disk fails to attach, once.
    failed_insert_leaves_boot_disk: bool = False  # In spite of autoDelete.
    forbidden: set[str] = field(default_factory=set)  # Methods that get a 403, such as `projects.get`.
    refused_filters: set[str] = field(default_factory=set)  # Fields that no list can be filtered on.
    incomplete_lists: dict[str, str] = field(default_factory=dict)  # By collection: a warning's code, and no rows.
    unreachable_zones: set[str] = field(default_factory=set)  # Or regions. Aggregated lists omit them; calls get a 503.
    filter_quota_is_spent: bool = False  # The project has so many operations that a filtered list of them gets a 403.
    forbids_external_ips: bool = False  # An organization policy.
    quotas: dict[str, float] = field(default_factory=dict)  # Limits by metric, the same in each region.
    blank_disk_limit: int | None = None  # Compute Engine counts gigabytes, so this shows in no quota.
    vm_dns_setting: str = "ZONAL_ONLY"  # Under any other, an instance's name is unique across zones.
    zonal_dns_by_metadata: bool = False  # The project's metadata overrides vm_dns_setting, which stays as it was.
    operation_seconds: float = 0  # For every operation that boots nothing.
    requests_per_minute: int | None = None
    operations_in_flight: int | None = None
