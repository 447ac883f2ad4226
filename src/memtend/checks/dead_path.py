"""Finds memories about files that were deleted, renamed or mostly rewritten.

An agent that trusts such a memory looks for a file that is not there, or makes it again.

Paths are read from a memory's text and context. One may be the end of a longer path, or start with
the folder of a clone on another machine. The evidence is the history of the checked-out branch, in
the repository that holds the memories or the one given with `--repo`.

| Git shows that the file | Severity | Fix |
|---|---|---|
| was renamed | warning | review: write the new path |
| was deleted | warning | review: retire the memory, if it is about nothing else |
| has lost most of its lines since the memory was written | info | none |
| was never tracked, though its folder exists | info | none |

In a store that keeps retired records, the fix is safe when the memory's context names only files
that git proves were deleted.

Globs, URLs, dated logs, finished tasks and notes that say that the file is gone are left alone. A
named repository that is missing is reported as not checked.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from memtend.checks.context import Context
from memtend.checks.evidence import absence, git_at, is_present
from memtend.checks.mentions import Mention, is_said_to_be_absent, mentions_in
from memtend.checks.outdated.claims import is_finished_task
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import retiring, rewriting
from memtend.model.finding import Finding, Unchecked
from memtend.model.fix import Fix
from memtend.model.memory import Memory
from memtend.model.snapshot import Repository, Snapshot
from memtend.repository.git import GitError
from memtend.repository.paths import Loss, Tree
from memtend.text import probes

REWRITTEN = "mostly rewritten"
_COULD_MENTION = re.compile(r"[/\\]|\.[A-Za-z]|[a-z]file\b")
_SOURCE_FILE = re.compile(
    r"\.(?:[cm]?[jt]sx?|py|rs|go|java|kts?|rb|php|cs|cpp|[ch]|swift|sh|vue|svelte|sql|md)$"
)
_MADE_UP = re.compile(
    r"\b(?:foo|bar|baz|example|my[-_]?\w+|your[-_]?\w+|xxx|name|[xyn]|yyyy)\b", re.IGNORECASE
)
_BETWEEN_PATHS = re.compile(r"(?:[\s,;&|`./]|and|:\d+(?:-\d+)?)*+")
_ONE_SUBJECT_CHARACTERS = 400
_FEWEST_LINES = 10
_SHARE_KEPT = 0.3
_MOST_NAMED = 3


class _Reference(NamedTuple):
    mention: Mention
    in_context: bool
    path: str  # relative
    places: list[str]
    loss: Loss | None


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    by_repository: dict[Repository, list[Snapshot]] = {}
    for snapshot in snapshots:
        if snapshot.repository:
            by_repository.setdefault(snapshot.repository, []).append(snapshot)
    for repository, its_snapshots in by_repository.items():
        yield from absence(repository)
        if is_present(repository):
            try:
                yield from _findings(its_snapshots, Tree(git_at(repository.root, context)), context)
            except GitError as error:
                yield Unchecked(repository.root, str(error))


def _findings(snapshots: Sequence[Snapshot], tree: Tree, context: Context) -> Iterator[Finding]:
    changed: list[tuple[Snapshot, Memory, dict[str, str]]] = []
    for done, snapshot in enumerate(snapshots):
        context.progress("Following paths", done, len(snapshots))
        for memory in snapshot.memories:
            references = list(_references(memory, tree)) if _can_rot(memory, context.now) else []
            if any(reference.loss for reference in references):
                yield _lost(snapshot, memory, references)
            elif unknown := [r.path for r in references if not r.places and _should_exist(r.path, tree)]:
                message = f"{_listed([f'`{path}`' for path in unknown])}: no such file in the repository."
                yield snapshot.finding("dead-path", "info", message, [memory])
            elif references and (blobs := _blobs_when_written(memory, references, tree)):
                changed.append((snapshot, memory, blobs))
    yield from _rewritten(changed, tree)


def _can_rot(memory: Memory, now: datetime) -> bool:
    return (
        memory.role in ("note", "instruction", "summary")
        and bool(memory.context or _COULD_MENTION.search(memory.text))
        and memory.is_live(now)
        and not is_finished_task(memory)
    )


def _references(memory: Memory, tree: Tree) -> Iterator[_Reference]:
    for in_context, text in ((True, memory.context or ""), (False, memory.text)):
        for mention in mentions_in(text):
            path = tree.relative(mention.path)
            if path is None:
                continue
            if places := tree.places(path):
                yield _Reference(mention, in_context, path, places, None)
            elif not is_said_to_be_absent(text, mention) and not _is_memory_file(memory, text, mention):
                loss = tree.loss(path)
                if loss and not tree.is_surely_here(mention.path):
                    loss = loss._replace(certain=False)
                yield _Reference(mention, in_context, path, [], loss)


def _is_memory_file(memory: Memory, text: str, mention: Mention) -> bool:
    """Links between memory files are `structure`'s concern."""
    if memory.file is None or not mention.path.endswith(".md"):
        return False
    linked = memory.role == "summary" and text.endswith("](", 0, mention.start)
    return linked or probes.exists(Path(memory.file).parent / mention.path)


