from __future__ import annotations

import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._login.attempts import BASTION_STARTUPS, MAX_PROCESSES
from lab.ssh import NEVER


def causes(result):
    return [(error["name"], error["step"], error["code"]) for error in result["errors"]]


def kept(path):
    return sorted(line.split()[0] for line in path.read_text().splitlines())


def aliases(hosts):
    return sorted(host["host_key_alias"] for host in hosts)


def test_fifty_first_logins_keep_fifty_keys(sshd):
    names = [f"web{number}" for number in range(50, 0, -1)]
    hosts = sshd.boot(*names)
    known_hosts = sshd.directory / 'new "folder"' / "100%d hosts"
    key = sshd.server.key_file.rename(sshd.directory / "my %h key")
    result = sshd.wait(hosts, known_hosts_file=str(known_hosts), private_key_file=str(key))
    assert (result["reachable"], result["not_reachable"]) == (names, [])
    assert {login.name for login in sshd.server.logins} == set(names)
    assert kept(known_hosts) == aliases(hosts)


def test_no_hosts_is_no_work(sshd):
    assert sshd.wait([])["reachable"] == []
    assert not sshd.known_hosts.exists()


@pytest.mark.parametrize("quirk", ["port_after", "key_after", "booting_until", "cloud_init_after"])
def test_a_late_host_is_waited_for(sshd, quirk):
    module = sshd.start(sshd.boot("late", **{quirk: NEVER}) + sshd.boot("prompt"), until="cloud_init")
    sshd.until(lambda: sshd.logins("prompt"))
    module.process.join(0.5)
    assert module.process.is_alive()
    sshd.server.behave("late", **{quirk: 0})
    assert sshd.finish(module)["reachable"] == ["late", "prompt"]
    assert sshd.logins("late")


def test_each_host_gets_its_own_result(sshd):
    hosts = [
        *sshd.boot("closed", port_after=NEVER),
        *sshd.boot("denied", key_after=NEVER),
        *sshd.boot("good"),
        *sshd.boot("booting", booting_until=NEVER),
        *sshd.boot("forced", forced_reply='Please login as the user "debian" rather than the user "root".'),
        *sshd.boot("busy", cloud_init_after=NEVER),
        *sshd.boot("broken", cloud_init="error"),
    ]
    says = ["1 of 7", "refused", "Permission denied", "System is booting", "Please login as", "running", "runcmd"]
    result = sshd.wait_out(hosts, says, until="cloud_init")
    assert result["reachable"] == ["good"]
    assert result["not_reachable"] == ["closed", "denied", "booting", "forced", "busy", "broken"]
    assert causes(result) == [
        ("closed", "port", "timeout"),
        ("denied", "login", "auth"),
        ("booting", "login", "timeout"),
        ("forced", "login", "auth"),
        ("busy", "cloud_init", "timeout"),
        ("broken", "cloud_init", "provider"),
    ]


def test_cloud_init_that_is_degraded_or_absent_only_warns(sshd):
    states = ["degraded", "disabled", "missing"]
    result = sshd.wait([sshd.boot(state, cloud_init=state)[0] for state in states], until="cloud_init")
    assert result["reachable"] == states
    assert "degraded: cloud-init finished with recoverable errors" in str(result["warnings"])
    assert "disabled, missing: cloud-init is missing or disabled" in str(result["warnings"])


@pytest.mark.parametrize("behind_bastion", [False, True])
def test_port_needs_a_banner_and_no_login(sshd, behind_bastion):
    ssh = sshd.bastion() + " -q" if behind_bastion else ""
    hosts = sshd.boot("open", key_after=NEVER, behind_bastion=behind_bastion) + sshd.boot("closed", port_after=NEVER)
    result = sshd.wait_out(hosts, ["1 of 2", "Connection refused"], until="port", ssh=ssh)
    assert (result["reachable"], causes(result)) == (["open"], [("closed", "port", "timeout")])
    assert not sshd.known_hosts.exists()


def test_an_open_port_without_a_banner_is_not_ssh(sshd):
    sshd.wait_out(sshd.boot("mute", behind_bastion=True), ["0 of 1", "no SSH banner"], until="port")


def test_ssh_config_names_the_host_port_and_user(sshd):
    (host,) = sshd.boot("web")
    sshd.config.write_text(f"Host nick\nHostName {host['address']}\nPort {sshd.server.port}\nUser {sshd.server.user}\n")
    assert sshd.wait([{"name": "web", "address": "nick"}], port=None, user=None)["reachable"] == ["web"]
    assert sshd.logins("web")


@pytest.mark.parametrize("blank", ["", " ", None])
def test_a_blank_option_is_an_omitted_one(sshd, blank):
    (host,) = sshd.boot("web")
    settings = {"Port": sshd.server.port, "User": sshd.server.user, "IdentityFile": sshd.server.key_file}
    settings["UserKnownHostsFile"] = sshd.known_hosts
    sshd.config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    blanks = dict.fromkeys(["until", "timeout", "port", "user", "private_key_file", "known_hosts_file"], blank)
    assert sshd.wait([{**host, "host_key_alias": blank}], **blanks)["reachable"] == ["web"]
    assert sshd.logins("web")


