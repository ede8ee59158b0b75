"""`make live`, tried on the simulators alone."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path

import pytest

from support import sites

RUN = Path(__file__).with_name("run")


def live(cloud, account, **options):
    (cloud.directory / "options.yml").write_text(json.dumps(options))
    command = [RUN, cloud.profile.provider, account, "options.yml"]
    return subprocess.run(
        command,
        env=cloud.environment,
        cwd=cloud.directory,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(("provider", "account"), [("gce", "lab-project"), ("linode", "lab")])
def test_it_launches_reruns_and_tears_down(tmp_path, provider, account):
    with sites.simulated(provider, tmp_path, speed=1) as cloud:
        done = live(cloud, account)

        assert done.returncode == 0, done.stdout + done.stderr
        assert [each.request.method for each in cloud.gateway.writes] == ["POST", "DELETE"]
        assert cloud.operator.holdings() == []


def test_it_cleans_up_after_a_failure(tmp_path):
    with sites.simulated("openstack", tmp_path, speed=1) as cloud:
        done = live(cloud, "lab", image="cirros", flavor="too-big", network="private")

        assert done.returncode != 0
        assert [each.request.method for each in cloud.gateway.writes] == ["POST", "DELETE"], done.stdout
        assert cloud.operator.holdings() == []


def test_it_touches_no_account_that_was_not_named(linode):
    assert "you must name the account" in live(linode, "").stderr
    assert linode.gateway.log == []
    assert "not someone-else's" in live(linode, "someone-else").stdout
    assert linode.gateway.writes == []


def test_it_asks_for_a_missing_token(linode):
    del linode.environment["LINODE_API_TOKEN"]

    assert "Set LINODE_API_TOKEN" in live(linode, "lab").stdout
    assert linode.gateway.log == []
