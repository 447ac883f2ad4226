"""The libraries and package managers that a text names and the project does not have."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from memtend.checks.shared.code_claims.reporting import SETTLED, FalseClaim
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.repository.code import Needle
from memtend.repository.codebase import Codebase
from memtend.repository.manifests import dependency_key, is_lock_file

_LIBRARIES = set(
    re.sub("#.*", "", Path(__file__).with_name("libraries.txt").read_text(encoding="utf-8")).split()
)
_UP_TO_THREE_WORDS = re.compile(
    r"(?<![\w/.@-])(?=([A-Z]\w+(?=-[a-z]+ed )|@?[\w./-]*\w(?![\w:/-]\w))( [A-Z]\w+)?( [A-Z]\w+)?)"
)
_STACK_HEADING = re.compile(
    r"\b(?:stack|technolog|dependenc|librar|packages|tooling|frameworks)", re.IGNORECASE
)
_UNDECIDED = re.compile(
    r"\b(?:or|optional|possibl\w+|potential\w*|if|TBD|like|compatible|later)\b|-style|-like", re.IGNORECASE
)
_PART = re.compile(r"[a-z]{4,}")
_IN_A_SENTENCE = re.compile(r"(?:\b[a-z]+|[a-z],|:\**|\*\*:) \(?$")
_LONGEST_ENTRY = 120
_INSTALLS = re.compile(r" (?:install|ci|i)\b")


def dead_dependencies(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    manifests = codebase.manifests
    dropped = {key: past[0] for key, past in manifests.past.items() if key not in manifests.now}
    # People say "Upstash" for @upstash/redis.
    dropped = {part: it for it in dropped.values() for part in _PART.findall(it[0].name.lower())} | dropped
    suspects = (dropped.keys() | _LIBRARIES) - manifests.now.keys() if manifests.now else set()
    named = [
        (text, word.start(), end, key)
        for text in texts
        for word in _UP_TO_THREE_WORDS.finditer(text.text if suspects else "")
        for end in {word.end(1), word.end(2), word.end(3)} - {-1}
        if (key := dependency_key(text.text[word.start() : end])) in suspects
    ]
    spellings = [
        (key, Needle(spelling))
        for text, start, end, key in named
        for spelling in (
            key,
            key.title(),
            text.text[start:end],
            dropped[key][0].name if key in dropped else key,
        )
    ]
    found = codebase.code.now(needle for _, needle in spellings)
    used = {key for key, needle in spellings if needle in found}
    declared = " ".join(re.sub(r"[\W_]", "", d.name.lower()) for its in manifests.now.values() for d in its)
    for text, start, end, key in named:
        name, line, reason = text.text[start:end], text.line_at(start), ""
        in_stack = any(map(_STACK_HEADING.search, text.headings)) and not _UNDECIDED.search(line)
        is_unused = key not in used and key.replace("tanstack", "") not in declared
        if key not in dropped:
            is_listed = in_stack and len(line) <= _LONGEST_ENTRY
            if is_listed and is_unused and codebase.history.age_of(text.memory, line) > SETTLED:
                yield FalseClaim(text, start, end, key, f"{name} is in no manifest and nowhere in the code.")
            continue
        dependency, change = dropped[key]
        is_whole = key == dependency_key(dependency.name)
        is_proper_noun = name.istitle() and _IN_A_SENTENCE.search(text.text, max(start - 20, 0), start)
        is_technical = in_stack or key in _LIBRARIES or text.in_code(start) or not name.isalpha()
        if is_lock_file(change.path):
            heir = manifests.package_manager(posixpath.dirname(change.path))
            if heir and (key != "npm" or _INSTALLS.match(text.text, end)):
                reason = f"The project uses {heir}: `{change.path}` was deleted in {change.commit}."
        elif is_unused and (is_proper_noun or (is_whole and is_technical)):
            reason = f"`{dependency.name}` was dropped from `{change.path}` in {change.commit}."
        if reason:
            claim = FalseClaim(text, start, end, dependency.name, reason)
            yield from claim.if_older_than(change.commit, codebase)
