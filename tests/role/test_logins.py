"""Whose SSH settings apply, which key the instances get, and what the role says when a login fails."""

from __future__ import annotations

import subprocess

import yaml

from support.playbooks import on_localhost
from support.profiles import PUBLIC_KEY

UNSET = dict.fromkeys(("user", "private_key_file", "ssh_port", "ssh_common_args"))


def write(stage, path, data):
    (stage.directory / path).parent.mkdir(exist_ok=True)
    (stage.directory / path).write_text(yaml.safe_dump(data))


def test_the_users_ssh_settings_are_used_and_the_roles_own_are_written_afresh(stage):
    cloud, ssh = stage.cloud, stage.ssh
    for name, each in ((name, cloud.ok(name).of(name)) for name in ("gate", "door")):
        with stage.config.open("a") as config:
            config.write(
                f"Host {name}\nHostName {each['public_ip']}\nPort {ssh.port}\nUser {ssh.user}\n"
                f"IdentityFile {ssh.key_file}\nUserKnownHostsFile /dev/null\nStrictHostKeyChecking no\n"
            )
    names = ["grouped", "inline", "filed", "configured"]
    ssh.behave(*names, behind_bastion=True)
    login = {"ansible_user": ssh.user, "ansible_port": ssh.port, "ansible_private_key_file": "ssh/id_ed25519"}
    write(stage, "group_vars/launched.yml", login)
    write(stage, "group_vars/app.yml", {"ansible_ssh_common_args": "-J {{ bastion }}", "bastion": "gate"})
    write(stage, "host_vars/filed.yml", {"ansible_ssh_common_args": "-J door"})
    write(stage, "own.yml", {"all": {"hosts": {"inline": {"ansible_ssh_common_args": "-J door"}}}})
    configured = {"ANSIBLE_SSH_ARGS": "-F ssh_config", "ANSIBLE_SSH_COMMON_ARGS": "-J door"}
    groups = [{"group": "app", "names": "grouped, inline, filed"}, {"names": "configured"}]
    plays = [
        on_localhost(stage.role(groups=groups, inventory_file="hosts.yml", wait_timeout=60, **UNSET)),
        stage.visit("launched"),
    ]

    def routes():
        found = {(each.name, each.via) for each in ssh.logins if each.name in names}
        ssh.logins.clear()
        return found

    stage.assert_visited(stage.play(*plays, arguments=["-i", "own.yml"], **configured), names)
    assert routes() == {("grouped", "gate"), ("inline", "door"), ("filed", "door"), ("configured", "door")}
    aliases = {line.split()[0] for line in stage.known_hosts.read_text().splitlines()}
    assert aliases == {f"linode-{cloud.instances()[name].id}" for name in names}

    # The group gets another bastion and checks no host key. One instance is new, and another's key has changed.
    cloud.ok("configured", state="absent")
    stage.known_hosts.write_text(f"linode-{cloud.instances()['grouped'].id} {PUBLIC_KEY}\n")
    write(stage, "group_vars/app.yml", {"ansible_ssh_common_args": "-J door -o StrictHostKeyChecking=no"})
    configured["ANSIBLE_SSH_COMMON_ARGS"] = "-J gate"

    stage.assert_visited(stage.play(*plays, arguments=["-i", "hosts.yml"], **configured), names)
    assert routes() == {("grouped", "door"), ("inline", "door"), ("filed", "door"), ("configured", "gate")}
    written = stage.listed()[0]["configured"]["ansible_ssh_common_args"].split()
    assert [word for word in written if "Alias" in word] == [
        f"HostKeyAlias=linode-{cloud.instances()['configured'].id}"
    ]


def test_keys_consoles_and_the_likely_cause_of_a_failed_login(bare_gce):
    stage, cloud = bare_gce, bare_gce.cloud
    subprocess.run(
        ["ssh-keygen", "-qt", "ed25519", "-a1", "-N", "a secret", "-f", stage.directory / "locked"], check=True
    )
    before = cloud.operator.shared()
    here, elsewhere = ([{"port": stage.ssh.port, "from": source}] for source in ("127.0.0.0/8", "192.0.2.0/24"))
    common = {"public_ip": True, "open_ports": here}
    # This one exists, without the key. It has printed a template, and its user data.
    cloud.ok(groups=[{"group": "web", "names": "keyless"}], **common)
    cloud.operator.print_to_console(cloud.instances()["keyless"], "{{ 7 * 7 }}\nsetting password hunter2-x\n")
    groups = [
        {"group": "web", "names": "good, keyless"},
        {"group": "web", "names": "silent", "image_family": "no-ssh"},
        {"group": "far", "names": "closed", "open_ports": elsewhere},
    ]
    key = {"authorize_key": True, "user": "deploy", "options": {**common, "authorized_keys": PUBLIC_KEY}}
    launch = stage.attempt(
        "launch", groups=groups, private_key_file="keys/new", on_failure="rollback", wait_timeout=12, **key
    )
    launch["module_defaults"] = {"hardened.cloud.gce_instance": {"user_data": "#cloud-config\npassword: hunter2-x"}}
    playbook_run = stage.play(
        on_localhost(
            stage.attempt("locked", "web", private_key_file="locked"),
            {**stage.attempt("check", "web", private_key_file="never", **key), "check_mode": True},
            launch,
        ),
        stage.visit("launched"),
        arguments=["-v"],
    )

    assert "needs a passphrase" in stage.seen(playbook_run, "locked").rescued
    assert stage.seen(playbook_run, "check").result.outcomes == {"web": "created"}
    assert not list(stage.directory.glob("never*"))

    result = stage.seen(playbook_run, "launch").result
    assert result.outcomes == {
        "good": "created",
        "keyless": "unchanged",
        "silent": "rolled_back",
        "closed": "rolled_back",
    }
    assert (set(cloud.instances()), result["leftovers"]) == ({"good", "keyless"}, [])
    assert len(cloud.operator.shared()) == len(before) + 1  # The firewall of the group that is gone went with it.
    stage.assert_visited(playbook_run, ["good"])
    keys = {(user, line.split()[1]) for user, line in cloud.operator.access(cloud.instances()["good"]).keys}
    assert keys == {
        ("deploy", each.split()[1]) for each in (PUBLIC_KEY, (stage.directory / "keys/new.pub").read_text())
    }

    errors = {each["name"]: each for each in result["errors"]}
    assert "likely cause is the key" in errors["keyless"]["hint"]
    assert "likely cause is a firewall" in errors["closed"]["hint"]
    assert "ssh" in errors["silent"]["console"].lower()
    assert errors["keyless"]["console"].splitlines()[-2:] == ["{{ 7 * 7 }}", "setting password ********"]
    assert "The console output of" in result["msg"]
    assert "hunter2" not in playbook_run.output


def test_an_agent_in_the_tasks_environment_unlocks_a_key(stage):
    key, socket = stage.directory / "locked", stage.directory / "agent"
    agent = {"SSH_AUTH_SOCK": str(socket)}
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", key], check=True)
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            subprocess.run(["ssh-add", "-q", key], env={**stage.cloud.environment, **agent}, check=True)
            subprocess.run(["ssh-keygen", "-qp", "-a1", "-P", "", "-N", "a secret", "-f", key], check=True)
            attempt = {**stage.attempt("seen", "web", private_key_file="locked"), "check_mode": True}
            playbook_run = stage.play(on_localhost({**attempt, "environment": agent}))
        finally:
            process.terminate()

    assert stage.seen(playbook_run, "seen").result.outcomes == {"web": "created"}
