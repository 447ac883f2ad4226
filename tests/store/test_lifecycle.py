import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memtend.model.errors import ChangedError, LimitError, NotFoundError, UsageError
from memtend.store import forgetting
from memtend.store.writer import writing


def texts(mem, **filters):
    return sorted(memory.text for memory in mem.memories(**filters).items)


def purge(mem, id):
    with writing(mem.database, mem.actor, all_rows=True) as writer:
        forgetting.purge(writer, [writer.get([id])[id]])


def test_a_memory_keeps_all_that_it_was_given(mem):
    written = mem.remember(
        "Deploys need the VPN.",
        "repo.api",
        type="gotcha",
        memory_class="Procedural",
        tags=["repo:api", "tool:ssh"],
        context="deploy.sh",
        metadata={"z": [1, {"nul": "\x00"}], "a": None},
        observed_at="2026-03-09T14:00+02:00",
        ttl="30 days",
        session="s1",
    )
    read = mem.get(written.id)
    assert (read.version, read.status, read.owner) == (written.version, "unconfirmed", "owner")
    assert (read.type, read.memory_class, read.tags) == ("gotcha", "procedural", ("repo:api", "tool:ssh"))
    assert list(read.metadata.items()) == [("z", [1, {"nul": "\x00"}]), ("a", None)]
    assert read.observed_at == datetime(2026, 3, 9, 12, tzinfo=UTC)
    assert abs(read.expires_at - read.created_at - timedelta(days=30)) < timedelta(minutes=1)
    assert mem.edit(read.id, text="Deploys need the office VPN.").expires_at == read.expires_at
    assert mem.edit(read.id, ttl=None, tags=None).expires_at is None
    assert texts(mem, tags="repo:api") == []


def test_the_same_text_makes_one_row_even_in_a_race(mem):
    with ThreadPoolExecutor(6) as pool:
        ids = set(pool.map(lambda _: mem.remember("Use tabs.").id, range(12)))
    assert len(ids) == 1
    again = mem.remember_many(
        [{"text": "Use tabs. ", "tags": "style"}, {"text": "Use tabs.", "namespace": "b"}]
    )
    assert [(memory.repeated, memory.tags) for memory in again] == [(True, ("style",)), (False, ())]
    mem.forget(*ids)
    assert mem.remember("Use tabs.").id not in ids
    assert mem.get(*ids).deleted


def test_correcting_a_to_b_and_back_leaves_a_current(mem):
    a = mem.remember("The branch is trunk.", "repo")
    b = mem.remember("The branch is main.", supersedes=a.id)
    again = mem.remember("The branch is trunk.", supersedes=b.id)
    assert [hit.id for hit in mem.recall("branch")] == [again.id]
    assert [memory.id for memory in mem.lineage(a.id).replaced_by] == [b.id, again.id]
    assert [memory.id for memory in mem.lineage(again.id).replaced] == [b.id, a.id]
    with pytest.raises(UsageError, match="only a memory there"):
        mem.remember("Elsewhere.", "other", supersedes=again.id)
    assert texts(mem) == ["The branch is trunk."]


def test_confirming_is_an_audited_toggle_that_leaves_the_ranking(mem):
    memory, _ = mem.remember_many([{"text": "Lint with ruff."}, {"text": "Lint before pushing."}])
    ranking = [(hit.id, hit.score) for hit in mem.recall("lint")]
    confirmed = mem.confirm(memory.id, content=memory.content)
    assert (confirmed.status, confirmed.updated_at) == ("confirmed", memory.updated_at)
    assert confirmed.status_changed_at > memory.updated_at
    assert [(hit.id, hit.score) for hit in mem.recall("lint")] == ranking
    assert mem.confirm(memory.id, False).status == "unconfirmed"
    changes = [tuple(entry.detail.values()) for entry in mem.history(memory.id).items]
    assert changes == [("confirmed", "unconfirmed"), ("unconfirmed", "confirmed"), ()]

    mem.confirm(memory.id)
    assert mem.edit(memory.id, tags=["style"]).status == "confirmed"
    assert mem.edit(memory.id, text="Lint with flake8.").status == "unconfirmed"
    with pytest.raises(ChangedError, match="reworded"):
        mem.confirm(memory.id, content=memory.content)


def test_forgetting_hides_what_was_derived_and_restoring_brings_it_back(mem):
    root, other = mem.remember_many([{"text": "root"}, {"text": "other"}])
    child = mem.remember("child", derived_from=root.id)
    mem.remember("grandchild", "elsewhere", derived_from=[child.id])
    both = mem.remember("both", derived_from=[root.id, other.id])
    assert len(mem.forget(root.id)) == 4
    assert mem.remember("late summary", derived_from=root.id).deleted
    mem.forget(other.id)
    mem.restore(root.id)
    assert texts(mem) == ["child", "grandchild", "late summary", "root"]

    purge(mem, root.id)
    mem.restore(other.id)
    assert texts(mem) == ["other"]
    mem.restore(child.id)
    mem.restore(both.id)
    assert texts(mem) == ["both", "child", "grandchild", "other"]
    with pytest.raises(NotFoundError):
        mem.get(root.id)


