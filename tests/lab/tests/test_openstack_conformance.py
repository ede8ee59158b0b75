"""The same raw requests get the same answers from the simulator and from the real OpenStack.

Each script runs on both. Statuses, error texts and noted facts must be equal. Of a document, the simulator may leave
fields out, but may not invent one or change its type.
"""

from __future__ import annotations

import math
import re
from urllib.parse import quote

import pytest

from lab.cloud import Opening, Settings
from lab.openstack import OpenStackSimulator
from lab.openstack.client import Client, wait_until
from lab.openstack.operator import OpenStackOperator
from lab.real_openstack import RealOpenStack
from support.profiles import PUBLIC_KEY

pytestmark = pytest.mark.real_openstack

NOTHING = "00000000-0000-4000-8000-000000000000"
RELAYED = re.compile(r"( \(HTTP 400\)|\nNeutron server returns).*")  # What Nova adds to another service's error.
VARYING = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}|\d+\.\d+\.\d+\.\d+")


def shape(value, path=""):
    """Every path in a document, with its type."""
    found = {f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        found.update(*(shape(item, f"{path}/{key}") for key, item in value.items()))
    if isinstance(value, list):
        found.update(*(shape(item, f"{path}[]") for item in value))
    return found


class Probe:
    def __init__(self, cloud):
        self.user = Client(cloud, as_operator=False)
        self.operator = OpenStackOperator(cloud)
        self.facts = {}
        self.shapes = {}

    def ask(self, label, service, method, path, body=None, *, version=None, headers=None, wording=True):
        versioned = {"openstack-api-version": f"{service} {version}"} if version else {}
        response = self.user.request(service, method, path, body, headers=versioned | (headers or {}))
        document = response.json()
        fact = [response.status, "x-openstack-request-id" in map(str.lower, response.headers)]
        if response.status >= 400 and wording:
            fault = document.get("NeutronError") or (document if service == "image" else next(iter(document.values())))
            fault = fault if isinstance(fault, dict) else {"message": fault}
            message = RELAYED.sub("", VARYING.sub("*", fault["message"]))
            fact += [fault.get("type"), message.strip()]
        self.note(label, fact)
        self.shapes[label] = shape(document)
        return document

    def note(self, label, fact):
        assert label not in self.facts
        self.facts[label] = fact

    def id_of(self, service, path, name):
        return self.operator.named(service, path, name)["id"]

    def create(self, label, *, version=None, wording=True, **fields):
        server = {"name": "x", **self.operator.smallest_server, **fields}
        body = {"server": {name: value for name, value in server.items() if value is not None}}
        reply = self.ask(label, "compute", "POST", "/servers", body, version=version, wording=wording)
        return f"/servers/{reply.get('server', {}).get('id')}"

    def reach(self, service, path, status):
        def read():
            return next(iter(self.user.must(service, "GET", path).values()))

        wait_until(lambda: read()["status"] == status and not read().get("OS-EXT-STS:task_state"), status)
        return read()

    def act(self, label, path, action, argument=None, **options):
        return self.ask(label, "compute", "POST", f"{path}/action", {action: argument}, **options)

    def note_instance(self, label):
        """What the operator and the lab's SSH server see of the one instance."""
        [held] = [each for each in self.operator.holdings() if each.kind == "instance"]
        hosts = [(h.boot_disk == held.boot_disk, h.has_ssh) for h in self.user.cloud.hosts() if h.id == held.id]
        self.note(label, [held.status, held.size, held.image, held.boot_disk.removeprefix(held.id), hosts])

    def note_history(self, path):
        wait_until(lambda: all(each.ended < math.inf for each in self.operator.disruptions()), "the last event")
        self.note("disruptions", [(each.was_running, each.wipes) for each in self.operator.disruptions()])
        actions = self.ask("actions", "compute", "GET", f"{path}/os-instance-actions")["instanceActions"]
        self.note("history", [(each["action"], each["message"]) for each in actions])
        self.ask("last action", "compute", "GET", f"{path}/os-instance-actions/{actions[0]['request_id']}")


def catalog(probe):
    for service, paths in {
        "compute": "/flavors /flavors/detail /flavors/Medium /os-keypairs /os-keypairs/my%20lab%20key /os-keypairs/no "
        f"/os-availability-zone /limits /os-quota-sets/PROJECT/detail /os-server-groups/{NOTHING} /servers/{NOTHING} "
        f"/servers?marker={NOTHING}",
        "image": "/images?name=cirros /images/cirros",
        "network": "/networks?name=private /networks?router:external=true /networks/private /subnets /routers "
        "/security-groups /ports?device_owner=network:router_interface /quotas/PROJECT/details /ports?colour=red "
        f"/networks?fields=id&fields=name&name=private&name=isolated /extensions/no /floatingips/{NOTHING} "
        f"/ports?limit=1&marker={NOTHING}",
        "volume": f"/types /limits /os-quota-sets/PROJECT?usage=true /os-availability-zone /volumes/{NOTHING}",
    }.items():
        for path in paths.split():
            probe.ask(f"{service} {path}", service, "GET", path.replace("PROJECT", probe.user.project_id))
    for version in ("2.1", "2.104", "2.999"):
        probe.ask(f"flavors at {version}", "compute", "GET", "/flavors/detail", version=version)
    probe.shapes["extensions"] = {each["alias"] for each in probe.user.listing("network", "/extensions")}
    for service, path in (("network", "/networks"), ("network", "/subnets"), ("compute", "/flavors")):
        probe.note(f"{path} in pages", sorted(row["name"] for row in probe.user.listing(service, f"{path}?limit=1")))
    probe.note("a full page has a next", list(probe.user.must("compute", "GET", "/flavors?limit=3")))
    quota = {"quota_set": {"instances": 1}}
    probe.ask("own quota", "compute", "PUT", f"/os-quota-sets/{probe.user.project_id}", quota, wording=False)


def refused_creates(probe):
    for name in ("", " a", "a ", "a\tb", "a\nb", "\N{GRINNING FACE}", "a" * 256):
        probe.create(f"name {name[:9]!r}", name=name)
    root = {"boot_index": 0, "source_type": "image", "destination_type": "volume"}
    root["uuid"] = probe.operator.smallest_server["imageRef"]
    for label, fields in {
        "flavor": {"flavorRef": "Medium"},
        "image": {"imageRef": NOTHING},
        "no image": {"imageRef": None},
        "key": {"key_name": "no"},
        "zone": {"availability_zone": "no"},
        "group": {"security_groups": [{"name": "no"}]},
        "network": {"networks": [{"uuid": NOTHING}]},
        "port": {"networks": [{"port": NOTHING}]},
        "auto": {"networks": "auto"},
        "omitted at 2.1": {"networks": None, "version": "2.1"},
        "root with no size": {"imageRef": "", "block_device_mapping_v2": [root]},
        "root type": {"imageRef": "", "block_device_mapping_v2": [{**root, "volume_size": 1, "volume_type": "no"}]},
    }.items():
        probe.create(label, **fields)
    # These messages quote the whole request.
    for label, fields in {
        "unknown field": {"colour": "red"},
        "networks omitted": {"networks": None},
        "tags too early": {"tags": ["a"], "version": "2.51"},
        "description too early": {"description": "a", "version": "2.18"},
        "comma in a tag": {"tags": ["a,b"]},
        "slash in a key": {"metadata": {"a/b": "c"}},
        "long value": {"metadata": {"a": "b" * 256}},
        "number as a value": {"metadata": {"a": 1}},
        "user data": {"user_data": "a"},
    }.items():
        probe.create(label, wording=False, **fields)
    probe.operator.allow("instance", 0)
    probe.create("quota")


def life_of_a_server(probe):
    path = probe.create("create", name="a+b", metadata={"k": "v"}, tags=["t"], key_name="my lab key")
    probe.reach("compute", path, "ACTIVE")
    for version in ("2.1", "2.26", "2.47", "2.79", "2.104"):
        server = probe.ask(f"show at {version}", "compute", "GET", path, version=version)["server"]
        probe.note(f"fields at {version}", sorted(server))
    probe.note("hostname", server["OS-EXT-SRV-ATTR:hostname"])
    for query in ("name=a%2Bb", "name=a%5C%2Bb", "name=b", "name=B", "name=z|b", "tags=t", "tags=u", "status=active"):
        probe.note(query, len(probe.user.listing("compute", f"/servers?{query}")))
    probe.ask("bad regex", "compute", "GET", "/servers?name=a(b", wording=False)
    probe.note("old tag filter", len(probe.ask("tags=u at 2.25", "compute", "GET", "/servers?tags=u", version="2.25")))
    probe.ask("unknown filter", "compute", "GET", "/servers?colour=red", wording=False)
    probe.ask("admin's filter", "compute", "GET", "/servers?uuid=x")
    for label, method, tail, body in (
        ("start when running", "POST", "/action", {"os-start": None}),
        ("merge metadata", "POST", "/metadata", {"metadata": {"l": "w"}}),
        ("remove a key", "DELETE", "/metadata/k", None),
        ("remove it again", "DELETE", "/metadata/k", None),
        ("set tags", "PUT", "/tags", {"tags": ["u"]}),
        ("describe", "PUT", "", {"server": {"description": "d"}}),
        ("add a group", "POST", "/action", {"addSecurityGroup": {"name": "a"}}),
        ("remove another", "POST", "/action", {"removeSecurityGroup": {"name": "b"}}),
        ("groups", "GET", "/os-security-groups", None),
        ("interfaces", "GET", "/os-interface", None),
        ("lock", "POST", "/action", {"lock": None}),
        ("delete when locked", "DELETE", "", None),
        ("metadata when locked", "POST", "/metadata", {"metadata": {"m": "x"}}),
        ("tags when locked", "PUT", "/tags", {"tags": ["v"]}),
        ("unlock", "POST", "/action", {"unlock": None}),
        ("stop", "POST", "/action", {"os-stop": None}),
    ):
        probe.ask(label, "compute", method, path + tail, body)
    server = probe.reach("compute", path, "SHUTOFF")
    probe.note("after", [server["metadata"], server["tags"], sorted(g["name"] for g in server["security_groups"])])
    probe.ask("add the group again", "compute", "POST", path + "/action", {"addSecurityGroup": {"name": "a"}})
    probe.ask("delete", "compute", "DELETE", path)


def no_valid_host(probe):
    path = probe.create("create", flavorRef=probe.id_of("compute", "/flavors", "too-big"), tags=["t"])
    server = probe.reach("compute", path, "ERROR")
    probe.note("fault", [server["fault"]["message"], server["OS-SRV-USG:launched_at"], server["tags"], sorted(server)])
    probe.ask("show", "compute", "GET", path)
    probe.ask("metadata", "compute", "POST", path + "/metadata", {"metadata": {"k": "v"}})
    probe.ask("tags", "compute", "PUT", path + "/tags", {"tags": []})
    probe.ask("stop", "compute", "POST", path + "/action", {"os-stop": None})
    probe.note("counted", probe.user.must("compute", "GET", "/limits")["limits"]["absolute"]["totalInstancesUsed"])


def floating_ips(probe):
    def port(label, network, **fields):
        body = {"port": {"network_id": probe.id_of("network", "/networks", network), **fields}}
        return probe.ask(label, "network", "POST", "/ports", body)["port"]

    def allocate(label, network="public", **fields):
        body = {"floatingip": {"floating_network_id": probe.id_of("network", "/networks", network), **fields}}
        return probe.ask(label, "network", "POST", "/floatingips", body).get("floatingip")

    first, second = port("port", "private", tags=["t"]), port("second port", "private")
    probe.note("tags of a new port", first["tags"])
    allocate("no route", port_id=port("isolated port", "isolated")["id"])
    allocate("not external", "private")
    allocate("no port", port_id=NOTHING)
    allocate("tagged", tags=["t"])
    allocate("long description", description="d" * 256)
    address = allocate("bound", port_id=first["id"], description="mark")
    allocate("port has one", port_id=first["id"])
    for query in ("description=mark", "description=mar", f"port_id={NOTHING}&port_id={first['id']}", "port_id="):
        probe.note(VARYING.sub("*", query), len(probe.user.listing("network", f"/floatingips?{query}")))
    path, move = f"/floatingips/{address['id']}", {"floatingip": {"port_id": second["id"]}}
    probe.ask("stale", "network", "PUT", path, move, headers={"if-match": "revision_number=99"}, wording=False)
    revision = probe.user.must("network", "GET", path)["floatingip"]["revision_number"]
    probe.ask("taken over", "network", "PUT", path, move, headers={"if-match": f"revision_number={revision}"})
    described = probe.ask("describe", "network", "PUT", path, {"floatingip": {"description": "d"}})["floatingip"]
    probe.note("still bound", described["port_id"] == second["id"])
    probe.operator.allow("address", 0)
    allocate("quota")
    probe.ask("delete its port", "network", "DELETE", f"/ports/{second['id']}")
    probe.note("outlives it", [each["port_id"] for each in probe.user.listing("network", "/floatingips")])
    probe.ask("release", "network", "DELETE", path)


def volumes(probe):
    def create(label, version=None, wording=True, **fields):
        body = {"volume": {"size": 1, **fields}}
        return probe.ask(label, "volume", "POST", "/volumes", body, version=version, wording=wording)

    root = {"boot_index": 0, "source_type": "image", "destination_type": "volume", "volume_size": 1}
    root |= {"uuid": probe.operator.smallest_server["imageRef"], "delete_on_termination": True}
    server = probe.create("boot from volume", imageRef="", block_device_mapping_v2=[root])
    volume_id = create("create", name="data", metadata={"k": "v", "l": "w"})["volume"]["id"]
    create("unknown type", volume_type="no")
    create("unknown zone", availability_zone="no")
    create("tags", version="3.70", wording=False, tags=["t"])
    create("long name", wording=False, name="n" * 256)
    path, attachments = f"/volumes/{volume_id}", f"{server}/os-volume_attachments"
    probe.reach("volume", path, "available")
    [boot] = probe.reach("compute", server, "ACTIVE")["os-extended-volumes:volumes_attached"]
    for text in ('{"k": "v"}', "{'k': 'v', 'l': 'w'}", '{"k": "v", "l": "x"}', '{"k": "V"}'):
        probe.note(text, len(probe.user.listing("volume", f"/volumes?metadata={quote(text)}")))
    probe.ask("unknown filter", "volume", "GET", "/volumes?colour=red", version="3.70")
    attachment = {"volumeAttachment": {"volumeId": volume_id}}
    probe.ask("attach", "compute", "POST", attachments, attachment)
    probe.reach("volume", path, "in-use")
    probe.ask("show", "volume", "GET", path)
    probe.ask("show the root", "volume", "GET", f"/volumes/{boot['id']}")
    probe.ask("show the server", "compute", "GET", server)
    probe.ask("attach again", "compute", "POST", attachments, attachment)
    probe.ask("delete in use", "volume", "DELETE", path)
    probe.ask("detach the root", "compute", "DELETE", f"{attachments}/{boot['id']}")
    probe.operator.allow("volume", 0)
    create("quota")
    held = {(each.kind, each.name): each for each in probe.operator.holdings()}
    probe.note(
        "held", {key: (h.status, bool(h.attached_to), h.dies_with_instance) for key, h in held.items() if h.name}
    )
    probe.note("dying", sorted(each.kind for each in held.values() if each.dies_with_instance))
    probe.operator.move_volume(held["volume", "data"], None)
    probe.ask("attach at 2.101", "compute", "POST", attachments, attachment, version="2.101")
    probe.reach("volume", path, "in-use")
    probe.operator.delete(held["instance", "x"])
    probe.note("left", [(each.name, each.status) for each in probe.operator.holdings()])
    probe.ask("delete", "volume", "DELETE", path)


def resize(probe):
    small, medium, too_big = (
        {"flavorRef": probe.id_of("compute", "/flavors", name)} for name in ("performance1-1", "Medium", "too-big")
    )
    path = f"/servers/{probe.operator.create_instance('x').id}"
    probe.act("same flavor", path, "resize", small)
    probe.act("unknown flavor", path, "resize", {"flavorRef": "no"})
    probe.act("nothing to confirm", path, "confirmResize")
    probe.act("no valid host", path, "resize", too_big)
    probe.note("has a fault", "fault" in probe.reach("compute", path, "ACTIVE"))
    probe.note_instance("after no valid host")

    probe.act("resize", path, "resize", medium)
    probe.note("fields", sorted(probe.reach("compute", path, "VERIFY_RESIZE")))
    probe.note_instance("unconfirmed")
    probe.note("cores", probe.user.must("compute", "GET", "/limits")["limits"]["absolute"]["totalCoresUsed"])
    probe.act("stop unconfirmed", path, "os-stop")
    probe.act("resize unconfirmed", path, "resize", small)
    probe.act("revert", path, "revertResize")
    probe.reach("compute", path, "ACTIVE")
    probe.note_instance("reverted")
    probe.operator.set_quota("compute", cores=1)
    probe.act("quota", path, "resize", medium)
    probe.operator.set_quota("compute", cores=2)

    probe.act("stop", path, "os-stop")
    launched_at = probe.reach("compute", path, "SHUTOFF")["OS-SRV-USG:launched_at"]
    probe.act("resize stopped", path, "resize", medium)
    server = probe.reach("compute", path, "VERIFY_RESIZE")
    probe.note("stopped", [server["OS-EXT-STS:power_state"], server["OS-SRV-USG:launched_at"] > launched_at])
    probe.act("confirm", path, "confirmResize")
    probe.reach("compute", path, "SHUTOFF")
    probe.note_instance("confirmed")
    probe.act("soft reboot when stopped", path, "reboot", {"type": "SOFT"})
    probe.act("hard reboot when stopped", path, "reboot", {"type": "HARD"})
    probe.reach("compute", path, "ACTIVE")
    probe.note_history(path)


def rebuild_and_reboot(probe):
    new, no_ssh = ({"imageRef": probe.id_of("image", "/images", name)} for name in ("cirros-next", "no-ssh"))
    path = probe.create("create", metadata={"k": "v"}, tags=["t"])
    addresses = probe.reach("compute", path, "ACTIVE")["addresses"]
    probe.act("unknown image", path, "rebuild", {"imageRef": NOTHING})
    probe.act("unknown key", path, "rebuild", {**new, "key_name": "no"})
    probe.act("key too early", path, "rebuild", {**new, "key_name": "my lab key"}, version="2.53", wording=False)
    probe.act("user data too early", path, "rebuild", {**new, "user_data": "YQ=="}, version="2.56", wording=False)
    for version, fields in {
        "2.67": {**no_ssh, "key_name": "my lab key", "user_data": "YQ=="},
        "2.93": {**new, "metadata": {"l": "w"}},
    }.items():
        reply = probe.act(f"rebuild at {version}", path, "rebuild", fields, version=version)["server"]
        probe.note(f"reply at {version}", [reply["image"]["id"] == fields["imageRef"], reply["user_data"]])
        server = probe.reach("compute", path, "ACTIVE")
        kept = [server["metadata"], server["tags"], server["key_name"], server["addresses"] == addresses]
        probe.note(f"kept at {version}", kept)
        probe.note_instance(f"rebuilt at {version}")
    probe.act("unknown reboot", path, "reboot", {"type": "GENTLE"}, wording=False)
    probe.act("soft reboot", path, "reboot", {"type": "SOFT"})
    probe.reach("compute", path, "ACTIVE")
    probe.act("stop", path, "os-stop")
    probe.reach("compute", path, "SHUTOFF")
    probe.act("rebuild stopped", path, "rebuild", new)
    probe.reach("compute", path, "SHUTOFF")
    probe.note_instance("rebuilt stopped")
    probe.act("start", path, "os-start")
    probe.reach("compute", path, "ACTIVE")
    probe.note_history(path)

    unplaced = probe.create("create unplaced", flavorRef=probe.id_of("compute", "/flavors", "too-big"))
    probe.reach("compute", unplaced, "ERROR")
    probe.act("rebuild unplaced", unplaced, "rebuild", new)
    probe.act("reboot unplaced", unplaced, "reboot", {"type": "HARD"})


def extend_and_reimage(probe):
    def extend(label, path, size, version=None):
        probe.ask(label, "volume", "POST", f"{path}/action", {"os-extend": {"new_size": size}}, version=version)

    root = {"boot_index": 0, "source_type": "image", "destination_type": "volume", "volume_size": 1}
    root |= {"uuid": probe.operator.smallest_server["imageRef"], "delete_on_termination": True}
    server = probe.create("boot from volume", imageRef="", block_device_mapping_v2=[root])
    [boot] = probe.reach("compute", server, "ACTIVE")["os-extended-volumes:volumes_attached"]
    image = {"imageRef": probe.id_of("image", "/images", "no-ssh")}
    probe.act("reimage too early", server, "rebuild", image, version="2.92")
    probe.act("reimage", server, "rebuild", image, version="2.93")
    probe.note("image", probe.reach("compute", server, "ACTIVE")["image"])
    probe.note_instance("reimaged")

    free, used = f"/volumes/{probe.operator.create_volume('free').id}", f"/volumes/{boot['id']}"
    extend("same size", free, 1)
    extend("free", free, 2)
    extend("in use too early", used, 3, "3.41")
    extend("in use", used, 3, "3.42")
    probe.note("sizes", [probe.reach("volume", *each)["size"] for each in ((free, "available"), (used, "in-use"))])
    probe.operator.set_quota("volume", gigabytes=6)
    extend("quota", free, 4)


def key_pairs(probe):
    def create(label, name="k", public_key=PUBLIC_KEY, **options):
        body = {"keypair": {"name": name, "public_key": public_key}}
        return probe.ask(label, "compute", "POST", "/os-keypairs", body, **options).get("keypair")

    several = f"{PUBLIC_KEY} mark=1\n{PUBLIC_KEY} \N{SNOWMAN}"
    probe.note("fingerprint", create("several keys", public_key=several)["fingerprint"])
    create("same name")
    create("dot in the name", "a.b", wording=False)
    create("not a key", "bad", "ssh-ed25519 AAAA")
    create("options first", "options", f"no-pty {PUBLIC_KEY}")
    listed = probe.ask("list", "compute", "GET", "/os-keypairs", version="2.1")["keypairs"]
    probe.note("stored", [row["keypair"]["public_key"] == several for row in listed if row["keypair"]["name"] == "k"])
    probe.ask("show", "compute", "GET", "/os-keypairs/k")
    probe.operator.allow("key", 0)
    create("quota", "more")
    probe.ask("delete", "compute", "DELETE", "/os-keypairs/k")
    probe.ask("delete again", "compute", "DELETE", "/os-keypairs/k")


def security_groups(probe):
    def group(label, **fields):
        body = {"security_group": {"name": "g", "description": "mark", **fields}}
        return probe.ask(label, "network", "POST", "/security-groups", body).get("security_group")

    def add(label, *rules, wording=True):
        rules = [{"security_group_id": first["id"], "direction": "ingress", **each} for each in rules]
        probe.ask(label, "network", "POST", "/security-group-rules", {"security_group_rules": rules}, wording=wording)

    def note_rules(label, group_id):
        fields = ("direction", "ethertype", "protocol", "port_range_min", "remote_ip_prefix", "normalized_cidr")
        shown = probe.ask(f"show {label}", "network", "GET", f"/security-groups/{group_id}")["security_group"]
        rules = shown["security_group_rules"]
        probe.note(label, sorted(str([*map(each.get, fields), bool(each["remote_group_id"])]) for each in rules))
        return rules

    def change(label, wording=True, **fields):
        return probe.ask(label, "network", "PUT", f"/ports/{port['id']}", {"port": fields}, wording=wording)

    note_rules("default", probe.id_of("network", "/security-groups", "default"))
    first, second = group("create"), group("same name")
    ssh = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22}
    add(
        "several",
        {**ssh, "remote_ip_prefix": "0.0.0.0/0"},
        {**ssh, "remote_ip_prefix": "10.0.0.5/24"},
        {**ssh, "remote_group_id": second["id"]},
        {"protocol": "udp", "port_range_min": 1, "port_range_max": 65535, "remote_ip_prefix": "10.0.0.5"},
        {"protocol": "icmp", "ethertype": "IPv6", "remote_ip_prefix": "::/0"},
    )
    add("one exists", {"protocol": "icmp"}, {**ssh, "protocol": "6"})
    add("twice in one request", {"protocol": "icmp"}, {"protocol": "icmp"})
    add("wrong family", {**ssh, "remote_ip_prefix": "::/0"})
    add("two sources", {**ssh, "remote_ip_prefix": "10.0.0.0/8", "remote_group_id": second["id"]})
    add("unknown source", {**ssh, "remote_group_id": NOTHING})
    add("backwards", {**ssh, "port_range_max": 21})
    rules = note_rules("rules", first["id"])
    probe.ask("delete a source", "network", "DELETE", f"/security-groups/{second['id']}")
    note_rules("without the source", first["id"])
    path = f"/security-group-rules/{next(each['id'] for each in rules if each['protocol'] == 'udp')}"
    probe.ask("delete a rule", "network", "DELETE", path)
    probe.ask("delete it again", "network", "DELETE", path)

    port = probe.user.make("network", "/ports", "port", {"network_id": probe.id_of("network", "/networks", "private")})
    change("join", security_groups=[first["id"]])
    probe.note("its ports", len(probe.user.listing("network", f"/ports?security_groups={first['id']}")))
    probe.ask("delete in use", "network", "DELETE", f"/security-groups/{first['id']}")
    change("stateless beside stateful", security_groups=[first["id"], group("stateless", stateful=False)["id"]])
    pairs = change("pairs", allowed_address_pairs=[{"ip_address": "10.1.0.0/24"}])["port"]["allowed_address_pairs"]
    probe.note("the port's MAC", pairs == [{"ip_address": "10.1.0.0/24", "mac_address": port["mac_address"]}])
    change("eleven pairs", allowed_address_pairs=[{"ip_address": f"10.1.0.{n}"} for n in range(1, 12)])
    change("multicast pair", wording=False, allowed_address_pairs=[{"ip_address": "224.0.0.18"}])
    change("pairs without port security", security_groups=[], port_security_enabled=False)

    used = probe.user.must("network", "GET", f"/quotas/{probe.user.project_id}/details")["quota"]
    probe.note("used", [used[name]["used"] for name in ("security_group", "security_group_rule")])
    probe.operator.set_quota("network", security_group_rule=used["security_group_rule"]["used"] + 1)
    add("rule quota", {"protocol": "icmp"}, {"protocol": "udp"})
    group("no quota for its egress rules")
    probe.operator.allow("firewall", 0)
    group("group quota")


