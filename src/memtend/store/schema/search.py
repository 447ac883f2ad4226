"""What recall reads. All of it can be made again from the memories."""

from sqlalchemy import Boolean, Column, Index, Integer, Table, Text, true

from memtend.store.schema.base import Moment, metadata
from memtend.store.schema.types import Key, Terms, Vector

models = Table(
    "models",
    metadata,
    Column("name", Key, primary_key=True),
    Column("width", Integer, nullable=False),
)

namespaces = Table(
    "namespaces",
    metadata,
    Column("owner", Key, primary_key=True),
    Column("name", Key, primary_key=True),
    Column("model", Key, nullable=False),  # serves recall
    Column("pending_model", Key),  # being filled; new writes get both
)

vectors = Table(
    "vectors",
    metadata,
    Column("memory", Key, primary_key=True),
    Column("model", Key, primary_key=True),
    Column("owner", Key, nullable=False),
    Column("namespace", Key, nullable=False),
    Column("content", Key, nullable=False),  # hash of the text that was embedded
    Column("vector", Vector, nullable=False),  # of length one
    Column("indexed", Boolean, nullable=False, server_default=true()),  # see vector_index.py
    Index(None, "owner", "namespace"),
)

keywords = Table(
    "keywords",
    metadata,
    Column("memory", Key, primary_key=True),
    Column("owner", Key, nullable=False),
    Column("namespace", Key, nullable=False),
    Column("content", Key, nullable=False),
    Column("terms", Terms, nullable=False),
    Index(None, "owner", "namespace"),
)

tags = Table(
    "tags",
    metadata,
    Column("memory", Key, primary_key=True),
    Column("tag", Key, primary_key=True, index=True),
    Column("owner", Key, nullable=False),
)

# A job embeds whatever in one namespace lacks a vector of one model.
embedding_jobs = Table(
    "embedding_jobs",
    metadata,
    Column("owner", Key, primary_key=True),
    Column("namespace", Key, primary_key=True),
    Column("model", Key, primary_key=True),
    Column("state", Text, nullable=False, index=True),  # pending, running, completed or failed
    Column("attempts", Integer, nullable=False),
    Column("error", Text),
    Column("redone_to", Key),  # if it makes every vector again, the last memory that it has reached
    Column("updated_at", Moment, nullable=False),
)
