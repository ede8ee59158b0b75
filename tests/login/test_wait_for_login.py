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


def test_fifty_first_logins_keep_fifty_keys(site):
    names = [f"web{number}" for number in range(50, 0, -1)]
    hosts = site.boot(*names)
    known_hosts = site.directory / 'new "folder"' / "100%d hosts"
    key = site.server.key_file.rename(site.directory / "my %h key")
    result = site.wait(hosts, known_hosts_file=str(known_hosts), private_key_file=str(key))
    assert (result["reachable"], result["not_reachable"]) == (names, [])
    assert {login.name for login in site.server.logins} == set(names)
    assert kept(known_hosts) == aliases(hosts)


def test_no_hosts_is_no_work(site):
    assert site.wait([])["reachable"] == []
    assert not site.known_hosts.exists()


@pytest.mark.parametrize("quirk", ["port_after", "key_after", "booting_until", "cloud_init_after"])
def test_a_late_host_is_waited_for(site, quirk):
    module = site.start(site.boot("late", **{quirk: NEVER}) + site.boot("prompt"), until="cloud_init")
    site.until(lambda: site.logins("prompt"))
    module.process.join(0.5)
    assert module.process.is_alive()
    site.server.behave("late", **{quirk: 0})
    assert site.finish(module)["reachable"] == ["late", "prompt"]
    assert site.logins("late")


def test_each_host_gets_its_own_result(site):
    hosts = [
        *site.boot("closed", port_after=NEVER),
        *site.boot("denied", key_after=NEVER),
        *site.boot("good"),
        *site.boot("booting", booting_until=NEVER),
        *site.boot("forced", forced_reply='Please login as the user "debian" rather than the user "root".'),
        *site.boot("busy", cloud_init_after=NEVER),
        *site.boot("broken", cloud_init="error"),
    ]
    says = ["1 of 7", "refused", "Permission denied", "System is booting", "Please login as", "running", "runcmd"]
    result = site.wait_out(hosts, says, until="cloud_init")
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


def test_cloud_init_that_is_degraded_or_absent_only_warns(site):
    states = ["degraded", "disabled", "missing"]
    result = site.wait([site.boot(state, cloud_init=state)[0] for state in states], until="cloud_init")
    assert result["reachable"] == states
    assert "degraded: cloud-init finished with recoverable errors" in str(result["warnings"])
    assert "disabled, missing: cloud-init is missing or disabled" in str(result["warnings"])


@pytest.mark.parametrize("behind_bastion", [False, True])
def test_port_needs_a_banner_and_no_login(site, behind_bastion):
    ssh = site.bastion() + " -q" if behind_bastion else ""
    hosts = site.boot("open", key_after=NEVER, behind_bastion=behind_bastion) + site.boot("closed", port_after=NEVER)
    result = site.wait_out(hosts, ["1 of 2", "Connection refused"], until="port", ssh=ssh)
    assert (result["reachable"], causes(result)) == (["open"], [("closed", "port", "timeout")])
    assert not site.known_hosts.exists()


def test_an_open_port_without_a_banner_is_not_ssh(site):
    site.wait_out(site.boot("mute", behind_bastion=True), ["0 of 1", "no SSH banner"], until="port")


def test_ssh_config_names_the_host_port_and_user(site):
    (host,) = site.boot("web")
    site.config.write_text(f"Host nick\nHostName {host['address']}\nPort {site.server.port}\nUser {site.server.user}\n")
    assert site.wait([{"name": "web", "address": "nick"}], port=None, user=None)["reachable"] == ["web"]
    assert site.logins("web")


@pytest.mark.parametrize("blank", ["", " ", None])
def test_a_blank_option_is_an_omitted_one(site, blank):
    (host,) = site.boot("web")
    settings = {"Port": site.server.port, "User": site.server.user, "IdentityFile": site.server.key_file}
    settings["UserKnownHostsFile"] = site.known_hosts
    site.config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))
    blanks = dict.fromkeys(["until", "timeout", "port", "user", "private_key_file", "known_hosts_file"], blank)
    assert site.wait([{**host, "host_key_alias": blank}], **blanks)["reachable"] == ["web"]
    assert site.logins("web")


def test_a_recycled_address_is_fine_but_a_changed_key_never_is(site):
    (old,) = site.boot("web")
    site.known_hosts.write_text("# no newline")
    assert site.wait([old])["reachable"] == ["web"]
    (new,) = site.boot("web")
    assert new["address"] == old["address"]
    assert site.wait([new])["reachable"] == ["web"]

    lax = "-o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -q"
    result = site.wait([old], ssh=lax)
    assert causes(result) == [("web", "login", "conflict")]
    assert old["host_key_alias"] in result["msg"]
    assert len(site.logins("web")) == 2
    assert kept(site.known_hosts) == ["#", *aliases([old, new])]


def test_settings_that_discard_keys_get_a_warning(site):
    result = site.wait(site.boot("web"), known_hosts_file=None, ssh="-o UserKnownHostsFile=/dev/null")
    assert "discard host keys" in str(result["warnings"])


def test_a_control_master_is_not_reused(site, tmp_path_factory):
    (host,) = site.boot("web")
    control = tmp_path_factory.mktemp("cm") / "s"
    login = ["-F", site.config, "-p", str(site.server.port), "-l", site.server.user, "-i", site.server.key_file]
    keys = ["-oStrictHostKeyChecking=accept-new", f"-oUserKnownHostsFile={site.known_hosts}"]
    with subprocess.Popen(["ssh", *login, *keys, "-MNS", control, host["address"]]) as master:
        try:
            site.until(control.exists)
            site.server.behave("web", key_after=NEVER)
            site.wait_out([host], ["0 of 1", "Permission denied"], ssh=f"-S {control} -o ControlPath={control}")
        finally:
            master.terminate()


