"""How a floating IP carries its mark."""

from __future__ import annotations

import pytest

from ansible_collections.hardened.cloud.plugins.module_utils._engine.model.marks import (
    Mark,
)
from ansible_collections.hardened.cloud.plugins.module_utils._providers.openstack.marks import (
    address_description,
    address_mark,
    is_on_marked_port,
)

PORT = "0c9b8a7d-6e5f-4a3b-2c1d-0e9f8a7b6c5d"
EXPIRES = 2_000_000_000


def test_the_text_is_pinned():
    expected = f"hardened.cloud/1 deployment=shop instance=web port={PORT}"

    assert address_description(Mark("shop", instance="web"), PORT) == expected


@pytest.mark.parametrize("length", [1, 20, 21, 22, 40, 255])
def test_it_fits_neutrons_limit_whatever_the_names(length):
    description = address_description(
        Mark("d" * 63, "g" * 32, "r" * 12, "o" * 16, instance="n" * length, expires=EXPIRES), PORT
    )

    assert len(description) <= 255
    assert Mark.from_text(description).owner == "o" * 16
    assert is_on_marked_port({"description": description, "port_id": PORT})
    assert not is_on_marked_port({"description": description, "port_id": "another"})


def test_it_reads_back_equal_without_the_port():
    mark = Mark("shop", instance="web", expires=EXPIRES, unknown_fields=(("later", "field"),))

    assert address_mark({"description": address_description(mark, PORT)}) == mark
