"""A cloud that goes away in the middle of a run."""

from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.capabilities import Rate
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code, Effect
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.observed import Kind
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.plan import Action
from unit.engine.memory_cloud import refusal
from unit.engine.worlds import Setting, World


@pytest.mark.parametrize(
    ("policy", "outcome", "made"), [("keep", "created", ["web1", "web2"]), ("rollback_all", "skipped", ["web1"])]
)
def test_a_queued_name_follows_the_policy_after_another_was_lost_in_an_outage(policy, outcome, made):
    one_at_a_time = {(Action.CREATE, Kind.INSTANCE): Rate(1, 100)}
    world = World(Setting({"web1": "nothing", "web2": "nothing"}, rates=one_at_a_time, boot_seconds=20))
    began, listed = world.runtime.now(), world.cloud.listed

    def listed_but_for_an_outage(kind):
        if 5 < world.runtime.now() - began < 80:
            raise refusal(Code.PROVIDER, "Bad gateway.", Effect.OUTCOME_UNKNOWN)
        return listed(kind)

    world.cloud.listed = listed_but_for_an_outage

    result = world.run({"on_failure": policy, "timeout": 25})

    assert result.outcomes == {"web1": "unknown", "web2": outcome}
    assert sorted(world.after[key].name for key in world.after.keys() - world.before.keys()) == made


def test_undo_fails_the_name_whose_id_the_run_never_learnt():
    world = World(Setting({"web1": "nothing", "web2": "nothing"}))
    cut_off = world.run({"concurrency": 1}, {("write", 2): "gone"})
    assert (cut_off.of("web1")["id"] is None, cut_off.of("web2")["id"] is None) == (False, True)

    undone = world.run({"state": "absent", "undo": cut_off})

    (survivor,) = world.after.keys() - world.before.keys()
    assert undone.outcomes == {"web1": "deleted", "web2": "partial"}
    assert [each["id"] for each in undone["leftovers"]] == [survivor]
    assert "does not list the id" in undone["msg"]


def test_undo_in_another_region_is_refused():
    world = World(Setting({"web1": "nothing"}))
    launched = world.run({})
    launched.of("web1")["location"] = "there"

    undone = world.run({"state": "absent", "undo": launched})

    assert undone.causes == {("preflight", "invalid_option")}
    assert not world.provider.writes
