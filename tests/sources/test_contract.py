"""What every source promises, tried on each through the real engine."""

import json
from collections import Counter
from contextlib import contextmanager, suppress

import pytest

import memtend
from memtend.engine.apply import apply
from memtend.engine.plan import plan, plan_of
from memtend.engine.recover import recover_all
from memtend.engine.workspace import Workspace
from memtend.model.errors import SourceError
from memtend.model.fix import Fix, Retire, Target
from memtend.model.memory import STATEMENT_ROLES
from memtend.service.settings import load_settings
from tests.sources.builders import BUILDERS, files_of

BACKUPS, LOGO = "Backups go to the bucket kestrel.", "The café's logo is teal."
OTHERS = ["Invoices are numbered from 4000.", "The warehouse closes on Sundays."]
# The copies lack the full stop, since memtend's own store takes no exact twin.
TEXTS = [BACKUPS, BACKUPS[:-1], OTHERS[0], LOGO, LOGO[:-1], OTHERS[1]]

pytestmark = pytest.mark.parametrize("kind", BUILDERS)


class Killed(BaseException):
    pass


def snapshots(source):
    return list(source.read(source.namespaces()))


def live(source):
    return [m for s in snapshots(source) for m in s.memories if m.role in STATEMENT_ROLES and not m.retired]


def facts(source):
    """How many times each fact is stated."""
    return Counter(memory.text.rstrip(".") + "." for memory in live(source))


def state(source):
    """Everything that can be read, in no order."""
    return sorted(
        (
            m.text,
            m.id,
            m.status,
            m.retired,
            str(sorted(m.metadata.items())),
            [] if s.vectors is None else s.vectors[row].tolist(),
        )
        for s in snapshots(source)
        for row, m in enumerate(s.memories)
    )


def duplicates(source):
    return plan(memtend.check(source, only="duplicate"))


def carry_out(source, planned):
    with Workspace(load_settings()) as workspace:
        return apply(workspace, planned, [source])


@contextmanager
def failing(source, step, error):
    """Make a step fail once. A kill takes every later call with it, so nothing can be put right."""
    real = {name: getattr(source, name) for name in ("lock", "capture", "images", "apply")}

    def fail(*arguments):
        for name, method in real.items():
            setattr(source, name, dead if isinstance(error, Killed) else method)
        raise error

    def dead(*arguments):
        raise error

    @contextmanager
    def lock_failing_at_its_end():
        source.lock = real["lock"]  # a source may take its lock again inside
        with real["lock"]() as held:
            yield held
        fail()

    name, replacement = {
        "lock": ("lock", fail),
        "capture": ("capture", fail),
        "before writing": ("apply", fail),
        "midway": ("apply", lambda edits: fail(real["apply"](edits[: len(edits) // 2]))),
        "after writing": ("apply", lambda edits: fail(real["apply"](edits))),
        "after unlocking": ("lock", lock_failing_at_its_end),
    }[step]
    setattr(source, name, replacement)
    try:
        yield
    finally:
        for name in real:
            vars(source).pop(name, None)


def test_looking_changes_nothing(kind, build, tmp_path):
    built = build(kind, TEXTS)
    before = files_of(tmp_path)
    with built.open() as source:
        read = state(source)
        repair = memtend.fix(source, dry_run=True)
        assert state(source) == read
    assert not repair.report.unchecked
    assert [finding.check for finding in repair.plan.findings] == ["duplicate", "duplicate"]
    assert files_of(tmp_path) == before


def test_it_reads_past_ten_thousand(kind, build):
    texts = [f"Shelf {number} holds crate {number * 7}." for number in range(10_050)]
    with build(kind, texts).open() as source:
        memories = live(source)
    assert sorted(memory.text for memory in memories) == sorted(texts)
    assert len({memory.ref for memory in memories}) == len(texts)


def test_a_fix_converges_and_undo_restores_every_unit(kind, build):
    built = build(kind, TEXTS)
    with built.open() as source:
        before, planned = state(source), duplicates(source)
        with source.lock():
            edits = source.capture([finding.fix for finding in planned.findings]).edits
        assert carry_out(source, planned).exit_code == 0
        assert facts(source) == Counter([BACKUPS, LOGO, *OTHERS])
        assert not memtend.fix(source, only=["duplicate", "drift"]).report.findings
    with built.open() as source:
        assert memtend.undo(sources=[source] if built.opener else ()).exit_code == 0
        assert state(source) == before
        if source.journal() is None:  # memtend's own store keeps a trace of both steps
            with source.lock():
                assert source.images([e.unit for e in edits]) == {e.unit: e.before for e in edits}


def test_images_are_exact_json_and_applying_twice_changes_nothing(kind, build):
    with build(kind, TEXTS).open() as source:
        fixes = [finding.fix for finding in duplicates(source).findings]
        with source.lock():
            edits = source.capture(fixes).edits
            assert BACKUPS[:-1] in json.dumps([edit.before for edit in edits])
            for _ in range(2):
                source.apply(edits)
                after = json.loads(json.dumps({edit.unit: edit.after for edit in edits}))
                assert source.images(list(after)) == after


def test_a_fix_is_skipped_when_its_survivor_has_gone(kind, build):
    with build(kind, TEXTS).open() as source:
        planned = duplicates(source)
        stale = next(finding for finding in planned.findings if "Backups" in finding.memories[0].text)
        [snapshot], survivor = snapshots(source), stale.memories[0]
        removal = Fix("safe", "Remove it", (Retire(Target.of(survivor), "expired"),))
        assert carry_out(source, plan_of([snapshot.finding("expired", "info", "", [survivor], removal)])).done

        outcome = carry_out(source, planned)
        assert [skipped.fix for skipped in outcome.skipped] == [stale.id]
        assert facts(source) == Counter([BACKUPS, LOGO, *OTHERS])


@pytest.mark.parametrize("error", [SourceError("The disk is full."), Killed()], ids=["error", "kill"])
def test_a_failure_at_any_step_loses_nothing(kind, build, error):
    with build(kind, TEXTS).open() as source:
        before, planned = state(source), duplicates(source)

        def interrupted(step, action):
            with failing(source, step, error), suppress(Killed):
                assert action().failures
            with Workspace(load_settings()) as workspace:
                recover_all(workspace, [source])
            assert set(facts(source)) == {BACKUPS, LOGO, *OTHERS}
            assert not memtend.check(source, only="drift").findings

        for step in ("lock", "capture", "before writing", "midway", "after writing", "after unlocking"):
            interrupted(step, lambda: carry_out(source, planned))
            if state(source) != before:
                interrupted("midway", lambda: memtend.undo(sources=[source]))
            if state(source) != before:
                assert memtend.undo(sources=[source]).exit_code == 0
            assert state(source) == before, step
