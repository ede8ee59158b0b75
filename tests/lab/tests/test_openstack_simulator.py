"""What no comparison with the real cloud can show: time, lag, the knobs, and that the SDK gets along with it."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import openstack
import pytest
from keystoneauth1.exceptions import Unauthorized

from lab.cloud import Settings
from lab.gateway import Gateway
from lab.openstack import OpenStackSimulator
from lab.openstack.client import Client
from lab.openstack.operator import OpenStackOperator
from lab.wire import Request

pytestmark = pytest.mark.filterwarnings(
    "ignore::PendingDeprecationWarning", "ignore::openstack.warnings.LegacyAPIWarning"
)


@dataclass
class Clock(Settings):
    at: float = 0

    def now(self):
        return self.at


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def cloud(clock):
    return OpenStackSimulator(clock)


@pytest.fixture
def operator(cloud):
    return OpenStackOperator(cloud)


@pytest.fixture
def user(cloud):
    return Client(cloud, as_operator=False)


@pytest.fixture
def launch(user, operator):
    def launch(name):
        return (
            "/servers/" + user.make("compute", "/servers", "server", {"name": name, **operator.smallest_server})["id"]
        )

    return launch


@pytest.fixture
def connect(cloud, tmp_path):
    with Gateway(cloud) as gateway:
        path = cloud.environment(gateway.url, tmp_path)["OS_CLIENT_CONFIG_FILE"]
        auth = json.loads(Path(path).read_text())["clouds"]["lab"]["auth"]

        def connect(auth_type="password", **proof):
            given = {"auth_url": auth["auth_url"], **proof} if proof else auth
            return openstack.connect(load_yaml_config=False, load_envvars=False, auth_type=auth_type, auth=given)

        yield connect
    assert cloud.violations == []


def names(rows):
    return sorted(row["name"] for row in rows)


@pytest.mark.parametrize("microversion", ["2.1", "2.104"])
def test_the_sdk_launches_and_deletes_through_small_pages(cloud, clock, connect, operator, microversion):
    cloud.max_microversion, clock.page_size = microversion, 1
    sdk = connect()
    sdk.create_server("a", image="cirros", flavor="Medium", network="private", auto_ip=True, wait=True)
    [host] = cloud.hosts()
    assert (host.name, host.addresses) == ("a", ("127.121.0.2", "127.120.0.2"))
    assert names(sdk.network.networks()) == ["isolated", "private", "public"]

    sdk.delete_server("a", wait=True, delete_ips=True)
    assert operator.holdings() == []


def test_tokens_and_application_credentials_log_in(cloud, connect):
    sdk = connect()
    made = sdk.identity.create_application_credential(sdk.current_user_id, "ci")
    by_token = connect("v3token", token=sdk.auth_token, project_id=sdk.current_project_id)
    assert names(by_token.image.images()) == ["cirros", "cirros-next", "no-ssh"]

    proof = {"application_credential_id": made.id, "application_credential_secret": made.secret}
    assert names(connect("v3applicationcredential", **proof).image.images()) == ["cirros", "cirros-next", "no-ssh"]
    with pytest.raises((Unauthorized, openstack.exceptions.SDKException), match="requires authentication"):
        connect("v3applicationcredential", **{**proof, "application_credential_secret": "no"}).authorize()


def test_an_expired_token_is_refused(cloud, connect):
    request = Request("GET", "/compute/v2.1/servers", {"x-auth-token": connect().auth_token})
    assert cloud.handle(request).status == 200
    cloud.expire_tokens()
    assert cloud.handle(request).status == 401


def test_a_server_gets_its_port_while_it_builds_and_takes_no_orders(cloud, clock, user, launch):
    clock.boot_seconds = 100
    path = launch("a")
    seen = []
    for clock.at in (0, 99, 100):
        server = user.must("compute", "GET", path)["server"]
        ports = user.listing("network", f"/ports?device_id={server['id']}")
        write = user.request("compute", "POST", f"{path}/metadata", {"metadata": {"k": "v"}})
        seen.append((server["status"], len(ports), len(server["addresses"]), write.status, len(cloud.hosts())))
    assert seen == [("BUILD", 0, 0, 409, 0), ("BUILD", 1, 0, 409, 0), ("ACTIVE", 1, 1, 200, 1)]

    assert [user.request("compute", "POST", f"{path}/action", {"os-stop": None}).status for _try in "12"] == [202, 409]


@pytest.mark.parametrize("deleted_at", [0, 25, 45, 95])
def test_a_server_that_is_deleted_while_it_builds_leaves_nothing(clock, user, operator, launch, deleted_at):
    clock.boot_seconds = 100
    path = launch("a")
    clock.at = deleted_at
    user.must("compute", "DELETE", path)
    assert user.must("compute", "GET", path)["server"]["OS-EXT-STS:task_state"] == "deleting"
    clock.at = 1000
    assert operator.holdings() == []
    assert user.must("compute", "GET", "/limits")["limits"]["absolute"]["totalInstancesUsed"] == 0


def test_a_volume_cannot_be_used_while_it_changes(clock, user, operator):
    clock.boot_seconds = 10
    attachments = f"/servers/{operator.create_instance('a').id}/os-volume_attachments"
    volume_id = user.make("volume", "/volumes", "volume", {"size": 1})["id"]
    for step in (
        ("compute", "POST", attachments, {"volumeAttachment": {"volumeId": volume_id}}),
        ("compute", "DELETE", f"{attachments}/{volume_id}"),
        ("volume", "DELETE", f"/volumes/{volume_id}"),
    ):
        assert user.request(*step).status == 400
        clock.at += 1
        user.must(*step)
    assert [volume["status"] for volume in user.listing("volume", "/volumes/detail")] == ["deleting"]
    clock.at += 1
    assert user.listing("volume", "/volumes") == []


def test_lists_lag_for_a_user_but_not_for_the_operator_or_its_work(clock, user, operator, launch):
    clock.list_lag, clock.boot_seconds = 5, 100
    path = launch("ours")
    operator.create_instance("theirs")

    assert user.request("compute", "GET", path).status == 200
    instances = {held.name: held.status for held in operator.holdings() if held.kind == "instance"}
    assert instances == {"ours": "building", "theirs": "running"}
    assert names(user.listing("compute", "/servers")) == ["theirs"]
    clock.at = 5
    assert names(user.listing("compute", "/servers")) == ["ours", "theirs"]


def test_chosen_names_end_in_error(cloud, user, operator, launch):
    cloud.failing_servers, cloud.failing_volumes = {"bad"}, {"^bad-"}
    for name in ("bad", "not-bad"):
        launch(name)
        user.make("volume", "/volumes", "volume", {"name": f"{name}-data", "size": 1})
    statuses = {held.name: held.status for held in operator.holdings() if held.name}
    assert statuses == {"bad": "error", "not-bad": "running", "bad-data": "error", "not-bad-data": "available"}


@pytest.mark.parametrize(
    ("knob", "service", "path", "status"),
    [
        ("routers_forbidden", "network", "/routers", 403),
        ("quotas_forbidden", "compute", "/limits", 403),
        ("quotas_forbidden", "volume", "/limits", 403),
        ("quotas_hidden", "network", "/quotas/{}/details", 404),
    ],
)
def test_a_knob_refuses_the_user_alone(cloud, user, operator, knob, service, path, status):
    setattr(cloud, knob, True)
    statuses = [client.request(service, "GET", path.format(user.project_id)).status for client in (user, operator)]
    assert statuses == [status, 200]


@pytest.mark.parametrize(
    ("knob", "path"),
    [
        ("routers_hidden", "/routers"),
        ("routers_hidden", "/ports"),
        ("no_external_network", "/networks?router:external=True"),
    ],
)
def test_a_knob_hides_from_the_user_alone(cloud, user, operator, knob, path):
    setattr(cloud, knob, True)
    assert [len(client.listing("network", path)) for client in (user, operator)] == [0, 1]


def test_cinder_can_be_left_out_of_the_catalog(cloud, connect):
    assert connect().has_service("block-storage")
    cloud.no_cinder = True
    assert not connect().has_service("block-storage")


def test_mysql_ignores_case_and_has_no_alternation(cloud, user, launch):
    launch("web")
    cloud.mysql_regex = True
    assert [len(user.listing("compute", f"/servers?name={pattern}")) for pattern in ("WEB", "web|db")] == [1, 0]


def test_a_filter_that_nova_would_ignore_is_a_violation(cloud, user, launch):
    launch("a")
    reply = user.request("compute", "GET", "/servers?tags=t", headers={"openstack-api-version": "compute 2.25"})
    assert names(reply.json()["servers"]) == ["a"]
    assert cloud.violations == ["GET /compute/v2.1/servers?tags=t: the filter 'tags' is ignored"]


def test_reset_undoes_what_a_test_did(user, operator):
    operator.move_volume(operator.create_volume("v"), operator.create_instance("a"))
    operator.create_address()
    operator.create_image("extra")
    operator.delete_image("cirros")
    operator.route("isolated")
    operator.unroute("private")
    operator.allow("instance", 0)

    operator.reset()

    assert operator.holdings() == []
    assert names(user.listing("image", "/images")) == ["cirros", "cirros-next", "no-ssh"]
    assert [port["fixed_ips"][0]["ip_address"] for port in user.listing("network", "/ports")] == ["127.121.0.1"]
    assert [operator.create_instance(name).status for name in "ab"] == ["running", "running"]
