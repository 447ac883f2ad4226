"""Pieces of work to interrupt. Each sets itself up, does the work, and checks what an interruption left."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import psycopg

import memtend
from memtend.service.checking import Checker
from memtend.service.collections import reembed_collection
from memtend.service.runs import purge_history
from memtend.service.settings import load_settings
from tests.credentials import credentials
from tests.embedder import WordEmbedder
from tests.faults.processes import apart
from tests.sources.builders import BUILDERS, files_of
from tests.sources.databases import tools
from tests.tasks.scene import UNRELATED
from tests.upkeep.stores import rows, traces

FACTS = UNRELATED[:6]
LIVE = "live"  # the namespace that an agent writes to meanwhile


def open_store(location):
    store = memtend.open(location, embedder=WordEmbedder())
    store.models.embedders.add(WordEmbedder("other", 32))
    return store


def jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def stage(state, before, after):
    return "absent" if state == before else "whole" if state == after else "between"


# Stores with copies in them


class Folder:
    """Topic files with repeated notes, each copied whole as well. Removing a copy also edits the index."""

    store, options = None, {}

    def __init__(self, folder, fixture):
        self.location = folder / "memory"
        self.location.mkdir()
        index = []
        for number, (one, two) in enumerate(zip(FACTS[::2], FACTS[1::2], strict=True)):
            head = f"---\nname: topic-{number}\ndescription: {one}\ntype: project\n---\n\n"
            for name in (f"topic-{number}.md", f"topic-{number}-copy.md"):
                (self.location / name).write_text(f"{head}- {one}\n- {two}\n")
                index.append(f"- [{name}]({name})\n")
        (self.location / "MEMORY.md").write_text("".join(index))

    def state(self):
        return {path.name: data for path, data in files_of(self.location).items()}

    def texts(self):
        with Checker([self.location], self.options) as checker:
            [source] = checker.sources
            names = [namespace for namespace in source.namespaces() if namespace.name != LIVE]
            memories = [memory for snapshot in source.read(names) for memory in snapshot.memories]
        assert not [memory for memory in memories if ".memtend-" in memory.location]
        return Counter(m.text for m in memories if m.role == "note" and not m.retired)

    def require_whole_fixes(self):
        state = self.state()
        for number in range(len(FACTS) // 2):
            for name in (f"topic-{number}.md", f"topic-{number}-copy.md"):
                assert (name in state) == (f"({name})".encode() in state["MEMORY.md"])


class Built(Folder):
    def __init__(self, folder, fixture):
        built = BUILDERS[self.kind](folder, FACTS * 2, fixture)
        self.location, self.options = built.location, built.options

    def state(self):
        return self.texts()

    def require_whole_fixes(self):
        assert set(self.texts().values()) <= {1, 2}


class JsonLines(Built):
    kind = "json_lines"

    def state(self):
        return self.location.read_bytes()


class OtherSqlite(Built):
    kind = "table_sqlite"


class OtherPostgres(Built):
    kind = "mem0_pgvector"


class Sqlite(Built):
    def __init__(self, folder, fixture):
        self.location = self.store = self.place(folder, fixture)
        with open_store(self.store) as store:
            store.import_from(jsonl(folder / "copies.jsonl", ({"text": text} for text in FACTS * 2)))
            self.fill(store)

    def place(self, folder, fixture):
        return str(folder / "team.db")

    def fill(self, store):
        store.remember("An agent is at work.", LIVE)


class Postgres(Sqlite):
    def place(self, folder, fixture):
        return fixture("postgres_url")


# The work


class Fix:
    def __init__(self, target, folder):
        self.target, self.before = target, target.state()
        self.plan = self.fix(dry_run=True).plan
        assert len(self.plan.findings) >= 3
        with Checker([target.location], target.options) as checker:
            assert (
                not checker.workspace.journals.main.runs()
            )  # it is made now, or most kills would land in that

    def fix(self, **options):
        place = {"namespace": "default"} if self.target.store else {}
        return memtend.fix(self.target.location, only="duplicate", **self.target.options, **place, **options)

    def work(self, begin):
        with Checker([self.target.location], self.target.options) as checker:
            begin()
            outcome = checker.apply(self.plan)
        assert outcome.exit_code == 0, outcome

    def recover(self):
        assert set(self.target.texts()) == set(FACTS)
        with Checker([self.target.location], self.target.options) as checker:
            [source] = checker.sources
            pending = checker.workspace.journals.of(source.journal()).pending(source.address.key)
            checker.recover()
        self.target.require_whole_fixes()
        return None if pending else self.target.texts()

    def undo(self):
        for run in memtend.history():
            if not run.undone_at:
                outcome = memtend.undo(run.id)
                assert outcome.exit_code == 0, outcome

    def verify(self):
        left = self.recover()
        assert self.fix().outcome.exit_code == 0
        assert self.target.texts() == Counter(FACTS)
        self.undo()
        assert self.target.state() == self.before
        return stage(left, Counter(FACTS * 2), Counter(FACTS))


class Undo(Fix):
    def __init__(self, target, folder):
        self.target, self.before = target, target.state()
        self.run = self.fix().outcome.run

    def work(self, begin):
        begin()
        outcome = memtend.undo(self.run)
        assert outcome.exit_code == 0, outcome

    def verify(self):
        left = self.recover()
        self.undo()
        assert self.target.state() == self.before
        return stage(left, Counter(FACTS), Counter(FACTS * 2))


class Redact:
    """What a purge is to files: the text leaves them, the journal and the cache."""

    def __init__(self, target, folder):
        self.target, self.folder = target, folder
        self.secret = credentials(1)["GitHub classic"][1]
        for path in target.location.glob("topic-*"):
            path.write_text(f"{path.read_text()}- The registry token is {self.secret}.\n")
        self.run = memtend.fix(target.location, only="duplicate", include="duplicate").outcome.run
        assert self.run
        self.plan = self.fix(dry_run=True).plan

    def fix(self, **options):
        return memtend.fix(self.target.location, only="secret", include="secret", **options)

    def holders(self, folder):
        return [path for path, data in files_of(folder).items() if self.secret.encode() in data]

    def work(self, begin):
        with Checker([self.target.location], {}) as checker:
            begin()
            outcome = checker.apply(self.plan)
        assert outcome.exit_code == 0, outcome
        purge_history(self.run)

    def verify(self):
        left = len(self.holders(self.target.location))
        assert self.fix().outcome.exit_code == 0
        assert self.holders(self.folder) == []
        assert set(FACTS) <= set(self.target.texts())
        purge_history(self.run)
        return stage(left, 3, 0)


class InStore:
    def work(self, begin):
        with open_store(self.location) as store:
            begin()
            self.do(store)

    def verify(self):
        with open_store(self.location) as store:
            left = self.inspect(store)
            store.run_embedding_jobs(patient=False)
            assert not memtend.check(store.as_source(), only="drift").findings
        return left

    def texts(self, store):
        return Counter(row["text"] for row in rows(store, "memories") if row["namespace"] != LIVE)


class Purge(InStore):
    def __init__(self, target, folder):
        self.location = target.store
        with open_store(self.location) as store:
            self.ids = [store.remember(f"Codename {n} is Marzipan.").id for n in range(3)]
            self.before = self.texts(store)

    def do(self, store):
        store.purge("memories", ids=self.ids)

    def inspect(self, store):
        left = stage(self.texts(store), self.before, Counter(FACTS * 2))
        assert left != "between"
        if left == "absent":
            self.do(store)
        elif "unscrubbed" in [hint.kind for hint in store.health(measure=False).hints]:
            store.vacuum()
            left = "between"
        assert self.texts(store) == Counter(FACTS * 2)
        assert traces(store, "Marzipan") == []
        return left


class Import(InStore):
    def __init__(self, target, folder):
        self.location = target.store
        self.new = [f"Parcel {n} went by rail." for n in range(60)]
        self.file = jsonl(folder / "new.jsonl", ({"text": text} for text in self.new))

    def do(self, store):
        store.import_from(self.file)

    def inspect(self, store):
        left = stage(self.texts(store), Counter(FACTS * 2), Counter(FACTS * 2 + self.new))
        assert left != "between"
        self.do(store)
        assert self.texts(store) == Counter(FACTS * 2 + self.new)
        return left


class Reembed(InStore):
    def __init__(self, target, folder):
        self.location = target.store
        with open_store(self.location) as store:
            store.remember_many({"text": text, "namespace": f"n{n}"} for n in range(3) for text in FACTS)

    def do(self, store):
        store.reembed("other")

    def inspect(self, store):
        serving = {row["name"]: row["model"] for row in rows(store, "namespaces") if row["name"] != LIVE}
        for name in serving:
            hits = store.search(FACTS[0], name)
            assert hits[0].text == FACTS[0] and not hits.degraded
        require_serving_vectors(store)
        self.do(store)
        assert [row["model"] for row in rows(store, "vectors")] == ["other"] * len(rows(store, "memories"))
        require_serving_vectors(store)
        return stage(set(serving.values()), {"words"}, {"other"})


# Other tools' collections


class Pgvector:
    kind, store = "mem0_pgvector", None

    def __init__(self, folder, fixture):
        self.location = BUILDERS[self.kind](folder, FACTS * 2, fixture).location

    def records(self, name):
        """The fields and the vector of each record, in the collection and in its entities."""
        with Checker([self.location], {"table": name}) as checker:
            [source] = checker.sources
            return {
                (suffix, id): (record.fields, record.vectors[collection.vector].tolist())
                for suffix, collection, _ in source.embedded_collections()
                for id, record in collection.get([id for id, _ in collection.scan()]).items()
            }

    def nearest(self, name, vector):
        with psycopg.connect(self.location) as database:
            query = f"SELECT payload->>'data' FROM {name} ORDER BY vector <=> %s::vector LIMIT 1"
            return database.execute(query, [str(vector)]).fetchone()[0]


class Qdrant(Pgvector):
    kind = "mem0_qdrant"

    def nearest(self, name, vector):
        with tools.qdrant(self.location) as client:
            return client.query_points(name, vector, limit=1).points[0].payload["data"]


class Chroma(Pgvector):
    """Chroma's client cannot be used in the child of a process that has used it, so this one never does."""

    kind = "mem0_chroma"

    def __init__(self, folder, fixture):
        self.location = apart(lambda: BUILDERS[self.kind](folder, FACTS * 2, fixture).location)

    def nearest(self, name, vector):
        with tools.chroma(self.location) as client:
            return client.get_collection(name, embedding_function=None).query([vector])["metadatas"][0][0][
                "data"
            ]


