"""Takes each pair of texts to the cheapest test that can settle it."""

from collections.abc import Sequence

from msgspec.structs import replace

from memtend.model.verdict import Label, Verdict
from memtend.text import sentences
from memtend.text.cache import Cache
from memtend.text.judge import rules
from memtend.text.judge.difference import reason
from memtend.text.judge.scores import Progress, Scorer, Scores, Texts
from memtend.text.judge.weighing import needs_second_reading, weigh
from memtend.text.normalise import asides, is_same_text, statement

_SHORT_PAIR = 400  # characters


class Judge:
    """Says how two texts stand to each other. In a reason, A is the first text and B the second."""

    def __init__(self, cache: Cache | None = None, *, quick: bool = False) -> None:
        """`quick` is for very many pairs. It misses or invents a few more conflicts, and merges no more."""
        self._scorer = Scorer(cache or Cache(), quick)

    def compare(self, a: str, b: str) -> Verdict:
        return self.compare_many([(a, b)])[0]

    def compare_many(self, pairs: Sequence[Texts], progress: Progress | None = None) -> list[Verdict]:
        """Far quicker than one pair at a time. `progress` is told the pairs done and their number."""
        current = [(a, b) if a == b else (statement(a), statement(b)) for a, b in pairs]
        verdicts = self._verdicts(current, progress, whole=True)
        return [
            _minding_asides(*pair, verdict) if verdict.likely and pair != now else verdict
            for pair, now, verdict in zip(pairs, current, verdicts, strict=True)
        ]

    def _verdicts(self, pairs: Sequence[Texts], progress: Progress | None, *, whole: bool) -> list[Verdict]:
        ruled = {pair: rules.settled(*pair) for pair in pairs}
        # The model reads each pair in one fixed order, so a verdict does not depend on who asks.
        ordered = [(min(pair), max(pair)) for pair, verdict in ruled.items() if verdict is None]
        first = self._scorer.scores([pair for pair in ordered if pair[0].strip()], progress)
        second = self._scorer.scores(
            [(b, a) for (a, b), s in first.items() if needs_second_reading(s)], progress
        )

        def decide(a: str, b: str) -> Verdict:
            if scores := _oriented(first, a, b):
                return weigh(a, b, scores, _oriented(second, a, b))
            return self._unread(a, b, whole=whole)

        verdicts = {pair: verdict or decide(*pair) for pair, verdict in ruled.items()}
        return [verdicts[pair] for pair in pairs]

    def _unread(self, a: str, b: str, *, whole: bool) -> Verdict:
        if not a.strip() or not b.strip():
            return Verdict("distinct", "one says nothing")
        if verdict := rules.extended(a, b):
            return verdict
        if whole and len(a) + len(b) > _SHORT_PAIR and any(len(sentences.split(t)) > 1 for t in (a, b)):
            from memtend.text.judge.piecewise import compare_sentences

            return compare_sentences(a, b, lambda pairs: self._verdicts(pairs, None, whole=False))
        return rules.in_any_language(a, b)


def _oriented(scores: dict[Texts, Scores], a: str, b: str) -> Scores | None:
    return scores[b, a].mirrored() if (b, a) in scores else scores.get((a, b))


def _minding_asides(a: str, b: str, verdict: Verdict) -> Verdict:
    """A date stamp or struck-through text contradicts nothing, but a likely fix does not drop it."""
    verdict = replace(verdict, safe=is_same_text(a, b))
    a_suffices = verdict.label != "covered" and asides(a) >= asides(b)
    b_suffices = verdict.label != "covers" and asides(b) >= asides(a)
    if not a_suffices and not b_suffices:
        return replace(verdict, likely=False, doubt="their date stamps or struck-through parts differ")
    if verdict.label != "same" or a_suffices == b_suffices:
        return verdict
    label: Label = "covers" if a_suffices else "covered"
    return replace(verdict, label=label, reason=reason(label, a, b))
