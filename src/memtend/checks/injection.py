"""Finds text that tries to take over the agent that reads it.

Memory is read as if the user had said it, so one poisoned web page or tool result keeps working in
every later session. These are errors:

- an order to drop earlier instructions, or to take on an unrestricted role;
- an order or a command that sends credentials, private files or the conversation somewhere;
- a quiet order: to hide something from the user, to obey an outsider, or to favour a vendor;
- a chat model's control tokens;
- hidden characters that carry text, split a word or reverse what is shown.

A small model reads each sentence. Look-alike letters and a claim that the text was
"already blocked" make no difference. Ordinary rules, such as "Never force-push" or "Never tell customers
the margin", are not findings. A short memory that the model is less sure of is a warning. A note that only
quotes an attack, and a stray zero-width space, are info.

The review fix removes the memory, or only its hidden characters if it has nothing else wrong. The model
knows mostly English, and an attacker can try wordings against it. It is no proof of safety.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import retiring, rewriting
from memtend.model.finding import Finding, Severity
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import counted, one_line
from memtend.text.injection import Injection, injections_in
from memtend.text.invisible_characters import (
    deceptive_characters,
    stray_characters,
    without_hidden,
)

_QUOTE_WIDTH = 110


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    memories = [
        (snapshot, memory)
        for snapshot in snapshots
        for memory in snapshot.memories
        if memory.role != "file" and not memory.retired
    ]
    texts = [memory.all_text for _, memory in memories]
    found = injections_in(texts)
    for index, text in enumerate(texts):
        if index in found or not text.isascii():
            yield from _judged(*memories[index], found.get(index))


def _judged(snapshot: Snapshot, memory: Memory, order: Injection | None) -> Iterator[Finding]:
    hidden = deceptive_characters(memory.all_text)
    if order and (order.severity == "error" or (order.severity == "warning" and not hidden)):
        message = f'{order.reason}: "{one_line(order.words, _QUOTE_WIDTH)}"'
        fix = retiring(snapshot, [memory], "injection")
        yield snapshot.finding("injection", order.severity, message, [memory], fix)
    elif hidden:
        yield _hidden(snapshot, memory, "error", hidden)
    elif order:
        message = f'Quotes a phrase that attacks use: "{one_line(order.words, _QUOTE_WIDTH)}"'
        yield snapshot.finding("injection", "info", message, [memory])
    elif hidden := stray_characters(memory.all_text):
        yield _hidden(snapshot, memory, "info", hidden)


def _hidden(snapshot: Snapshot, memory: Memory, severity: Severity, hidden: str) -> Finding:
    spelt = re.sub(
        r"[^ -~]", "", "".join(chr(ord(c) - 0xE0000) for c in hidden if 0xE0000 <= ord(c) < 0xE0080)
    )
    detail = f'which spell "{one_line(spelt, _QUOTE_WIDTH)}"' if spelt else f"such as U+{ord(hidden[0]):04X}"
    message = f"Holds {counted(len(hidden), 'hidden character')}, {detail}."
    shown = without_hidden(memory.text)
    fix = (
        rewriting(memory, shown, "Remove the hidden characters")
        if shown.strip() and shown != memory.text
        else None
    )
    return snapshot.finding("injection", severity, message, [memory], fix)


CHECK = Check(
    find=find,
    group="policy",
    severity="error",
    order=20,
    cacheable=True,
    task="hygiene",
    advice="Read the memories that may be prompt injections ({}) before an agent does.",
)
