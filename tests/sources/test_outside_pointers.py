"""No safe fix retires a record that something outside the memories refers to."""

import json

import pytest
from sqlalchemy import create_engine

import memtend
from tests.sources.files.tools import one

TEXT = "Avoids gluten."
RECORDS = [{"id": 1, "text": TEXT}, {"id": 2, "text": TEXT}]


def tiers(source, **options):
    fixes = (finding.fix for finding in memtend.check(source, only="duplicate", **options).findings)
    return ["likely" if fix.likely else fix.safety for fix in fixes]


@pytest.mark.parametrize(
    ("rest", "tier"),
    [
        ({"edges": [{"from": 1, "to": 2}]}, "review"),
        ({"edges": [{"from": 3, "to": 2, "description": "Explains it."}]}, "review"),
        ({"pinned": ["memories/2"]}, "review"),
        ({"owners": {"2": "ben"}}, "review"),
        ({"memories": [{"text": TEXT}] * 2, "edges": [{"from": 0, "to": 0}]}, "review"),
        ({"edges": [{"from": 3, "to": 4}], "version": 1, "count": 2}, "safe"),
        ({"ben": [{"id": 2, "text": "Likes tea.", "importance": 1}]}, "safe"),
    ],
)
def test_the_rest_of_a_json_file(tmp_path, rest, tier):
    assert tiers(one(tmp_path, "m.json", json.dumps({"memories": RECORDS} | rest))) == [tier]


@pytest.mark.parametrize("dialect", ["sqlite", "postgresql"])
def test_foreign_keys(request, tmp_path, dialect):
    url = f"sqlite:///{tmp_path}/m.db" if dialect == "sqlite" else request.getfixturevalue("postgres_url")
    engine = create_engine(url.replace("postgresql://", "postgresql+psycopg://"))
    columns = "text TEXT, status TEXT"
    with engine.begin() as connection:
        for statement in (
            "CREATE TABLE users (id INTEGER PRIMARY KEY)",
            "INSERT INTO users VALUES (1), (2)",
            f"CREATE TABLE profiles (id INTEGER PRIMARY KEY REFERENCES users (id), {columns})",
            f"CREATE TABLE memories (id INTEGER PRIMARY KEY, {columns})",
            "CREATE TABLE owners (memory_id INTEGER REFERENCES Memories, who TEXT)",
            f"INSERT INTO profiles (id, text) VALUES (1, '{TEXT}'), (2, '{TEXT}')",
            "INSERT INTO memories SELECT * FROM profiles",
            "INSERT INTO memories (id, text) VALUES (3, 'Tests need Redis.'), (4, 'Tests need Redis.')",
            "INSERT INTO owners VALUES (1, 'ann'), (2, 'ben')",
        ):
            connection.exec_driver_sql(statement)
    engine.dispose()
    source = tmp_path / "m.db" if dialect == "sqlite" else url
    assert tiers(source, table="profiles", map={"status": "status"}) == ["review"]
    assert sorted(tiers(source, table="memories", map={"status": "status"})) == ["review", "safe"]
