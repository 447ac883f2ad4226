"""A temporary store for the demo: months of an imagined project, written through the real services."""

import shutil
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import Integer, literal_column, select

from memtend.checks import duplicate
from memtend.model.errors import AccessError
from memtend.model.settings import Settings
from memtend.service.demo import made_up_token, write_demo
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.store import Store, open_store
from memtend.service.tasks import Tasks
from memtend.store.schema.base import metadata
from memtend.store.schema.tasks import scans
from memtend.text.embedders.files import downloaded
from memtend.text.embedders.protocol import Vectors, unit_rows
from memtend.text.word_lists import toml_beside

_API, _WEB, _OPS = "repo.api", "repo.web", "repo.ops"


class DemoMaintenance(Maintenance):
    """Its class tells the dashboard to say that the data is made up."""


class _TrigramEmbedder:
    """Stands in for the embedder where that would need a download. Texts are as near as their letters."""

    name = "demo-spelling"
    _WIDTH = 256

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.zeros((len(texts), self._WIDTH), np.float32)
        for row, text in zip(rows, texts, strict=True):
            padded = f" {text.lower()} "
            for start in range(len(padded) - 2):
                row[zlib.crc32(padded[start : start + 3].encode()) % self._WIDTH] += 1
        return unit_rows(rows)


@contextmanager
def example() -> Iterator[DemoMaintenance]:
    """The user's settings, store and project play no part in it, and it is deleted afterwards."""
    with ExitStack() as opened:
        home = Path(opened.enter_context(TemporaryDirectory(prefix="memtend-demo-")))
        folder = write_demo()
        project = folder.parents[2]
        opened.callback(shutil.rmtree, project, ignore_errors=True)
        settings = Settings(home=str(home), db=str(home / "example.db"))
        embedder = None if downloaded(settings.embedder.model) else _TrigramEmbedder()
        store = opened.enter_context(open_store(embedder=embedder, settings=settings))
        maintenance = DemoMaintenance(store, [folder])
        maintenance.project = project
        store.create_token("reviewer", "member")
        for agent in ("coder", "release-bot"):
            store.create_token(agent, "agent")
        _write_past_weeks(maintenance)
        _write_today(maintenance)
        yield maintenance


def _write_past_weeks(maintenance: Maintenance) -> None:
    store, reviews = maintenance.store, Reviews(maintenance)
    weeks = toml_beside(__file__)["weeks"]
    for number, week in enumerate(weeks):
        notes = [[cell.strip() for cell in line.split("|")] for line in week["notes"].splitlines()]
        agent, session = store.as_user(week["agent"]), f"session-{number + 1}"
        agent.record_session(session, title=week["title"])
        for start in range(0, len(notes), 2):
            agent.remember_many(
                {
                    "text": text,
                    "namespace": f"repo.{repo}",
                    "type": type,
                    "tags": [f"repo:{repo}", *([f"tool:{tool}"] if tool else [])],
                    "session": session,
                }
                for repo, type, tool, text in notes[start : start + 2]
            )
            _backdate(store, days=2)
        Tasks(maintenance).run("scan", [maintenance.own.key])
        if week.get("reviewed"):
            _backdate(store, days=5)
            Tasks(maintenance).run("scan", [maintenance.own.key])  # the passing time changed every version
            reviews.accept(reviews.versioned_ids(check=duplicate.CHECK.name))
            Tasks(maintenance).run("scan", [maintenance.own.key])
        _backdate(store, days=4)


def _write_today(maintenance: Maintenance) -> None:
    store, tasks = maintenance.store, Tasks(maintenance)
    coder = store.as_user("coder")
    rule = store.confirm(store.remember("Never force-push to a shared branch.", _API, type="decision").id)
    store.confirm(store.remember("Write dates as YYYY-MM-DD.", "global", type="preference").id)
    store.forget(coder.remember("The office printer is on the second floor.", _OPS).id)
    coder.remember("The staging cluster is reserved for the load test.", _OPS, ttl=0.01)
    store.as_user("reviewer").remember("I review billing changes on Mondays.", "notes", type="preference")
    store.remember(
        f"The release workflow pushes images with the token {made_up_token()}.",
        _OPS,
        type="fact",
        screen=False,
    )
    for attempt in (lambda: coder.forget(rule.id), lambda: store.as_user("reviewer").vacuum()):
        with suppress(AccessError):
            attempt()

    old = coder.remember("The default branch is trunk.", _API, type="fact")
    for session, title, question in (
        ("session-tests", "Fix the flaky checkout test", "Why do the browser tests fail?"),
        ("session-release", "Prepare the next release", "How do we deploy and roll back a release?"),
    ):
        coder.record_session(session, title=title)
        hits = coder.recall(question, limit=4, in_session=session)
    store.confirm(hits[0].id)
    new = coder.remember("The default branch is main.", supersedes=old.id, type="fact", answer=hits.answer)
    coder.remember("Open pull requests against main.", _API, derived_from=[new.id], answer=hits.answer)

    tasks.run("consolidation", [maintenance.own.key], namespace=_WEB)
    tasks.run("hygiene", [maintenance.own.key], namespace=_API)
    tasks.enable("hygiene")
    tasks.enable("scan")
    store.backup()
    store.vacuum()
    store.health()
    tasks.run("scan")


def _backdate(store: Store, days: int) -> None:
    """The services stamp everything with the present, so all that is stored is moved into the past."""
    span, rowid = timedelta(days=days), literal_column("rowid", Integer)
    with store.database.transaction() as connection:
        for table in metadata.sorted_tables:
            moments = [column for column in table.c if column.name == "at" or column.name.endswith("_at")]
            rows = connection.execute(select(rowid, *moments).order_by(rowid)).all() if moments else []
            for id, *times in rows:
                earlier = {c.name: t - span for c, t in zip(moments, times, strict=True) if t}
                if table is scans:
                    earlier["day"] = earlier["at"].date().isoformat()
                if earlier:
                    connection.execute(table.update().where(rowid == id).values(earlier))