def console_and_access(probe):
    def console(label, path, length):
        probe.note(f"text {label}", probe.act(label, path, "os-getConsoleOutput", {"length": length}).get("output"))

    probe.user.cloud.bare = True
    probe.operator.reset_access()
    probe.note("bare", probe.operator.shared())
    probe.user.make("compute", "/os-keypairs", "keypair", {"name": "k", "public_key": PUBLIC_KEY})
    group = probe.user.make("network", "/security-groups", "security_group", {"name": "g"})["id"]
    probe.operator.add_rule(group, protocol="tcp", port_range_min=22, port_range_max=23, remote_ip_prefix="127.0.0.0/8")
    probe.operator.add_rule(group, protocol="icmp", remote_group_id=group)
    image = probe.id_of("image", "/images", "no-ssh")
    path = probe.create("create", imageRef=image, key_name="k", security_groups=[{"name": group}, {"name": "default"}])
    probe.reach("compute", path, "ACTIVE")
    [held] = [each for each in probe.operator.holdings() if each.kind == "instance"]
    [host] = [each for each in probe.user.cloud.hosts() if each.id == held.id]
    assert host.access == probe.operator.access(held)
    assert host.access.keys == {(None, PUBLIC_KEY)}
    assert host.access.openings == {Opening("tcp", 22, 23, "127.0.0.0/8"), Opening("icmp", 0, 0, f"{held.ips[0]}/32")}
    probe.operator.print_to_console(held, "\x1b[31mred\r\n")
    for length in (None, 0, 3):
        console(f"{length} lines", path, length)
    unplaced = probe.create("create unplaced", flavorRef=probe.id_of("compute", "/flavors", "too-big"))
    probe.reach("compute", unplaced, "ERROR")
    console("unplaced", unplaced, 3)


def transcript(script, cloud):
    probe = Probe(cloud)
    probe.operator.reset()
    try:
        script(probe)
    finally:
        probe.operator.reset()
    assert probe.operator.holdings() == []
    return probe


@pytest.mark.parametrize(
    "script",
    [
        catalog,
        refused_creates,
        life_of_a_server,
        no_valid_host,
        floating_ips,
        volumes,
        resize,
        rebuild_and_reboot,
        extend_and_reimage,
        key_pairs,
        security_groups,
        console_and_access,
    ],
)
def test_the_simulator_answers_as_the_real_cloud_does(script):
    simulated = transcript(script, OpenStackSimulator(Settings()))
    with RealOpenStack.lease() as cloud:
        real = transcript(script, cloud)

    differences = [
        f"{label}: simulated {simulated.facts[label]}, real {fact}"
        for label, fact in real.facts.items()
        if simulated.facts[label] != fact
    ]
    differences += [
        f"{label}: only simulated {sorted(simulated.shapes[label] - fields)}"
        for label, fields in real.shapes.items()
        if simulated.shapes[label] - fields
    ]
    assert not differences, "\n".join(differences)
