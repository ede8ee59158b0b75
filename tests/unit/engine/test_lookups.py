from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.errors import Code
from ansible_collections.hardened.cloud.plugins.module_utils._engine.provider.lookups import Lookup, LookupStatus, pick

from .memory_cloud import refusal

ROWS = [{"id": 1, "name": "web"}, {"id": 2, "name": "db"}, {"id": 3, "name": "db"}]


@pytest.mark.parametrize(
    ("wanted", "status"), [("web", LookupStatus.FOUND), ("www", LookupStatus.NOT_FOUND), ("db", LookupStatus.NOT_FOUND)]
)
def test_a_list_that_was_read_decides(wanted, status):
    assert Lookup.of(lambda: pick("network", wanted, ROWS)).status is status


@pytest.mark.parametrize("code", [Code.NOT_FOUND, Code.AUTH, Code.PROVIDER])
def test_a_list_that_failed_never_means_that_nothing_matches(code):
    def read():
        raise refusal(code, "The list failed.")

    assert Lookup.of(read).is_unknown
