"""Agents' requests, kept answers, earlier wordings and accounts."""

import pytest

from memtend.model.errors import AccessError, ChangedError, NotFoundError, UsageError
from memtend.model.records import HeldForReviewError
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews


@pytest.fixture
def agent(mem):
    return mem.as_agent("coder")


@pytest.fixture
def reviews(mem):
    return Reviews(Maintenance(mem))


@pytest.fixture
def rule(mem):
    return mem.confirm(mem.remember("Never force-push.").id)


def asked(action, *arguments, **fields):
    with pytest.raises(HeldForReviewError) as held:
        action(*arguments, **fields)
    return held.value.finding


@pytest.mark.parametrize("confirmed", [0, 1])
def test_an_accepted_request_to_forget_forgets_and_can_be_undone(mem, agent, reviews, confirmed):
    chain = [mem.remember("Main is protected.")]
    for text in ("Never force-push.", "Use merge commits."):
        chain.append(mem.remember(text, derived_from=chain[-1].id))
    mem.confirm(chain[confirmed].id)
    finding = asked(agent.forget, chain[0].id)
    assert reviews.get(finding).memories[0].id == chain[0].id
    run = reviews.accept(finding).run
    assert [mem.get(memory.id).deleted for memory in chain] == [True] * 3
    assert reviews.ids() == []
    assert not reviews.undo(run).skipped
    assert (mem.counts().active, reviews.ids()) == (3, [finding])
    assert asked(agent.forget, chain[0].id) == finding and reviews.accept(finding).done
    assert len(mem.restore(chain[0].id)) == 3


def test_an_agent_cannot_bring_back_a_confirmed_memory_by_forgetting_its_correction(
    mem, agent, reviews, rule
):
    correction = mem.remember("Force-push to your own branch.", supersedes=rule.id)
    finding = asked(agent.forget, correction.id)
    assert mem.get(rule.id).status == "superseded"
    run = reviews.accept(finding).run
    assert mem.get(rule.id).status == "confirmed"
    reviews.undo(run)
    assert [memory.id for memory in mem.memories().items] == [correction.id]


def test_a_request_shows_all_that_it_does(mem, agent, reviews, rule):
    assert "the rule was lifted" in reviews.get(asked(agent.resolve, rule.id, "the rule was lifted")).message
    fields = {"context": "git", "tags": ["repo:api"], "type": "gotcha", "ttl": "1d"}
    finding = reviews.get(asked(agent.edit, rule.id, "Force-push with lease.", **fields))
    assert all(word in finding.message for word in ("git", "repo:api", "gotcha", "expires_at"))
    assert reviews.accept(finding.versioned_id).done
    edited = mem.get(rule.id)
    assert (edited.context, edited.tags, edited.type) == (
        "git",
        ("repo:api",),
        "gotcha",
    ) and edited.expires_at
    assert reviews.ids() == []  # the other request was about the earlier text


def test_a_request_follows_a_change_of_tags(mem, agent, reviews, rule):
    shown = reviews.get(asked(agent.archive, rule.id))
    mem.edit(rule.id, tags=["repo:api"])
    with pytest.raises(ChangedError):
        reviews.accept(shown.versioned_id)
    (again,) = reviews.page().items
    assert again.memories[0].tags == ("repo:api",) and reviews.accept(again.versioned_id).done


def test_an_agent_is_told_that_its_request_was_declined(mem, agent, reviews, rule):
    reviews.dismiss(
        [asked(agent.forget, rule.id), *agent.remember("Push freely.", supersedes=rule.id).review]
    )
    with pytest.raises(AccessError, match="declined"):
        agent.forget(rule.id)
    again = agent.remember("Push freely.", supersedes=rule.id)
    assert (again.review, again.declined) == ((), (rule.id,))


def test_only_its_owner_dismisses_a_request_and_refusals_name_the_memory(mem, agent, rule):
    finding = asked(agent.forget, rule.id)
    mem.create_token("ada", "admin"), mem.create_token("bob")
    admin, member = mem.as_user("ada"), mem.as_user("bob")
    attempts = [
        lambda: Reviews(Maintenance(mem), admin).dismiss(finding),
        lambda: Reviews(Maintenance(mem), member).accept(finding),
        lambda: member.get(rule.id),
        lambda: agent.confirm(rule.id),
    ]
    for attempt in attempts:
        with pytest.raises((AccessError, NotFoundError)):
            attempt()
    assert mem.audit(refused=True, namespace="default", memory=rule.id).total == 1 + len(attempts)


def test_a_kept_answer_rests_on_the_hits_that_it_draws_on(mem):
    texts = ("Invoices go to the Leeds office.", "Invoices are printed on Fridays.", "Payment takes 30 days.")
    leeds, _, payment = mem.remember_many({"text": text} for text in texts)
    hits = mem.recall("invoices", min_score=-1)
    kept = mem.keep_answer(hits.answer, "Send the invoice to Leeds, and expect payment in 30 days.")
    assert {memory.id for memory in mem.lineage(kept.id).derived_from} == {leeds.id, payment.id}


def test_an_answer_knows_the_wording_that_it_gave_and_an_edit_undoes(mem):
    memory = mem.remember("Deploy on Fridays.", context="ops")
    answer = mem.recall("deploy").answer
    with pytest.raises(UsageError, match="no earlier wording"):
        mem.undo_edit(memory.id)
    mem.edit(memory.id, "Never deploy on Fridays.", context=None)
    assert mem.answer(answer).given == {memory.id: "Deploy on Fridays."}
    assert mem.answer(mem.recall("deploy").answer).given == {}
    undone = mem.undo_edit(memory.id)
    assert (undone.text, undone.context) == (memory.text, "ops")
    assert [wording.text for wording in mem.wordings(memory.id)] == ["Never deploy on Fridays.", memory.text]


def test_restoring_an_expired_memory_shows_it(mem):
    memory = mem.remember("Staging is reserved.", expires_at="2020-01-01")
    mem.restore(memory.id)
    assert [hit.id for hit in mem.recall("staging")] == [memory.id]


def test_a_teammates_last_token_takes_her_agents_and_her_name_has_one_spelling(mem):
    first, last = (mem.create_token("alice")[0] for _ in range(2))
    mem.create_token("helper", "agent", acts_for="alice")
    with pytest.raises(UsageError, match="a user alice already"):
        mem.create_token("Alice")
    assert [token.name for token in mem.revoke_token(first.id)] == ["alice"]
    assert [token.name for token in mem.revoke_token(last.id)] == ["alice", "helper"]
