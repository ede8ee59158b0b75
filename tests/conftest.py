from __future__ import annotations

import pytest

pytest.register_assert_rewrite("support")

from support.sites import REAL, SIMULATORS, open_cloud  # noqa: E402  pylint: disable=wrong-import-position


@pytest.fixture(params=[*SIMULATORS, REAL])
def cloud(request, tmp_path):
    """Each of the four clouds."""
    with open_cloud(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture(params=list(SIMULATORS))
def simulator(request, tmp_path):
    """Each of the three simulators."""
    with open_cloud(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture
def gce(tmp_path):
    with open_cloud("gce", tmp_path) as opened:
        yield opened


@pytest.fixture
def linode(tmp_path):
    with open_cloud("linode", tmp_path) as opened:
        yield opened


@pytest.fixture
def openstack(tmp_path):
    """The simulated one."""
    with open_cloud("openstack", tmp_path) as opened:
        yield opened


@pytest.fixture(params=[REAL])
def real(request, tmp_path):
    with open_cloud(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture(params=list(SIMULATORS))
def bare(request, tmp_path):
    """Each of the three simulators, with no key, firewall or rule."""
    with open_cloud(request.param, tmp_path, bare=True) as opened:
        yield opened
