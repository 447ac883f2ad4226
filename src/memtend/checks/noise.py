"""Finds memories that say nothing worth keeping.

| Kind | Example |
|---|---|
| heartbeat | `HEARTBEAT_OK`, "Nothing new to report." |
| passing state | "Currently running the tests.", "Let me check the logs.", "The current time is 14:05." |
| small talk | "User said hello.", "Thanks!" |
| placeholder | "TODO", "[Add your notes here]", "Lorem ipsum" |
| error message, with no lesson | "Error: connect ECONNREFUSED 127.0.0.1:5432" |
| chat metadata | `Sender (untrusted metadata): {"id": "5521"}` |

Each one costs tokens, and can push a real memory out of a search's results. A small model
judges each memory, which is noise only if the whole of it is. In dated logs, only error messages and chat
metadata count. A namespace's noise of one kind makes one finding, whose review fix retires it all.
"""

from collections.abc import Iterable, Sequence

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import retiring
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text import labeller
from memtend.text.display import one_line

_NAMES = {
    "heartbeat": "A heartbeat",
    "state": "Passing state",
    "chat": "Small talk",
    "placeholder": "A placeholder",
    "error": "An error message",
    "metadata": "Chat metadata",
}
_MACHINE_OUTPUT = ("error", "metadata")
_LONGEST, _LONGEST_PROSE = 600, 160
_CERTAIN, _CERTAIN_IN_CONTEXT = 0.7, 0.85


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    judged = [[m for m in snapshot.memories if _is_judged(m, context)] for snapshot in snapshots]
    junk = labeller.likely(labeller.JUNK, (memory.text for own in judged for memory in own), _CERTAIN)
    for snapshot, own in zip(snapshots, judged, strict=True):
        by_kind: dict[str, list[Memory]] = {}
        for memory in own:
            if (guess := junk.get(memory.text)) and _is_noise(memory, guess):
                by_kind.setdefault(guess.label, []).append(memory)
        for kind, memories in by_kind.items():
            more = f", and {len(memories) - 1:,} more like it" if len(memories) > 1 else ""
            message = f'{_NAMES[kind]}, with nothing to remember: "{one_line(memories[0].text, 80)}"{more}.'
            yield snapshot.finding(
                "noise", "warning", message, memories, retiring(snapshot, memories, "noise")
            )


def _is_judged(memory: Memory, context: Context) -> bool:
    is_whole = memory.role in ("note", "log") and not memory.fragment and len(memory.text) <= _LONGEST
    return is_whole and memory.status != "confirmed" and memory.is_live(context.now)


def _is_noise(memory: Memory, guess: labeller.Guess) -> bool:
    if guess.label not in _MACHINE_OUTPUT and (memory.role == "log" or len(memory.text) > _LONGEST_PROSE):
        return False
    if not (memory.heading or memory.scope):
        return True
    if guess.label == "metadata" and memory.role != "log" and memory.text.partition("=")[0].isupper():
        return False  # a documented environment variable
    # "None" under "Known issues", or "Still alive" said of a tree, is an answer.
    is_answer = len(memory.text.split()) <= 2 and memory.text.strip(".").replace(" ", "").isalpha()
    return guess.probability >= _CERTAIN_IN_CONTEXT and not (is_answer and not memory.text.isupper())


CHECK = Check(find=find, group="other", severity="warning", order=90, cacheable=True)
