"""From the model's probabilities, under the rules' veto, to a verdict."""

from memtend.model.verdict import Label, Verdict
from memtend.text import anchors
from memtend.text.judge.difference import hunks, reason
from memtend.text.judge.disputes import is_new_value, needed_for_conflict
from memtend.text.judge.scores import Scores
from memtend.text.judge.veto import contrast, objection
from memtend.text.words import content

SURE = 0.75
SURE_REORDERED = 0.9  # the same words in another order are where the model errs most
BEYOND_DOUBT = 0.99
PLAUSIBLE = 0.6
POSSIBLE = 0.4
OVERLAP = 0.7
_OWN_WORDS = 5  # a doubtful copy with so many words of its own is better merged than dropped


def needs_second_reading(scores: Scores) -> bool:
    return POSSIBLE <= scores.merge < BEYOND_DOUBT


def weigh(a: str, b: str, scores: Scores, second_reading: Scores | None) -> Verdict:
    """`second_reading` has the scores that the model gave with the texts in the other order."""
    again = second_reading or scores
    if max(scores.merge, again.merge) >= SURE:  # one sure reading is worth a review; a likely fix needs two
        return _repetition(a, b, scores, again)
    if not hunks(a, b) and not anchors.lost(a, b) and not anchors.lost(b, a):
        return Verdict("same", "same but for case or punctuation", confidence=PLAUSIBLE)
    if scores.conflict >= PLAUSIBLE and scores.conflict >= needed_for_conflict(a, b):
        return Verdict("conflict", reason("conflict", a, b), confidence=scores.conflict)
    if is_new_value(a, b):
        return Verdict("conflict", reason("conflict", a, b), confidence=PLAUSIBLE)
    related = 1 - scores.conflict - scores.distinct
    if related >= OVERLAP:
        return Verdict("overlap", reason("overlap", a, b), confidence=related)
    return Verdict("distinct", reason("distinct", a, b), confidence=scores.distinct)


def _repetition(a: str, b: str, scores: Scores, again: Scores) -> Verdict:
    only_a, only_b = anchors.lost(b, a), anchors.lost(a, b)
    a_suffices = 0 if only_b else min(scores.same + scores.covers, again.same + again.covers)
    b_suffices = 0 if only_a else min(scores.same + scores.covered, again.same + again.covered)
    confidence = max(a_suffices, b_suffices)
    if confidence < PLAUSIBLE / 2:
        # The model missed a detail. Two values in one place are a conflict; two names, two facts.
        kinds = {anchor.kind for anchor in only_a} & {anchor.kind for anchor in only_b}
        other: Label = "conflict" if kinds == {"quantity"} else "distinct" if kinds else "overlap"
        return Verdict(other, reason(other, a, b), confidence=PLAUSIBLE)
    label: Label = "covers" if a_suffices > b_suffices else "covered"
    if min(a_suffices, b_suffices) >= (SURE if confidence >= SURE else PLAUSIBLE):
        label = _fuller(a, b)
    doubt = (label != "covered" and objection(a, b)) or (label != "covers" and objection(b, a)) or ""
    if doubt and content(a) == content(b) and contrast(a, b).endswith("change places"):
        return Verdict("conflict", doubt, confidence=PLAUSIBLE)
    own = content(a) - content(b) if label == "covered" else content(b) - content(a)
    if confidence < SURE and len(own) >= _OWN_WORDS:
        return Verdict("overlap", reason("overlap", a, b), confidence=confidence)
    why = reason(label, a, b)
    sure = confidence >= (SURE_REORDERED if _reordered(a, b) else SURE)
    return Verdict(label, why, sure and not doubt, confidence, doubt)


def _reordered(a: str, b: str) -> bool:
    changes = hunks(a, b)
    gone = content(" ".join(word for hunk in changes for word in hunk.old))
    come = content(" ".join(word for hunk in changes for word in hunk.new))
    return bool(gone & come) and len(content(a) ^ content(b)) <= 2 and len(content(a)) > 6


def _fuller(a: str, b: str) -> Label:
    """Of two texts that the model calls the same, one may still have all the other's words and more."""
    first, second = content(a), content(b)
    return "covers" if first > second else "covered" if second > first else "same"
