from __future__ import annotations

import pytest

pytest.register_assert_rewrite("support")

from support import sites  # noqa: E402  pylint: disable=wrong-import-position

REAL = pytest.param("real-openstack", marks=pytest.mark.real_openstack)


def open_site(name, directory):
    return sites.real_openstack(directory) if name == "real-openstack" else sites.simulated(name, directory)


@pytest.fixture(params=[*sites.SIMULATORS, REAL])
def site(request, tmp_path):
    """Each of the four clouds."""
    with open_site(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture(params=list(sites.SIMULATORS))
def simulator(request, tmp_path):
    """Each of the three simulators."""
    with open_site(request.param, tmp_path) as opened:
        yield opened


@pytest.fixture
def gce(tmp_path):
    with open_site("gce", tmp_path) as opened:
        yield opened


@pytest.fixture
def linode(tmp_path):
    with open_site("linode", tmp_path) as opened:
        yield opened


@pytest.fixture
def openstack(tmp_path):
    """The simulated one."""
    with open_site("openstack", tmp_path) as opened:
        yield opened


@pytest.fixture(params=[REAL])
def real(request, tmp_path):
    with open_site(request.param, tmp_path) as opened:
        yield opened
