"""What a task names replaces what it inherits from OS_ variables, clouds.yaml and secure.yaml."""

from __future__ import annotations

import json
import secrets
from types import SimpleNamespace

import pytest

from lab.wire import Request
from support.sites import REAL, open_cloud

PASSWORD = "Kp4-visitor-Rt6w"


@pytest.fixture(params=["openstack", REAL])
def cloud(request, tmp_path):
    with open_cloud(request.param, tmp_path) as opened:
        yield opened


def log_in(cloud, method, proof, scope=None):
    auth = {"identity": {"methods": [method], method: proof}, **({"scope": scope} if scope else {})}
    headers = {"content-type": "application/json"}
    return cloud.backend.handle(
        Request("POST", "/identity/v3/auth/tokens", headers, json.dumps({"auth": auth}).encode())
    )


@pytest.fixture
def accounts(cloud):
    """The operator reads the project `home`. `staging` is in the same domain, and `abroad` has home's name in another.

    `alice` is a member of all three. `bob`, and a second alice in the other domain, are members of `staging` alone.
    """
    operator, suffix = cloud.operator, secrets.token_hex(4)
    member = next(each["id"] for each in operator.listing("identity", "/roles", admin=True) if each["name"] == "member")

    def make(kind, name, **fields):
        return operator.make("identity", f"/{kind}s", kind, {"name": name, **fields}, admin=True)

    def user(name, domain_id, *projects):
        made = make("user", f"{name}-{suffix}", domain_id=domain_id, password=PASSWORD)
        for project in projects:
            operator.must("identity", "PUT", f"/projects/{project['id']}/users/{made['id']}/roles/{member}", admin=True)
        return made

    def token(project):
        proof = {"user": {"id": alice["id"], "password": PASSWORD}}
        return log_in(cloud, "password", proof, {"project": {"id": project["id"]}}).headers["X-Subject-Token"]

    def credential(project):
        path, body = f"/users/{alice['id']}/application_credentials", {"name": secrets.token_hex(4)}
        headers = {"x-auth-token": token(project)}
        made = operator.request("identity", "POST", path, {"application_credential": body}, headers=headers)
        return made.json()["application_credential"]

    home = {"id": operator.project_id, "name": cloud.backend.credentials["lab"]["project_name"]}
    domain = make("domain", f"other-{suffix}")
    staging = make("project", f"staging-{suffix}", domain_id="default")
    abroad = make("project", home["name"], domain_id=domain["id"])
    alice = user("alice", "default", home, staging, abroad)
    return SimpleNamespace(
        url=f"{cloud.gateway.url}/identity/v3",
        elsewhere=f"{cloud.gateway.url.replace('127.0.0.1', 'localhost')}/elsewhere",  # It answers with 404.
        home=home,
        staging=staging,
        abroad=abroad,
        domain=domain,
        alice=alice,
        bob=user("bob", "default", staging),
        alice_abroad=user("alice", domain["id"], staging),
        token=token,
        credential=credential,
    )


def openrc(a, project, user=None, **changes):
    """The variables of the file that Horizon offers. A change to None leaves one out."""
    login = {
        "auth_url": a.url,
        "username": (user or a.alice)["name"],
        "password": PASSWORD,
        "user_domain_name": "Default",
        "project_id": project["id"],
        "project_name": project["name"],
        "project_domain_id": project.get("domain_id", "default"),
        "region_name": "RegionOne",
        **changes,
    }
    return {key: value for key, value in login.items() if value is not None}


def credential_keys(credential):
    return {"application_credential_id": credential["id"], "application_credential_secret": credential["secret"]}


def bound_to(a, project):
    return {"auth_url": a.url, "auth_type": "v3applicationcredential", **credential_keys(a.credential(project))}


def in_variables(cloud, settings):
    del cloud.environment["OS_CLOUD"], cloud.environment["OS_CLIENT_CONFIG_FILE"]
    cloud.environment.update({f"OS_{key.upper()}": value for key, value in settings.items()})


