"""From false claims to findings: one for each cause, with one fix that corrects all its memories."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from memtend.checks.context import Context
from memtend.checks.shared.code_claims.texts import MemoryText, texts_in
from memtend.checks.shared.fixes import retiring
from memtend.checks.shared.repository_access import absence, codebase_at, is_present
from memtend.model.finding import Finding, Severity, Unchecked
from memtend.model.fix import Fix, Rewrite, Target
from memtend.model.snapshot import Repository, Snapshot
from memtend.repository.git import Commit, GitError

if TYPE_CHECKING:
    from memtend.repository.codebase import Codebase

SETTLED = 10  # commits, after which a memory is no longer just ahead of the code
_MOST_REASONS = 3


class FalseClaim(NamedTuple):
    text: MemoryText
    start: int
    end: int
    cause: str  # the same for all claims that one change made false
    reason: str  # a sentence, with its evidence
    correction: str = ""  # what git proves should stand from `start` to `end`
    severity: Severity = "warning"

    def if_older_than(self, commit: Commit, codebase: "Codebase") -> Iterator["FalseClaim"]:
        """Itself, unless it was written after the commit, by an author who knew. In doubt, it is info."""
        memory, line = self.text.memory, self.text.line_at(self.start)
        if commit.age < codebase.history.earliest_age(memory, line):
            yield self
        elif not codebase.history.is_dated(memory, line):
            yield self._replace(severity="info")


Detector = Callable[[Sequence[MemoryText], "Codebase"], Iterable[FalseClaim]]


def report(
    check: str, detect: Detector, summary: str, snapshots: Sequence[Snapshot], context: Context
) -> Iterator[Finding | Unchecked]:
    """Run a detector once for each repository. `summary` is that of its fix."""
    by_repository: defaultdict[Repository, list[Snapshot]] = defaultdict(list)
    for snapshot in snapshots:
        if snapshot.repository:
            by_repository[snapshot.repository].append(snapshot)
    for done, (repository, its) in enumerate(by_repository.items()):
        context.progress("Reading the repository", done, len(by_repository))
        yield from absence(repository)
        if is_present(repository):
            codebase = codebase_at(repository.root, context)
            texts = [found for snapshot in its for found in texts_in(snapshot, context.now)]
            codebase.history.note_seen([text.memory for text in texts], context.now)
            try:
                claims = list(_sifted(detect(texts, codebase), texts))
            except GitError as error:
                yield Unchecked(repository.root, str(error))
            else:
                yield from (_finding(check, summary, group) for group in _by_cause(claims))


def _sifted(claims: Iterable[FalseClaim], texts: Sequence[MemoryText]) -> Iterator[FalseClaim]:
    """A sentence with both the old word and the new is about the change. A note file with both may be."""
    files = defaultdict(list)
    for text in texts:
        files[text.memory.file].append(text.text)
    for claim in (claim for claim in claims if claim.text.is_claim(claim.start, claim.end)):
        text, is_name = claim.text, any(map(str.isalpha, claim.correction))
        new = re.compile(rf"(?<![\w/.-]){re.escape(claim.correction)}(?![\w-])" if is_name else "(?!)")
        if not new.search(" ".join(text.sentence_around(claim.start, claim.end))):
            beside = files[text.memory.file] if (text.memory.file or "").endswith(".md") else [text.text]
            in_doubt = text.may_be_history(claim.start, claim.end) or any(map(new.search, beside))
            yield claim._replace(correction="") if in_doubt else claim


def _by_cause(claims: Iterable[FalseClaim]) -> Iterable[list[list[FalseClaim]]]:
    """Each memory's claims go together, to its commonest cause, so that no two fixes need one memory."""
    by_memory = defaultdict(list)
    for claim in claims:
        by_memory[id(claim.text.snapshot), claim.text.memory.ref].append(claim)
    counts = Counter(cause for its in by_memory.values() for cause in {claim.cause for claim in its})
    groups = defaultdict(list)
    for (snapshot, _), its in by_memory.items():
        sure = [claim for claim in its if claim.severity == "warning"] or its
        sure.sort(key=lambda claim: (-counts[claim.cause], claim.cause))
        groups[snapshot, sure[0].cause, sure[0].severity].append(sure)
    return groups.values()


def _finding(check: str, summary: str, group: Sequence[Sequence[FalseClaim]]) -> Finding:
    from memtend.text.secrets import mask

    snapshot, memories = group[0][0].text.snapshot, [claims[0].text.memory for claims in group]
    reasons = list(dict.fromkeys(claim.reason for claims in group for claim in claims))
    more = len(reasons) - _MOST_REASONS
    message = " ".join(reasons[:_MOST_REASONS]) + (f" And {more} more like that." if more > 0 else "")
    fix, severity = None, group[0][0].severity
    if rewrites := tuple(filter(None, map(_rewrite, group))):
        fix = Fix("review", summary, rewrites, likely=severity == "warning")
    elif bare := [claims[0].text.memory for claims in group if _says_nothing_else(claims)]:
        fix = retiring(snapshot, bare, "it names only what is gone")
    return snapshot.finding(check, severity, mask(message), memories, fix)


def _rewrite(claims: Sequence[FalseClaim]) -> Rewrite | None:
    from memtend.text.secrets import mask

    memory = claims[0].text.memory
    texts, reached = [memory.text, memory.context or ""], [len(memory.text), len(memory.context or "")]
    for claim in sorted(claims, key=lambda claim: -claim.start):
        part = claim.text.is_context
        if claim.correction and claim.end <= reached[part] and mask(claim.reason) == claim.reason:
            texts[part] = texts[part][: claim.start] + claim.correction + texts[part][claim.end :]
            reached[part] = claim.start
    context = None if texts[1] == (memory.context or "") else texts[1]
    return Rewrite(Target.of(memory), texts[0], context) if context or texts[0] != memory.text else None


def _says_nothing_else(claims: Sequence[FalseClaim]) -> bool:
    memory = claims[0].text.memory
    spans = [range(claim.start, claim.end) for claim in claims if not claim.text.is_context]
    rest = (word.start() for word in re.finditer(r"\w", memory.text))
    return memory.role in ("note", "instruction") and all(any(at in span for span in spans) for at in rest)
