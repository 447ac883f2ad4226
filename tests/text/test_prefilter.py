import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memtend.text.prefilter import Prefilter, cues_of

PATTERN = re.compile(
    r"(?i)\b(?:due (?:in )?(?:\d|one) (?:day|week)s?|(?:un)?till?|x(?:yz)+)(?= |$)", re.ASCII
)


@given(st.from_regex(PATTERN))
def test_every_match_holds_a_cue(text):
    assert Prefilter(["nothing", text]).containing(cues_of(PATTERN)) == {1}


def test_a_pattern_that_needs_no_literal_is_refused():
    with pytest.raises(ValueError, match="No literal"):
        cues_of(re.compile(r"due|\d+"))
