"""`msg` stays short, whatever happened to however many names."""

from __future__ import annotations

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.desired import DesiredInstance, Goal
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import (
    Code,
    ErrorDetail,
    InstanceError,
    Stage,
    error_record,
)
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.formatting import format_errors
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.request import Request
from ansible_collections.hardened.cloud.plugins.module_utils._engine.result.instances import Mode
from ansible_collections.hardened.cloud.plugins.module_utils._engine.result.message import format_message
from ansible_collections.hardened.cloud.plugins.module_utils._engine.result.outcomes import Outcome
from support.results import MOST_LINES

# Those that one launch can end in together.
OUTCOMES = ("created", "updated", "unchanged", "partial", "failed", "rolled_back", "unknown")


def error(name, message, code=Code.PROVIDER):
    return error_record(InstanceError(name, Stage.CREATE, ErrorDetail(code, message)))


@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.integers(1, 300), st.text(min_size=1), st.text(), st.integers(1, 100))
def test_the_message_is_short(count, stem, words, repeats):
    names = [f"{stem * repeats}{number}" for number in range(count)]
    summary = {outcome.value: [] for outcome in Outcome}
    summary.update({outcome: names[index :: len(OUTCOMES)] for index, outcome in enumerate(OUTCOMES)})
    result = {
        "names": names,
        "summary": summary,
        "instances": [],
        "errors": [error(name, f"Cause {index}:\n{words * repeats}") for index, name in enumerate(names)],
        "leftovers": [{"kind": "instance", "id": "1", "name": name, "instance": name} for name in names],
        "kept": [],
        "extra": [],
        "unconfirmed": [],
        "shortfall": [],
    }

    teardown = Request(instances=(DesiredInstance("web", None, "", goal=Goal.ABSENT),))

    lines = format_message(result, teardown, Mode.APPLIED, []).splitlines()

    assert len(lines) <= MOST_LINES
    assert max(map(len, lines)) < 1200
    assert lines[-1].startswith("Fix the error")


def test_errors_that_differ_only_in_names_and_ids_are_shown_once():
    errors = [
        error(f"web{n}", f"Build of web{n} (0c9b8a7d-6e5f-4a3b-2c1d-0e9f8a7b6c5{n}) at 10.0.0.{n} failed.")
        for n in range(9)
    ]

    (line,) = format_errors(errors)

    assert line.startswith("- web0, web1, web2, web3, web4, web5 and 3 more, in the create step:\n  Build of web0 ")


def test_two_missing_things_are_two_errors():
    assert len(format_errors([error("a", f"There is no image {n}.", Code.NOT_FOUND) for n in (100001, 100002)])) == 2
