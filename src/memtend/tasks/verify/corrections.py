"""What a correction would lose of a note, beyond what the evidence refutes."""

import re
from collections import Counter
from collections.abc import Sequence

from memtend.text import anchors, sentences
from memtend.text.display import one_line
from memtend.text.words import content

_CLAUSE_END = re.compile(r";\s|,\s(?:and|but)\s|\s[—–]\s")
_ADVICE = (
    "Keep all that is true, give evidence for each false statement, and cite a name that is gone as `absent`"
)


def correction_fault(old: str, new: str, evidence: Sequence[str], absent: Sequence[str]) -> str:
    """`evidence` has the words of each piece, and `absent` the names that are proved to be gone.

    A statement about an absent name may go. Any other that goes needs a piece of evidence of its own. A
    name or a number must stay, or be replaced by another.
    """
    if old.split() == new.split():
        return "the correction says the same as the memory"
    if old.count("```") != new.count("```"):
        return "the correction must keep the code block and its fences"
    gone = [name.casefold().strip("/") for name in absent]
    before, after = _statements(old), _statements(new)
    old_words, new_words = content(old), content(new)
    dropped = [each for each in before if not _is_said(each, new_words)]
    dead = [each for each in dropped if any(name in each.casefold() for name in gone)]
    written = sum(not _is_said(each, old_words) for each in after)
    # Those that the evidence speaks of come first, as they are the ones that it can refute.
    shown = content(re.sub(r"[\W_]+", " ", " ".join(evidence)))
    rest = sorted(
        (each for each in dropped if each not in dead), key=lambda each: -len(content(each) & shown)
    )
    allowed = min(len(evidence), max(written, sum(bool(content(each) & shown) for each in rest)))
    if rest[allowed:]:
        return f'the correction drops "{one_line(rest[allowed], 80)}". {_ADVICE}'
    missing = anchors.lost(new, "\n\n".join(each for each in before if each not in dead))
    lost = [anchor for anchor in missing if not any(name in anchor.written.casefold() for name in gone)]
    lost = [anchor for anchor in lost if anchor.kind != "subject" or not content(anchor.written) <= shown]
    spare = Counter(anchor.kind == "quantity" for anchor in anchors.lost(old, new))
    # "Celery" may give way to "a queue", which is no name.
    spare[False] += bool(new_words - old_words) and any(a.kind in ("name", "subject") for a in lost)
    for is_quantity in (True, False):
        if len(alike := [a for a in lost if (a.kind == "quantity") == is_quantity]) > spare[is_quantity]:
            return f"the correction drops more than it replaces of {anchors.listed(alike)}. {_ADVICE}"
    return ""


def _statements(text: str) -> list[str]:
    parts = text.splitlines() if "```" in text else sentences.split(text)
    return [clause for part in parts for clause in _CLAUSE_END.split(part) if content(clause)]


def _is_said(statement: str, words: set[str]) -> bool:
    own = content(statement)
    return 2 * len(own & words) > len(own)
