"""The real OpenStack holds what the lab promises, and works through a gateway, under load, for many users at once."""

from __future__ import annotations

import contextlib
import ipaddress
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openstack
import pytest

from lab.gateway import Gateway
from lab.openstack.operator import OpenStackOperator
from lab.real_openstack import Deployment, RealOpenStack
from lab.real_openstack.layout import SPARES, Layout

pytestmark = [pytest.mark.real_openstack, pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")]
PATIENCE = 600


@contextlib.contextmanager
def connected(cloud, name="lab"):
    with Gateway(cloud) as gateway, tempfile.TemporaryDirectory() as directory:
        path = cloud.environment(gateway.url, Path(directory))["OS_CLIENT_CONFIG_FILE"]
        settings = json.loads(Path(path).read_text())["clouds"][name]
        with openstack.connect(load_yaml_config=False, load_envvars=False, **settings) as connection:
            yield connection, gateway
    assert cloud.violations == []


def names(resources):
    return sorted(resource.name for resource in resources)


def eventually(condition, seconds=PATIENCE):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def boot(connection, name, flavor="Medium", from_volume=False):
    image = connection.image.find_image("cirros").id
    disk = {"boot_index": 0, "uuid": image, "source_type": "image", "destination_type": "volume", "volume_size": 1}
    source = {"block_device_mapping": [{**disk, "delete_on_termination": True}]} if from_volume else {"image_id": image}
    return connection.compute.create_server(
        name=name,
        flavor_id=connection.compute.find_flavor(flavor).id,
        networks=[{"uuid": connection.network.find_network("private").id}],
        key_name="my lab key",
        **source,
    )


def remove(connection, server):
    connection.compute.delete_server(server)
    connection.compute.wait_for_delete(server, wait=PATIENCE)


@pytest.fixture
def cloud():
    with RealOpenStack.lease() as leased:
        OpenStackOperator(leased).reset()  # Its last user may have left it bare.
        yield leased


def test_a_project_holds_what_the_lab_promises(cloud):
    with connected(cloud) as (connection, gateway):
        assert "cirros" in names(connection.image.images())
        assert names(connection.compute.flavors()) == ["Medium", "performance1-1", "too-big"]
        assert names(connection.compute.keypairs()) == ["my lab key"]
        assert names(connection.network.security_groups()) == ["a", "b", "default"]
        assert names(connection.network.networks()) == ["isolated", "private", "public"]
        assert names(connection.network.networks(is_router_external=True)) == ["public"]
        assert gateway.writes == []


def test_one_project_sees_no_external_network():
    with RealOpenStack.lease(no_external_network=True) as cloud, connected(cloud) as (connection, _gateway):
        assert names(connection.network.networks()) == ["isolated"]
        assert names(connection.network.routers()) == []


def test_no_two_subnets_share_an_address(cloud):
    with connected(cloud, "lab-admin") as (admin, _gateway):
        ranges = [ipaddress.ip_network(subnet.cidr).network_address.packed[:2] for subnet in admin.network.subnets()]
    assert len(set(ranges)) == len(ranges) == 16
    assert all(first == 127 and 100 <= second <= 119 for first, second in ranges)


def test_every_link_leads_back_through_the_gateway(cloud):
    with connected(cloud) as (connection, gateway):
        catalog = connection.session.auth.get_access(connection.session).service_catalog.catalog
        links = [endpoint["url"] for service in catalog for endpoint in service["endpoints"]]
        links.append(connection.compute.get("/flavors?limit=1").json()["flavors_links"][0]["href"])
        links.append(connection.session.get(f"{gateway.url}/identity").headers["Location"])
        links.append(connection.session.get(f"{gateway.url}/network").json()["versions"][0]["links"][0]["href"])
    prefixes = {link.removeprefix(gateway.url).split("/")[1] for link in links}
    assert prefixes == {"identity", "compute", "image", "network", "volume", "placement"}


def test_the_host_fits_a_hundred_medium_servers(cloud):
    with connected(cloud, "lab-admin") as (admin, _gateway):
        flavor = admin.compute.find_flavor("Medium")
        wanted = f"VCPU:{100 * flavor.vcpus},MEMORY_MB:{100 * flavor.ram},DISK_GB:{100 * flavor.disk}"
        reply = admin.placement.get(f"/resource_providers?resources={wanted}", microversion="1.4")
    assert len(reply.json()["resource_providers"]) == 1


def test_a_client_renews_a_token_that_is_called_expired(cloud):
    def expire_once(request, forward):
        gateway.interceptors.clear()
        return cloud.trouble("expired_token", request)

    with connected(cloud) as (connection, gateway):
        expected = names(connection.compute.flavors())
        gateway.log.clear()
        gateway.interceptors.append(expire_once)
        assert names(connection.compute.flavors()) == expected
    assert [exchange.status for exchange in gateway.log] == [401, 201, 200]


def test_no_host_fits_too_big(cloud):
    with connected(cloud) as (connection, _gateway):
        server = boot(connection, "giant", "too-big")
        eventually(lambda: connection.compute.get_server(server.id).status == "ERROR")
        assert "No valid host" in connection.compute.get_server(server.id).fault["message"]
        remove(connection, server)


def test_a_server_builds_until_its_boot_time_is_over(cloud):
    cloud.boot_seconds = 10 * PATIENCE
    with connected(cloud) as (connection, _gateway):
        server = boot(connection, "slow")
        eventually(lambda: connection.compute.get_server(server.id).task_state == "spawning")
        time.sleep(2)
        assert connection.compute.get_server(server.id).status == "BUILD"
        assert server.id not in [host.id for host in cloud.hosts()]
        cloud.boot_seconds = 0
        eventually(lambda: server.id in [host.id for host in cloud.hosts()])
        remove(connection, server)


@pytest.mark.lab_stress
def test_sixteen_servers_come_and_go_at_once_with_addresses_and_volumes(cloud):
    def live(number):
        name = f"busy-{uuid.uuid4()}"
        server = boot(connection, name, from_volume=number % 2 == 1)
        volume = connection.block_storage.create_volume(name=name, size=1)
        connection.compute.wait_for_server(server, wait=PATIENCE)
        (port,) = connection.network.ports(device_id=server.id)
        address = connection.network.create_ip(floating_network_id=public, port_id=port.id)
        connection.block_storage.wait_for_status(volume, "available", wait=PATIENCE)
        connection.compute.create_volume_attachment(server, volume)
        connection.block_storage.wait_for_status(volume, "in-use", wait=PATIENCE)
        (host,) = (host for host in cloud.hosts() if host.id == server.id)
        assert (host.name, host.addresses) == (name, (port.fixed_ips[0]["ip_address"], address.floating_ip_address))
        remove(connection, server)
        connection.network.delete_ip(address)
        connection.block_storage.wait_for_status(connection.block_storage.get_volume(volume.id), "available")
        connection.block_storage.delete_volume(volume)

    with connected(cloud) as (connection, _gateway), ThreadPoolExecutor(16) as pool:
        public = connection.network.find_network("public").id
        before = {volume.id for volume in connection.block_storage.volumes()}
        list(pool.map(live, range(16)))
        eventually(lambda: {volume.id for volume in connection.block_storage.volumes()} == before)
    logs = Path(os.environ["LAB_REAL_OPENSTACK"]).glob("*.log")
    assert [log.name for log in logs if b"database is locked" in log.read_bytes()] == []


def test_the_address_quota_is_exact_under_concurrent_requests(cloud):
    def allocate(_number):
        return connection.network.post("/floatingips", json={"floatingip": {"floating_network_id": public}})

    with connected(cloud) as (connection, _gateway), connected(cloud, "lab-admin") as (admin, _admin_gateway):
        public = connection.network.find_network("public").id
        project = connection.current_project_id
        admin.network.update_quota(project, floating_ips=len(list(connection.network.ips())) + 2)
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(allocate, range(8)))
        admin.network.delete_quota(project)
        for reply in filter(lambda reply: reply.ok, replies):
            connection.network.delete_ip(reply.json()["floatingip"]["id"])
    assert sorted(reply.status_code for reply in replies) == [201] * 2 + [409] * 6