def test_nothing_stays_hidden_behind_a_successor_that_is_gone(mem):
    a = mem.confirm(mem.remember("a").id)
    b = mem.remember("b", supersedes=a.id)
    c = mem.remember("c", supersedes=b.id)
    mem.forget(b.id)
    assert mem.get(a.id).successor == c.id
    mem.forget(c.id)
    assert (texts(mem), mem.get(a.id).status) == (["a"], "confirmed")
    mem.restore(b.id)
    assert texts(mem) == ["b"]
    twin = mem.edit(mem.remember("not yet b").id, text="b")
    purge(mem, b.id)
    assert mem.get(a.id).successor == twin.id


def test_links_move_to_the_survivor_of_a_purged_copy(mem):
    old = mem.remember("old")
    copy = mem.remember("new", supersedes=old.id)
    note = mem.remember("note", derived_from=copy.id)
    survivor = mem.edit(mem.remember("newer").id, text="new")
    with writing(mem.database, mem.actor) as writer:
        forgetting.purge_copies(writer, [writer.get([copy.id])[copy.id]], {copy.id: survivor.id})
    lineage = mem.lineage(survivor.id)
    assert [memory.id for memory in (*lineage.replaced, *lineage.derived)] == [old.id, note.id]
    assert texts(mem) == ["new", "note"]


def test_bad_input_is_named_and_nothing_is_stored(mem):
    deep = {}
    for _ in range(200):
        deep = {"in": deep}
    for row, kind, cause in [
        ({"text": " "}, UsageError, "empty"),
        ({"text": 7}, UsageError, "string"),
        ({"namespace": "a"}, UsageError, "no text"),
        ({"text": "a\x00"}, UsageError, "U\\+0000"),
        ({"text": "x" * 1_000_001}, LimitError, "limit"),
        ({"text": "a", "namespce": "b"}, UsageError, "nearest is 'namespace'"),
        ({"text": "a", "namespace": "a..b"}, UsageError, "no namespace"),
        ({"text": "a", "ttl": "soon"}, UsageError, "length of time"),
        ({"text": "a", "ttl": "2 moons"}, UsageError, "length of time"),
        ({"text": "a", "observed_at": "whenever"}, UsageError, "date"),
        ({"text": "a", "metadata": deep}, LimitError, "nested"),
        ({"text": "a", "metadata": {"a": object()}}, UsageError, "JSON"),
        ({"text": "a", "vector": [0.0] * 64}, UsageError, "zeros"),
        ({"text": "a", "supersedes": "nothing"}, NotFoundError, "no memory"),
        ({"text": "a", "answer": "nothing"}, NotFoundError, "no answer"),
    ]:
        with pytest.raises(kind, match=cause):
            mem.remember_many([{"text": "good"}, row])
    with pytest.raises(UsageError, match="64 numbers, not 2"):
        mem.remember("a", vector=[1, 2])
    assert mem.counts().total == 0


def test_a_write_outlives_a_kill_and_is_seen_at_once(mem, location):
    mem.remember("Backups run nightly.")
    assert len(mem.recall("backups")) == 1
    script = (
        "import os, sys; from memtend.service.store import open_store\n"
        "open_store(sys.argv[1]).remember('Backups go to kestrel.', vector=[1] * 64); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script, location]).returncode == 9
    assert mem.recall("kestrel")[0].text == "Backups go to kestrel."


def test_counts_growth_and_sessions(mem):
    mem.remember("a", "repo.api", type="gotcha", tags=["type:gotcha", "repo:api", "plain"])
    mem.remember("b", "repo.web", tags=["type:decision", "repo:api", "tool:git"])
    mem.forget(mem.remember("c", "repo.web", type="gotcha", tags=["client:acme"]).id)
    counts = mem.counts()
    assert (counts.total, counts.active, counts.hidden["deleted"]) == (3, 2, 1)
    assert counts.types == {"gotcha": 1, "decision": 1}
    assert (counts.repos, counts.tools, counts.clients) == ({"api": 2}, {"git": 1}, {})
    assert [(day.added, day.total) for day in mem.growth(days=2)] == [(0, 0), (3, 3)]
    assert [(n.name, n.active, n.total) for n in mem.namespaces()] == [("repo.api", 1, 1), ("repo.web", 1, 2)]
    page = mem.memories(limit=1, offset=1)
    assert ([memory.text for memory in page.items], page.total) == (["a"], 2)
    mem.require_namespace("repo")
    with pytest.raises(NotFoundError, match="no namespace rep"):
        mem.require_namespace("rep")
    mem.record_session("s1", title="Release")
    mem.record_session("s1", summary="Shipped.")
    assert [(s.title, s.summary) for s in mem.sessions().items] == [("Release", "Shipped.")]
