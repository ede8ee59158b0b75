"""Reading `open_ports`, and cleaning a console."""

from __future__ import annotations

import ipaddress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._ansible.secrets import without_secrets
from ansible_collections.hardened.cloud.plugins.module_utils._engine.input.access import read_keys, read_rules
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.formatting import console_tail
from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.rules import labels

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)


def read(**entry):
    errors = []
    rules = read_rules([{"from" if key == "source" else key: value for key, value in entry.items()}], errors.append)
    return " ".join(each.message for each in errors) or labels(rules)


@pytest.mark.parametrize(
    "port", ["22, 80-90", [22, "80-90"], " 022 ,80 - 90,\r\n", "['22', '80:90']", "22\n80\u201390"]
)
@pytest.mark.parametrize("source", ["::1, deployment", ["0:0::1/128", "Deployment"], "::1 DEPLOYMENT\r\n"])
def test_each_spelling_gives_the_same_rules(port, source):
    assert read(port=port, protocol=" UDP ", source=source) == [
        f"udp {ports} from {each}" for ports in ("22", "80-90") for each in ("::1/128", "deployment")
    ]


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({"port": 22, "source": " , "}, "from is missing or blank"),
        ({"port": 22, "source": "10.0.0.5/24"}, "the address 10.0.0.5 or the network 10.0.0.0/24"),
        ({"port": 22, "source": "0.0.0.0"}, "no host's address"),
        ({"port": 22, "source": "fe80::1%eth0"}, "not an address"),
        ({"port": "90-80", "source": "::/0"}, "not a port"),
        ({"port": 65536, "source": "::/0"}, "not a port"),
        ({"source": "::/0"}, "has no port"),
        ({"port": 8, "protocol": "icmp", "source": "::/0"}, "icmp has no ports"),
        ({"port": 22, "protocol": "all", "source": "::/0"}, "not a protocol"),
        ({"port": list(range(1, 502)), "source": "::/0, 0.0.0.0/0"}, "more than 1,000"),
    ],
)
def test_a_mistake_is_named(entry, words):
    assert words in read(**entry)


@pytest.mark.parametrize("separator", ["\n", "\r\n\r\n# Bob\r\n", ",", ", ", "; "])
def test_each_key_counts_whatever_separates_them(separator):
    keys = ('from="10.0.0.1,10.0.0.2" ssh-ed25519 AAAAC3Nz Ann, at home', "ssh-rsa AAAAB3==", "sk-ssh-ed25519@x AAAAG")

    assert read_keys(separator.join(keys), pytest.fail) == keys


def test_a_key_never_passes_for_another_keys_comment_or_loses_its_options():
    errors = []

    read_keys("ssh-rsa AAAAB3== ann, restrict ssh-ed25519 AAAAC3Nz bob", errors.append)

    assert [each.message for each in errors] == ["authorized_keys has several keys in one line."]


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("0129.:-/, a[]'"), st.lists, max_leaves=4
)


@seeded
@given(values | st.integers(1, 99), values | st.ip_addresses().map(str))
def test_any_input_gives_an_error_or_valid_rules(port, source):
    errors = []

    rules = read_rules([{"port": port, "from": source}], errors.append)

    assert errors or rules
    assert all(1 <= each.first_port <= each.last_port <= 65535 for each in rules)
    assert all(str(ipaddress.ip_network(each.source)) == each.source for each in rules)


@seeded
@given(st.text(), st.integers(1, 5))
def test_a_console_is_printable_and_bounded(text, count):
    lines = console_tail(text * 40, count).split("\n")

    assert len(lines) <= count
    assert all(len(line) <= 500 and line.replace("\t", "").isprintable() for line in lines)


def test_a_console_shows_no_part_of_the_tasks_private_values():
    user_data = "#cloud-config\npassword: hunter2-hunter2\nruncmd:\n  - register --with 7f3a9c1d\n"
    group = {"metadata": {"db_token": "t0ken-t0ken", "role": "a-web-server"}, "root_pass": "Sesame-open-1"}
    console = "QUJD\n-----END OPENSSH PRIVATE KEY-----\nset hunter2-hunter2\n+ register --with 7f3a9c1d\n"
    console += "t0ken-t0ken Sesame-open-1 a-web-server"

    shown = without_secrets(console, {"user_data": user_data, "groups": [group]})

    assert shown == "********-----\nset ********\n+ ********\n******** ******** a-web-server"
