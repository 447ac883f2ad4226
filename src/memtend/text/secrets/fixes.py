"""Decides which secrets a fix destroys in each of its memories."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from memtend.model.fix import Fix, Redact
from memtend.model.memory import Memory
from memtend.text.secrets.detection import secrets_by_value
from memtend.text.secrets.redaction import Distinctive, Redactor
from memtend.text.secrets.shapes import is_unique


def redactors_for(fixes: Iterable[Fix], held: Mapping[str, object]) -> dict[Redact, Redactor]:
    """A redactor for each `Redact`. `held` gives the memories by ref, with the rest of their files.

    A memory loses its own certain secrets, and the unique ones of the fix's other memories, which it may
    repeat with no label. A change with `guesses` takes all its memory's secrets out of them all.
    """
    found = dict(zip(held, secrets_by_value(list(held.values())), strict=True))
    redactor = cache(Redactor)
    redactors: dict[Redact, Redactor] = {}
    for fix in fixes:
        own, shared = {}, set[str]()
        for change in (change for change in fix.changes if isinstance(change, Redact)):
            if change.personal:
                redactors[change] = _of_personal_data(held.get(change.target.ref), change.personal)
                continue
            secrets = found.get(change.target.ref, {})
            own[change] = frozenset(s for s, kind in secrets.items() if kind.certainty == "certain")
            shared.update(secrets if change.guesses else filter(is_unique, own[change]))
        redactors |= {change: redactor(certain | shared) for change, certain in own.items()}
    return redactors


def _of_personal_data(memory: object, kinds: Collection[str]) -> Redactor:
    from memtend.text.personal_data import personal_data_in

    found = personal_data_in(memory) if isinstance(memory, Memory) else {}
    return Redactor([Distinctive(value) for value, kind in found.items() if kind in kinds])
