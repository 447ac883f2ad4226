import json

import pytest

import memtend
from memtend.model.errors import SourceError, UsageError
from memtend.model.fix import Add, Target
from memtend.service.store import open_store
from tests.sources.files.tools import (
    apply,
    fix,
    jsonl,
    memories,
    one,
    redact,
    retire,
    rewrite,
    snapshots,
    text,
    texts,
    token,
    undo,
    unreadable,
    write,
)

A, B, C = ({"id": id, "memory": f"Fact {id}"} for id in "abc")


@pytest.mark.parametrize(
    "broken",
    [b'{"text": "cut', b"42", b'{"id": 3}', b'{"text": "caf\xe9"}', b"[" * 50_000, rb'{"text": "\ud83d"}'],
)
def test_a_broken_record_is_reported_with_its_line_and_kept(tmp_path, broken):
    path = one(tmp_path, "m.jsonl", b'{"text": "a"}\r\n' + broken + b'\n\n{"text": "b"}\n')
    assert [fault.location for fault in unreadable(path)] == [f"{path}:2"]
    capture = apply(path, retire(memories(path)[1]))
    assert path.read_bytes() == b'{"text": "a"}\r\n' + broken + b"\n\n"
    json.dumps(capture.edits[0].before, ensure_ascii=False).encode()


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "shape",
    [
        lambda records: records,
        lambda records: {"results": records, "relations": []},
        lambda records: {"data": {"memories": records}, "version": "1"},
        lambda records: {record["id"]: record for record in records},
        lambda records: {"users": [{"user_id": "ann", "memories": records}]},
        lambda records: [record["memory"] for record in records],
    ],
)
def test_json_of_any_usual_shape_stays_as_its_writer_would_write_it(tmp_path, shape, indent):
    path = one(tmp_path, "m.json", json.dumps(shape([A, B, C]), indent=indent))
    a, b, c = memories(path)
    apply(path, retire(a), retire(c), rewrite(b, 'Says "é"'))
    assert text(path) == json.dumps(shape([B | {"memory": 'Says "é"'}]), indent=indent, ensure_ascii=False)


def test_lists_under_users_names_are_namespaces(tmp_path):
    path = one(tmp_path, "m.json", json.dumps({"ann": [A], "bob": [A]}))
    assert [snapshot.namespace for snapshot in snapshots(path)] == ["ann", "bob"]


def test_a_rewrite_touches_only_the_texts_bytes(tmp_path):
    path = one(tmp_path, "m.jsonl", '{ "n":1.50, "payload" : {"data":"old \\u00e9", "x":"old"} }  \n')
    apply(path, rewrite(memories(path)[0], "new é"))
    assert text(path) == '{ "n":1.50, "payload" : {"data":"new \\u00e9", "x":"old"} }  \n'


def test_records_that_share_an_id_are_told_apart(tmp_path):
    path = one(tmp_path, "m.jsonl", jsonl(A, B | {"id": "a"}, C | {"id": "a"}))
    apply(path, retire(memories(path)[1]))
    assert texts(path) == ["Fact a", "Fact c"]


def test_a_record_that_another_supersedes_is_retired(tmp_path):
    path = one(tmp_path, "m.jsonl", jsonl(A, B | {"supersedes": ["a", "b"]}))
    assert [(memory.retired, memory.successor) for memory in memories(path)] == [(True, "b"), (False, None)]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.jsonl", jsonl(A | {"user_id": "ann"}, B | {"user_id": "bob"})),
        ("m.json", json.dumps([A | {"user_id": "ann"}, B | {"user_id": "bob"}], indent=1)),
        ("m.csv", "id,memory,user_id\na,Fact a,ann\nb,Fact b,bob\n"),
    ],
)
def test_a_new_record_joins_its_namespace(tmp_path, name, content):
    path = one(tmp_path, name, content)
    merged = Add("Merged", supersedes=(Target.of(memories(path)[1]),))
    apply(path, fix(Add("New, too"), namespace="ann"), fix(merged, namespace="bob"))
    found = {snapshot.namespace: [m.text for m in snapshot.memories] for snapshot in snapshots(path)}
    assert found == {"ann": ["Fact a", "New, too"], "bob": ["Merged"]}


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("m.jsonl", '{"text":"a",  "metadata": {"env": ["T=@"]}}\n'),
        ("m.jsonl", '{"text": "a"}\n{"text": "cut @\n'),
        ("m.json", '{"auth": "@", "results": [{"text": "a"}]}'),
        ("m.csv", 'text;note\n"a";"use ""@"""\n'),
        ("m.jsonl", '{"type":"entity","name":"@","entityType":"key","observations":["a"]}'),
    ],
)
def test_a_secret_anywhere_in_a_file_is_redacted_in_place(tmp_path, name, form):
    path = one(tmp_path, name, form.replace("@", token()))
    (holder,) = (m for m in memories(path, {"note", "markup"}) if token() in "".join(m.strings()))
    apply(path, redact(holder))
    assert text(path) == form.replace("@", "REDACTED")


def test_stored_embeddings_become_the_snapshots_vectors(tmp_path):
    (snapshot,) = snapshots(one(tmp_path, "m.jsonl", jsonl(A | {"embedding": [1, 0]}, B)))
    assert snapshot.vectors.tolist() == [[1, 0], [0, 0]]
    assert not snapshot.memories[0].metadata


@pytest.mark.parametrize(
    ("name", "content"), [("m.jsonl", '{"id": 1, "blurb": "a"}'), ("m.csv", "id,blurb\n1,a")]
)
def test_without_a_text_field_the_error_lists_the_fields(tmp_path, name, content):
    path = one(tmp_path, name, content)
    with pytest.raises(SourceError, match=r"id, blurb.*--map text="):
        memories(path)
    assert texts(path, text="blurb") == ["a"]
    with pytest.raises(UsageError, match="namespace=usr"):
        memories(path, text="blurb", namespace="usr")


