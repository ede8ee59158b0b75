from __future__ import annotations

import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.listing import Lister, batches
from ansible_collections.hardened.cloud.plugins.module_utils._providers.linode.rate_limits import PerMinuteLimiter

seeded = settings(derandomize=True, deadline=None, database=None)


class ChurningList:
    """Serves pages of three. After each, some rows are deleted and some are appended."""

    def __init__(self, count, changes):
        self.ids = list(range(count))
        self.changes = list(changes)
        self.next_id = count

    def page(self, path, number, size, where):
        data = [{"id": each} for each in self.ids[(number - 1) * 3 : number * 3]]
        page = {"data": data, "pages": max(1, -(-len(self.ids) // 3)), "results": len(self.ids)}
        deleted, added = self.changes.pop() if self.changes else ((), 0)
        self.ids = [each for each in self.ids if each not in deleted] + list(range(self.next_id, self.next_id + added))
        self.next_id += added
        return page


@seeded
@given(st.integers(0, 20), st.lists(st.tuples(st.sets(st.integers(0, 20), max_size=4), st.integers(0, 4))))
def test_paging_skips_no_row_that_was_there_throughout(count, changes):
    cloud = ChurningList(count, changes)

    listed = [row["id"] for row in Lister(cloud.page, executor=None).every("/things")]

    assert len(listed) == len(set(listed))
    assert set(listed) >= set(range(count)) & set(cloud.ids)


@seeded
@given(st.integers(0, 1000), st.integers(3, 64))
def test_filters_stay_short_and_lose_no_term(count, length):
    terms = [{"label": str(number).zfill(length)} for number in range(count)]

    assert [term for batch in batches(terms) for term in batch] == terms
    assert all(len(json.dumps({"+or": batch})) < 3700 for batch in batches(terms))


def test_the_limiter_never_exceeds_the_limit_and_never_stalls():
    limiter, now, sent = PerMinuteLimiter(200), 0.0, []
    while now < 300:
        now = max(now, limiter.opens_at())
        assert limiter.enter(now)
        sent.append(now)

    assert min(late - early for early, late in zip(sent, sent[200:], strict=False)) > 60
    assert max(late - early for early, late in pairwise(sent)) < 0.5
    assert len(sent) > 5 * 190


def test_the_limiter_waits_for_the_next_window_if_others_have_used_up_the_limit():
    limiter = PerMinuteLimiter(200)

    limiter.record_headers(0, {"X-RateLimit-Limit": "200", "X-RateLimit-Remaining": "150", "Retry-After": "40"})
    assert limiter.enter(0)

    limiter.record_headers(0, {"X-RateLimit-Limit": "200", "X-RateLimit-Remaining": "2", "Retry-After": "40"})
    assert limiter.opens_at() == 40
