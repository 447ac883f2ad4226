"""Finds credentials: providers' keys and tokens, private keys, and passwords in URLs, commands and prose.

Whatever is in memory is sent to the model in later sessions, and often to a shared repository.
Text, context, tags and metadata are all read, in retired memories, logs and code blocks too. A
label may stand before the value (`pass=…`, `redis-cli -a …`, `admin / …`), after it ("… is the root
password"), above its code block or nested bullet, or be a field's name: `{"password": "swordfish"}` is a
finding. So may a record's key, title or name: `{"key": "wifi_password", "value": "…"}`.
Stand-ins such as `$DB_PASSWORD` and `<your key>` are not. Sessions' titles and summaries are read as
well; only in memtend's own store do they have a fix.

A credential is **certain** if it has a provider's format, is a private key or a URL's password, or is
plainly labelled and looks like one. The rest are **guesses**, and their finding says "May hold": a plain
word ("the wifi password is sunflower"), the name of a secret, or a "token" that is written as public
addresses and ids are. Both are masked in all output, but `fix --include secret` redacts only what is
certain. To redact a memory's guesses, give that finding's id to `--include`, or accept it alone in review.

Other memories that repeat a random password without saying what it is are redacted with the one that
does. If it is a name such as `Margaret1987`, they may mean something else by it, so that is a guess too.
Choose it first: once the labelled one is gone, nothing marks the others.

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
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.repository_access import is_tracked
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix, Redact, Target
from memtend.model.memory import SESSION_REF, Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import counted
from memtend.text.secrets import ScanError, secrets_by_value
from memtend.text.secrets.detection import SecretKind, Secrets, labelled_blocks
from memtend.text.secrets.names import Name
from memtend.text.secrets.repeats import bare_repeats
from memtend.text.secrets.shapes import is_unique

_Leak = tuple[Snapshot, Memory, Secrets]
_IF_SO = "This is a guess: if it is right, rotate it, and choose this fix by itself."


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
            holds = "holds" if kind.certainty == "certain" else "may hold"
            message = (
                f"The name of this namespace {holds} a credential ({kind.name}). Rotate it, and rename it."
            )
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
    labels = _labels(leaks)
    for snapshot, memory, held in leaks:
        secrets = {s: k for s, k in held.items() if memory.role != "file" or (memory.file, s) not in in_parts}
        place = id(snapshot), memory.ref
        yield from _findings((snapshot, memory, secrets), repeats.get(place, {}), labels.get(place), context)


def _findings(
    leak: _Leak, repeats: dict[str, list[Memory]], label: Memory | None, context: Context
) -> Iterator[Finding]:
    """One for the certain secrets, and one whose fix takes the guesses as well, if there are any."""
    snapshot, memory, secrets = leak
    certain = {secret: kind for secret, kind in secrets.items() if kind.certainty == "certain"}
    guessed = {secret: kind for secret, kind in secrets.items() if secret not in certain}
    sure = {secret for secret in certain if is_unique(secret)}
    is_fixable = snapshot.capabilities.redacts_sessions or not memory.ref.startswith(SESSION_REF)

    def finding(message: str, *, guesses: bool) -> Finding:
        others = {m.ref: m for secret, found in repeats.items() if guesses or secret in sure for m in found}
        redacted = secrets if guesses else certain
        changes = tuple(
            Redact(Target.of(m), guesses and m is memory, removes=_is_removed(snapshot, m, redacted))
            for m in (memory, *others.values())
        )
        summary = _summary(changes[0], leaves=bool(guessed) and not guesses)
        fix = Fix("review", summary, changes, one_by_one=guesses) if is_fixable else None
        message += _exposure(memory, context)
        if others:
            message += f" It also stands in {counted(len(others), 'other memory')}."
        # Without its label, a block's secret could not be found again to be masked.
        shown = [memory, *others.values(), *([label] if label and label.ref not in others else [])]
        return snapshot.finding(
            "secret", "error", message, shown, fix, key="guess" if guesses and certain else ""
        )

    if certain:
        yield finding(f"Holds a credential ({_kinds(certain)}). Rotate it.", guesses=False)
    if guessed:
        yield finding(f"May hold a credential ({_kinds(guessed)}). {_IF_SO}", guesses=True)
    elif repeats.keys() - sure:
        yield finding(f"Other memories may repeat its {_kinds(certain)}. {_IF_SO}", guesses=True)


def _kinds(secrets: Secrets) -> str:
    return ", ".join(sorted({kind.name for kind in secrets.values()}))


def _labels(leaks: Sequence[_Leak]) -> dict[tuple[int, str], Memory]:
    """For each code block whose secret is told by the memory above it, that memory."""
    snapshots = {id(snapshot): snapshot for snapshot, memory, _ in leaks if memory.role == "markup"}
    return {
        (place, snapshot.memories[index].ref): label
        for place, snapshot in snapshots.items()
        for index, label, _ in labelled_blocks(snapshot.memories)
    }


def _in_names(borne: Sequence[_Leak], told: set[tuple[int, str]], context: Context) -> Iterator[Finding]:
    """Those that another finding tells of are left out: a heading, say, is a text as well."""
    bearers: dict[tuple[int, str], tuple[Snapshot, SecretKind, list[Memory]]] = {}
    for snapshot, memory, secrets in borne:
        for secret, kind in secrets.items():
            if (id(snapshot), secret) not in told:
                bearers.setdefault((id(snapshot), secret), (snapshot, kind, []))[2].append(memory)
    for (_, secret), (snapshot, kind, memories) in bearers.items():
        is_guess = kind.certainty == "guess"
        changes = tuple(Redact(Target.of(memory), is_guess) for memory in memories)
        fix = Fix("review", "Redact the credential", changes, one_by_one=is_guess)
        places = ((m.ref, m.file, m.scope, m.section, m.session) for m in memories)
        is_a_place = any(secret in name for names in places for name in names if name)
        message = (
            f"{'What may be a' if is_guess else 'A'} credential ({kind.name}) serves"
            f" as a name or id of {counted(len(memories), 'memory')}."
            f" Rotate it{', and rename it' if is_a_place else ''}.{_exposure(memories[0], context)}"
        )
        yield snapshot.finding("secret", "error", message, memories, None if is_a_place else fix, key=secret)


def _is_only_a_name(secret: str, memory: Memory) -> bool:
    is_name = any(secret in name for name in memory.names() if name)
    return is_name and not any(secret in text for text in memory.strings())


def _searched(snapshot: Snapshot) -> list[Memory]:
    told = (session for session in snapshot.sessions if session.title or session.summary)
    return [*snapshot.memories, *(session.as_memory(snapshot.owner) for session in told)]


def _repeats(leaks: Sequence[_Leak]) -> dict[tuple[int, str], dict[str, list[Memory]]]:
    """By a secret's first holder and the secret, the namespace's memories where nothing marks it as one."""
    repeats: dict[tuple[int, str], dict[str, list[Memory]]] = defaultdict(lambda: defaultdict(list))
    for place, group in groupby(leaks, key=lambda leak: id(leak[0])):
        alike = list(group)
        known = {memory.ref: secrets for _, memory, secrets in alike}
        # A holder that is certain of it goes before one that guesses.
        first = {
            secret: memory.ref
            for certainty in ("guess", "certain")
            for _, memory, secrets in reversed(alike)
            for secret, kind in secrets.items()
            if memory.role != "file" and kind.certainty == certainty
        }
        snapshot = alike[0][0]
        searched = _searched(snapshot) if snapshot.capabilities.redacts_sessions else snapshot.memories
        notes = [memory for memory in searched if memory.role != "file"]
        for note, secrets in zip(notes, bare_repeats(first, [note.text for note in notes]), strict=True):
            for secret in sorted(set(secrets).difference(known.get(note.ref, ()))):
                repeats[place, first[secret]][secret].append(note)
    return repeats


def _is_removed(snapshot: Snapshot, memory: Memory, secrets: Iterable[str]) -> bool:
    return snapshot.capabilities.redacts_by_retiring and any(secret in memory.text for secret in secrets)


def _summary(change: Redact, *, leaves: bool) -> str:
    if change.removes:
        return (
            "Remove the memory and every copy of the credential"
            " (name the store's model with --embedder to keep the rest of it)"
        )
    return "Redact the credential" + (", and leave what is only a guess" if leaves else "")


def _exposure(memory: Memory, context: Context) -> str:
    if memory.file is None:
        return ""
    if (tracked := is_tracked(memory.file, context)) is None:
        return " Git could not say whether it tracks this file."
    if tracked:
        return " Git tracks this file, so its history may hold the credential too."
    return " Git does not track this file."


CHECK = Check(
    find=find,
    group="policy",
    severity="error",
    order=10,
    task="hygiene",
    editable=False,
    advice="Rotate the credentials found ({}), then redact them with `memtend fix --include secret`.",
)
