"""Eight writer processes and a reader, while the store is consolidated, vacuumed and embedded again."""

import itertools
import time

import memtend
from memtend.service.maintenance import Maintenance
from memtend.service.tasks import Tasks
from tests.faults import scenes as s
from tests.faults.processes import FORKS, Child
from tests.upkeep.stores import rows

pytestmark = FORKS
_PAUSE_SECONDS = 0.1


def test_no_write_is_lost_and_nothing_is_locked_out(location, tmp_path, monkeypatch):
    monkeypatch.setenv("MEMTEND_DB", location)
    over = tmp_path / "over"
    with s.open_store(location) as store:
        store.import_from(s.jsonl(tmp_path / "copies.jsonl", ({"text": text} for text in s.FACTS * 2)))

    def repeat(step):
        def work(tell):
            with s.open_store(location) as store:
                for number in itertools.count():
                    is_last = over.exists()
                    tell(step(store, number))
                    if is_last:
                        return
                    time.sleep(_PAUSE_SECONDS)

        return Child(work)

    def read(store, _):
        hits = store.recall(s.FACTS[1])
        assert hits[0].text == s.FACTS[1] and not hits.degraded

    def writer(name):
        # Numbers alone, so that consolidation has nothing to ask the judge.
        return lambda store, number: store.remember(f"Ticket {name}{number:04}", f"agents.{name % 2}")

    children = [repeat(read), *(repeat(writer(name)) for name in range(1, 9))]
    try:
        acknowledged = [child.hear() for child in children]
        with s.open_store(location) as store:
            run = Tasks(Maintenance(store)).run("consolidation")
            assert (run.status, run.applied) == ("completed", len(s.FACTS)), run
            store.vacuum()
            assert not store.reembed("other").embedded.errors
            store.reindex()
    finally:
        over.touch()
    acknowledged += [told for child in children for told in child.finish()]
    with s.open_store(location) as store:
        written = {row["id"] for row in rows(store, "memories") if row["namespace"] != "default"}
        assert written == {memory.id for memory in acknowledged if memory} and len(written) >= 16
        # A write that straddles the switch of models is told that its vector is queued.
        embedded = {row["memory"] for row in rows(store, "vectors")}
        assert all(memory.queued or memory.id in embedded for memory in acknowledged if memory)
        store.run_embedding_jobs()
        s.require_serving_vectors(store)
        assert not memtend.check(store.as_source(), only="drift").findings
