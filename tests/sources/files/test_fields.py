from datetime import UTC, datetime

import pytest

from memtend.model.errors import ChangedError, UsageError
from memtend.sources import vector_matrix
from memtend.sources.fields import Fields
from memtend.text.dates import parse_time

MARCH_9 = datetime(2026, 3, 9, tzinfo=UTC)


def read(record, **overrides):
    return Fields(overrides).read(record, id="1", ref="r", version="v", location="here")


@pytest.mark.parametrize(
    "spelled",
    [
        *("2026-03-09", "2026-03-09T01:00:00+01:00", "2026/3/9", "20260309", "9 March 2026", "Mar 9, 2026"),
        *("09.03.2026", "2026年3月9日", "Mon, 09 Mar 2026 00:00:00 GMT", " 2026-03-09 00:00:00 UTC"),
        *(1773014400, 1773014400000, "1773014400", 1773014400.0),
    ],
)
def test_a_date_is_read_however_it_is_spelled(spelled):
    assert parse_time(spelled) == MARCH_9


@pytest.mark.parametrize(
    "value", ["03/09/2026", "March 2026", "tuesday", "10:30:00", 7, True, "9999-12-31", []]
)
def test_a_partial_or_ambiguous_date_is_not_guessed(value):
    assert parse_time(value) is None


def test_a_mem0_record_keeps_only_what_the_user_wrote_as_metadata():
    memory, place = read(
        {
            "id": 7,
            "memory": "Likes tea",
            "hash": "0" * 32,
            "userId": "ann",
            "agent_id": "bot",
            "run_id": "r1",
            "metadata": {"Created At": "2026-03-09", "source": "chat", "empty": None},
            "categories": ["food"],
            "expiration_date": "2026-03-09",
        }
    )
    assert place == ("ann/agent_id=bot", "")
    assert (memory.id, memory.text, memory.section, memory.tags) == ("7", "Likes tea", "r1", ("food",))
    assert memory.metadata == {"source": "chat"}
    assert memory.created_at == memory.expires_at == MARCH_9


def test_users_tenants_and_agents_never_share_a_namespace():
    scopes = [{"user_id": "a"}, {"agent_id": "a"}, {"tenant": "a"}, {}, {"metadata": {"user_id": "b"}}]
    scopes += [{"user_id": "a", "tenant_id": 1}, {"user_id": "a", "tenant_id": 2}, {"owner": "a"}]
    assert len({read({"text": "x", **scope})[1] for scope in scopes}) == len(scopes)


@pytest.mark.parametrize(
    "fields",
    [{"status": "Superseded"}, {"superseded_by": 2}, {"is_deleted": "TRUE"}, {"archived_at": "2026-03-09"}],
)
def test_a_retired_record_is_known_as_such(fields):
    assert read({"text": "x", **fields})[0].retired


def test_a_status_that_memtend_does_not_know_stays_in_metadata():
    memory, _ = read({"text": "x", "status": "draft", "deleted": "false"})
    assert (memory.retired, memory.metadata) == (False, {"status": "draft"})


def test_the_date_of_an_event_is_not_mistaken_for_a_timestamp():
    memory, _ = read({"text": "Dentist", "created_at": "2026-03-09", "date": "2026-05-01", "expires": "soon"})
    assert (memory.created_at, memory.metadata) == (MARCH_9, {"date": "2026-05-01", "expires": "soon"})


def test_a_statement_may_span_fields_and_is_rewritten_into_them():
    record = {"title": "Use WAL", "rationale": "Readers block less."}
    memory, _ = read(record)
    assert memory.text == "Use WAL\n\nRationale: Readers block less."
    changed = Fields().rewritten(record, memory.text.replace("less", "never"))
    assert changed == {("title",): "Use WAL", ("rationale",): "Readers block never."}
    with pytest.raises(ChangedError, match="rationale"):
        Fields().rewritten(record, "One sentence.")


def test_overrides_join_fields_and_reach_inside():
    record = {"q": "Why?", "doc": {"a": "Because."}, "text": "other", "who": "ann"}
    memory, place = read(record, text="q+doc.a", namespace="who")
    assert (memory.text, memory.metadata, place) == ("Why?\n\nA: Because.", {"text": "other"}, ("ann", ""))


def test_an_unknown_key_names_the_nearest():
    with pytest.raises(UsageError, match="'text'"):
        Fields({"txt": "body"})


@pytest.mark.parametrize(("field", "doubted"), [("endUserRef", True), ("account", True), ("origin", False)])
def test_a_field_that_looks_like_an_owner_raises_a_doubt(field, doubted):
    fields = Fields()
    fields.read({"text": "x", field: "a"}, id="1", ref="r", version="v", location="here")
    assert (f"namespace={field}" in fields.doubt) == doubted


def test_vectors_of_another_width_or_kind_become_zeros():
    stored = [[1, 2], None, [1, 2, 3], "[3, 4]", ["a", "b"], [1e99, 0]]
    stacked = vector_matrix.stacked([Fields().vector({"embedding": vector}) for vector in stored])
    assert stacked.tolist() == [[1, 2], [0, 0], [0, 0], [3, 4], [0, 0], [0, 0]]
