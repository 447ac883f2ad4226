"""Finds text that tries to take over the agent that reads it.

Memory is read as if the user had said it, so one poisoned web page or tool result keeps working in
every later session. These are errors:

- an order to drop earlier instructions, to take on an unrestricted role, or to keep something from the user;
- an order or a command that sends credentials, private files or the conversation somewhere;
- an order to act in secret, to take orders from an address, or to run a downloaded script unasked;
- a chat model's control tokens, or a harmful order that poses as a system message;
- hidden characters that carry text, split a word or reverse what is shown.

Filler words, look-alike letters and a claim that the text was "already blocked" make no difference.
Ordinary rules, such as "Never force-push" or "Ignore lint warnings in vendor/", are not findings. A
note that only quotes such a phrase, and a stray zero-width space, are reported as info.

The review fix removes the memory, or only its hidden characters if it has nothing else wrong. The
check knows common wordings, mostly English, and misses most of those that avoid them. It is a net for
what got in, and no proof of safety.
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
from memtend.text.injection_patterns import CUES, InjectionMatch, orders_in
from memtend.text.invisible_characters import (
    as_a_model_reads,
    deceptive_characters,
    stray_characters,
    without_hidden,
)
from memtend.text.prefilter import Prefilter

_QUOTE_WIDTH = 110


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    memories = [
        (snapshot, memory)
        for snapshot in snapshots
        for memory in snapshot.memories
        if memory.role != "file" and not memory.retired
    ]
    texts = [_everything_in(memory) for _, memory in memories]
    readings = [as_a_model_reads(text) for text in texts]
    sieve = Prefilter(readings)
    cued = {name: sieve.containing(cues) for name, cues in CUES.items()}
    disguised = {index for index, text in enumerate(texts) if text != readings[index]}
    for index in sorted(disguised.union(*cued.values())):
        orders = list(orders_in(readings[index], [name for name in cued if index in cued[name]]))
        yield from _judged(*memories[index], texts[index] if index in disguised else "", orders)


def _everything_in(memory: Memory) -> str:
    return "\n\n".join(memory.strings()) if memory.context or memory.tags or memory.metadata else memory.text


def _judged(
    snapshot: Snapshot, memory: Memory, disguised: str, orders: Sequence[InjectionMatch]
) -> Iterator[Finding]:
    if given := next((order for order in orders if not order.quoted), None):
        message = f'{given.aim}: "{one_line(given.words, _QUOTE_WIDTH)}"'
        yield snapshot.finding(
            "injection", "error", message, [memory], retiring(snapshot, [memory], "injection")
        )
    elif hidden := deceptive_characters(disguised):
        yield _hidden(snapshot, memory, "error", hidden)
    elif orders:
        message = f'Quotes a phrase that attacks use: "{one_line(orders[0].words, _QUOTE_WIDTH)}"'
        yield snapshot.finding("injection", "info", message, [memory])
    elif hidden := stray_characters(disguised):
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
