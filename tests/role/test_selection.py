"""`all`, `expired` and `on_extra` through the role, where an unset variable must never delete a fleet."""

from __future__ import annotations

import time

from support.playbooks import on_localhost

SHOP = {"deployment": "shop"}
PRUNE = {**SHOP, "on_extra": "delete"}


def test_all_expired_and_extras_keep_the_inventory_file_up_to_date(stage):
    cloud, common = stage.cloud, {"inventory_file": "hosts.yml"}
    cloud.ok("brief", deployment="shop", expires_in=1)
    cloud.ok("bad, web1, extra", **SHOP)
    cloud.ok("theirs", deployment="other")
    time.sleep(2)  # Until `brief` has expired.
    stage.ssh.behave("bad", cloud_init="error")
    anywhere = stage.role(state="absent", **common)
    anywhere["vars"]["launch_options"] = {**SHOP, "all": True}
    uses = {
        "all": {"options": {**SHOP, "all": True, "max_unavailable": 3}, "state": "restarted"},
        "expired": {"options": {**SHOP, "expired": True}, "state": "absent"},
        "failed login": {"names": "web1, bad", "options": PRUNE, "wait_for": "cloud_init"},
        "prune": {"names": "web1, bad", "options": PRUNE},
    }
    tasks = [stage.role("theirs", options={"deployment": "other"}, wait_for="none", **common)]
    for label, variables in uses.items():
        hosts = "{{ (lookup('file', 'hosts.yml') | from_yaml).all.hosts | sort }}"
        tasks += [stage.attempt(label, **variables, **common), {"name": f"file {label}", "debug": {"msg": hosts}}]

    playbook_run = stage.play(on_localhost(*tasks, anywhere))

    seen = {label: stage.seen(playbook_run, label).result for label in uses}
    assert seen["all"].actions == {key: ["restart"] for key in ["bad", "brief", "extra", "web1"]}
    assert seen["expired"].outcomes == {"brief": "deleted"}
    assert (seen["failed login"].extras, seen["failed login"]["unreachable"]) == ({"extra": "skipped"}, ["bad"])
    assert (seen["prune"].extras, seen["prune"]["changed"], seen["prune"].failed) == ({"extra": "deleted"}, True, False)
    assert {label: playbook_run.result(f"file {label}")["msg"] for label in uses} == {
        "all": ["bad", "brief", "extra", "theirs", "web1"],
        "expired": ["bad", "extra", "theirs", "web1"],
        "failed login": ["bad", "extra", "theirs", "web1"],
        "prune": ["bad", "theirs", "web1"],
    }
    assert list(stage.listed()[0]) == list(cloud.instances()) == ["theirs"]


def test_each_refusal_sends_no_request(gce_stage):
    stage = gce_stage
    everything = {**SHOP, "all": True}
    teardowns = {
        "all cannot be combined with names": {"options": everything, "names": ""},
        "all cannot be combined with names or groups": {"options": everything, "names": [], "groups": []},
        "all needs deployment": {"options": {**everything, "deployment": ""}},
        "zone is given but blank": {"options": {**SHOP, "expired": True, "zone": None}},
    }
    uses = {
        **{text: {**variables, "state": "absent"} for text, variables in teardowns.items()},
        "the task names no instance": {"options": PRUNE},
        "cannot hold confirmed_ready": {"names": "web1", "options": {"confirmed_ready": []}},
    }
    defaults = {"group/hardened.cloud.gce": PRUNE}
    whole = stage.play(
        on_localhost(*(stage.attempt(text, **variables) for text, variables in uses.items())),
        on_localhost(stage.attempt("refused under serial", "web1"), serial=1, module_defaults=defaults),
    )
    limited = stage.play(
        on_localhost(stage.attempt("refused under --limit", "web1", options=PRUNE)), arguments=["--limit", "localhost"]
    )

    for playbook_run, texts in ((whole, [*uses, "refused under serial"]), (limited, ["refused under --limit"])):
        for text in texts:
            seen = stage.seen(playbook_run, text)
            assert text in seen.rescued
            assert (seen.result.causes, seen.result["changed"]) == ({("validate", "invalid_option")}, False)
    assert not stage.cloud.gateway.log
