"""Compares notes that are too long for the model, sentence by sentence. No such verdict is likely."""

from collections.abc import Callable, Sequence

from memtend.model.verdict import Label, Verdict
from memtend.text import anchors, neighbours, sentences
from memtend.text.judge.difference import hunks, reason
from memtend.text.judge.scores import Texts
from memtend.text.normalise import canonical

_MOST_PAIRS = 24
_LIKE_SENTENCES = 0.4
_SURE_CONFLICT = 0.9


def compare_sentences(a: str, b: str, compare: Callable[[Sequence[Texts]], list[Verdict]]) -> Verdict:
    first, second = ({canonical(part): part for part in sentences.split(text)} for text in (a, b))
    own_a = [part for key, part in first.items() if key not in second]
    own_b = [part for key, part in second.items() if key not in first]
    alike = neighbours.nearest(own_a, own_b, floor=_LIKE_SENTENCES, limit=1)
    alike.sort(key=lambda pair: -pair.likeness)
    pairs = [(own_a[pair.first], own_b[pair.second]) for pair in alike[:_MOST_PAIRS]]
    verdicts = dict(zip(pairs, compare(pairs), strict=True))
    left_a = set(own_a) - {x for (x, _), verdict in verdicts.items() if verdict.label in ("same", "covered")}
    left_b = set(own_b) - {y for (_, y), verdict in verdicts.items() if verdict.first_suffices}
    related = len(first) - len(own_a) + sum(verdict.label != "distinct" for verdict in verdicts.values())
    # Sentences torn from notes on different matters prove nothing.
    if 2 * related < min(len(first), len(second)):
        return Verdict("distinct", reason("distinct", a, b))
    for (x, y), verdict in verdicts.items():
        if verdict.label == "conflict" and verdict.confidence >= _SURE_CONFLICT and len(hunks(x, y)) == 1:
            return verdict
    a_adds, b_adds = left_a or anchors.lost(b, a), left_b or anchors.lost(a, b)
    label: Label = ("overlap" if b_adds else "covers") if a_adds else ("covered" if b_adds else "same")
    return Verdict(label, reason(label, a, b))
