from __future__ import annotations

import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code, Stage
from ansible_collections.hardened.cloud.plugins.module_utils._login.client import GREETING, Route
from ansible_collections.hardened.cloud.plugins.module_utils._login.diagnosis import diagnose_banner, diagnose_login
from ansible_collections.hardened.cloud.plugins.module_utils._login.model import Problem, Ready, Target
from ansible_collections.hardened.cloud.plugins.module_utils._login.process import Output
from ansible_collections.hardened.cloud.plugins.module_utils._login.report import build_result
from ansible_collections.hardened.cloud.plugins.module_utils._login.targets import read_target, target_problem
from support.results import MOST_LINES

ROUTE = Route.parse("hostname 10.0.0.1\nport 22\nproxyjump gate\n")
SEEDED = settings(derandomize=True, deadline=None, max_examples=200)


@pytest.mark.parametrize("address", [" 10.0.0.1\r\n", "[2001:db8::1]", "fe80::1%eth0", "Web_1.example.com.", "1a"])
def test_addresses_as_people_write_them(address):
    assert target_problem(read_target({"name": "a", "address": address})) is None


@pytest.mark.parametrize(
    ("address", "says"),
    [
        *((text, "no address") for text in (None, " ", "None")),
        *((text, "masked") for text in ("1********.1", "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER", "1$REDACTED$")),
        *((text, "neither") for text in ("-v", "me@a", "a:22", "10.1", "010.0.0.1", "0.0.0.0", "::1%$(x)", "a\nb")),
    ],
)
def test_other_addresses_are_refused_with_the_cause(address, says):
    assert says in target_problem(read_target({"name": "a", "address": address})).message


@SEEDED
@given(st.text("a1.:-%_ $`;'\"\n,*[]|\\", max_size=4), st.booleans())
def test_what_is_admitted_means_nothing_to_a_shell_or_to_getopt(text, as_alias):
    target = Target("a", "a", text) if as_alias else Target("a", text)
    if text and target_problem(target) is None:
        assert shlex.quote(text) == text
        assert text[0] != "-"


@SEEDED
@given(st.sampled_from([None, 0, 1, 127, 255]), st.text(), st.text(), st.booleans())
def test_nothing_but_the_greeting_is_a_login(status, stdout, stderr, ask_cloud_init):
    verdict = diagnose_login(Output(status, f"{stdout} echo {GREETING}", stderr), ROUTE, ask_cloud_init=ask_cloud_init)
    assert isinstance(verdict, Problem)
    assert verdict.message.isprintable()


def test_the_banner_of_a_bastion_is_not_the_hosts():
    log = "debug1: Remote protocol version 2.0\ndebug1: Authenticating to {}:22 as 'me'\n"
    assert isinstance(diagnose_banner(Output(255, "", log.format("gate")), ROUTE), Problem)
    assert diagnose_banner(Output(255, "", log.format("10.0.0.1")), ROUTE) == Ready()


def message(text, address="10.0.0.{}"):
    targets = [Target(f"web{n}", address.format(n)) for n in range(200)]
    verdicts = {target: Problem(Stage.LOGIN, Code.AUTH, text(target), "Fix it.") for target in targets}
    result = build_result(verdicts, None, until="login", check_mode=False)
    assert [error["message"] for error in result["errors"]] == [text(target) for target in targets]
    return result["msg"].splitlines()


@pytest.mark.parametrize("address", ["10.0.0.{}", "2001:db8::{:x}", "2001:db8:0:1:f816:3eff:fe00:{:x}", "web{}.lab"])
def test_equal_errors_are_told_once(address):
    assert message(lambda target: f"me@{target.address}: Permission denied", address) == [
        "0 of 200 hosts accepted a login.",
        "- web0, web1, web2, web3, web4, web5 and 194 more, in the login step:",
        f"  me@{address.format(0)}: Permission denied.",
        "  Fix it.",
    ]


def test_two_hundred_different_errors_fit_a_screen():
    lines = message(lambda target: f"Unit {target.name[3:]} is unwell")
    assert len(lines) <= MOST_LINES
    shown = sum("is unwell" in line for line in lines)
    assert shown > 0
    assert str(200 - shown) in lines[-1]