def in_files(cloud, settings):
    """The secrets and the project's id are in secure.yaml, and the rest is in clouds.yaml."""
    outside_auth = ("auth_type", "region_name", "endpoint_type", "compute_endpoint_override")
    hidden = ("password", "token", "application_credential_secret", "project_id")
    entry = {key: value for key, value in settings.items() if key in outside_auth}
    entry["auth"] = {key: value for key, value in settings.items() if key not in outside_auth + hidden}
    secure = {"auth": {key: value for key, value in settings.items() if key in hidden}}
    for variable, content in (("OS_CLIENT_CONFIG_FILE", entry), ("OS_CLIENT_SECURE_FILE", secure)):
        path = cloud.directory / f"{variable}.yaml"
        path.write_text(json.dumps({"clouds": {"lab": content}}))
        cloud.environment[variable] = str(path)


def auth(**keys):
    return {"auth": keys}


def credential_by_name(a):
    credential = a.credential(a.home)
    keys = {"application_credential_name": credential["name"], "application_credential_secret": credential["secret"]}
    return auth(**keys, user_id=a.alice["id"])


def password_login(a):
    return auth(user_id=a.alice["id"], password=PASSWORD, project_id=a.home["id"])


# What is inherited, and the task's options. In each case the task means the project `home`.
REPLACEMENTS = {
    "project name over id": lambda a: (openrc(a, a.staging), auth(project_name=a.home["name"])),
    "project id over id": lambda a: (openrc(a, a.staging), auth(project_id=a.home["id"])),
    "project id with an outdated name": lambda a: (
        openrc(a, a.staging),
        auth(project_id=a.home["id"], project_name="renamed-since"),
    ),
    "names with whitespace around them": lambda a: (
        openrc(a, a.staging, a.bob),
        {"region_name": "RegionOne\n", **auth(project_name=f"{a.home['name']}\n", username=f" {a.alice['name']} ")},
    ),
    "tenant name over project": lambda a: (openrc(a, a.staging), auth(tenant_name=a.home["name"])),
    "project over tenant id": lambda a: (
        openrc(a, a.staging, project_id=None, project_name=None, tenant_id=a.staging["id"]),
        {"auth": {"project-name": a.home["name"]}},
    ),
    "project name over a stale id": lambda a: (
        openrc(a, a.home, project_id=a.staging["id"]),
        auth(project_name=a.home["name"]),
    ),
    "project name repeated, with no domain": lambda a: (
        openrc(a, a.home, project_domain_id=None),
        auth(project_name=a.home["name"]),
    ),
    "project over system scope": lambda a: (
        openrc(a, a.home, project_id=None, project_name=None, system_scope="all"),
        auth(project_id=a.home["id"]),
    ),
    "project domain": lambda a: (openrc(a, a.abroad), auth(project_domain_name="Default")),
    "domain": lambda a: (openrc(a, a.abroad), auth(domain_name="Default", project_name=a.home["name"])),
    "project domain over default domain": lambda a: (
        openrc(a, a.abroad, project_domain_id=None, user_id=a.alice["id"], default_domain_id=a.domain["id"]),
        auth(project_domain_name="Default"),
    ),
    "user name over id": lambda a: (openrc(a, a.home, a.bob, user_id=a.bob["id"]), auth(username=a.alice["name"])),
    "user domain": lambda a: (
        openrc(a, a.home, user_domain_name=None, user_domain_id=a.domain["id"], user_id=a.alice_abroad["id"]),
        auth(user_domain_name="Default"),
    ),
    "credential over password": lambda a: (openrc(a, a.staging), auth(**credential_keys(a.credential(a.home)))),
    "credential name over id": lambda a: (bound_to(a, a.staging), credential_by_name(a)),
    "credential of the named project": lambda a: (bound_to(a, a.home), auth(project_name=a.home["name"])),
    "password over credential": lambda a: (bound_to(a, a.staging), password_login(a)),
    "password over token": lambda a: ({"auth_url": a.url, "auth_type": "token", "token": "old"}, password_login(a)),
    "token over password": lambda a: (openrc(a, a.staging), auth(token=a.token(a.staging), project_id=a.home["id"])),
    "cloud mapping": lambda a: (openrc(a, a.staging), {"cloud": auth(project_name=a.home["name"])}),
    "auth over cloud mapping": lambda a: (
        openrc(a, a.staging, a.bob),
        {"cloud": auth(username=a.alice["name"], project_id=a.staging["id"]), **auth(project_name=a.home["name"])},
    ),
    "region": lambda a: (
        openrc(a, a.home, region_name="Two", compute_endpoint_override=a.elsewhere),
        {"region_name": "RegionOne"},
    ),
    "auth_url": lambda a: (
        openrc(a, a.home, auth_url=a.elsewhere, compute_endpoint_override=a.elsewhere),
        auth(auth_url=a.url),
    ),
    "interface": lambda a: (openrc(a, a.home, endpoint_type="admin"), {"interface": "public"}),
}