def test_a_recycled_address_is_fine_but_a_changed_key_never_is(sshd):
    (old,) = sshd.boot("web")
    sshd.known_hosts.write_text("# no newline")
    assert sshd.wait([old])["reachable"] == ["web"]
    (new,) = sshd.boot("web")
    assert new["address"] == old["address"]
    assert sshd.wait([new])["reachable"] == ["web"]

    lax = "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -q"
    result = sshd.wait([old], ssh=lax)
    assert causes(result) == [("web", "login", "conflict")]
    assert old["host_key_alias"] in result["msg"]
    assert len(sshd.logins("web")) == 2
    assert kept(sshd.known_hosts) == ["#", *aliases([old, new])]

    subprocess.run(shlex.split(result["errors"][0]["hint"].partition(": ")[2]), check=True)
    assert kept(sshd.known_hosts) == ["#", *aliases([new])]


def test_settings_that_discard_keys_get_a_warning(sshd):
    result = sshd.wait(sshd.boot("web"), known_hosts_file=None, ssh="-o UserKnownHostsFile=/dev/null")
    assert "discard host keys" in str(result["warnings"])


def test_a_control_master_is_not_reused(sshd, tmp_path_factory):
    (host,) = sshd.boot("web")
    control = tmp_path_factory.mktemp("cm") / "s"
    login = ["-F", sshd.config, "-p", str(sshd.server.port), "-l", sshd.server.user, "-i", sshd.server.key_file]
    keys = ["-oStrictHostKeyChecking=accept-new", f"-oUserKnownHostsFile={sshd.known_hosts}"]
    with subprocess.Popen(["ssh", *login, *keys, "-MNS", control, host["address"]]) as master:
        try:
            sshd.until(control.exists)
            sshd.server.behave("web", key_after=NEVER)
            sshd.wait_out([host], ["0 of 1", "Permission denied"], ssh=f"-S {control} -o ControlPath={control}")
        finally:
            master.terminate()


def test_all_hosts_get_through_a_bastion_that_drops_connections(sshd):
    ssh = sshd.bastion(max_startups=5)
    names = [f"web{number}" for number in range(12)]
    assert sshd.wait(sshd.boot(*names, behind_bastion=True), ssh=ssh)["reachable"] == names
    assert {login.via for login in sshd.server.logins if login.name != "gate"} == {"gate"}


def test_a_bastion_that_refuses_is_blamed(sshd):
    sshd.wait_out(sshd.boot("web"), ["The bastion refused the login"], ssh=sshd.bastion(key_after=NEVER))


def test_an_unknown_bastion_cannot_prompt(sshd):
    ssh = sshd.bastion()
    sshd.config.write_text(sshd.config.read_text().replace("accept-new", "ask"))
    askpass = sshd.directory / "askpass"
    askpass.write_text("#!/bin/sh\necho yes\n")
    askpass.chmod(0o700)
    sshd.environment |= {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    result = sshd.wait(sshd.boot("web"), ssh=ssh)
    assert causes(result) == [("web", "port", "conflict")]
    assert "bastion's host key" in result["msg"]


def test_text_reaches_no_shell_and_no_option(sshd):
    sshd.environment["MADE"] = str(sshd.directory / "made")
    (good,) = sshd.boot("$(touch $MADE) {{ 7*7 }}")
    bad = [{"address": text} for text in (None, "-oProxyCommand=touch $MADE", "a;touch $MADE", "127.********.0.1")]
    bad.append({"address": good["address"], "host_key_alias": "`touch $MADE`"})
    sshd.bastion()
    proxy = shlex.quote(f"ProxyCommand=ssh -F {sshd.config} -W %h:%p gate # %k")
    result = sshd.wait([good] + [{"name": f"bad{n}", **host} for n, host in enumerate(bad)], ssh=f"-o {proxy}")
    assert result["reachable"] == [good["name"]]
    assert causes(result) == [(f"bad{n}", "validate", "invalid_option") for n in range(5)]
    assert not (sshd.directory / "made").exists()


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ({"private_key_file": "nowhere"}, "No such file"),
        ({"private_key_file": "ssh"}, "Is a directory"),
        ({"private_key_file": "ssh/id_ed25519.pub"}, "is a public key"),
        ({"private_key_file": "config"}, "cannot be used"),
        ({"known_hosts_file": "config/known_hosts"}, "cannot be written"),
        ({"ssh": "-o Colour=blue"}, "Bad configuration option: colour"),
        ({"ssh": "127.8.0.1"}, "not an option"),
        ({"user": "$(id)"}, "is not a valid user name"),
        ({"port": 70000}, "not a valid port"),
        ({"timeout": 0}, "at least 1 second"),
    ],
)
def test_a_wrong_option_is_reported_once_and_at_once(sshd, options, says):
    paths = {key: str(sshd.directory / value) for key, value in options.items() if key.endswith("_file")}
    result = sshd.wait(sshd.boot("a", "b", port_after=NEVER), **options | paths)
    assert says in result["msg"]
    assert (result["not_reachable"], causes(result)) == (["a", "b"], [(None, "validate", "invalid_option")])


