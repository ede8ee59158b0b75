"""Names and variables stay text, and the inventory file keeps all that is not this run's."""

from __future__ import annotations

import json
import re
from concurrent.futures import ProcessPoolExecutor

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.action import role_inventory_file
from support.playbooks import on_localhost

ODD_NAMES = ["{{ 7*7 }}", 'it\'s "x"', "$(x)", "../x", "a b", "123", "yes", "1.10", "a: b", "é"]
BY_HAND = """\
# Ours, by hand.
all:
  vars:
    ntp: '{{ site }}.example.com'  # Templated.
    password: !vault |
      $ANSIBLE_VAULT;1.1;AES256
      6162
    mode: 0644
    note: "# no comment"
  children:
    # The databases.
    db:
      hosts:
        db[1:3]:
web:
  hosts:
    legacy: {ansible_host: 192.0.2.1}
# The end.
"""


def host(name, *groups, **variables):
    return {"name": name, "groups": groups, "ansible_host": "192.0.2.9", **variables}


def update(path, hosts=(), gone=(), groups=()):
    return role_inventory_file.update(
        path.resolve(), hosts, dict.fromkeys(gone, ("linode", None)), groups, check_mode=False
    )


def test_odd_names_and_variables_stay_text(nova):
    stage = nova
    # Data read by a lookup is not a template.
    given = {"names": [{"literal": name} for name in ODD_NAMES], "texts": [*ODD_NAMES, "db[1]", "web:22", "{# x"]}
    (stage.directory / "given.json").write_text(json.dumps(given))
    data = "{{{{ (lookup('file', 'given.json') | from_json).{} }}}}".format
    show = {"name": "show", "debug": {"msg": {"name": "{{ [inventory_hostname] }}", "texts": "{{ texts }}"}}}
    plays = [stage.visit("launched"), {"hosts": "launched", "gather_facts": False, "tasks": [show]}]

    first = stage.play(
        on_localhost(
            stage.attempt("refused", ["web:22", "db[1]", "localhost", "fine"], inventory_file="hosts.yml"),
            stage.role(data("names"), host_vars={"texts": data("texts")}, inventory_file="hosts.yml"),
            stage.role("db[1]", inventory_groups="no_file", wait_for="none"),
        ),
        *plays,
        stage.visit("no_file", "no file"),
    )
    refused = stage.seen(first, "refused")
    assert refused.errors == {(name, "validate", "invalid_name") for name in ("web:22", "db[1]", "localhost")}
    assert set(stage.cloud.instances()) == {*ODD_NAMES, "db[1]"}
    stage.assert_visited(first, ["db[1]"], "no file")
    for playbook_run in (first, stage.play(*plays, arguments=["-i", stage.file])):
        stage.assert_visited(playbook_run, ODD_NAMES)
        shown = {name: each["msg"] for name, each in playbook_run.results("show").items()}
        assert shown == {name: {"name": [name], "texts": given["texts"]} for name in ODD_NAMES}


def test_a_teardown_removes_only_its_own_entries(stage):
    entries = {"web1": "us-east", "web2": "us-east", "already-gone": "us-east", "elsewhere": "eu-central"}
    assert stage.cloud.profile.location == {"region": "us-east"}
    stage.cloud.ok("web1, web2, elsewhere")
    stage.file.write_text(BY_HAND)
    place = {"hardened_provider": "linode"}
    update(stage.file, [host(name, "web", **place, hardened_location=region) for name, region in entries.items()])
    stage.play(
        on_localhost(
            stage.role("web1, already-gone, elsewhere", state="absent", inventory_file="hosts.yml"),
            stage.attempt("refused", "web2, -bad-", state="absent", inventory_file="hosts.yml"),
        )
    )
    assert list(stage.cloud.instances()) == ["web2"]
    text = stage.file.read_text()
    assert {name: text.count(f"{name}:") for name in entries} == {
        "web1": 0,
        "web2": 2,
        "already-gone": 0,
        "elsewhere": 2,
    }
    assert [line for line in text.splitlines() if line in BY_HAND.splitlines()][:9] == BY_HAND.splitlines()[:9]


