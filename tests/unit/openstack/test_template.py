"""The validation of a group's options."""

from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.interface import Group
from ansible_collections.hardened.cloud.plugins.module_utils._providers.openstack.template import Nic, read_template


def read(**options):
    errors = []
    return read_template(Group(None, ("web",), "", options, ()), errors.append), [each.message for each in errors]


@pytest.mark.parametrize(
    "nics",
    [
        [{"net-name": "a", "fixed_ip": "10.0.0.5"}, {"port-id": "p", "tag": "t"}],
        [{"uuid": "a", "v4-fixed-ip": " 10.0.0.5 ", "tag": None}, {"port": "p", "tag": "t"}],
        ["net-name=a", " v4-fixed-ip=10.0.0.5", "port-name=p", "tag=t", ""],
        ["Net_Id = a, fixed-ip=10.0.0.5, port-id=p, tag=t,"],
    ],
)
def test_the_forms_of_nics_mean_the_same(nics):
    template, errors = read(nics=nics)

    assert (template.nics, errors) == ((Nic(network="a", fixed_ip="10.0.0.5"), Nic(port="p", tag="t")), [])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"nics": ["private"]}, "'private' is not a valid key. The keys are net-id"),
        ({"nics": ["net-name="]}, "either a network or a port"),
        ({"nics": [{"net-id": "a", "port-id": "p"}]}, "either a network or a port"),
        ({"nics": [{"port-id": "p", "fixed_ip": "10.0.0.5"}]}, "cannot have a fixed_ip"),
        ({"nics": ["net-id=a,v4-fixed-ip=10.0.0.5,v6-fixed-ip=fd00::5"]}, "takes one fixed_ip"),
        ({"nics": ["net-id=a,fixed_ip=10.0.0"]}, "'10.0.0' does not appear"),
        ({"nics": ["net-id=a,allowed_address_pairs=224.0.0.18"]}, "multicast"),
        ({"nics": ["net-id=a,allowed_address_pairs=vip"]}, "'vip' does not appear"),
        ({"nics": [{"net-id": "a", "allowed_address_pairs": [{"ip": "10.0.0.5"}]}]}, "needs ip_address"),
        ({"nics": [{"uuid": "a", "allowed_address_pairs": {"ip_address": "::1", "mac_address": 7}}]}, "not a unicast"),
        ({"nics": ["net-id=a"], "network": "a"}, "cannot both be given"),
        ({"floating_ips": "10.0.0.1, 10.0.0.2"}, "which name gets which"),
        ({"floating_ips": {"web": "public"}}, "'public' does not appear"),
        ({"tags": ("a/b",)}, "not a valid tag"),
        ({"tags": ("t" * 61,)}, "not a valid tag"),
        ({"tags": tuple(map(str, range(51)))}, "at most 50 tags"),
        ({"metadata": {"a/b": "c"}}, "not a valid metadata key"),
        ({"metadata": {"Hardened.Cloud": None}}, "ownership mark"),
        ({"metadata": {"a": "v" * 256}}, "longer than 255"),
        ({"description": "d" * 256}, "at most 255"),
        ({"description": "two\nlines"}, "one line"),
        ({"user_data": "u" * 49150}, "49,149 bytes"),
        ({"volume_size": 0}, "at least 1 GB"),
    ],
)
def test_invalid_options_are_named(options, expected):
    (detail,) = read(**options)[1]

    assert expected in detail


@pytest.mark.parametrize(
    "nics",
    [
        [{"net-id": "a", "allowed_address_pairs": [{"ip_address": "10.0.0.5", "mac_address": None}, "FD00::/64"]}],
        [{"net-id": "a", "Allowed-Address-Pairs": " 10.0.0.5/32;\r\nfd00::/64, 10.0.0.5 "}],
        ["net-id=a,allowed_address_pairs=10.0.0.5,fd00::/64"],
        ["net-id=a", "allowed-address-pairs=10.0.0.5", " fd00::/64"],
    ],
)
def test_the_forms_of_allowed_address_pairs_mean_the_same(nics):
    template, errors = read(nics=nics)

    assert (template.nics[0].allowed_address_pairs, errors) == ((("10.0.0.5", None), ("fd00::/64", None)), [])


def test_nova_needs_one_key_without_options():
    errors = []
    read_template(Group(None, ("web",), "", {}, (), ("no-pty ssh-rsa AAAA",)), errors.append)

    assert ["one key with no options" in each.message for each in errors] == [True]


def test_values_at_novas_limits_are_accepted():
    tags = tuple(f"{number:60}" for number in range(50))
    description = "no\N{NO-BREAK SPACE}break".ljust(254) + "\n"

    assert not read(tags=tags, metadata={"k" * 255: "v" * 255}, description=description, user_data="u" * 49149)[1]
