"""Rolls through the role: a batch goes down only when the one before it has accepted a login."""

from __future__ import annotations

import yaml

from support.playbooks import on_localhost

# A host without SSH is retried until the deadline, which must leave the other hosts time on a busy machine.
PATIENCE = 10
FILE = {"inventory_file": "hosts.yml"}


def batches(cloud):
    """The names that the cloud's own record shows down together, in order."""
    found = []
    for each in sorted(cloud.operator.disruptions(), key=lambda each: each.began):
        if found and each.began < max(other.ended for other in found[-1]):
            found[-1].append(each)
        else:
            found.append([each])
    return [sorted({each.name for each in batch}) for batch in found]


def show_file(label, path):
    return {"name": label, "debug": {"msg": {"text": f"#\n{{{{ lookup('file', '{path}') }}}}"}}}


def shown_keys(stage, playbook_run, label):
    names = {f"{stage.cloud.profile.provider}-{each.id}": name for name, each in stage.cloud.instances().items()}
    lines = playbook_run.result(label)["msg"]["text"].splitlines()[1:]
    return {names[line.split()[0]]: line for line in lines}


def test_an_image_without_ssh_costs_one_batch_and_a_good_image_repairs_that_batch_first(openstack_stage):
    stage, cloud = openstack_stage, openstack_stage.cloud
    names, broken = ["c1", "w1", "w2", "w3"], ["w1", "w2"]
    volumes = [{"name": "data", "size": 1, "keep": False}]
    images = {
        "launch": ("cirros", "cirros"),
        "broken": ("cirros", "no-ssh"),
        "still broken": ("cirros", "no-ssh"),
        "back": ("cirros", "cirros"),
        "broken again": ("cirros", "no-ssh"),
        "forward": ("cirros-next", "cirros-next"),
    }
    tasks = []
    for label, (control, workers) in images.items():
        groups = [
            {"group": "control", "names": "c1", "image": control},
            {"group": "workers", "names": "w[1:3]", "image": workers, "max_unavailable": 2, "data_volumes": volumes},
        ]
        options = {"on_drift": "replace", **cloud.profile.address}
        variables = {"wait_timeout": PATIENCE if workers == "no-ssh" else 60, "on_failure": "rollback_all", **FILE}
        tasks += [
            stage.attempt(label, groups=groups, options=options, inventory_groups=label.replace(" ", "_"), **variables),
            show_file(f"keys {label}", stage.known_hosts),
            show_file(f"file {label}", stage.file),
        ]

    playbook_run = stage.play(on_localhost(*tasks), stage.visit("forward"))

    seen = {label: stage.seen(playbook_run, label) for label in images}
    assert {label: list(each.result.outcomes.values()) for label, each in seen.items()} == {
        "launch": ["created"] * 4,
        "broken": ["unchanged", "replaced", "replaced", "skipped"],
        "still broken": ["unchanged", "unchanged", "unchanged", "skipped"],
        "back": ["unchanged", "replaced", "replaced", "updated"],  # The mark of w3 no longer says that it is queued.
        "broken again": ["unchanged", "replaced", "replaced", "skipped"],
        "forward": ["replaced"] * 4,
    }
    for label, each in seen.items():
        failed = broken if "broken" in label else []
        assert each.errors == {(name, "port", "timeout") for name in failed}, each.result["msg"]
        assert each.result["unreachable"] == each.result["unconfirmed"] == failed
        listed = yaml.safe_load(playbook_run.result(f"file {label}")["msg"]["text"])["all"]["hosts"]
        usable = [name for name in names if name not in failed]
        assert sorted(each.groups[label.replace(" ", "_")]) == sorted(listed) == each.result["reachable"] == usable
    assert "Replaced: w1, w2.\nUnchanged: c1.\nSkipped: w3." in seen["broken"].rescued
    assert not any(seen["still broken"].result.actions.values())
    assert seen["forward"].result.actions == {key: ["replace"] for key in names}
    assert seen["forward"].result["msg"].startswith("Replaced: c1, w1, w2, w3.\n")

    down = batches(cloud)
    assert ({name for batch in down[:-2] for name in batch}, down[-2:]) == (set(broken), [["c1"], ["w3"]])
    wipes = {name: sum(each.wipes for each in cloud.operator.disruptions() if each.name == name) for name in names}
    assert wipes == {"c1": 1, "w1": 4, "w2": 4, "w3": 1}
    assert {each.image for each in cloud.held("instance")} == {"cirros-next"}
    launched = seen["launch"].result["instances"]
    assert stage.ids() == {(each["kind"], each["id"]) for one in launched for each in one["resources"]}

    keys = {label: shown_keys(stage, playbook_run, f"keys {label}") for label in images}
    kept = {label: [name for name in names if each.get(name) == keys["launch"][name]] for label, each in keys.items()}
    assert kept == {**{label: ["c1", "w3"] for label in images}, "launch": names, "forward": []}
    stage.assert_visited(playbook_run, names)


