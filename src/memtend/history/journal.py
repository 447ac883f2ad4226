"""The journal: runs, the edits that they made, and the findings that were dismissed or undone."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Row,
    Select,
    bindparam,
    delete,
    func,
    insert,
    inspect,
    or_,
    select,
    update,
)

from memtend.model.chunking import chunks
from memtend.model.digest import digest
from memtend.model.finding import UNDONE, FindingKey
from memtend.model.run import EditDetail, MadeFix, Run, new_run_id
from memtend.model.source import Address, Edit, Image
from memtend.store.database import Database
from memtend.store.schema.journal import edits, quiet, run_sources, runs, verifications

_NO_DETAIL = EditDetail()
_decode_detail = msgspec.json.Decoder(EditDetail).decode


@dataclass(frozen=True)
class JournalEntry:
    """A journalled edit. A redaction's entry has the hash of its before-image, and not the image."""

    edit: Edit
    run: str
    id: str = ""
    before_hash: str | None = None
    emptied: bool = False
    undoes: str | None = None
    detail: EditDetail = _NO_DETAIL

    @property
    def changes(self) -> bool:
        """One that does not may be there to point to a credential."""
        return bool(self.before_hash) or self.edit.before != self.edit.after


def image_hash(image: Image) -> str:
    return digest(json.dumps(image, sort_keys=True))


