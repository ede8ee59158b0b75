"""A value that YAML or an empty variable has changed is read as it always was, and a warning says how."""

from __future__ import annotations

import pytest


@pytest.mark.parametrize(
    ("given", "read"), [("", "default"), (None, "default"), (1.10, "1.1"), (False, "False"), (8, "8")]
)
def test_a_deployment_that_is_not_text_is_read_with_a_warning(linode, given, read):
    launched = linode.ok("web1", deployment=given)
    found = linode.info(all=True, deployment=given)
    quoted = linode.ok("web1", deployment=read, state="absent")

    for result in (launched, found):
        assert "deployment" in str(result["warnings"])
        assert f"'{read}" in str(result["warnings"])
    assert not quoted.get("warnings")
    assert quoted.outcomes == {"web1": "deleted"}
    assert linode.held() == []


def test_groups_and_volume_names_get_the_same_warning(simulator):
    groups = [
        {"names": "web1", "group": 1.10, "data_volumes": [{"name": True, "size": 10}]},
        {"names": "web2", "group": " "},
    ]

    result = simulator.ok(groups=groups, check=True)

    assert [each["group"] for each in result["instances"]] == ["1.1", None]
    for words in ("group was given as a number", "name was given as a boolean", "group is blank"):
        assert words in str(result["warnings"])


def test_a_reference_may_end_in_a_newline_as_a_commands_output_does(simulator):
    options = {**simulator.profile.location, **simulator.profile.shape}

    simulator.ok("web1", **{key: f"{value}\n" for key, value in options.items() if isinstance(value, str)})

    assert list(simulator.instances()) == ["web1"]
    assert not simulator.ok("web1")["changed"]


def test_names_as_the_text_of_a_tuple(simulator):
    simulator.ok("('web1', 'web2')")

    assert sorted(simulator.instances()) == ["web1", "web2"]
