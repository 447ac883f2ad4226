"""Themes that recur in recent sessions, and that no memory records yet."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from msgspec.structs import replace

from memtend.model.finding import Finding
from memtend.model.fix import Add, Fix
from memtend.model.memory import Session
from memtend.model.snapshot import Snapshot
from memtend.text import neighbours, sentences
from memtend.text.display import one_line
from memtend.text.normalise import canonical
from memtend.text.secrets import MARK, redact, secrets_in
from memtend.text.words import content

CHECK = "theme"
_RECENT = timedelta(days=30)
_MOST_SESSIONS = 200
_FEWEST_SESSIONS = 3
_FEWEST_WORDS = 4
_LONGEST_SENTENCE = 500
_SIMILAR = 0.4
_KNOWN = 0.35
_MOST_THEMES = 10
_QUOTED = 5


class Theme(NamedTuple):
    finding: Finding
    snapshot: Snapshot
    statements: list[str]  # one from each session
    undone: bool  # a person took it back, so only a person may add it again

    def with_text(self, text: str) -> Finding:
        fix = self.finding.fix
        return replace(self.finding, fix=fix and replace(fix, changes=(_note(text),)))


def themes(
    snapshots: Sequence[Snapshot], dismissed: Collection[str], undone: Collection[str], now: datetime
) -> Iterator[Theme]:
    """Namespaces that list the same sessions get one theme between them."""
    sharing = defaultdict(list)
    for snapshot in snapshots:
        if snapshot.sessions and "add" in snapshot.capabilities.changes:
            sharing[snapshot.owner, tuple(session.id for session in snapshot.sessions)].append(snapshot)
    for group in sharing.values():
        clusters = _clusters(_statements(group[0].sessions, now))
        # Retired and forgotten memories count, so that a lesson that someone removed is not learnt again.
        texts = [memory.text for snapshot in group for memory in snapshot.memories] if clusters else []
        parts = [part for text in texts for part in sentences.split(text)]
        clustered = [statement for cluster in clusters for statement in cluster.values()]
        known = {
            clustered[pair.first]
            for pair in neighbours.nearest(clustered, [*texts, *parts], floor=_KNOWN, limit=1)
        }
        for cluster in [cluster for cluster in clusters if known.isdisjoint(cluster.values())][:_MOST_THEMES]:
            target = max(
                group, key=lambda s: (sum(m.session in cluster for m in s.memories), len(s.memories))
            )
            statements = list(cluster.values())
            # A theme's id comes from its first statement, which may be another one in the next run.
            findings = [_finding(target, statement, statements) for statement in statements]
            if not any(finding.id in dismissed for finding in findings):
                yield Theme(findings[0], target, statements, any(f.id in undone for f in findings))


def _statements(sessions: Sequence[Session], now: datetime) -> list[tuple[str, str]]:
    recent = [session for session in sessions if now - (session.started_at or now) <= _RECENT]
    recent = sorted(recent, key=lambda session: (session.started_at or now, session.id))[-_MOST_SESSIONS:]
    texts = [[session.summary or "", session.title or ""] for session in recent]
    return [
        (session.id, statement)
        for session, masked in zip(recent, redact(texts, secrets_in(texts)), strict=True)
        for text in masked
        for statement in (part.lstrip("-* ") for part in sentences.split(text))
        if len(statement) <= _LONGEST_SENTENCE
        and MARK not in statement
        and len(content(statement)) >= _FEWEST_WORDS
    ]


def _clusters(statements: Sequence[tuple[str, str]]) -> list[dict[str, str]]:
    """Each is a statement by session, the most typical first."""
    near = defaultdict(list)
    for first, second, _ in (
        neighbours.pairs([text for _, text in statements], floor=_SIMILAR, limit=20) if statements else ()
    ):
        near[first].append(second)
        near[second].append(first)
    taken: set[int] = set()
    clusters = []
    for centre in sorted(near, key=lambda index: (-len(near[index]), index)):
        members = [index for index in (centre, *near[centre]) if index not in taken]
        cluster: dict[str, str] = {}
        for index in members:
            cluster.setdefault(*statements[index])
        if centre not in taken and len(cluster) >= _FEWEST_SESSIONS:
            taken.update(members, *(near[index] for index in members))
            clusters.append(cluster)
    return clusters


def _finding(snapshot: Snapshot, statement: str, statements: Sequence[str]) -> Finding:
    quotes = "; ".join(f'"{one_line(text, 160)}"' for text in list(dict.fromkeys(statements))[:_QUOTED])
    message = f"{len(statements)} recent sessions bring this up, and no memory holds it: {quotes}."
    fix = Fix("review", "Remember this theme", (_note(statement),))
    return snapshot.finding(CHECK, "info", message, (), fix, key=canonical(statement))


def _note(text: str) -> Add:
    return Add(text, "discovery")
