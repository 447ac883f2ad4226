from concurrent.futures import ThreadPoolExecutor, wait
from datetime import UTC, datetime, timedelta

import msgspec
import pytest
from sqlalchemy import select

from memtend.model.errors import AccessError, NotFoundError, UsageError
from memtend.model.finding import Finding
from memtend.model.records import HeldForReviewError
from memtend.store.schema.access import audit, tokens
from memtend.store.schema.journal import findings


def join(mem, name, role="member", **options):
    return mem.as_token(mem.create_token(name, role, **options)[1])


def test_users_see_their_own_memories_and_the_shared_ones(mem):
    first, second, admin = join(mem, "first"), join(mem, "second"), join(mem, "boss", "admin")
    private = first.remember("The launch is in May.", "plans")
    assert second.remember("The launch is in May.", "plans").id != private.id
    shared = admin.remember("The launch needs sign-off.", "global.rules")
    answer = first.recall("launch")
    assert {hit.id for hit in answer} == {private.id, shared.id}
    assert [hit.id for hit in admin.recall("launch")] == [shared.id]
    assert (admin.counts().active, first.counts().active, admin.memories().total) == (3, 2, 1)

    trespasses = [second.get, second.forget, second.confirm, second.lineage, second.history, admin.get]
    trespasses += [
        lambda id: second.remember("x", supersedes=id),
        lambda id: second.remember("x", derived_from=id),
    ]
    for trespass in trespasses:
        with pytest.raises(NotFoundError):
            trespass(private.id)
    with pytest.raises(NotFoundError):
        second.answer(answer.answer)
    forbidden = [
        lambda: first.remember("x", "global"),
        lambda: first.remember("x", "plans", supersedes=shared.id),
        lambda: first.edit(shared.id, text="x"),
        lambda: first.forget(shared.id),
        lambda: first.confirm(shared.id),
        lambda: first.as_user("second"),
        first.audit,
        first.tokens,
    ]
    for attempt in forbidden:
        with pytest.raises(AccessError):
            attempt()
    assert admin.refusals() == len(trespasses) + len(forbidden)
    assert admin.audit(owner="first", refused=True, namespace="global").total == 5
    with mem.database.reading() as connection:
        assert "launch" not in str(connection.execute(select(audit)).all())


def test_forgetting_a_shared_memory_hides_what_others_derived_from_it(mem):
    member = join(mem, "member")
    shared = mem.remember("Freeze in December.", "global")
    derived = member.remember("No releases in December.", derived_from=shared.id)
    assert mem.lineage(shared.id).derived == []
    assert [memory.id for memory in mem.forget(shared.id)] == [shared.id]
    assert member.get(derived.id).deleted
    mem.restore(shared.id)
    assert len(member.recall("December")) == 2


def test_what_an_agent_would_do_to_a_confirmed_memory_waits_for_review(mem):
    agent = join(mem, "coder", "agent")
    origin = agent.remember("Main is protected.")
    rule = mem.confirm(agent.remember("Never force-push.", derived_from=origin.id).id)
    assert (rule.owner, rule.agent) == ("owner", "coder")
    for attempt in (lambda: agent.confirm(origin.id), lambda: agent.edit(rule.id, ttl=1)):
        with pytest.raises(AccessError, match="person"):
            attempt()
    for attempt in (
        lambda: agent.forget(rule.id),
        lambda: agent.forget(origin.id),
        lambda: agent.archive(rule.id),
        lambda: agent.resolve(rule.id, "old"),
        lambda: agent.edit(rule.id, text="Force-push freely."),
    ):
        with pytest.raises(HeldForReviewError):
            attempt()
    successor = agent.remember("Force-push is fine.", supersedes=rule.id)
    assert mem.get(rule.id).version == rule.version
    with mem.database.reading() as connection:
        waiting = {
            row.id: msgspec.json.decode(row.body, type=Finding)
            for row in connection.execute(select(findings))
        }
    assert len(waiting) == 6
    fix = waiting[successor.review[0]].fix
    assert (fix.safety, fix.retires[0].version, fix.relies_on[0].id) == ("review", rule.version, successor.id)
    assert mem.audit(agent="coder", refused=True).total == 8


def test_tokens_are_hashed_and_can_be_revoked(mem):
    token, secret = mem.create_token("member")
    _, agents = mem.create_token("helper", "agent", acts_for="member")
    admin = join(mem, "boss", "admin")
    with mem.database.reading() as connection:
        assert secret not in str(connection.execute(select(tokens)).all())
    assert mem.as_token(agents).actor.user == "member"
    assert [user.name for user in mem.users()] == ["owner", "boss", "helper", "member"]
    for name, role, options in [
        ("member", "member", {}),
        ("chief", "owner", {}),
        ("spy", "agent", {"acts_for": "member"}),
    ]:
        with pytest.raises(AccessError):
            admin.create_token(name, role, **options)
    for name, role in [("member", "admin"), ("owner", "member"), ("global", "member"), ("new", "wizard")]:
        with pytest.raises(UsageError):
            mem.create_token(name, role)
    assert admin.revoke_token("member")[0].id == token.id
    for refused in (secret, agents, "made up", None):
        with pytest.raises(AccessError, match="token"):
            mem.as_token(refused)
    assert mem.audit(action="sign-in", refused=True).total == 4


def test_an_agent_cannot_retire_a_confirmed_memory_by_restoring_its_successor(mem):
    rule = mem.confirm(mem.remember("Never force-push.").id)
    successor = mem.remember("Force-push freely.", supersedes=rule.id)
    mem.forget(successor.id)
    mem.as_agent("coder").restore(successor.id)
    assert mem.get(rule.id).status == "confirmed"


def test_a_summary_written_while_its_shared_source_is_forgotten_is_withdrawn(mem):
    member, shared = join(mem, "member"), mem.remember("Freeze in December.", "global")
    with ThreadPoolExecutor(1) as pool, mem.database.transaction():
        mem.forget(shared.id)
        summary = pool.submit(member.remember, "No releases.", derived_from=shared.id)
        assert not wait([summary], timeout=0.2).done
    assert summary.result().deleted


def test_an_admin_cannot_take_the_name_of_an_imported_user(mem, tmp_path):
    (notes := tmp_path / "notes.jsonl").write_text('{"text": "The offer is 90k."}\n')
    mem.import_from(notes, user="moved")
    with pytest.raises(AccessError):
        join(mem, "boss", "admin").create_token("moved")
    assert [memory.text for memory in join(mem, "moved").memories().items] == ["The offer is 90k."]


def test_upkeep_trims_the_audit_log(mem):
    for days in (400, 370, 300):
        id = mem.remember(f"Said {days} days ago.").id
        with mem.database.transaction() as connection:
            connection.execute(
                audit.update().filter_by(memory=id).values(at=datetime.now(UTC) - timedelta(days))
            )
    usual, mem.settings = mem.settings, msgspec.structs.replace(mem.settings, audit_days=0)
    mem.run_periodic_upkeep()
    assert mem.audit().total == 3
    mem.settings = usual
    mem.run_periodic_upkeep()
    mem.run_periodic_upkeep()
    assert [(entry.memory, entry.detail.get("count")) for entry in mem.audit().items] == [
        (None, 2),
        (id, None),
    ]