class Copy:
    """What reembed is to another tool's collection."""

    embedder = WordEmbedder("new", 16)

    def __init__(self, target, folder):
        self.target, self.before = target, apart(lambda: target.records("mem0"))

    def work(self, begin):
        begin()
        [copy] = reembed_collection(load_settings(), str(self.target.location), self.embedder, batch_size=5)
        return copy

    def verify(self):
        return apart(self.inspect)

    def inspect(self):
        assert self.target.records("mem0") == self.before
        was_under_way = any(Path(load_settings().home).glob("copying/*"))
        copy = self.work(lambda: None)
        assert self.target.records("mem0") == self.before
        copied = self.target.records(copy.new)
        assert copied.keys() == self.before.keys()
        for key, (fields, vector) in copied.items():
            assert fields == self.before[key][0]
            assert np.allclose(
                vector, self.embedder.embed([fields.get("payload", fields)["data"]])[0], atol=1e-3
            )
        for text, vector in zip(FACTS, self.embedder.embed(FACTS).tolist(), strict=True):
            assert self.target.nearest(copy.new, vector) == text
        return "between" if was_under_way else "absent" if copy.embedded else "whole"


def require_serving_vectors(store):
    """Each memory has the vector of its text, made by the model that serves its namespace."""
    serving = {row["name"]: row["model"] for row in rows(store, "namespaces")}
    vectors = {(row["memory"], row["model"]): row["vector"] for row in rows(store, "vectors")}
    for row in rows(store, "memories"):
        model = serving[row["namespace"]]
        [expected] = store.models.embed(model, [row["text"]])
        assert np.allclose(np.frombuffer(vectors[row["id"], model], expected.dtype), expected, atol=1e-2)