def test_a_key_with_a_passphrase_needs_an_agent(sshd):
    subprocess.run(["ssh-keygen", "-qpa1", "-P", "", "-N", "a secret", "-f", sshd.server.key_file], check=True)
    hosts = sshd.boot("web")
    assert "needs a passphrase" in sshd.wait(hosts)["msg"]


def test_an_agent_must_hold_the_locked_key(sshd, tmp_path_factory):
    hosts, key, socket = sshd.boot("web"), sshd.server.key_file, tmp_path_factory.mktemp("agent") / "s"
    unlocked, other = sshd.directory / "unlocked", sshd.directory / "other"
    subprocess.run(["cp", "-p", key, unlocked], check=True)
    subprocess.run(["ssh-keygen", "-qpa1", "-P", "", "-N", "a secret", "-f", key], check=True)
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", other], check=True)
    sshd.environment["SSH_AUTH_SOCK"] = str(socket)
    sshd.playbooks.append(subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL))
    sshd.until(socket.exists)

    subprocess.run(["ssh-add", "-q", other], env=sshd.environment, check=True)
    assert "needs a passphrase" in sshd.wait(hosts)["msg"]
    subprocess.run(["ssh-add", "-q", unlocked], env=sshd.environment, check=True)
    assert sshd.wait(hosts)["reachable"] == ["web"]
    assert "needs a passphrase" in sshd.wait(hosts, ssh="-o IdentityAgent=none")["msg"]


def test_a_hosts_own_settings_apply_and_fail_only_that_host(sshd):
    good, banned, mismatched, strict = sshd.boot("good", "banned", "mismatched", "strict")
    other = sshd.directory / "other"
    subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", "", "-f", other], check=True)
    other.with_suffix(".pub").write_text(sshd.server.key_file.with_suffix(".pub").read_text())
    hosts = [
        {**good, "user": sshd.server.user},
        {**banned, "ssh_common_args": "-F config -o PubkeyAcceptedKeyTypes=ecdsa-sha2-nistp256"},
        {**mismatched, "private_key_file": str(other)},
        {**strict, "ssh_common_args": "-F config -o StrictHostKeyChecking=yes"},
    ]

    result = sshd.wait(hosts, user="nobody", inherit_host_key_checking=True, chdir=str(sshd.directory))

    assert result["reachable"] == ["good"]
    says = ["settings do not allow", "is not the public half", "strict checking"]
    assert [text in each["message"] for text, each in zip(says, result["errors"], strict=True)] == [True] * 3
    assert kept(sshd.known_hosts) == aliases([good])


def test_a_missing_ssh_is_named(sshd):
    sshd.environment["PATH"] = str(sshd.directory)
    assert causes(sshd.wait(sshd.boot("web"))) == [(None, "validate", "missing_library")]


def test_check_mode_touches_nothing(sshd):
    hosts = [*sshd.boot("web"), {"name": "planned", "address": None}, {"name": "bad", "address": "a b"}]
    result = sshd.wait(hosts, _ansible_check_mode=True)
    assert (result["reachable"], result["not_reachable"]) == (["web", "planned"], ["bad"])
    assert not sshd.server.logins
    assert not sshd.known_hosts.exists()


def hanging_hosts(sshd, count):
    """Hosts whose ProxyCommand, a different one each, notes its process and then says nothing."""
    sshd.config.write_text(
        "".join(
            f"Host hang{n}\nProxyCommand sh -c 'echo $$ >> {sshd.directory}/pids; exec sleep 30{n}'\n"
            for n in range(count)
        )
    )
    (sshd.directory / "pids").touch()
    return [{"name": f"hang{n}", "address": f"hang{n}"} for n in range(count)]


def living(sshd):
    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    return [pid for pid in (sshd.directory / "pids").read_text().split() if is_alive(pid)]


def test_hosts_that_hang_are_bounded_and_starve_nobody(sshd):
    sshd.start(hanging_hosts(sshd, MAX_PROCESSES + 20) + sshd.boot("last"))
    counts = []
    sshd.until(lambda: counts.append(len(living(sshd))) or sshd.logins("last"))
    assert 0 < max(counts) < MAX_PROCESSES + 10  # A few may be dying while we count.


def test_logins_through_one_bastion_start_a_few_at_a_time(sshd):
    hosts = hanging_hosts(sshd, BASTION_STARTUPS + 1)
    sshd.config.write_text(sshd.config.read_text().replace("Host hang0", "Host *"))
    started = time.monotonic()
    sshd.start(hosts)
    sshd.until(lambda: len((sshd.directory / "pids").read_text().split()) > BASTION_STARTUPS)
    assert time.monotonic() - started >= 2  # Load can only make the last one later.


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_child(sshd, number):
    module = sshd.start(hanging_hosts(sshd, 3))
    sshd.until(lambda: len(living(sshd)) == 3)
    os.kill(module.process.pid, number)
    assert causes(sshd.finish(module)) == [(None, "login", "interrupted")]
    sshd.until(lambda: not living(sshd))
