"""Cinder's API, scheduler and volume service, with a driver that stores nothing."""

from __future__ import annotations

from typing import Any

from cinder import objects

from ..layout import Layout
from .manage import manage
from .quota import with_exact_quota
from .sqlite import honour_row_locks

objects.register_all()  # Cinder's drivers cannot be imported before this.

from cinder.volume.driver import VolumeDriver  # noqa: E402


class EmptyVolumes(VolumeDriver):
    VERSION = "1"

    def _do_nothing(self, *arguments: Any, **options: Any) -> None:
        return None

    check_for_setup_error = create_export = ensure_export = remove_export = terminate_connection = _do_nothing
    create_volume = create_cloned_volume = create_volume_from_snapshot = extend_volume = delete_volume = _do_nothing
    copy_image_to_volume = create_snapshot = delete_snapshot = _do_nothing

    def clone_image(self, *arguments: Any, **options: Any) -> tuple[None, bool]:
        return None, True  # Otherwise Cinder would need qemu-img.

    def initialize_connection(self, *arguments: Any, **options: Any) -> dict[str, Any]:
        return {"driver_volume_type": "fake", "data": {}}

    def get_volume_stats(self, refresh: bool = False) -> dict[str, Any]:
        return {
            "volume_backend_name": "lab",
            "vendor_name": "lab",
            "driver_version": self.VERSION,
            "storage_protocol": "iSCSI",
            "total_capacity_gb": "infinite",
            "free_capacity_gb": "infinite",
            "reserved_percentage": 0,
        }


def migrate(layout: Layout) -> None:
    manage("db", "sync")


def application(layout: Layout) -> Any:
    from cinder import policy
    from cinder.service import Service
    from cinder.wsgi import api

    honour_row_locks()  # Cinder keeps a count of each project's volumes, and never counts them again.
    policy.init()  # Not safe to leave to the first requests, if they come at once.
    # The scheduler waits a minute for a volume service that is not there, so that one starts first.
    Service.create(host="lab@lab", service_name="lab", binary="cinder-volume", coordination=True).start()
    Service.create(binary="cinder-scheduler").start()
    return with_exact_quota(api.application, "/volumes")
