"""Finds memories that name a file or folder which was moved or deleted.

An agent that trusts such a memory looks for a file that is not there, or makes it again.

Paths are read from prose, commands, imports, code blocks, tree diagrams and a memory's context. One may
be a bare file name or the end of a longer path. The evidence is the work tree and the history of the
checked-out branch, in the repository that holds the memories or the one given with `--repo`.

| The path | Severity | Fix |
|---|---|---|
| was moved or renamed | warning | likely: write the new path |
| was deleted or split up | warning | none, unless the memory is only the path |
| is a pattern that files matched and none does now | warning | none |
| has a line number past the end of its file | warning | none |
| is in no commit, though its folder exists and the memory is ten commits old | warning | none |
| is not there, in a shallow clone or a folder without git | info | none |

A moved or deleted folder is one finding, with every memory that names something in it.

These are left alone: dated logs and journals, finished tasks, a sentence that says that the file is gone,
proposals, examples, placeholders, URLs, ignored files, and absolute paths outside the repository. A shallow
or partial clone gives fewer findings. A named repository that is missing is reported as not checked.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.code_claims.mentions import Mention, mentions_in
from memtend.checks.shared.code_claims.reporting import SETTLED, FalseClaim, report
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.repository.codebase import Codebase
from memtend.repository.paths import Loss, Paths, with_folders
from memtend.text import probes

_LINE_NUMBER = re.compile(r"`?(?::|#L|,? \(?lines? )(\d{1,7})\b")
_FILE_NAME = re.compile(r"\.\w+$|[a-z]file$")
_SOURCE_FILE = re.compile(
    r"(?:\.(?:[cm]?[jt]sx?|py|rs|go|java|kts?|rb|php|cs|cpp|[ch]|swift|dart|sh|vue|svelte|sql|md)|file)$"
)
_MADE_UP = re.compile(
    r"\b(?:foo|bar|baz|example|my[-_]?\w+|your[-_]?\w+|xxx|name|[xyn]|yyyy|path|to)\b"
    r"|(?<![a-z])(?:foo|xxx+)(?![a-z])|\[\w+\]",
    re.IGNORECASE,
)
# "jobs/*-daily.js", and "[name]-daily.js" with a placeholder for the star
_GLOB = re.compile(
    r"(?<![\w./*<\[{-])(?:\./)?((?:[\w.-]+/)*)([\w.-]*)(?:\*|<\w+>|\[\w+\]|\{\w+\})([\w.-]*\.\w+)"
)
_OUTSIDE = re.compile(r"(?m)^[/~]\S*/$")  # the top of a diagram, as an absolute path
_IMPORTED = re.compile(r"""(?:\bfrom|\bimport|\brequire\(|python3? -m) ?["']?(?:[.@]/)?$""")


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    return report("dead-path", _false_claims, "Write the new path", snapshots, context)


def _false_claims(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    found = [
        judged
        for text in texts
        for mention in mentions_in(text.text)
        if (path := codebase.paths.relative(_spelt_out(text, mention, codebase.paths)))
        for judged in _judged(text, mention, path, codebase)
        if not _is_memory_file(text, mention)
    ]
    found += [judged for text in texts for judged in _empty_globs(text, codebase)]
    ignored = codebase.work_tree.ignored({path for path, _ in found})
    return (claim for path, claim in found if path not in ignored)


def _spelt_out(text: MemoryText, mention: Mention, paths: Paths) -> str:
    """The path that a link, an entry of a diagram or an import stands for."""
    if mention.path.startswith("../"):
        is_link = text.memory.file and text.text.endswith(("](", "](<"), 0, mention.start)
        folder = Path(text.memory.file or "").parent.as_posix()
        return posixpath.normpath(f"{folder}/{mention.path}") if is_link else ""
    if mention.parents:  # the top of a diagram may be the project's name
        whole = mention.parents + mention.path
        top, _, below = whole.partition("/")
        is_known = [
            bool(paths.present.ending(path) or paths.past.ending(path)) for path in (whole, below, top)
        ]
        return whole if is_known[0] or (is_known[2] and not is_known[1]) else below
    if _IMPORTED.search(text.text, max(mention.start - 16, 0), mention.start) and text.in_code(mention.start):
        module = mention.path if "/" in mention.path else mention.path.replace(".", "/")
        return next(iter(paths.present.modules(module) or paths.past.modules(module)), mention.path)
    return mention.path


def _judged(
    text: MemoryText, mention: Mention, path: str, codebase: Codebase
) -> Iterator[tuple[str, FalseClaim]]:
    """The claim, if it is false, with the whole path that it is about."""
    paths, span = codebase.paths, (mention.start, mention.end)
    places = paths.places(path)
    # A whole path that has moved deeper is still the end of its new one.
    meant = [path] * ("/" in path) if places else paths.past.ending(path)
    is_folder = text.text.startswith(("/", "\\"), mention.end)
    if not (is_folder or text.in_code(mention.start) or _FILE_NAME.search(path) or meant == [path]):
        return  # "legal/terms" may be two words
    losses = [loss for loss in map(paths.loss, meant) if loss]
    if losses and len(losses) == len(meant):
        loss = min(losses, key=lambda loss: loss.commit.age)
        if path == loss.path or not _is_short_for(path, loss.moved_to):
            has_one_home = len({loss.moved_to for loss in losses}) == 1
            cause, correction = (
                _cause(loss, paths),
                _respelt(text, mention, path, loss) if has_one_home else "",
            )
            reason = _told(cause if posixpath.basename(cause.path) in path.split("/") else loss)
            claim = FalseClaim(text, *span, cause.path, reason, correction)
            # Written after such a move, it is just the end of the new path.
            yield from (
                (loss.path, c) for c in (claim.if_older_than(loss.commit, codebase) if places else [claim])
            )
    elif len(places) == 1 and (number := _LINE_NUMBER.match(text.text, mention.end)):
        for place, content in codebase.work_tree.read(places):
            if int(number[1]) > (length := len(content.splitlines())) + 1:
                reason = f"`{place}` has no line {number[1]}: it ends at line {length}."
                yield place, FalseClaim(text, *span, place, reason)
    elif not places and not meant and (is_folder or _SOURCE_FILE.search(path)) and not _MADE_UP.search(path):
        folder, name = posixpath.split(path)
        homes = [home for home in paths.present.ending(folder) if home not in codebase.work_tree.files]
        # What a command is given is often made up.
        is_argument = (
            text.in_code(mention.start)
            and not mention.parents
            and not text.text.endswith(("`", "`./"), 0, mention.start)
        )
        if is_argument or len(homes) != 1 or probes.exists(codebase.git.root / homes[0] / name):
            return
        if not mention.parents and any(_is_short_for(path, each) for each in paths.present.named(name)):
            return
        is_below_another = not mention.parents.startswith(folder) or _OUTSIDE.search(text.text)
        if mention.parents and is_below_another and homes[0] != folder:
            return  # a diagram of some other tree, in which one folder happens to have a name of ours
        claim = FalseClaim(text, *span, path, f"`{path}` is not in the repository, and no commit has it.")
        if not codebase.git.has_whole_history:
            reason = f"`{path}` is not in the repository, and there is no history to say why."
            yield f"{homes[0]}/{name}", claim._replace(reason=reason, severity="info")
        elif codebase.history.age_of(text.memory, text.line_at(mention.start)) > SETTLED:
            yield f"{homes[0]}/{name}", claim


def _empty_globs(text: MemoryText, codebase: Codebase) -> Iterator[tuple[str, FalseClaim]]:
    """Patterns that several files once matched, and none does now."""
    paths = codebase.paths
    for glob in _GLOB.finditer(text.text):
        folder, head, tail = glob.groups()
        if not (folder or head or tail.rpartition(".")[0]):
            continue  # "*.js" is a type of file
        pattern = re.compile(rf"(?:^|/){re.escape(folder + head)}.+{re.escape(tail)}$")
        if not any(path.endswith(tail) and pattern.search(path) for path in paths.present.all):
            gone = sorted(path for path in paths.past.all if path.endswith(tail) and pattern.search(path))
            changes = [codebase.history.by_path[path][0] for path in gone if path in codebase.history.by_path]
            last = min(changes, key=lambda change: change.commit.age, default=None)
            if last and len(changes) > 1 and (loss := paths.loss(last.path)):
                reason = f"No file matches `{glob[0]}`: {_told(loss)}"
                claim = FalseClaim(text, *glob.span(), glob[0], reason)
                yield from ((last.path, c) for c in claim.if_older_than(last.commit, codebase))


def _is_memory_file(text: MemoryText, mention: Mention) -> bool:
    """Links between memory files are `structure`'s concern."""
    memory = text.memory
    if memory.file is None or not mention.path.endswith(".md"):
        return False
    linked = memory.role == "summary" and f"]({mention.path})" in text.text
    return linked or probes.exists(Path(memory.file).parent / mention.path)


def _is_short_for(path: str, whole: str) -> bool:
    """As "game/map" is for "packages/game/src/map"."""
    parts = iter(whole.split("/"))
    return all(part in parts for part in path.split("/"))


def _cause(loss: Loss, paths: Paths) -> Loss:
    """The loss of the highest folder that explains this one."""
    for folder in reversed(list(with_folders(loss.path))):
        whole = paths.loss(folder)
        moved_along = whole and whole.moved_to and whole.moved_to + loss.path.removeprefix(folder)
        if (
            whole
            and loss._replace(path=folder, moved_to=whole.moved_to) == whole
            and loss.moved_to == moved_along
        ):
            return whole
    return loss


def _told(loss: Loss) -> str:
    if loss.moved_to:
        verb = "renamed" if posixpath.dirname(loss.moved_to) == posixpath.dirname(loss.path) else "moved"
        return f"`{loss.path}` was {verb} to `{loss.moved_to}` in {loss.commit}."
    if loss.spread_to:
        return f"`{loss.path}` was split up in {loss.commit}; see `{loss.spread_to}/`."
    return f"`{loss.path}` was deleted in {loss.commit}."


def _respelt(text: MemoryText, mention: Mention, path: str, loss: Loss) -> str:
    """The new path, written as the old one was."""
    written = text.text[mention.start : mention.end]
    if not loss.moved_to:
        return ""
    if mention.parents:  # an entry of a diagram can only be renamed where it hangs
        above = loss.path.removesuffix(mention.path)
        return loss.moved_to.removeprefix(above) if loss.moved_to.startswith(above) else ""
    if written.startswith("../") and not written.endswith(path):  # a link that stays inside a folder
        return ""
    if not mention.path.endswith(path):  # an import
        module = mention.path if "/" in written else written.replace(".", "/")
        above = posixpath.splitext(loss.path)[0].removesuffix(module)
        new = (
            posixpath.splitext(loss.moved_to)[0].removeprefix(above)
            if loss.moved_to.startswith(above)
            else ""
        )
        return new if "/" in written else new.replace("/", ".")
    new = loss.moved_to.removeprefix(loss.path.removesuffix(path))
    return written[: -len(path)] + (new.replace("/", "\\") if "\\" in written else new)


CHECK = Check(find=find, group="stale", severity="warning", order=60, task="consolidation")
