"""`kill -9` at each write while a topic file is archived or restored."""

import itertools

import pytest

import memtend
from memtend.service.checking import Checker
from tests.faults.killing import interrupt, on_each_write
from tests.faults.processes import FORKS
from tests.sources.files.test_archive import FOLDER, archive, is_deploy_file, restore
from tests.sources.files.tools import text, write

pytestmark = FORKS


def holds(folder):
    """Whether the file, its index line and its archive entry are there."""
    is_listed = "(deploy.md)" in text(folder / "MEMORY.md")
    return (folder / "deploy.md").exists(), is_listed, bool(memtend.archived(folder))


@pytest.mark.parametrize("restoring", [False, True])
def test_the_text_is_always_somewhere_and_the_fix_ends_whole_or_absent(tmp_path, restoring):
    memtend.undo(archive(write(tmp_path / "warm", FOLDER), is_deploy_file).run)
    seen = set()
    for aim in itertools.count(0, 7):
        folder = write(tmp_path / str(aim), FOLDER)
        if restoring:
            archive(folder, is_deploy_file)

        def work(step, _, folder=folder):
            on_each_write(step)
            return restore(folder) if restoring else archive(folder, is_deploy_file)

        ending = interrupt(work, aim, exactly=True)
        seen.add(left := holds(folder))
        assert left[0] or left[2]
        with Checker([folder], {}) as checker:
            checker.recover()
        assert holds(folder) in [(True, True, False), (False, False, True)]
        if ending.steps is not None:
            break
    assert len(seen) > 2
