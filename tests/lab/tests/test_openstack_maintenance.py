"""The course of a reboot, resize, rebuild or extension in simulated time, and the ways in which each one fails."""

from __future__ import annotations

import math

import pytest

from lab.cloud import Settings
from lab.openstack import OpenStackSimulator
from lab.openstack.client import Client
from lab.openstack.operator import OpenStackOperator


class Server:
    """One running server, on a cloud where a boot takes 100 seconds and only the test moves the clock."""

    def __init__(self):
        self.clock = Settings(boot_seconds=100, speed=0)
        self.cloud = OpenStackSimulator(self.clock)
        self.operator, self.user = OpenStackOperator(self.cloud), Client(self.cloud, as_operator=False)
        self.held = self.operator.create_instance("a")
        self.path = f"/servers/{self.held.id}"

    def act(self, action, argument=None):
        return self.user.request("compute", "POST", f"{self.path}/action", {action: argument}).status

    def resize(self, flavor):
        return self.act("resize", {"flavorRef": self.operator.named("compute", "/flavors", flavor)["id"]})

    def rebuild(self):
        return self.act("rebuild", {"imageRef": self.operator.named("image", "/images", "cirros-next")["id"]})

    def after(self, seconds):
        self.clock.skipped += seconds
        return self.operator.holdings()[0]

    def downtime(self):
        return [(round(d.ended - d.began, 1), d.was_running, d.wipes) for d in self.operator.disruptions()]


@pytest.fixture
def server():
    return Server()


def test_a_resize_is_downtime_until_its_confirmation_is_done(server):
    assert server.resize("Medium") == 202
    assert [server.after(seconds).raw["status"] for seconds in (99, 2)] == ["RESIZE", "VERIFY_RESIZE"]
    assert (server.cloud.hosts(), server.downtime()) == ([], [(math.inf, True, 0)])
    assert [server.act("confirmResize") for _try in "12"] == [204, 400]
    assert server.after(0).raw["status"] == "VERIFY_RESIZE"

    held = server.after(500)

    assert (held.status, held.size, held.boot_disk) == ("running", "Medium", server.held.boot_disk)
    assert server.downtime() == [(111, True, 0)]


def test_only_the_actions_tell_that_a_flavor_is_sold_out(server):
    server.operator.sell_out("Medium")
    assert (server.resize("Medium"), server.after(0).raw["status"]) == (202, "RESIZE")
    held = server.after(100)
    assert (held, "fault" in held.raw) == (server.held, False)
    newest = server.user.listing("compute", f"{server.path}/os-instance-actions")[0]
    assert (newest["action"], newest["message"]) == ("resize", "Error")


@pytest.mark.parametrize("disk", [0, 5])
def test_a_resize_to_a_smaller_disk_is_refused(server, disk):
    server.operator.make("compute", "/flavors", "flavor", {"name": "f", "ram": 1, "vcpus": 1, "disk": disk}, admin=True)
    assert (server.resize("f"), server.after(0)) == (400, server.held)


def test_a_stopped_server_shows_active_near_the_end_of_a_rebuild(server):
    server.operator.stop(server.held)
    server.rebuild()
    seen = [(server.after(seconds), server.cloud.hosts()) for seconds in (0, 105, 10)]
    assert [(h.raw["status"], h.image, h.boot_disk == server.held.boot_disk, hosts) for h, hosts in seen] == [
        ("REBUILD", "cirros-next", True, []),
        ("ACTIVE", "cirros-next", False, []),
        ("SHUTOFF", "cirros-next", False, []),
    ]


def test_a_failed_rebuild_is_downtime_until_another_one_works(server):
    server.operator.fail_rebuilds("a")
    assert server.rebuild() == 202
    held = server.after(200)
    assert (held.status, held.image, held.boot_disk) == ("error", "cirros-next", server.held.boot_disk)
    assert server.downtime() == [(math.inf, True, 0)]

    server.rebuild()

    assert [server.after(200).boot_disk] == [host.boot_disk for host in server.cloud.hosts()] != [held.boot_disk]
    assert server.downtime() == [(300, True, 1)]


def test_only_a_hard_reboot_overrides_a_soft_one(server):
    assert [server.act("reboot", {"type": kind}) for kind in ("SOFT", "SOFT", "HARD")] == [202, 409, 202]
    assert (server.after(0).raw["status"], server.cloud.hosts()) == ("HARD_REBOOT", [])
    assert (server.after(100), server.downtime()) == (server.held, [(50, True, 0)])


@pytest.mark.parametrize("seconds", [0, 45, 95])
def test_a_server_that_is_deleted_in_a_resize_leaves_no_usage(server, seconds):
    server.resize("Medium")
    server.after(seconds)
    server.user.must("compute", "DELETE", server.path)
    server.clock.skipped += 1000
    assert server.user.must("compute", "GET", "/limits")["limits"]["absolute"]["totalCoresUsed"] == 0


@pytest.mark.parametrize(
    ("knobs", "status", "size"),
    [((), 202, "2"), (("online_extend_forbidden",), 403, "1"), (("online_extend_unsupported",), 202, "1")],
)
def test_not_every_cloud_extends_a_volume_that_is_in_use(server, knobs, status, size):
    volume = server.operator.create_volume("v")
    server.operator.move_volume(volume, server.held)
    for knob in knobs:
        setattr(server.cloud, knob, True)
    body, headers = {"os-extend": {"new_size": 2}}, {"openstack-api-version": "volume 3.42"}

    assert server.user.request("volume", "POST", f"/volumes/{volume.id}/action", body, headers=headers).status == status

    server.after(100)
    assert [(h.status, h.size) for h in server.operator.holdings() if h.kind == "volume"] == [("in-use", size)]
