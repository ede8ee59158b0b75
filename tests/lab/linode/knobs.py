"""What a test may turn: the account's circumstances, and the behaviour that Linode leaves in doubt."""

from __future__ import annotations

from dataclasses import dataclass, field, fields

from .catalog import SOLD_OUT_REGION


@dataclass
class Quirks:
    """Each is undocumented, or documented two ways. A client has to work with either value."""

    labels_follow_prose: bool = True  # Takes `1ab` and refuses `ab-`; the spec's pattern does the opposite.
    labels_clash_across_case: bool = True
    label_filter_ignores_case: bool = True
    duplicate_label_names_field: bool = True
    unique_volume_labels: bool = True
    one_letter_volume_labels: bool = False
    large_volumes: bool = True  # Up to 16384 GB, not 10240.
    short_tags: bool = False  # From 1 character, not 3.
    tags_keep_first_spelling: bool = True  # `Web` comes back as `web` if the account has seen `web`.
    offline_before_boot: bool = False  # A new instance is briefly `offline` between its two jobs.
    visible_while_deleting: bool = False
    busy_blocks_boot: bool = True  # Otherwise a boot or shutdown queues behind the running job.
    busy_blocks_delete: bool = False
    busy_blocks_attach: bool = True
    newer_event_statuses: bool = False  # `in_progress` and `completed`, for `started` and `finished`.
    low_create_limit: bool = False  # At most 8 creates a window, as the headers then say.
    timed_out_creates_take_effect: bool = False
    retry_after_on_every_reply: bool = True
    null_error_field: bool = False  # A general error has `field: null`, not no field.
    short_filters: bool = False  # An X-Filter above 4 KB is refused.
    reserved_ips_need_beta: bool = False
    private_ip_needs_legacy_interfaces: bool = False
    added_public_ip_needs_legacy_interfaces: bool = False  # It can still be assigned.
    events_take_or: bool = True  # Only filters for a single entity are known to work.
    tags_in_or_match_all: bool = True  # A tag inside `+or` matches every row. Otherwise it matches none.
    small_user_data: bool = True  # Up to 16384 bytes, not 65535.
    jobs_start_late: bool = True  # The status stays as it was for a while after a resize, rebuild or reboot is sent.
    reboot_hides_status: bool = True  # The status stays `running`, and is never `rebooting`.
    reboot_boots_offline: bool = True  # Otherwise the reboot of an offline instance is refused.
    type_changes_early: bool = True  # When a resize starts, not when it ends. A failure puts the old type back.
    resize_shrinks_disks: bool = False  # Otherwise a plan that is smaller than the disks is refused.
    resize_restores_power: bool = True  # As the guide says. The reference says that a cold resize powers it on.
    resize_leaves_placement_group: bool = True
    failed_resize_stays_offline: bool = True  # Otherwise a failed cold resize restores the power state.
    rebuild_has_boot_event: bool = True  # Otherwise the rebuild's own event covers the boot.
    rebuild_detaches_volumes: bool = True
    rebuild_drops_legacy_interfaces: bool = True
    failed_rebuild_keeps_disks: bool = False  # The old system then runs on, although `image` names the new one.

    @classmethod
    def contrary(cls) -> Quirks:
        return cls(**{switch.name: not switch.default for switch in fields(cls)})


def _documented_rate_limits() -> dict[str, tuple[int, float]]:
    return {
        "create_instance": (20, 15),
        "create_volume": (100, 60),
        "list": (200, 60),
        "list_images": (20, 60),
        "reserved_ip": (10, 60),  # From recorded headers. It does not count the request that reserves one.
        "release_ip": (5, 30),  # A release counts here too. The window is inferred from a recording.
        "other": (1600, 60),
    }


@dataclass
class Knobs:
    """Times are simulated seconds. A test may change any of these while it runs."""

    interfaces_for_new_linodes: str = "legacy_config_default_but_linode_allowed"
    # Firewall ids, by `linode`, `public_interface` or `vpc_interface`.
    default_firewalls: dict[str, int] = field(default_factory=dict)
    backups_for_all: bool = False
    may_tag: bool = True  # False is a restricted user.
    addresses_take_new_tags: bool = True  # If False, a reserved address drops each tag that the account lacks.
    quotas: dict[str, int] = field(
        default_factory=lambda: {"instance": 10_000, "address": 10_000, "volume": 20_000, "firewall": 1000}
    )
    # How many instances a region holds at most. Its list of available plans does not tell: that omits ordinary plans.
    room: dict[str, int] = field(default_factory=lambda: {SOLD_OUT_REGION: 0})
    sold_out: set[tuple[str, str]] = field(default_factory=set)  # Region and type.
    overbooked: set[str] = field(default_factory=set)  # A create in one of these regions gets a 200, and finds no room.
    full_types: set[str] = field(default_factory=set)  # A resize to one gets a 200, and then a failed event.
    # Requests and seconds, by bucket. A bucket that is left out has no limit.
    rate_limits: dict[str, tuple[int, float]] = field(default_factory=_documented_rate_limits)
    concurrent_creates: int | None = None  # Creates beyond this many within one second draw a 408.

    volume_seconds: float = 0  # To create, attach or resize one.
    detach_seconds: float = 0.25  # Also after its instance is deleted.

    # These hold labels, or shell patterns of labels such as `web2*`.
    refused_creates: set[str] = field(default_factory=set)  # A 400, and no instance.
    failing_creates: set[str] = field(default_factory=set)  # A 200, and then a failed event.
    failing_boots: set[str] = field(default_factory=set)
    failing_warm_resizes: set[str] = field(default_factory=set)  # The guest does not power down.
    refused_volumes: set[str] = field(default_factory=set)
    failing_volumes: set[str] = field(default_factory=set)  # A 200 and a failed event; it stays `creating`.
    refused_attachments: set[str] = field(default_factory=set)  # By the volume's label.
    failing_rebuilds: set[str] = field(default_factory=set)  # Exact labels. Each fails once, after a 200.
    relabel: dict[str, str] = field(default_factory=dict)  # From the label sent to the label given.
