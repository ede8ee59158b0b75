"""The tests whose requests or results depend on a race. Only their error codes and resource counts are compared."""

from __future__ import annotations

_QUOTA = "Concurrent requests compete for the last of a quota."
_REFUSED = "The cloud turns away some of many concurrent creates, and those are sent again."
_FAILURE = "A failure ends the run while other steps are under way."

RACY = {
    "test_a_403_is_waited_out_as_a_rate_limit_but_not_as_a_refusal": _REFUSED,
    "test_a_bug_of_ours_comes_with_its_traceback": _FAILURE,
    "test_a_snapshot_leaves_out_what_the_run_has_finished": _REFUSED,
    "test_a_rollback_spares_the_instance_and_the_volume_that_were_there_before": _QUOTA,
    "test_a_shared_core_quota_that_may_fit_is_left_to_the_cloud": _QUOTA,
    "test_a_volume_that_fails_is_rolled_back_with_all_else": _FAILURE,
    "test_an_address_that_cannot_be_marked_is_released_or_named": "Any of the address's tags may be sent first.",
    "test_creates_that_draw_a_408_all_come_up_once": _REFUSED,
    "test_keep_tells_what_exists_and_a_rerun_finishes": _QUOTA,
    "test_many_equal_errors_are_told_once": _QUOTA,
    "test_not_waiting_leaves_the_rest_to_a_rerun": "A teardown that does not wait may still see the volume.",
    "test_reused_addresses_are_neither_shared_nor_stolen": "Two controllers reach for the same addresses at once.",
    "test_rollbacks_remove_only_what_the_run_made": _QUOTA,
    "test_sixty_names_come_up_within_the_rate_limits": _REFUSED,
    "test_the_same_names_end_as_one_instance_each": "Two controllers create the same instances at once.",
}


def why_racy(test: str) -> str | None:
    return RACY.get(test.partition("::")[2].partition("[")[0])