def _should_exist(path: str, tree: Tree) -> bool:
    folder, name = posixpath.split(path)
    if not folder or not _SOURCE_FILE.search(name) or _MADE_UP.search(name) or _SOURCE_FILE.search(folder):
        return False
    return bool(tree.places(folder)) and not tree.places(name)


def _listed(items: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(items))
    more = len(distinct) - _MOST_NAMED
    return "; ".join(distinct[:_MOST_NAMED]) + (f"; and {more} more" if more > 0 else "")


def _lost(snapshot: Snapshot, memory: Memory, references: Sequence[_Reference]) -> Finding:
    fates = [
        f"`{path}` was {f'renamed to `{loss.renamed_to}`' if loss.renamed_to else 'deleted'} in {loss.commit}"
        for _, _, path, _, loss in references
        if loss
    ]
    fix = _fix(snapshot, memory, references)
    return snapshot.finding("dead-path", "warning", f"{_listed(fates)}.", [memory], fix)


def _fix(snapshot: Snapshot, memory: Memory, references: Sequence[_Reference]) -> Fix | None:
    if renamed := [reference for reference in references if reference.loss and reference.loss.renamed_to]:
        text = _with_new_paths(memory.text, [r for r in renamed if not r.in_context])
        context = _with_new_paths(memory.context or "", [r for r in renamed if r.in_context])
        return rewriting(
            memory, text, "Write the new path", context if context != (memory.context or "") else None
        )
    subjects = [reference for reference in references if reference.in_context]
    if subjects and all(reference.loss for reference in subjects):
        proven = snapshot.capabilities.retires_softly and _is_wholly_about_deleted_files(memory, subjects)
        return retiring(snapshot, [memory], "its files were deleted", "safe" if proven else "review")
    alone = len(memory.text) <= _ONE_SUBJECT_CHARACTERS and not any(r.places for r in references)
    return (
        retiring(snapshot, [memory], "its files were deleted") if alone and memory.role != "summary" else None
    )


def _is_wholly_about_deleted_files(memory: Memory, subjects: Sequence[_Reference]) -> bool:
    rest = memory.context or ""
    for subject in reversed(subjects):
        rest = rest[: subject.mention.start] + rest[subject.mention.end :]
    # What was written after the deletion, or speaks of it, may be the record of why.
    written = memory.stated_at
    return (
        bool(_BETWEEN_PATHS.fullmatch(rest))
        and all(
            s.loss and s.loss.certain and (written is None or written <= s.loss.commit.at) for s in subjects
        )
        and not any(is_said_to_be_absent(memory.text, mention) for mention in mentions_in(memory.text))
    )


def _with_new_paths(text: str, renamed: Sequence[_Reference]) -> str:
    for mention, _, path, _, loss in reversed(renamed):
        if loss:
            new = loss.renamed_to.removeprefix(loss.path.removesuffix(path))
            spelt = new.replace("/", "\\") if "\\" in text[mention.start : mention.end] else new
            text = text[: mention.end - len(path)] + spelt + text[mention.end :]
    return text


def _last_written(memory: Memory) -> datetime | None:
    """A Markdown note without a date is no newer than its file, whose time is `used_at`."""
    return memory.stated_at or memory.used_at


def _blobs_when_written(memory: Memory, references: Sequence[_Reference], tree: Tree) -> dict[str, str]:
    """For each mentioned file that has changed since, the id of its content at the time."""
    written, blobs = _last_written(memory), {}
    for path in {r.places[0] for r in references if len(r.places) == 1} & tree.git.blobs.keys():
        # A memory is often written just before the commit of the work that it describes.
        since = [c for c in tree.git.changes.get(path, ()) if written and (c.commit.at - written).days >= 1]
        if since and since[-1].status == "M":
            blobs[path] = since[-1].blob_before
    return blobs


def _rewritten(changed: Sequence[tuple[Snapshot, Memory, dict[str, str]]], tree: Tree) -> Iterator[Finding]:
    pairs = {(blob, tree.git.blobs[path]) for _, _, blobs in changed for path, blob in blobs.items()}
    contents = tree.git.contents(blob for pair in pairs for blob in pair)
    rewritten = {(then, now) for then, now in pairs if _is_mostly_gone(contents[then], contents[now])}
    for snapshot, memory, blobs in changed:
        if paths := [
            f"`{path}`" for path in sorted(blobs) if (blobs[path], tree.git.blobs[path]) in rewritten
        ]:
            message = f"{_listed(paths)}: {REWRITTEN} since this memory was written."
            yield snapshot.finding("dead-path", "info", message, [memory])


def _is_mostly_gone(then: bytes, now: bytes) -> bool:
    old, new = ({line.strip() for line in content.splitlines()} - {b""} for content in (then, now))
    return len(old) >= _FEWEST_LINES and b"\0" not in then and len(old & new) < _SHARE_KEPT * len(old)


CHECK = Check(find=find, group="stale", severity="warning", order=60, task="consolidation")
