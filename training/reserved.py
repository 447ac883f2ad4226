"""Keeps the sets that are only for measuring out of training."""

import re
from pathlib import Path

from training.pairs import Pair, read_rows

_TEST_PAIRS = ("memory-pairs", "near-misses", "longmemeval")


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


class Reserved:
    """The texts of the test pairs, and FactConsolidation's subjects and templates."""

    def __init__(self, data: Path) -> None:
        facts = read_rows(data / "updates" / "factconsolidation.jsonl")
        memories = [row for name in _TEST_PAIRS for row in read_rows(data / "pairs" / f"{name}.jsonl")]
        self.subjects = {fact["subject"] for fact in facts}
        self._texts = {_plain(row[side]) for row in memories for side in "ab"}
        templates = {
            _plain(fact["text"].replace(fact["subject"], "SLOT", 1).replace(fact["object"], "SLOT"))
            for fact in facts
        }
        self._template = re.compile("|".join(sorted(templates)).replace("slot", ".+"))

    def touches(self, pair: Pair) -> bool:
        texts = (_plain(pair.a), _plain(pair.b))
        # One template is as wide as "The X is Y", which notes need too.
        is_trivia = pair.origin in ("counterfact", "unlabelled")
        return any(text in self._texts or (is_trivia and self._template.fullmatch(text)) for text in texts)