def test_all_hosts_get_through_a_bastion_that_drops_connections(site):
    ssh = site.bastion(max_startups=5)
    names = [f"web{number}" for number in range(12)]
    assert site.wait(site.boot(*names, behind_bastion=True), ssh=ssh)["reachable"] == names
    assert {login.via for login in site.server.logins if login.name != "gate"} == {"gate"}


def test_a_bastion_that_refuses_is_blamed(site):
    site.wait_out(site.boot("web"), ["The bastion refused the login"], ssh=site.bastion(key_after=NEVER))


def test_an_unknown_bastion_cannot_prompt(site):
    ssh = site.bastion()
    site.config.write_text(site.config.read_text().replace("accept-new", "ask"))
    askpass = site.directory / "askpass"
    askpass.write_text("#!/bin/sh\necho yes\n")
    askpass.chmod(0o700)
    site.environment |= {"SSH_ASKPASS": str(askpass), "SSH_ASKPASS_REQUIRE": "force"}
    result = site.wait(site.boot("web"), ssh=ssh)
    assert causes(result) == [("web", "port", "conflict")]
    assert "bastion's host key" in result["msg"]


def test_text_reaches_no_shell_and_no_option(site):
    site.environment["MADE"] = str(site.directory / "made")
    (good,) = site.boot("$(touch $MADE) {{ 7*7 }}")
    bad = [{"address": text} for text in (None, "-oProxyCommand=touch $MADE", "a;touch $MADE", "127.********.0.1")]
    bad.append({"address": good["address"], "host_key_alias": "`touch $MADE`"})
    site.bastion()
    proxy = shlex.quote(f"ProxyCommand=ssh -F {site.config} -W %h:%p gate # %k")
    result = site.wait([good] + [{"name": f"bad{n}", **host} for n, host in enumerate(bad)], ssh=f"-o {proxy}")
    assert result["reachable"] == [good["name"]]
    assert causes(result) == [(f"bad{n}", "validate", "invalid_option") for n in range(5)]
    assert not (site.directory / "made").exists()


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
def test_a_wrong_option_is_reported_once_and_at_once(site, options, says):
    paths = {key: str(site.directory / value) for key, value in options.items() if key.endswith("_file")}
    result = site.wait(site.boot("a", "b", port_after=NEVER), **options | paths)
    assert says in result["msg"]
    assert (result["not_reachable"], causes(result)) == (["a", "b"], [(None, "validate", "invalid_option")])


def test_a_key_with_a_passphrase_needs_an_agent(site):
    subprocess.run(["ssh-keygen", "-qpa1", "-P", "", "-N", "a secret", "-f", site.server.key_file], check=True)
    assert "needs a passphrase" in site.wait(site.boot("web"))["msg"]


def test_a_missing_ssh_is_named(site):
    site.environment["PATH"] = str(site.directory)
    assert causes(site.wait(site.boot("web"))) == [(None, "validate", "missing_library")]


def test_check_mode_touches_nothing(site):
    hosts = [*site.boot("web"), {"name": "planned", "address": None}, {"name": "bad", "address": "a b"}]
    result = site.wait(hosts, _ansible_check_mode=True)
    assert (result["reachable"], result["not_reachable"]) == (["web", "planned"], ["bad"])
    assert not site.server.logins
    assert not site.known_hosts.exists()


def hanging_hosts(site, count):
    """Hosts whose ProxyCommand, a different one each, notes its process and then says nothing."""
    site.config.write_text(
        "".join(
            f"Host hang{n}\nProxyCommand sh -c 'echo $$ >> {site.directory}/pids; exec sleep 30{n}'\n"
            for n in range(count)
        )
    )
    (site.directory / "pids").touch()
    return [{"name": f"hang{n}", "address": f"hang{n}"} for n in range(count)]


def living(site):
    def is_alive(pid):
        try:
            return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
        except OSError:
            return False

    return [pid for pid in (site.directory / "pids").read_text().split() if is_alive(pid)]


def test_hosts_that_hang_are_bounded_and_starve_nobody(site):
    site.start(hanging_hosts(site, MAX_PROCESSES + 20) + site.boot("last"))
    counts = []
    site.until(lambda: counts.append(len(living(site))) or site.logins("last"))
    assert 0 < max(counts) < MAX_PROCESSES + 10  # A few may be dying while we count.


def test_logins_through_one_bastion_start_a_few_at_a_time(site):
    hosts = hanging_hosts(site, BASTION_STARTUPS + 1)
    site.config.write_text(site.config.read_text().replace("Host hang0", "Host *"))
    started = time.monotonic()
    site.start(hosts)
    site.until(lambda: len((site.directory / "pids").read_text().split()) > BASTION_STARTUPS)
    assert time.monotonic() - started >= 2  # Load can only make the last one later.


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_child(site, number):
    module = site.start(hanging_hosts(site, 3))
    site.until(lambda: len(living(site)) == 3)
    os.kill(module.process.pid, number)
    assert causes(site.finish(module)) == [(None, "login", "interrupted")]
    site.until(lambda: not living(site))
