"""The inputs of a run. Each is built once, outside all timing, and kept in the work folder."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import ExitStack, closing
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

import memtend
from bench import corpus
from bench.postgres import Postgres
from memtend.model.settings import EmbedderSettings
from memtend.text.embedders import load_embedder

DATABASES = ("SQLite", "PostgreSQL")
_EMBEDDED = 102_000  # the most that any row stores, and some to spare for queries and writes
_SPARE = 2000
_BATCH = 100_000
WIDTH = 384


class Workshop(ExitStack):
    def __init__(self, data, folder, scale, databases=DATABASES, clones=None):
        super().__init__()
        self.data, self.databases, self._folder, self._scale = data, databases, folder, scale
        self.clones = clones and clones.resolve()
        folder.mkdir(parents=True, exist_ok=True)
        self._scratch = Path(self.enter_context(tempfile.TemporaryDirectory(dir=folder)))
        self._scratch.chmod(0o755)
        self.new_home()

    def size(self, full):
        return max(round(full * self._scale), corpus.PER_NAMESPACE)

    def scratch(self):
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def new_home(self):
        """Whatever runs next starts with no cache, settings or journal."""
        home = self.scratch()
        os.environ.update(
            HOME=str(home), MEMTEND_HOME=str(home / "memtend"), XDG_CACHE_HOME=str(home / "cache")
        )
        return home

    @cached_property
    def postgres(self):
        return self.enter_context(closing(Postgres(self._folder / "postgres")))

    @cached_property
    def texts(self):
        return corpus.sentences(self.data)

    @cached_property
    def vectors(self):
        """MiniLM's, for the first of `texts`."""
        count = self.size(_EMBEDDED - _SPARE) + _SPARE

        def embed(path):
            np.save(path, load_embedder(EmbedderSettings().model).embed(self.texts[:count]))

        return np.load(self.kept(f"vectors-{count}.npy", embed))

    def spare(self, count, skip=0):
        """The rows of texts that are in no store."""
        return range(len(self.vectors) - _SPARE, len(self.vectors))[skip : skip + count]

    def kept(self, name, build):
        path = self._folder / name
        if not path.exists():
            print(f"Building {name}", file=sys.stderr)
            build(partial := self.scratch() / name)
            partial.rename(path)
        return path

    def json_lines(self, records):
        path = self.scratch() / "memories.jsonl"
        path.write_text("".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records), "utf-8")
        return path

    def sample(self, rows):
        """Texts and their vectors, as a peer's script reads them."""
        stem = self.scratch() / f"rows{rows[0]}"
        stem.with_suffix(".json").write_text(json.dumps([self.texts[row] for row in rows]))
        np.save(stem, self.vectors[rows])
        return stem

    def memories(self, rows):
        return [
            {"text": self.texts[r], "namespace": corpus.NAMESPACE, "vector": self.vectors[r]} for r in rows
        ]

    def empty(self, database):
        location = (
            str(self.scratch() / "store.db") if database == "SQLite" else self.postgres.create("scratch")
        )
        memtend.open(location).close()
        return location

    def copy_of(self, database, name, fill):
        """A fresh copy of the database that `fill` makes at the location that it is given."""
        if database == "SQLite":
            location = str(shutil.copy(self.kept(f"{name}.db", fill), self.scratch()))
        else:
            if not self.postgres.has(name):
                print(f"Building {name} in PostgreSQL", file=sys.stderr)
                fill(self.postgres.create("partial"))
                self.postgres.execute("VACUUM ANALYZE", "partial")
                self.postgres.execute(f'ALTER DATABASE partial RENAME TO "{name}"')
            location = self.postgres.create("scratch", name)
        os.sync()  # so that writing the copy out is not part of a timing
        return location

    def store(self, database, count):
        """A store with the first texts in one namespace."""

        def fill(location):
            with memtend.open(location) as store:
                store.remember_many(self.memories(range(count)))

        return self.copy_of(database, f"store-{count}", fill)

    def users_memories(self, count):
        """Namespaces of 40, with stand-in vectors."""
        vectors = corpus.word_vectors(self.texts, WIDTH)
        for number, (text, row) in enumerate(corpus.small_namespaces(self.texts, count)):
            yield {"text": text, "namespace": f"user{number // corpus.PER_NAMESPACE}", "vector": vectors[row]}

    def store_of_users(self, database, count):
        def fill(location):
            memories = self.users_memories(count)
            with memtend.open(location) as store:
                while batch := list(islice(memories, _BATCH)):
                    store.remember_many(batch)

        return self.copy_of(database, f"users-{count}", fill)
