"""Finds credentials: providers' keys and tokens, private keys, and passwords in URLs, commands and prose.

Whatever is in memory is sent to the model in later sessions, and often to a shared repository.
Text, context, tags and metadata are all read, in retired memories, logs and code blocks too. A
field's name counts: `{"password": "swordfish"}` is a finding. Stand-ins such as `$DB_PASSWORD` and
`<your key>` are not. Memories that repeat a password without saying what it is are listed, and
redacted, with the one that does. Sessions' titles and summaries are read as well; only in
memtend's own store do they have a fix.

A token that serves as an id, a type, a field's name, a file's name or a namespace makes one finding
for all that bear it. Where records are found or kept apart by that name, rename it yourself: until
then, they are checked but not fixed.

Formats that memtend does not know itself are found by [Kingfisher](https://github.com/mongodb/kingfisher),
which runs offline and never tries a credential. If it fails, the source is reported as not checked.

The finding is an error, and says whether git tracks the file. Its review fix writes `REDACTED` in
place of the secret and cannot be undone. Rotate the credential too: redaction does not reach git
history, backups, or anyone who has read it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from memtend.checks.context import Context
from memtend.checks.evidence import git_at
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Redact, Target
from memtend.model.memory import SESSION_REF, Memory
from memtend.model.snapshot import Snapshot
from memtend.repository.git import GitError
from memtend.text.display import counted
from memtend.text.secrets import ScanError, secrets_by_value
from memtend.text.secrets.names import Name
from memtend.text.secrets.repeats import bare_repeats

_Leak = tuple[Snapshot, Memory, Mapping[str, str]]


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    memories = [(snapshot, memory) for snapshot in snapshots for memory in _searched(snapshot)]
    places = [(snapshot, name) for snapshot in snapshots for name in (snapshot.owner, snapshot.namespace)]
    try:
        values = [*(memory for _, memory in memories), *(Name(name) for _, name in places)]
        found = secrets_by_value(values, context.cache)
    except ScanError as error:
        found = error.found
        for source in dict.fromkeys(snapshot.source for snapshot in snapshots):
            yield Unchecked(source, f"only the commonest credentials were looked for. {error}")
    in_places = set()
    for (snapshot, _), secrets in zip(places, found[len(memories) :], strict=True):
        for secret, kind in secrets.items():
            in_places.add((id(snapshot), secret))
            message = f"The name of this namespace holds a credential ({kind}). Rotate it, and rename it."
            yield snapshot.finding("secret", "error", message, key=secret)
    leaks: list[_Leak] = []
    borne: list[_Leak] = []
    for (snapshot, memory), secrets in zip(memories, found, strict=False):
        if secrets:
            names = {secret: kind for secret, kind in secrets.items() if _is_only_a_name(secret, memory)}
            borne.append((snapshot, memory, names))
            if written := {secret: kind for secret, kind in secrets.items() if secret not in names}:
                leaks.append((snapshot, memory, written))
    yield from _in_texts(leaks, context)
    told = {(id(snapshot), secret) for snapshot, _, secrets in leaks for secret in secrets}
    yield from _in_names(borne, told | in_places, context)


def _in_texts(leaks: Sequence[_Leak], context: Context) -> Iterator[Finding]:
    # A topic file's whole body repeats its notes.
    in_parts = {
        (memory.file, secret) for _, memory, secrets in leaks if memory.role != "file" for secret in secrets
    }
    repeats = _repeats(leaks)
    for snapshot, memory, secrets in leaks:
        if memory.role != "file" or any((memory.file, secret) not in in_parts for secret in secrets):
            kinds = ", ".join(sorted(set(secrets.values())))
            message = f"Holds a credential ({kinds}). Rotate it.{_exposure(memory, context)}"
            holders = [memory, *repeats.get(memory.ref, ())]
            if len(holders) > 1:
                message += f" It also stands in {counted(len(holders) - 1, 'other memory')}."
            changes = tuple(Redact(Target.of(holder)) for holder in holders)
            fix = Fix("review", _summary(snapshot, memory, secrets), changes)
            is_fixable = snapshot.capabilities.redacts_sessions or not memory.ref.startswith(SESSION_REF)
            yield snapshot.finding("secret", "error", message, holders, fix if is_fixable else None)


def _in_names(borne: Sequence[_Leak], told: set[tuple[int, str]], context: Context) -> Iterator[Finding]:
    """Those that another finding tells of are left out: a heading, say, is a text as well."""
    bearers: dict[tuple[int, str], tuple[Snapshot, str, list[Memory]]] = {}
    for snapshot, memory, secrets in borne:
        for secret, kind in secrets.items():
            if (id(snapshot), secret) not in told:
                bearers.setdefault((id(snapshot), secret), (snapshot, kind, []))[2].append(memory)
    for (_, secret), (snapshot, kind, memories) in bearers.items():
        fix = Fix("review", "Redact the credential", tuple(Redact(Target.of(m)) for m in memories))
        places = ((m.ref, m.file, m.scope, m.section, m.session) for m in memories)
        is_a_place = any(secret in name for names in places for name in names if name)
        message = (
            f"A credential ({kind}) serves as a name or id of {counted(len(memories), 'memory')}."
            f" Rotate it{', and rename it' if is_a_place else ''}.{_exposure(memories[0], context)}"
        )
        yield snapshot.finding("secret", "error", message, memories, None if is_a_place else fix, key=secret)


def _is_only_a_name(secret: str, memory: Memory) -> bool:
    is_name = any(secret in name for name in memory.names() if name)
    return is_name and not any(secret in text for text in memory.strings())


def _searched(snapshot: Snapshot) -> list[Memory]:
    told = (session for session in snapshot.sessions if session.title or session.summary)
    return [*snapshot.memories, *(session.as_memory(snapshot.owner) for session in told)]


def _repeats(leaks: Sequence[_Leak]) -> dict[str, list[Memory]]:
    """By the ref of a secret's first holder, the namespace's memories where nothing marks it as one."""
    repeats = defaultdict(list)
    for _, group in groupby(leaks, key=lambda leak: id(leak[0])):
        alike = list(group)
        known = {memory.ref: secrets for _, memory, secrets in alike}
        first = {s: m.ref for _, m, secrets in reversed(alike) if m.role != "file" for s in secrets}
        notes = [memory for memory in alike[0][0].memories if memory.role != "file"]
        for note, secrets in zip(notes, bare_repeats(first, [note.text for note in notes]), strict=True):
            for ref in sorted({first[secret] for secret in secrets if secret not in known.get(note.ref, ())}):
                repeats[ref].append(note)
    return repeats


def _summary(snapshot: Snapshot, memory: Memory, secrets: Iterable[str]) -> str:
    if snapshot.capabilities.redacts_by_retiring and any(secret in memory.text for secret in secrets):
        return (
            "Remove the memory and every copy of the credential"
            " (name the store's model with --embedder to keep the rest of it)"
        )
    return "Redact the credential"


def _exposure(memory: Memory, context: Context) -> str:
    if memory.file is None:
        return ""
    file = Path(memory.file).resolve()
    tracked = context.shared(f"tracked in {file.parent}", lambda: _tracked_in(file.parent, context))
    if tracked is None:
        return " Git could not say whether it tracks this file."
    if file.name in tracked:
        return " Git tracks this file, so its history may hold the credential too."
    return " Git does not track this file."


def _tracked_in(folder: Path, context: Context) -> set[str] | None:
    try:
        return git_at(str(folder), context).tracked_here()
    except GitError:
        return None
