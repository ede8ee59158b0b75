"""The cloud changes between a task's read and its write, or reuses an id. The fault campaign rarely meets these."""

from __future__ import annotations

import threading

import pytest

from faults.pause import Pause
from lab.faults import Fault
from lab.wire import Response
from support.sites import other_controller

SSH, WEB = {"port": 22, "from": "203.0.113.0/24"}, {"port": 80, "from": "0.0.0.0/0"}


@pytest.mark.parametrize("has_instance", [False, True])
def test_a_linode_never_takes_an_address_that_was_released_and_reserved_again(linode, has_instance):
    linode.ok("web1", reserved_ip=True)
    linode.operator.delete(linode.instances()["web1"])
    if has_instance:
        linode.ok("web1")
    [released], theirs = linode.held("address"), []

    def reserve_again_after_the_list(request, forward):
        response = forward(request)
        if request.path.endswith("/networking/ips") and not theirs:
            linode.operator.delete(released)
            theirs.append(linode.operator.create_address())
        return response

    linode.gateway.interceptors.append(reserve_again_after_the_list)
    linode.ok("web1", reserved_ip=True)

    assert theirs[0].id == released.id
    assert {each.id == released.id: each.attached_to for each in linode.held("address")} == {
        True: None,
        False: linode.instances()["web1"].id,
    }


def test_a_linode_that_moves_can_get_the_address_that_it_has_just_released(linode):
    is_released, (place, _other) = threading.Event(), linode.profile.places

    def release_first(request, forward):
        if request.path.endswith("/reserved/ips") and request.json()["region"] == place:
            is_released.wait(30)
        response = forward(request)
        if request.method == "DELETE":
            is_released.set()
        return response

    linode.gateway.interceptors.append(release_first)
    result = linode.ok("web1", reserved_ip=True, region=[linode.profile.sold_out, place])

    [address] = linode.held("address")
    assert any(each.request.path.endswith(f"/{address.id}") for each in result.writes)
    assert address.attached_to == linode.instances()["web1"].id


def test_the_result_tells_whose_work_the_rules_are(gce):
    gce.ok("web1", open_ports=[SSH])

    refused = gce.run(groups=[{"names": "web1"}, {"names": "web2", "machine_type": "no-such"}], open_ports=[WEB])

    assert refused.outcomes == {"web1": "skipped", "web2": "skipped"}  # web1 is not as asked, so not `unchanged`.
    others = []

    def let_another_run_come_first(request, forward):
        if gce.backend.is_write(request) and not others:
            with other_controller(gce) as other:
                others.append(other.ok("web1", open_ports=[WEB]))
            return gce.backend.trouble("throttled", request)
        return forward(request)

    gce.gateway.interceptors.append(let_another_run_come_first)
    overtaken = gce.ok("web1", open_ports=[WEB])

    assert (others[0].actions, overtaken.actions) == ({"web1": ["update"]}, {"web1": []})


@pytest.mark.parametrize("simulator", ["gce", "linode"], indirect=True)
def test_what_a_killed_run_left_in_another_place_goes_although_the_first_lists_hid_it(simulator):
    settings, option, places = simulator.backend.settings, simulator.profile.placement_option, simulator.profile.places
    wanted = {"names": "web1", **simulator.profile.address}
    settings.list_lag = 9.5

    def kill():
        killed.process.kill()

    simulator.gateway.interceptors.append(
        Fault("killed", simulator.gateway, simulator.backend.is_write, kill_client=kill)
    )
    killed = simulator.start(**wanted, **{option: places[::-1]})
    killed.finish()
    simulator.gateway.interceptors[:] = [Pause(simulator.gateway)]

    result = simulator.ok(**wanted, **{option: places})

    assert [each.attached_to for each in simulator.held("address")] == [simulator.instances()["web1"].id]
    assert (result.actions, result["leftovers"]) == ({"web1": ["create"]}, [])


@pytest.mark.parametrize("simulator", ["openstack"], indirect=True)
def test_another_runs_server_that_found_no_room_does_not_make_our_zone_count_as_full(simulator):
    settings, profile = simulator.backend.settings, simulator.profile
    assert simulator.run("web1", availability_zone=profile.sold_out).causes == {("boot", "capacity")}
    settings.skipped, settings.list_lag = settings.skipped + 60, 9
    creates = []

    def show_it_before_our_own(request, forward):
        if request.method == "POST" and request.path.endswith("/servers"):
            creates.append(request)
        is_hidden = not creates and request.path.endswith("/servers/detail")
        return Response.of(200, {"servers": []}) if is_hidden else forward(request)

    simulator.gateway.interceptors.append(show_it_before_our_own)
    simulator.ok("web1", availability_zone=[profile.places[0], profile.sold_out])

    assert (len(creates), [each.status for each in simulator.held("instance")].count("running")) == (1, 1)


def test_the_watch_for_a_race_passes_while_the_instance_boots(gce):
    gce.backend.settings.boot_seconds = 30
    reads_after_boot = []

    def count(request, forward):
        if request.path.endswith("/instances") and [each.status for each in gce.held("instance")] == ["running"]:
            reads_after_boot.append(request)
        return forward(request)

    gce.gateway.interceptors.append(count)
    gce.ok("web1", zone=list(gce.profile.places[:2]))

    assert 0 < len(reads_after_boot) <= 8  # Two for each snapshot. A second watch would take some twenty.