def test_a_vaulted_value_stays_vaulted_and_other_text_gets_a_warning(stage):
    """Fails if one of the vault internals that _role/vaulted.py uses stops working."""

    def encrypted(text, password=b"open"):
        return VaultLib().encrypt(text, VaultSecret(password)).decode()

    values = {"sudo": encrypted("sud0-s3cret"), "of_another_vault": encrypted("unread", b"other")}
    lines = (f"{name}: !vault |\n  " + text.replace("\n", "\n  ") + "\n" for name, text in values.items())
    (stage.directory / "values.yml").write_text("".join(lines))
    (stage.directory / "whole.yml").write_text(encrypted("token: t0ken"))
    (stage.directory / "password").write_text("open")
    vault = ["--vault-password-file", "password"]
    kept = {"secret": "{{ sudo }}", "users": [{"password": "{{ sudo }}"}], "tier": 1}
    untraceable = {"from_file": "{{ token }}", "derived": "{{ sudo | upper }}"}
    tasks = [
        stage.role(name, host_vars=variables, inventory_file="hosts.yml", wait_for="none")
        for name, variables in (("web", kept), ("db1", untraceable))
    ]
    playbook_run = stage.play(on_localhost(*tasks, vars_files=["values.yml", "whole.yml"]), arguments=vault)

    assert "sud0-s3cret" not in stage.file.read_text()
    assert re.findall(r"as plain text: (.*?)\.", " ".join(playbook_run.output.split())) == ["from_file, derived"]
    check = {"assert": {"that": "hostvars.web.secret == hostvars.web.users[0].password == 'sud0-s3cret'"}}
    stage.play(on_localhost(check), arguments=[*vault, "-i", stage.file])


def test_all_else_is_kept_with_its_comments_link_and_mode(tmp_path):
    real, link = tmp_path / "real.yml", tmp_path / "link.yml"
    real.write_bytes(b"\xef\xbb\xbf" + BY_HAND.replace("\n", "\r\n").encode())
    real.chmod(0o640)
    link.symlink_to(real)
    assert update(link, [host("new", "web", "db")])
    assert not update(link, [host("new", "web", "db")])
    assert update(link, gone=["new"])
    assert real.read_text().replace("  hosts: {}\n", "") == BY_HAND
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o640
    assert sorted(tmp_path.iterdir()) == [link, real]


@pytest.mark.parametrize("text", ["", "---\n", "# Empty.\n", "{}", "all:\n", "web: {hosts: old}", "all: {children: }"])
def test_a_host_moves_to_its_new_group(tmp_path, text):
    file = tmp_path / "hosts.yml"
    file.write_text(text)
    update(file, [host("one", "first", a=1)])
    update(file, [host("one", "second", b=[True, None, 1.5])])
    everything = yaml.safe_load(file.read_text())["all"]
    assert everything["hosts"] == {"one": {"ansible_host": "192.0.2.9", "b": [True, None, 1.5]}}
    assert everything["children"] == {"first": {"hosts": {}}, "second": {"hosts": {"one": None}}}


@pytest.mark.parametrize(
    "text", ["[web]\nweb1\n", "web1\n", "- a\n", "plugin: x\n", "$ANSIBLE_VAULT;1.1;AES256\n61\n", "a: {hosts: [b]}"]
)
def test_another_kind_of_file_is_left_alone(tmp_path, text):
    file = tmp_path / "hosts"
    file.write_text(text)
    with pytest.raises(yaml.YAMLError):
        update(file, [host("one")])
    assert file.read_text() == text


def test_runs_at_once_lose_no_host(tmp_path):
    file, names = tmp_path / "new" / "hosts.yml", [f"web{number}" for number in range(24)]
    with ProcessPoolExecutor(8) as pool:
        runs = [pool.submit(role_inventory_file.update, file, [host(name)], {}, (), check_mode=False) for name in names]
    assert all(run.result() for run in runs)
    assert set(yaml.safe_load(file.read_text())["all"]["hosts"]) == set(names)
    assert file.stat().st_mode & 0o777 == 0o600


@settings(derandomize=True, max_examples=50, deadline=None)
@given(name=st.text(min_size=1, max_size=200).filter(str.isprintable), value=st.text() | st.text("{%#}'\"\n :-"))
def test_any_text_comes_back_as_it_went_in(tmp_path_factory, name, value):
    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("!unsafe", Loader.construct_scalar)
    file = tmp_path_factory.mktemp("any") / "hosts.yml"
    file.write_text("# Above.\nall:\n  hosts:\n    by hand:  # Beside.\nlast:  # Last.\n")
    update(file, [host(name, value=value)])
    update(file, gone=["by hand"])
    text = file.read_text()
    assert yaml.load(text, Loader)["all"]["hosts"] == {name: {"ansible_host": "192.0.2.9", "value": value}}
    assert "\nlast:  # Last.\n" in text