def test_invalid_json_is_refused_with_its_line(tmp_path):
    with pytest.raises(SourceError, match="line 3"):
        memories(one(tmp_path, "m.json", '[\n{"text": "a"},\n{"text": }]'))


def test_files_of_a_folder_share_no_namespace(tmp_path):
    write(
        tmp_path,
        {"ann.jsonl": jsonl(A), "bob.csv": "text\nFact a\n", "settings.json": '{"description": "x"}'},
    )
    assert [snapshot.namespace for snapshot in snapshots(tmp_path)] == ["ann.jsonl", "bob.csv"]


@pytest.mark.parametrize(
    "content",
    [
        'id,text\n1,"a, b"\n2,c\n',
        "\ufeffID;Text\r\n1;a, b\r\n;\r\n\r\n2;c",
        "Memory\n\nid\ttext\n1\ta, b\nid\ttext\n2\tc\n",
        'sep=,\nid, text,\n1, "a, b",\n2, c ,\n',
    ],
)
def test_csv_is_read_as_people_save_it(tmp_path, content):
    path = one(tmp_path, "m.csv", content)
    assert [(memory.id, memory.text) for memory in memories(path)] == [("1", "a, b"), ("2", "c")]
    assert not unreadable(path)


def test_a_stray_quote_or_cell_costs_one_row(tmp_path):
    path = one(tmp_path, "m.csv", 'id,text\n1,"open\n2,b\n3,"two\nlines"\n4,too,many\n')
    assert texts(path) == ["b", "two\nlines"]
    assert [fault.location for fault in unreadable(path)] == [f"{path}:2", f"{path}:6"]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2 is cold", "@SUM(A1)"])
def test_a_rewritten_cell_is_no_formula(tmp_path, formula):
    path = one(tmp_path, "m.csv", '"id",text,n\r\n"1",old,007\r\n')
    apply(path, rewrite(memories(path)[0], formula))
    assert text(path) == f'"id",text,n\r\n"1",\'{formula},007\r\n'
    assert texts(path) == [formula]


def test_the_order_of_day_and_month_comes_from_the_file_or_is_reported(tmp_path):
    path = one(tmp_path, "m.csv", "text,date\na,01/02/2026\n")
    assert memories(path)[0].created_at is None
    assert "01/02/2026" in unreadable(path)[0].reason
    path = one(tmp_path, "m.csv", "text,date\na,01/02/2026\nb,25/02/2026\n")
    assert (memories(path)[0].created_at.month, unreadable(path)) == (2, [])


def test_an_export_is_read_as_its_memories_and_never_edited(tmp_path, embedder):
    with open_store(tmp_path / "m.db", embedder=embedder) as store:
        first = store.remember("The branch is trunk.", namespace="repo")
        store.edit(first.id, text="The branch is main.")
        store.export(path := tmp_path / "export.jsonl")
    (snapshot,) = snapshots(path)
    assert (snapshot.namespace, [m.text for m in snapshot.memories]) == ("repo", ["The branch is main."])
    assert not (snapshot.unreadable or snapshot.doubt or snapshot.capabilities.changes)


def graph(**entities):
    lines = [
        {"type": "entity", "name": n, "entityType": "person", "observations": o} for n, o in entities.items()
    ]
    return "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)


def test_observations_are_scoped_to_their_entity(tmp_path):
    path = one(tmp_path, "memory.json", graph(ann=["tea", "tea"], bob=["tea"]))
    kept, copy, other = memories(path)
    assert kept.scope == copy.scope != other.scope
    apply(path, retire(copy, kept))
    assert text(path) == graph(ann=["tea"], bob=["tea"])


def test_undo_finds_its_place_after_the_server_rewrote_the_graph(tmp_path):
    spaced = graph(ann=["é", "x", "b"], bob=["x"], cy=["x", "y"]).replace(",", ", ") + "\n"
    path = one(tmp_path, "memory.jsonl", spaced)
    capture = apply(path, *(retire(memory) for memory in memories(path) if memory.text == "x"))
    path.write_text(graph(dee=["new"], ann=["é", "b", "later"], bob=[]).replace("\\u00e9", "é"), "utf-8")
    undo(path, capture)
    assert text(path) == graph(dee=["new"], ann=["é", "x", "b", "later"], bob=["x"]).replace("\\u00e9", "é")


def test_a_graph_saved_as_one_object_is_read_too(tmp_path):
    entity = {"name": "ann", "entityType": "person", "observations": ["a", "b"]}
    path = one(tmp_path, "g.json", json.dumps({"entities": [entity], "relations": []}, indent=1))
    apply(path, retire(memories(path)[0]))
    assert json.loads(text(path))["entities"] == [entity | {"observations": ["b"]}]


def test_records_that_differ_in_a_number_of_their_own_are_both_kept(tmp_path):
    runs = one(tmp_path, "m.jsonl", jsonl(*({"text": "Went for a run.", "distance": km} for km in (5, 10))))
    assert not memtend.fix(runs, only="duplicate").outcome.done


def test_a_record_with_an_embedding_is_not_reworded(tmp_path):
    note = {"text": "The cert rotation is tomorrow.", "created_at": "2026-03-09", "embedding": [1, 0]}
    [finding] = memtend.check(one(tmp_path, "m.jsonl", jsonl(note)), only="relative-date").findings
    assert finding.fix is None
    assert "embedding" in finding.message