@pytest.mark.lab_stress
def test_the_volume_quota_keeps_count_under_concurrent_requests(cloud):
    def miscount():
        usage = storage.get(f"/os-quota-sets/{connection.current_project_id}?usage=true").json()["quota_set"]["volumes"]
        return usage["in_use"] + usage["reserved"] - len(list(storage.volumes()))

    with connected(cloud) as (connection, _gateway), ThreadPoolExecutor(24) as pool:
        storage = connection.block_storage
        volumes = [storage.create_volume(size=1) for _number in range(24)]
        eventually(lambda: not any(storage.volumes(status="creating")))
        list(pool.map(storage.delete_volume, volumes))
        eventually(lambda: not any(storage.volumes(status="deleting")))
        eventually(lambda: miscount() == 0, seconds=60)  # A volume leaves the list just before it leaves the count.


@pytest.mark.lab_stress
def test_the_very_first_requests_may_come_at_once():
    def count(service, path, key):
        return len(connection.session.get(f"{gateway.url}/{service}/{path}").json()[key])

    lists = {
        ("network", "v2.0/networks", "networks"): 3,
        ("volume", "v3/types", "volume_types"): 1,
        ("image", "v2/images", "images"): 1,
        ("compute", "v2.1/flavors", "flavors"): 3,
        ("identity", "v3/auth/projects", "projects"): 1,
    }
    with Deployment() as deployment, connected(RealOpenStack(deployment)) as (connection, gateway):
        connection.authorize()
        with ThreadPoolExecutor(8) as pool:
            for request, expected in lists.items():
                counts = [pool.submit(count, *request) for _client in range(8)]
                assert [future.result() for future in counts] == [expected] * 8, request


@pytest.mark.lab_stress
def test_a_second_deployment_leases_each_project_once_and_frees_its_ports():
    with Deployment() as deployment, ThreadPoolExecutor(1) as pool, contextlib.ExitStack() as leases:
        ports = Layout(Path(deployment.address)).ports.values()
        assert all(map(listening, ports))
        with RealOpenStack.lease(deployment) as first:
            first.boot_seconds = 5
            others = [leases.enter_context(RealOpenStack.lease(deployment)) for _spare in SPARES[1:]]
            assert sorted(cloud.project for cloud in [first, *others]) == sorted(SPARES)
            waiting = pool.submit(leases.enter_context, RealOpenStack.lease(deployment))
            time.sleep(0.5)
            assert not waiting.done()
        assert (waiting.result().project, waiting.result().boot_seconds) == (first.project, 0)
    assert not any(map(listening, ports))
    assert not Path(deployment.address).exists()


@pytest.mark.lab_stress
def test_the_services_do_not_outlive_a_killed_starter():
    script = "import lab.real_openstack as real\nwith real.Deployment() as up: input(up.address + '\\n')"
    tests = Path(__file__).resolve().parents[2]
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], cwd=tests, stdin=pipe, stdout=pipe, text=True) as starter:
        directory = Path(starter.stdout.readline().strip())
        ports = Layout(directory).ports.values()
        assert all(map(listening, ports))
        starter.kill()
        eventually(lambda: not any(map(listening, ports)))
    assert not directory.exists()