@pytest.mark.parametrize("inherit", [in_variables, in_files])
def test_what_the_task_names_replaces_what_it_inherits(cloud, accounts, inherit):
    """The cases share one server and one set of accounts, which take longer to make than a case takes to run."""
    server, environment = cloud.operator.create_instance("web1"), cloud.environment
    wrong = {}

    for name, case in REPLACEMENTS.items():
        inherited, options = case(accounts)
        cloud.environment = dict(environment)
        inherit(cloud, inherited)
        result = cloud.info(names="web1", **options)
        if [each["id"] for each in result.get("instances", ())] != [server.id]:
            wrong[name] = result.get("msg")

    assert not wrong, json.dumps(wrong, indent=1)


def test_a_launch_and_a_teardown_act_in_the_named_project(cloud, accounts):
    in_variables(cloud, openrc(accounts, accounts.staging))
    cloud.ok("web1", auth={"project_name": accounts.home["name"]})
    assert list(cloud.instances()) == ["web1"]

    cloud.environment.update(OS_PROJECT_ID=accounts.home["id"], OS_PROJECT_NAME=accounts.home["name"])
    result = cloud.ok("web1", state="absent", auth={"project_name": accounts.staging["name"]})

    assert (result["changed"], list(cloud.instances())) == (False, ["web1"])


def test_a_named_cloud_takes_nothing_from_the_variables(cloud, accounts):
    server = cloud.operator.create_instance("web1")
    del cloud.environment["OS_CLOUD"]
    cloud.environment.update({f"OS_{key.upper()}": value for key, value in openrc(accounts, accounts.staging).items()})

    assert [each["id"] for each in cloud.info(names="web1", cloud="lab")["instances"]] == [server.id]


def test_a_credential_that_belongs_elsewhere_is_refused(cloud, accounts):
    cloud.ok("web1")
    in_variables(cloud, bound_to(accounts, accounts.home))

    for key, value in (
        ("project_name", accounts.staging["name"]),
        ("project_id", accounts.staging["id"]),
        ("project_domain_name", accounts.domain["name"]),
        ("username", accounts.bob["name"]),
    ):
        result = cloud.run("web1", state="absent", auth={key: value})

        assert (result.causes, result.writes) == ({("preflight", "auth")}, [])
        assert f"{key} '{value}'" in result["msg"]
    assert list(cloud.instances()) == ["web1"]


def test_keystone_refuses_these_logins(cloud, accounts):
    """The simulator must be as strict as the real service."""
    a, credential = accounts, accounts.credential(accounts.home)
    alice, bob = ({"user": {"id": user["id"], "password": PASSWORD}} for user in (a.alice, a.bob))
    proof, home = {"id": credential["id"], "secret": credential["secret"]}, {"project": {"id": a.home["id"]}}
    delegated = log_in(cloud, "application_credential", proof).headers["X-Subject-Token"]
    logins = {
        "no role in the project": (401, "password", bob, home),
        "no role on the domain": (401, "password", alice, {"domain": {"id": "default"}}),
        "no role on the system": (401, "password", alice, {"system": {"all": True}}),
        "a project name without a domain": (400, "password", alice, {"project": {"name": a.home["name"]}}),
        "a domain name as its id": (
            401,
            "password",
            alice,
            {"project": {"name": a.home["name"], "domain": {"id": "Default"}}},
        ),
        "a credential with a scope": (401, "application_credential", proof, home),
        "an unknown credential": (404, "application_credential", {**proof, "id": "0" * 32}, None),
        "a credential's token with a scope": (403, "token", {"id": delegated}, {"project": {"id": a.staging["id"]}}),
    }

    statuses = {name: log_in(cloud, *login[1:]).status for name, login in logins.items()}

    assert statuses == {name: login[0] for name, login in logins.items()}
