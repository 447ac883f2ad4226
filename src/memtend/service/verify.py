"""Having a reader verify memories, with the rights of the user who runs the process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from memtend.model.verification import ReadingBatch, Submission
from memtend.service.checking import Checker, CheckOptions
from memtend.service.sources import Where
from memtend.tasks.verify.verdicts import Verdicts
from memtend.tasks.verify.verifier import Verifier


def verify_next(*sources: Where, **options: Unpack[CheckOptions]) -> ReadingBatch:
    """The memories that most need reading, in these sources or this project's. Nothing is changed."""
    with open_verifier(sources, options) as verifier:
        return verifier.next()


def verify_submit(*sources: Where, verdicts: Verdicts, **options: Unpack[CheckOptions]) -> Submission:
    """Check a reader's verdicts, given as JSON or as its values, and keep those whose evidence holds."""
    with open_verifier(sources, options) as verifier:
        return verifier.submit(verdicts)


@contextmanager
def open_verifier(sources: Sequence[Where], options: CheckOptions) -> Iterator[Verifier]:
    with Checker(sources, options) as checker:
        yield Verifier(checker.workspace, checker.sources, checker.scope)