def test_one_result_describes_a_roll_a_new_instance_and_a_prune(gce_stage):
    """The options come from module_defaults, and ssh's own settings choose a file of hashed host keys."""
    stage, cloud = gce_stage, gce_stage.cloud
    stage.config.write_text(f'UserKnownHostsFile "{stage.known_hosts}"\nHashKnownHosts yes\n')
    shop = {"deployment": "shop", "public_ip": True, "data_volumes": [{"name": "data", "size": 10}]}
    common = {"known_hosts_file": None, **FILE}
    newer = {**shop, "image_family": "debian-13"}
    defaults = {"hardened.cloud.gce_instance": {"on_drift": "replace", "on_extra": "delete"}}
    roll = {"names": "new, web[1:2]", "options": newer, **common}

    playbook_run = stage.play(
        on_localhost(stage.role("web[1:3]", options=shop, **common)),
        on_localhost(stage.attempt("check", **roll), module_defaults=defaults, check_mode=True),
        on_localhost(stage.attempt("roll", **roll), module_defaults=defaults),
        on_localhost(stage.attempt("no wait", "web1", options=newer, state="replaced", wait_for="none", **common)),
        stage.visit("new,web1,web2"),
    )

    predicted, result = (stage.seen(playbook_run, label).result for label in ("check", "roll"))
    assert result.actions == predicted.actions == {"new": ["create"], "web1": ["replace"], "web2": ["replace"]}
    assert (result["summary"], result["kept"]) == (predicted["summary"], predicted["kept"])
    assert (result.extras, result["summary"]["deleted"], result["unconfirmed"]) == ({"web3": "deleted"}, ["web3"], [])
    assert [each["instance"] for each in result["kept"]] == ["web3"]
    created = {name: {each["created"] for each in result.of(name)["resources"]} for name in result["names"]}
    assert created == {"new": {True}, "web1": {False}, "web2": {False}}
    assert result["msg"].startswith("Created: new.\nReplaced: web1, web2.\nDeleted: web3.\nKept")
    assert batches(cloud) == [["web1"], ["web2"], ["web1"]]
    held = cloud.instances()
    assert {name: host["ansible_host"] in held[name].ips for name, host in stage.listed()[0].items()} == dict.fromkeys(
        ["web1", "web2", "new"], True
    )
    stage.assert_visited(playbook_run, held)


def test_a_failure_in_a_later_batch_rolls_back_only_what_is_new(nova):
    """Also: the play has two hosts, and a name that looks like a range is confirmed as it is."""
    stage, cloud = nova, nova.cloud
    odd = "db[1],x"
    groups = [{"names": [{"literal": odd}, "doomed", "last", "new"]}]
    cloud.ok([{"literal": odd}, "doomed", "last", "extra"], deployment="shop", auto_ip=True)
    before, doomed = stage.ids(), cloud.instances()["doomed"].id

    def refuse(request, forward):
        is_doomed = request.path.endswith(f"{doomed}/action")
        return cloud.backend.trouble("refused", request) if is_doomed else forward(request)

    cloud.gateway.interceptors.append(refuse)
    options = {"deployment": "shop", "auto_ip": True, "on_extra": "delete"}
    task = stage.attempt("seen", groups=groups, options=options, state="replaced", on_failure="rollback_all")

    playbook_run = stage.play(on_localhost(task, hosts="one,two"), arguments=["-i", "one,two,"])

    result = stage.seen(playbook_run, "seen").result
    assert playbook_run.results("seen")["two"]["msg"]["result"] == result
    assert result.outcomes == {odd: "replaced", "doomed": "partial", "last": "skipped", "new": "rolled_back"}
    assert [each["name"] for each in result["errors"]] == ["doomed"]
    assert (result.extras, result["reachable"]) == ({"extra": "skipped"}, [odd, "last"])
    assert (stage.ids(), batches(cloud)) == (before, [[odd]])
