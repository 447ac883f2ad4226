"""Prose about a feature whose names have all left the code, such as "API key" after `API_KEY`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from memtend.checks.shared.code_claims.reporting import FalseClaim
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.repository.codebase import Codebase
from memtend.repository.history import FileChange

_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FEWEST_NAMES = 3  # one or two may be a detail that is now done otherwise


def dead_features(
    gone: Mapping[str, FileChange], texts: Sequence[MemoryText], codebase: Codebase
) -> Iterator[FalseClaim]:
    """`gone` has the names that were removed and not renamed."""
    phrases = {name: " ".join(_PART.findall(name)).lower() for name in sorted(gone)}
    for phrase, name in {phrase: name for name, phrase in phrases.items() if " " in phrase}.items():
        commit = gone[name].commit
        kin = [other for other, words in phrases.items() if phrase in words and gone[other].commit == commit]
        if len(kin) < _FEWEST_NAMES:
            continue
        spoken = re.compile(rf"(?i)(?<![\w/-]){phrase}s?\b")
        mentions = [(text, match) for text in texts for match in spoken.finditer(text.text)]
        spellings = [phrase.replace(" ", joint).encode() for joint in ("", "_", "-")]
        sources = (data.lower() for _, data in codebase.work_tree.read(codebase.code.files))
        if mentions and not any(spelling in source for source in sources for spelling in spellings):
            names = ", ".join(f"`{other}`" for other in kin[:_FEWEST_NAMES])
            for text, match in mentions:
                claim = FalseClaim(text, *match.span(), name, f"{names} all left the code in {commit}.")
                yield from claim.if_older_than(commit, codebase)
