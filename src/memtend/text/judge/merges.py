"""Merging notes without loss, and vetting a merge that someone else wrote."""

from collections.abc import Sequence

from memtend.text import anchors, sentences
from memtend.text.judge.difference import quoted
from memtend.text.judge.verdicts import Judge
from memtend.text.judge.veto import contrast
from memtend.text.normalise import canonical
from memtend.text.words import content, words

_MOSTLY_KNOWN = 0.6


def merge_faults(merged: str, originals: Sequence[str], judge: Judge) -> list[str]:
    """What is wrong with a merge: nothing if it covers every original and invents no anchor."""
    faults = []
    verbatim = set(map(canonical, sentences.split(merged)))
    for original in originals:
        reworded = [part for part in sentences.split(original) if canonical(part) not in verbatim]
        if missing := anchors.lost(merged, original):
            faults.append(f'it loses {anchors.listed(missing)} from "{quoted(words(original))}"')
        elif unsaid := [part for part in reworded if not _says(merged, part, judge)]:
            whole = judge.compare(merged, original)
            if not whole.first_suffices or contrast(merged, original):
                faults.append(f'it does not say "{quoted(words(unsaid[0]))}"')
    if invented := anchors.lost("\n\n".join(originals), merged):
        faults.append(f"it adds {anchors.listed(invented)}, which no original has")
    return faults


def _says(text: str, sentence: str, judge: Judge) -> bool:
    closest = _closest(text, sentence)
    return judge.compare(closest, sentence).first_suffices and not contrast(closest, sentence)


def _closest(text: str, sentence: str) -> str:
    wanted = content(sentence)
    return max(sentences.split(text), key=lambda part: len(wanted & content(part)), default=text)


def merge(fullest: str, others: Sequence[str], judge: Judge) -> str:
    """The fullest note, then the sentences that only the others have."""
    merged = fullest.rstrip()
    for sentence in (part for other in others for part in sentences.split(other)):
        closest, wanted = _closest(merged, sentence), content(sentence)
        known = len(wanted & content(closest)) >= _MOSTLY_KNOWN * len(wanted)
        if known and not anchors.lost(closest, sentence):
            verdict = judge.compare(closest, sentence)
            if verdict.first_suffices and verdict.likely:
                continue
        merged = _joined(merged, sentence)
    return merged


def _joined(text: str, sentence: str) -> str:
    if "\n" in text or "\n" in sentence or sentence.startswith(("- ", "* ", "|")):
        return f"{text}\n{sentence}"
    return f"{text} {sentence}" if text.endswith(tuple(".!?:;。！？")) else f"{text}. {sentence}"
