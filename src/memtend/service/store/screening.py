"""The checks that a write passes: credentials, injections, and the judge's word on its nearest memories."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from memtend.history import marking, review_queue
from memtend.history.journal import Journal
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.records import Filter, Hit
from memtend.model.snapshot import Snapshot
from memtend.model.source import Capabilities
from memtend.model.verdict import Verdict
from memtend.service.store.handle import StoreHandle
from memtend.store import lifecycle, relations
from memtend.store.recall.searching import HybridSearch
from memtend.store.rows import Row, content_of, record_of
from memtend.store.writer import Writer
from memtend.text import copies
from memtend.text.log import log

# What callers write freely. A namespace, id or session is a name by which they find the memory again.
_WRITTEN = ("text", "context", "tags", "metadata", "type", "reason", "title", "summary")
_READ_BY_AGENTS = ("context", "tags", "metadata")
_RETIRING = Capabilities(changes=frozenset({"retire", "rewrite"}), retires_softly=True)
# Judging a pair takes longer than all the rest of a write, so only memories that stand out from the new
# text's other neighbours are judged. The figures are recall's scores.
_NEIGHBOURS, _MOST_JUDGED = 5, 3
_LEAST_SCORE, _ALWAYS_JUDGED = 0.3, 1.25
_AHEAD = 1.4  # times the last neighbour's score
_BEHIND = 0.1  # the first one's


class CredentialKinds(NamedTuple):
    """The kinds of credential in one memory."""

    masked: tuple[str, ...] = ()
    suspected: tuple[str, ...] = ()


def is_wanted(store: StoreHandle, action: str, screen: bool, namespace: str | None = None) -> bool:
    if not screen and not store.actor.is_person:
        store.refuse(action, "Only a person may write without screening, not an agent.", namespace=namespace)
    return screen


def mask_credentials(rows: Sequence[Row]) -> list[CredentialKinds]:
    """Destroy, in the rows themselves, what is certainly a credential.

    A guess stays, since masking cannot be undone. Output hides it, and a scan puts it to a person.
    """
    from memtend.text.secrets import redact

    written = [{name: row[name] for name in _WRITTEN if row.get(name)} for row in rows]
    found = [CredentialKinds()] * len(rows)
    for place, secrets in enumerate(secrets_of(written)):
        if secrets:
            certain = {secret: kind for secret, kind in secrets.items() if kind.certainty == "certain"}
            row = rows[place]
            row.update(redact(written[place], certain))
            if "content" in row:
                row["content"] = content_of(row["text"])
            kinds = (certain.values(), (kind for kind in secrets.values() if kind.certainty != "certain"))
            found[place] = CredentialKinds(*(tuple(sorted({kind.name for kind in some})) for some in kinds))
    return found


def secrets_of(values: Sequence[object]) -> Sequence[Mapping[str, Any]]:
    from memtend.text.secrets import ScanError, secrets_by_value

    try:
        return secrets_by_value(values)
    except ScanError as error:
        log.warning("Only the commonest credentials were looked for. %s", error)
        return error.found


def injected(rows: Iterable[Row]) -> set[str]:
    """The ids of those that hold an injection. A row needs only the fields that are being written."""
    memories = [
        Memory(
            id=row["id"],
            ref=row["id"],
            version="",
            location="",
            text=row.get("text") or "",
            **{name: row[name] for name in _READ_BY_AGENTS if row.get(name)},
        )
        for row in rows
    ]
    snapshot = Snapshot(source="", namespace="", capabilities=_RETIRING, memories=memories)
    return {finding.memories[0].id for finding in _injections([snapshot])}


def quarantine(writer: Writer, rows: Iterable[Row]) -> None:
    """Hold memories back, and queue the findings that a scan would make. It needs maintenance rights."""
    held = [row for row in rows if lifecycle.quarantine(writer, row)["quarantined_at"]]
    if not held:
        return
    findings = findings_about(writer, held)
    Journal(writer.database).restore([finding.id for finding in findings])
    review_queue.put(writer.database, findings)


def findings_about(writer: Writer, rows: Sequence[Row]) -> list[Finding]:
    """The injection findings of these memories, masked."""
    from memtend.text.secrets import redact

    records = [record_of(row) for row in rows]
    return _injections(
        [
            Snapshot(
                source=writer.database.location,
                capabilities=_RETIRING,
                owner=m.owner,
                namespace=m.namespace,
                memories=[redact(m, secrets, numbered=True)],
            )
            for m, secrets in zip(records, secrets_of(records), strict=True)
        ]
    )


def _injections(snapshots: Sequence[Snapshot]) -> list[Finding]:
    from memtend.checks.context import Context
    from memtend.checks.injection import find

    return list(filter(marking.quarantines, find(snapshots, Context())))


def compare(
    store: StoreHandle, row: Row, embedded: tuple[str, bytes | None], besides: Sequence[str] = ()
) -> list[tuple[Hit, Verdict]]:
    """The memories of its namespace that a new text conflicts with or repeats. It writes nothing."""
    model, vector = embedded  # the namespace may switch to another model meanwhile
    if vector is None:  # the embedder has just failed
        return []
    wanted = Filter(namespace=(row["namespace"],), exact=True)
    search = HybridSearch(
        store.database, store.models, store.actor, row["text"], vector, wanted, _NEIGHBOURS, -1, model
    )
    hits = search.run(store.recall_indexes)
    ordinary = hits[-1].score if len(hits) == _NEIGHBOURS else 0
    near = [hit for hit in hits if hit.id not in (row["id"], *besides) and hit.text != row["text"]]
    least = max(_LEAST_SCORE, min(ordinary * _AHEAD, _ALWAYS_JUDGED), *(hit.score - _BEHIND for hit in near))
    if not (near := [hit for hit in near[:_MOST_JUDGED] if hit.score >= least]):
        return []
    from memtend.text.judge import Judge

    new, verdicts = record_of(row), Judge().compare_many([(row["text"], hit.text) for hit in near])
    return [
        (hit, verdict)
        for hit, verdict in zip(near, verdicts, strict=True)
        if (verdict.label == "conflict" and not copies.are_two_days(hit, new))
        or (verdict.repeats and not copies.may_be_two_events(hit, new))
    ]


def relate(writer: Writer, row: Row, compared: Sequence[tuple[Hit, Verdict]]) -> dict[str, tuple[str, ...]]:
    """Keep `compare`'s verdicts for recall, and give the ids for the caller."""
    others = writer.get([hit.id for hit, _ in compared])
    found: dict[str, tuple[str, ...]] = {"conflicts": (), "repeats": ()}
    for hit, verdict in compared:
        if (other := others.get(hit.id)) and other["text"] == hit.text and hit.id != row["id"]:
            found["repeats" if verdict.repeats else "conflicts"] += (hit.id,)
            if verdict.likely or not verdict.repeats:
                relations.record(writer, row, other, verdict.label)
    return found
