import sys

import pytest

from memtend.text.substrings import searcher


@pytest.mark.parametrize("has_wheel", [True, False])
def test_overlapping_matches_are_found_with_or_without_the_compiled_search(has_wheel, monkeypatch):
    if not has_wheel:
        monkeypatch.setitem(sys.modules, "ahocorasick_rs", None)
    found = searcher([b"aa", b"ab", b"c"], overlapping=True)(b"aaab")
    assert sorted(found) == [(0, 0, 2), (0, 1, 3), (1, 2, 4)]
