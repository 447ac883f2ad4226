"""Finds memories that name a function, type, setting, command or dependency which the code no longer has.

An agent that trusts such a memory calls what is not there, or writes it again.

A name counts when git shows that the code defined it and the work tree has it nowhere, outside
comments, docs, changelogs and migrations. A memory that was surely written after the name went is
left alone, since its author knew; one that is neither committed nor dated is then info. These are looked for:

- functions, types, members, fields, tables, flags, environment variables and routes
- `npm run` scripts, `make` and `just` targets, and subcommands
- a script, a target or an imported name that the project never had, once the memory is ten commits old
- a feature in plain words, such as "API key", when one commit removed three or more names that have them
- a route that the code serves only for other HTTP methods
- a name or a quoted snippet that has left the file which the memory names
- a dependency or package manager that the manifests dropped, or a well-known library that a list of
  the project's stack names and no manifest or code has

Where git shows a rename, a likely fix writes the new name. Otherwise there is no fix, unless the
memory is only the name. History, proposals and examples are left alone, as for `dead-path`.
"""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from memtend.checks.context import Context
from memtend.checks.dead_name.dependencies import dead_dependencies
from memtend.checks.dead_name.features import dead_features
from memtend.checks.dead_name.names import is_surely_lacking, names_in
from memtend.checks.dead_name.routes import wrong_methods
from memtend.checks.registry import Check
from memtend.checks.shared.code_claims.reporting import SETTLED, FalseClaim, report
from memtend.checks.shared.code_claims.texts import MemoryText
from memtend.model.finding import Finding, Unchecked
from memtend.model.snapshot import Snapshot
from memtend.repository.code import Needle, is_test
from memtend.repository.codebase import Codebase
from memtend.repository.git import Commit
from memtend.repository.renames import Renames

_WORTH_DATING = 2000  # names; dating more takes longer than searching all of history


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding | Unchecked]:
    return report("dead-name", _false_claims, "Write the new name", snapshots, context)


def _false_claims(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    if codebase.git.head:
        yield from _dead_names(texts, codebase)
        yield from dead_dependencies(texts, codebase)
        yield from wrong_methods(texts, codebase)


def _dead_names(texts: Sequence[MemoryText], codebase: Codebase) -> Iterator[FalseClaim]:
    names = [name for text in texts for name in names_in(text, codebase)]
    alive = codebase.code.now(name.use for name in names)
    absent = [name for name in names if name.use not in alive]
    # A rename often leaves the old name behind in a test.
    tested = [name for name in names if name.is_word and is_test(alive.get(name.use, ""))]
    absent += [name._replace(definition=name.definition._replace(in_tests=False)) for name in tested]
    ages = (name.text.oldest_age(name.start, codebase.history) for name in absent)
    oldest = max(ages, default=0) if len(absent) <= _WORTH_DATING else sys.maxsize
    removals = codebase.code.removals((name.definition for name in absent), oldest)
    dead = [(name, removals[name.definition]) for name in absent if name.definition in removals]
    new_names = _new_names(
        {(name.use.text, change.commit) for name, change in dead if name.is_word}, codebase
    )
    last = None
    for name, change in dead:
        if last and last.text is name.text and name.start < last.end and last.start < name.end:
            continue  # a snippet or a member that holds the name before
        last, written = name, name.text.text[name.start : name.end]
        if new := new_names.get((written, change.commit), ""):
            reason = f"`{name.runner}{written}` was renamed to `{name.runner}{new}` in {change.commit}."
        elif name.use in alive:
            continue
        elif name.use.within:
            reason = f"`{name.runner}{written}` was removed from `{change.path}` in {change.commit}."
        else:
            reason = f"`{written}` is gone from the code: `{change.path}` had it until {change.commit}."
        claim = FalseClaim(name.text, name.start, name.end, written, reason, new)
        yield from claim.if_older_than(change.commit, codebase)
    gone = {
        name.use.text: change
        for name, change in dead
        if name.is_word and name.use not in alive and (name.use.text, change.commit) not in new_names
    }
    yield from dead_features(gone, texts, codebase)
    never = [name for name in absent if name.lack and name.definition not in removals]
    for name in never:
        age = codebase.history.age_of(name.text.memory, name.text.line_at(name.start))
        if age > SETTLED and is_surely_lacking(name, codebase):
            yield FalseClaim(name.text, name.start, name.end, name.use.text, name.lack)


def _new_names(dead: set[tuple[str, Commit]], codebase: Codebase) -> dict[tuple[str, Commit], str]:
    """A new name must still be in use. One that took the place of several is no mere rename."""
    renames = Renames(codebase.git, codebase.work_tree, codebase.history)
    found = {(old, commit): new for old, commit in dead if (new := renames.new_name(old, commit))}
    alive, counts = codebase.code.now(map(Needle, found.values())), Counter(found.values())
    return {key: new for key, new in found.items() if Needle(new) in alive and counts[new] == 1}


CHECK = Check(find=find, group="stale", severity="warning", order=62)
