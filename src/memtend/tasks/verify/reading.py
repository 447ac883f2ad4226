"""Taking a language model through the two steps, until nothing is due."""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from typing import Any

from msgspec.structs import replace

from memtend.model.errors import ProviderError
from memtend.model.progress import Progress, silent
from memtend.model.verification import ReadingBatch, Submission
from memtend.tasks.path_guard import holds_home
from memtend.tasks.verify.verifier import Verifier
from memtend.text.display import one_line

Reader = Callable[[str, str | None], str]  # from a prompt and the repository to the last reply

_TRIES = 2
_ORDER = (
    "Verify the batch of memories below. Change nothing, and do not run memtend."
    " Your last reply must be only the JSON list of verdicts, one for each memory."
)


def guide() -> str:
    """The part of the skill that holds for every reader."""
    skill = files("memtend").joinpath("agents/skill/SKILL.md").read_text("utf-8")
    return skill[skill.index("## Judging") :]


def read_all(verifier: Verifier, reader: Reader, progress: Progress = silent) -> Submission:
    """A memory whose verdict is refused is asked about once more, with the reason, and then stays due."""
    tries, accepted, refused, refuted = Counter[str](), list[str](), dict[str, Any](), 0
    while True:
        batch = verifier.next()
        ids, due = [passage.id for passage in batch.memories], len(batch.memories) + batch.remaining
        if all(tries[id] >= _TRIES for id in ids):
            return Submission(accepted, list(refused.values()), refuted, due)
        tries.update(ids)
        progress("Verifying", len(accepted), len(accepted) + due)
        root = None if batch.repository and holds_home(batch.repository) else batch.repository
        result = verifier.submit(_verdicts_in(reader(_prompt(replace(batch, repository=root)), root)))
        refused |= {each.id: each for each in result.refused}
        refused = {id: each for id, each in refused.items() if id not in result.accepted}
        accepted, refuted = accepted + result.accepted, refuted + result.refuted


def _prompt(batch: ReadingBatch) -> str:
    alone = [] if batch.repository else ["There is no repository: compare the memories with each other."]
    return "\n\n".join([_ORDER, guide(), *alone, "## Batch", str(batch)])


def _verdicts_in(reply: str) -> list[Any]:
    """Models put words and fences around their JSON."""
    for start in re.finditer(r"\[\s*\{", reply):
        with suppress(ValueError, RecursionError):
            found: list[Any] = json.JSONDecoder().raw_decode(reply, start.start())[0]
            if isinstance(found[0], dict) and "verdict" in found[0]:
                return found
    raise ProviderError(f'The reader gave no list of verdicts. It said: "{one_line(reply, 200)}"')
