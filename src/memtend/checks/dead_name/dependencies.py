"""The libraries and package managers that a text names and the project does not have."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtend.checks.code_claims.reporting import SETTLED, FalseClaim
from memtend.checks.code_claims.texts import MemoryText
from memtend.repository.code import Needle
from memtend.repository.codebase import Codebase
from memtend.repository.manifests import dependency_key, is_lock_file

_LIBRARIES = set(
    re.sub("#.*", "", Path(__file__).with_name("libraries.txt").read_text(encoding="utf-8")).split()
)
_UP_TO_THREE_WORDS = re.compile(r"(?<![\w/.@-])(?=(@?[\w./-]*\w)(?![\w:/-]\w)( [A-Z]\w+)?( [A-Z]\w+)?)")
_STACK_HEADING = re.compile(
    r"\b(?:stack|technolog|dependenc|librar|packages|tooling|frameworks)", re.IGNORECASE
)
_UNDECIDED = re.compile(
    r"\b(?:or|optional|possibl\w+|potential\w*|if|TBD|like|compatible|later)\b|-style|-like", re.IGNORECASE
)
_INSTALLS = re.compile(r" (?:install|ci|i)\b")


def dead_dependencies(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    manifests = codebase.manifests
    suspects = (manifests.past.keys() | _LIBRARIES) - manifests.now.keys()
    named = [
        (text, word.start(), end, key)
        for text in (texts if manifests.now else ())
        for word in _UP_TO_THREE_WORDS.finditer(text.text)
        for end in {word.end(1), word.end(2), word.end(3)} - {-1}
        if (key := dependency_key(text.text[word.start() : end])) in suspects
    ]
    declared = " ".join(re.sub(r"[\W_]", "", d.name.lower()) for its in manifests.now.values() for d in its)
    needles = {
        key: Needle(manifests.past[key][0][0].name if key in manifests.past else key) for *_, key in named
    }
    used = codebase.code.now(needles.values())
    for text, start, end, key in named:
        name, line = text.text[start:end], text.line_at(start)
        in_stack = any(map(_STACK_HEADING.search, text.headings)) and not _UNDECIDED.search(line)
        is_unused = needles[key] not in used and key.replace("tanstack", "") not in declared
        if key not in manifests.past:
            if in_stack and is_unused and codebase.history.age_of(text.memory, line) > SETTLED:
                yield FalseClaim(text, start, end, key, f"{name} is in no manifest and nowhere in the code.")
            continue
        (dependency, change), reason = manifests.past[key][0], ""
        if is_lock_file(change.path):
            heir = manifests.package_manager(posixpath.dirname(change.path))
            if heir and (key != "npm" or _INSTALLS.match(text.text, end)):
                reason = (
                    f"The project uses {heir}, not {name}: `{change.path}` was deleted in {change.commit}."
                )
        elif is_unused and (in_stack or key in _LIBRARIES or text.in_code(start) or not name.isalpha()):
            reason = f"`{dependency.name}` was dropped from `{change.path}` in {change.commit}."
        if reason:
            yield from FalseClaim(text, start, end, key, reason).if_older_than(change.commit, codebase)
