"""The life of a volume, for Cinder's API and for Nova."""

from __future__ import annotations

import re
import uuid
from collections.abc import Callable
from typing import Any

from ..history import Row
from .api import ApiError, User
from .state import State

DEFAULT_TYPE = "__DEFAULT__"


class Storage:
    def __init__(self, state: State) -> None:
        self.state = state

    def type_named(self, reference: str) -> Row | None:
        return next((row for row in self.state.volume_types.rows() if reference in (row["id"], row["name"])), None)

    def create(self, user: User, given: Row) -> Row:
        size = int(given["size"])
        self._check_quota(size, size, volumes=1)
        kind = self.type_named(given.get("volume_type") or DEFAULT_TYPE)
        if not kind:
            raise ApiError(404, f"Volume type with name {given['volume_type']} could not be found.")
        volume = {
            **dict.fromkeys(("updated_at", "snapshot_id", "source_volid", "consistencygroup_id", "replication_status")),
            "id": self.state.new_id(),
            "name": (given.get("name") or "").strip() or given.get("name"),
            "description": given.get("description"),
            "metadata": given.get("metadata") or {},
            "size": size,
            "status": "creating",
            "availability_zone": given.get("availability_zone") or self.state.knobs.volume_zones[0],
            "volume_type": kind["name"],
            "bootable": "true" if given.get("imageRef") else "false",
            "encrypted": False,
            "multiattach": False,
            "attachments": [],
            "user_id": user.id,
            "os-vol-tenant-attr:tenant_id": user.project_id,
            "created_at": self.state.timestamp(precise=True),
        }
        if image := self.state.images.get(given.get("imageRef") or ""):
            volume["volume_image_metadata"] = {"image_id": image["id"], "image_name": image["name"]}
        fails = any(re.search(pattern, volume["name"] or "") for pattern in self.state.knobs.failing_volumes)
        self.state.usage.update(volumes=1, gigabytes=size)
        self.state.soon(lambda: self.move(volume["id"], "creating", "error" if fails else "available"))
        return self.state.volumes.put(volume["id"], volume)

    def change(self, volume_id: str, /, **fields: Any) -> Row:
        return self.state.volumes.change(volume_id, **fields, updated_at=self.state.timestamp(precise=True))

    def move(self, volume_id: str, old: str, new: str) -> None:
        if self.state.volumes.get(volume_id, {}).get("status") == old:
            self.change(volume_id, status=new)

    def attach(self, volume_id: str, server_id: str, device: str) -> None:
        attachment = {
            "id": volume_id,
            "attachment_id": str(uuid.uuid4()),
            "volume_id": volume_id,
            "server_id": server_id,
            "host_name": None,
            "device": device,
            "attached_at": self.state.timestamp(precise=True),
        }
        self.change(volume_id, status="in-use", attachments=[attachment])

    def extend(self, volume: Row, size: int, then: Callable[[], None]) -> None:
        """`then` runs if the volume did grow. The quota counts the new size from the start."""
        volume_id, more = volume["id"], size - volume["size"]
        fails = volume["status"] == "in-use" and self.state.knobs.online_extend_unsupported

        def finish() -> None:
            self.move(volume_id, "extending", volume["status"])
            if fails or volume_id not in self.state.volumes:
                self.state.usage.subtract(gigabytes=more)
            else:
                self.change(volume_id, size=size)
                then()

        self._check_quota(size, more, volumes=0)
        self.state.usage.update(gigabytes=more)
        self.change(volume_id, status="extending")
        self.state.soon(finish)

    def release(self, volume_id: str) -> None:
        self.change(volume_id, status="available", attachments=[])

    def delete(self, volume_id: str) -> None:
        def finish() -> None:
            self.state.usage.subtract({"volumes": 1, "gigabytes": self.state.volumes.remove(volume_id)["size"]})

        self.change(volume_id, status="deleting")
        self.state.soon(finish)

    def _check_quota(self, size: int, gigabytes: int, volumes: int) -> None:
        limits = self.state.quotas["volume"]
        if 0 <= limits["per_volume_gigabytes"] < size:
            message = (
                f"VolumeSizeExceedsLimit: Requested volume size {size}G is larger than maximum allowed limit "
                f"{limits['per_volume_gigabytes']}G."
            )
        elif self.state.exceeds("volume", "gigabytes", gigabytes):
            message = (
                "VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. "
                f"Requested {gigabytes}G, quota is {limits['gigabytes']}G and {self.state.usage['gigabytes']}G has "
                "been consumed."
            )
        elif volumes and self.state.exceeds("volume", "volumes"):
            message = (
                f"VolumeLimitExceeded: Maximum number of volumes allowed ({limits['volumes']}) exceeded for quota "
                "'volumes'."
            )
        else:
            return
        raise ApiError(413, message)
