"""Putting lost facts back into their files."""

from collections.abc import Sequence
from pathlib import Path

from memtend.model.archive import Excerpt
from memtend.model.errors import ChangedError, LimitError, NotFoundError, SourceError
from memtend.model.finding import Finding
from memtend.model.fix import Add, Fix
from memtend.model.run import Plan
from memtend.model.source import DEFAULT_NAMESPACE, Capture, Edit, Skipped, SourceOptions
from memtend.service.lost_facts import LostFact
from memtend.sources.files import disk
from memtend.sources.files.markdown.source import MarkdownSource
from memtend.text.display import counted


def plan_restoring(facts: Sequence[LostFact], ids: Sequence[str]) -> tuple[Plan, list[MarkdownSource]]:
    """The plan that puts these facts back under their headings, and the sources to apply it to."""
    chosen = {}
    for prefix in ids:
        if len(matches := [fact for fact in facts if fact.id.startswith(prefix.lower())]) != 1:
            raise NotFoundError(
                f"'{prefix}' is the id of no one lost fact. Use the sources and --since that listed it."
            )
        chosen[matches[0].id] = matches[0]
    sources = {fact.source: _Restoring(fact.source, list(chosen.values())) for fact in chosen.values()}
    findings = []
    # One fix for each file, since undoing one of several makes the others again, by their changes alone.
    for key, file in dict.fromkeys((fact.source, fact.file) for fact in chosen.values()):
        own = [fact for fact in chosen.values() if (fact.source, fact.file) == (key, file)]
        fix = Fix(
            "review",
            f"Restore {counted(len(own), 'fact')} to {own[0].location.rpartition(':')[0]}",
            tuple(Add(f.text) for f in own),
            id=own[0].id,
            namespace=DEFAULT_NAMESPACE,
        )
        findings.append(
            Finding(
                id=fix.id,
                check="lost",
                severity="info",
                message="Dropped by a rewrite.",
                location=own[0].location,
                memories=(),
                fix=fix,
                source=key,
                namespace=DEFAULT_NAMESPACE,
            )
        )
    return Plan(findings), list(sources.values())


class _Restoring(MarkdownSource):
    """A source whose fixes put lost facts back where they stood."""

    def __init__(self, location: str, facts: Sequence[LostFact]) -> None:
        super().__init__(Path(location), SourceOptions())
        self._facts = [fact for fact in facts if fact.source == location]

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        edits, skipped = [], []
        for fix in fixes:
            file = self.file(next(fact.file for fact in self._facts if fact.id == fix.id))
            try:
                disk.require_writable(file.path)
                before = disk.read_image(file.path, self.byte_limit)
                text = disk.exact_text_of(before) if before else ""
                for fact in (fact for fact in self._facts if fact.file == file.name):
                    note = fact.text if self.agent == "hermes" else f"- {fact.text}".replace("\n", "\n  ")
                    excerpt = Excerpt(
                        file=file.name,
                        format="markdown",
                        under=fact.under,
                        text=note,
                        position=len(text),
                        spacing=(1, 2),
                    )
                    ending = text[len(text.rstrip()) :] if text else "\n"
                    text = self.parse(file, text).restored([excerpt]).rstrip() + ending
                after = disk.image_of(text, before["mode"] if before else 0o600)
                edits.append(Edit(str(file.path), before, after, (fix.id,)))
            except (ChangedError, SourceError, LimitError) as error:
                skipped.append(Skipped(fix.id, str(error).rstrip(".")))
        return Capture(edits, skipped)
