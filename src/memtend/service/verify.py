"""Having a reader verify memories, with the rights of the user who runs the process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Unpack

from memtend.model.errors import UsageError
from memtend.model.progress import Progress, silent
from memtend.model.verification import ReadingBatch, Submission
from memtend.service.checking import Checker, CheckOptions
from memtend.service.settings import load_settings
from memtend.service.sources import Where
from memtend.tasks.verify.reading import Reader, read_all
from memtend.tasks.verify.verdicts import Verdicts
from memtend.tasks.verify.verifier import Verifier


def verify_next(*sources: Where, **options: Unpack[CheckOptions]) -> ReadingBatch:
    """The memories that most need reading, in these sources or this project's. Nothing is changed."""
    with _verifier(sources, options) as verifier:
        return verifier.next()


def verify_submit(*sources: Where, verdicts: Verdicts, **options: Unpack[CheckOptions]) -> Submission:
    """Check a reader's verdicts, given as JSON or as its values, and keep those whose evidence holds."""
    with _verifier(sources, options) as verifier:
        return verifier.submit(verdicts)


def verify_with(
    reader: Reader | None, sources: Sequence[Where], options: CheckOptions, progress: Progress = silent
) -> Submission:
    """Have a reader, or else the configured language model, verify all that is due."""
    settings = load_settings()
    with _verifier(sources, options) as verifier:
        if reader:
            return read_all(verifier, reader, progress)
        if not settings.llm.model:
            raise UsageError(
                "Name a reader: add --agent claude, codex or gemini, or set llm.model. Or ask your agent to"
                " verify its memory, once `memtend install` has given it the skill."
            )
        from memtend.tasks.llm import Llm
        from memtend.tasks.verify.llm_reader import llm_reader

        with Llm(settings.llm, lambda: None, lambda *_: None) as llm:
            return read_all(verifier, llm_reader(llm, [settings.home], progress), progress)


@contextmanager
def _verifier(sources: Sequence[Where], options: CheckOptions) -> Iterator[Verifier]:
    with Checker(sources, options) as checker:
        yield Verifier(checker.workspace, checker.sources, checker.scope)