class Journal:
    """Every method is one transaction, or joins the one that its thread has open."""

    def __init__(self, database: Database, owner: str | None = None) -> None:
        """With `owner`, no other user's images are rewritten."""
        self.database, self.owner = database, owner
        self._own = [] if owner is None else [edits.c.owner == owner]

    def lock(self, source: str) -> AbstractContextManager[object]:
        """Held while a batch is pending, so a pending batch that nobody holds was killed."""
        return self.database.lock(f"source-{digest(source)}")

    def begin(self, run: Run, address: Address) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                self.database.insert(runs).on_conflict_do_nothing(),
                {"id": run.id, "owner": run.owner, "kind": run.kind, "started_at": run.started_at},
            )
            encoded = msgspec.json.encode(address).decode()
            connection.execute(
                self.database.insert(run_sources).on_conflict_do_nothing(),
                {"run": run.id, "source": address.key, "address": encoded, "fixes": 0, "redactions": 0},
            )

    def add_counts(self, run: str, source: str, fixes: int, redactions: int) -> None:
        columns = run_sources.c
        with self.database.transaction() as connection:
            connection.execute(
                update(run_sources)
                .where(columns.run == run, columns.source == source)
                .values(fixes=columns.fixes + fixes, redactions=columns.redactions + redactions)
            )

    def mark_undone(self, run: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(update(runs).where(runs.c.id == run).values(undone_at=datetime.now(UTC)))

    def runs(self, prefix: str = "", limit: int | None = None) -> list[Run]:
        """Runs whose id starts with `prefix`, newest first."""
        wanted = select(runs).where(runs.c.id.startswith(prefix, autoescape=True))
        newest = wanted.order_by(runs.c.started_at.desc()).limit(limit).subquery()
        query = select(newest, run_sources).join(run_sources, run_sources.c.run == newest.c.id)
        with self.database.reading() as connection:
            rows = connection.execute(query.order_by(newest.c.started_at.desc(), newest.c.id)).all()
        return [_run(list(group)) for _, group in groupby(rows, key=lambda row: row.id)]

    def record(self, source: str, entries: Sequence[JournalEntry]) -> list[JournalEntry]:
        """Journal one pending batch, and give its entries with their ids."""
        batch = f"{datetime.now(UTC):%Y%m%d%H%M%S%f}-{new_run_id()}"
        numbered = [replace(entry, id=f"{batch}-{number:07}") for number, entry in enumerate(entries)]
        with self.database.transaction() as connection:
            connection.execute(insert(edits), [_row(entry, source, batch) for entry in numbered])
        return numbered

    def finish(self, source: str, whole: Sequence[JournalEntry], absent: Sequence[JournalEntry] = ()) -> None:
        """End a pending batch. Only what can still be undone keeps its images."""
        undoing = [entry for entry in whole if entry.undoes]
        redacting = [entry for entry in whole if entry.before_hash]
        kept = [entry for entry in whole if not entry.undoes and not entry.before_hash]
        obsolete = [entry.id for entry in (*absent, *undoing, *redacting)]
        obsolete += [entry.undoes for entry in undoing if entry.undoes]
        this = edits.c.id == bindparam("entry")
        with self.database.transaction() as connection:
            if kept:
                connection.execute(
                    update(edits).where(this).values(state="done"), [{"entry": e.id} for e in kept]
                )
            if obsolete:
                connection.execute(delete(edits).where(this), [{"entry": entry} for entry in obsolete])
            if kept or redacting:
                redactions = len(fixes_of(redacting))
                self.add_counts(whole[0].run, source, len(fixes_of(kept)) + redactions, redactions)
            owners = {
                f"{UNDONE}{key} {source}": entry.edit.owner
                for entry in undoing
                for keys in (entry.edit.fixes, *(made.subjects for made in entry.detail.made))
                for key in keys
                if key not in entry.detail.remade
            }
            self.mark(source, owners, "undone")

    def pending(self, source: str) -> list[JournalEntry]:
        return self._entries(edits.c.source == source, edits.c.state == "pending")

    def pending_sources(self) -> list[Address]:
        same = (run_sources.c.run == edits.c.run) & (run_sources.c.source == edits.c.source)
        query = select(run_sources.c.address).join(edits, same).where(edits.c.state == "pending")
        return self._addresses(query)

    def batches(self, run: str, source: str) -> list[str]:
        """A run's batches that are still to be undone, newest first."""
        query = select(edits.c.batch).where(edits.c.run == run, edits.c.source == source).distinct()
        with self.database.reading() as connection:
            return sorted(connection.scalars(query), reverse=True)

    def batch(self, batch: str) -> list[JournalEntry]:
        return self._entries(edits.c.batch == batch, edits.c.state == "done")

    def undoable(self, run: str, source: str) -> Iterator[JournalEntry]:
        """A run's edits that are still to be undone, oldest first."""
        for batch in reversed(self.batches(run, source)):
            yield from self.batch(batch)

    def mark_emptied(self, run: str, source: str, namespaces: Iterable[str]) -> None:
        here = (edits.c.run == run, edits.c.source == source, edits.c.namespace == bindparam("name"))
        if names := [{"name": name} for name in namespaces]:
            with self.database.transaction() as connection:
                connection.execute(update(edits).where(*here).values(emptied=True), names)

    def sources(self) -> list[Address]:
        return self._addresses(select(run_sources.c.address))

    def rewrite_images(self, sources: Collection[str], rewrite: Callable[[Image], Image]) -> None:
        """Pass every image of these sources through `rewrite`."""
        with self.database.transaction() as connection:
            batches = select(edits.c.batch).where(edits.c.source.in_(sources)).distinct()
            for batch in connection.scalars(batches).all():
                for entry in self._entries(edits.c.batch == batch, edits.c.before.is_not(None), *self._own):
                    old = [entry.edit.before, entry.edit.after, msgspec.to_builtins(entry.detail.made)]
                    if (new := list(map(rewrite, old))) != old:
                        made = msgspec.convert(new[2], list[MadeFix])
                        fixes = _fixes_column(entry.edit, msgspec.structs.replace(entry.detail, made=made))
                        values = {"before": json.dumps(new[0]), "after": json.dumps(new[1]), "fixes": fixes}
                        connection.execute(update(edits).where(edits.c.id == entry.id).values(values))

    def move(
        self, run: str, old: Address, new: Address, moved: Callable[[JournalEntry], JournalEntry]
    ) -> None:
        """Point a run at a source's new place. `moved` gives an entry with its new paths."""
        with self.database.transaction() as connection:
            for entry in map(moved, list(self.undoable(run, old.key))):
                values = {
                    "source": new.key,
                    "unit": entry.edit.unit,
                    "fixes": _fixes_column(entry.edit, entry.detail),
                }
                connection.execute(update(edits).where(edits.c.id == entry.id).values(values))
            listed = update(run_sources).filter_by(run=run, source=old.key)
            connection.execute(listed.values(source=new.key, address=msgspec.json.encode(new).decode()))

    def purge(self, source: Address, *, run: str | None = None, namespace: str | None = None) -> int:
        """Destroy images. For a namespace, those of files that may hold it among others go too."""
        query = delete(edits).where(edits.c.source == source.key, edits.c.state == "done")
        if run is not None:
            query = query.where(edits.c.run == run)
        if namespace is not None:
            # Elsewhere a dot may be part of another user's name.
            below = [namespace + mark for mark in ("./" if source.kind in ("memtend", "langgraph") else "/")]
            name = edits.c.namespace
            head = func.substr(name, 1, len(namespace) + 1)
            query = query.where(or_(name == namespace, head.in_(below), name.is_(None)))
        with self.database.transaction() as connection:
            return connection.execute(query).rowcount

    def mark(self, source: str, owners: dict[str, str], reason: str) -> None:
        """Note findings as dismissed or undone. `owners` maps each finding's id to its owner."""
        shared = {"source": source, "reason": reason, "since": datetime.now(UTC)}
        if rows := [{"finding": finding, "owner": owner, **shared} for finding, owner in owners.items()]:
            with self.database.transaction() as connection:
                adding = self.database.insert(quiet)
                connection.execute(
                    adding.on_conflict_do_update(index_elements=["finding"], set_={"reason": reason}), rows
                )

    def restore(self, findings: Sequence[str]) -> None:
        """Take dismissals back. The rows stay, to overrule the copies in other machines' journals."""
        with self.database.transaction() as connection:
            for part in chunks(findings):
                these = update(quiet).filter_by(reason="dismissed").where(quiet.c.finding.in_(part))
                connection.execute(these.values(reason="restored"))

    def marked(self, source: str, reason: str) -> set[str]:
        with self.database.reading() as connection:
            return set(connection.scalars(select(quiet.c.finding).filter_by(source=source, reason=reason)))

    def verifications(self, source: str) -> Sequence[Any]:
        """Each with its owner, namespace and body."""
        table = verifications.c
        query = select(table.owner, table.namespace, table.body).filter_by(source=source)
        with self.database.reading() as connection:
            if not inspect(connection).has_table(verifications.name):  # an older store is read as it is
                return []
            return connection.execute(
                query if self.owner is None else query.filter_by(owner=self.owner)
            ).all()

    def dismissed(self, prefix: str) -> list[FindingKey]:
        query = select(quiet.c.finding, quiet.c.source, quiet.c.owner).filter_by(reason="dismissed")
        with self.database.reading() as connection:
            rows = connection.execute(query.where(quiet.c.finding.startswith(prefix, autoescape=True)))
            return [FindingKey(*row) for row in rows]

    def _addresses(self, query: Select[Any]) -> list[Address]:
        with self.database.reading() as connection:
            return [msgspec.json.decode(each, type=Address) for each in connection.scalars(query.distinct())]

    def _entries(self, *conditions: ColumnElement[bool]) -> list[JournalEntry]:
        with self.database.reading() as connection:
            return [
                _entry(row)
                for row in connection.execute(select(edits).where(*conditions).order_by(edits.c.id))
            ]


def fixes_of(entries: Iterable[JournalEntry]) -> list[str]:
    return list(dict.fromkeys(fix for entry in entries for fix in entry.edit.fixes))


def _row(entry: JournalEntry, source: str, batch: str) -> dict[str, Any]:
    edit = entry.edit
    return {
        "id": entry.id,
        "run": entry.run,
        "batch": batch,
        "source": source,
        "owner": edit.owner,
        "namespace": edit.namespace,
        "unit": edit.unit,
        "fixes": _fixes_column(edit, entry.detail),
        "state": "pending",
        "before": None if entry.before_hash else json.dumps(edit.before),
        "before_hash": entry.before_hash,
        "after": json.dumps(edit.after),
        "emptied": False,
        "undoes": entry.undoes,
    }


def _entry(row: Row[Any]) -> JournalEntry:
    before, after = json.loads(row.before or "null"), json.loads(row.after)
    fixes, _, detail = row.fixes.partition("\n")
    edit = Edit(row.unit, before, after, tuple(fixes.split()), row.namespace, row.owner)
    known = _decode_detail(detail) if detail else _NO_DETAIL
    return JournalEntry(edit, row.run, row.id, row.before_hash, row.emptied, row.undoes, known)


def _fixes_column(edit: Edit, detail: EditDetail) -> str:
    return f"{' '.join(edit.fixes)}\n{msgspec.json.encode(detail).decode()}"


def _run(rows: Sequence[Row[Any]]) -> Run:
    first = rows[0]
    return Run(
        id=first.id,
        kind=first.kind,
        owner=first.owner,
        started_at=first.started_at,
        undone_at=first.undone_at,
        sources=tuple(msgspec.json.decode(row.address, type=Address) for row in rows),
        fixes=sum(row.fixes for row in rows),
        redactions=sum(row.redactions for row in rows),
    )
