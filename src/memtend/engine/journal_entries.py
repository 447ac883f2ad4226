"""Building journal entries from a batch of edits."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace as replace_entry
from typing import TypeVar, get_args

import msgspec
from msgspec.structs import replace

from memtend.engine.checkouts import checkouts
from memtend.engine.credentials import Credentials
from memtend.engine.reverse import groups
from memtend.history.journal import JournalEntry
from memtend.history.placeholders import PlaceholderWriter
from memtend.model.fix import Add, Change, Rewrite
from memtend.model.run import EditDetail, MadeFix
from memtend.model.source import Edit
from memtend.sources.protocol import Source
from memtend.text.secrets import Redactor

_Value = TypeVar("_Value")
_CHANGES = frozenset(get_args(Change))
_HASH = re.compile(rb"[0-9a-f]{32}")


def with_details(
    entries: Sequence[JournalEntry], fixes: Mapping[str, MadeFix], *, in_files: bool
) -> list[JournalEntry]:
    """Add what each fix is to its first entry.

    A record's entry may be purged without the others, so it is given no text, and no changes unless
    they are needed to make the fix again.
    """
    shared = {fix for entry in entries if len(entry.edit.fixes) > 1 for fix in entry.edit.fixes}
    found = checkouts([entry.edit.unit for entry in entries]) if in_files else [None] * len(entries)
    waiting, detailed = dict(fixes), []
    for entry, checkout in zip(entries, found, strict=True):
        made = [waiting.pop(fix) for fix in entry.edit.fixes if fix in waiting]
        made = [each if _is_plain(each) else replace(each, fix=None) for each in made]
        if not in_files:
            made = [
                replace(m, text="", fix=m.fix if m.id in shared and _is_textless(m) else None) for m in made
            ]
        detailed.append(replace_entry(entry, detail=EditDetail(made=made, checkout=checkout)))
    return detailed


def _is_plain(made: MadeFix) -> bool:
    """A source's own kind of change, such as restoring from an archive, would not be read back as itself."""
    return made.fix is not None and all(type(change) in _CHANGES for change in made.fix.changes)


def _is_textless(made: MadeFix) -> bool:
    return made.fix is not None and not any(isinstance(c, Add | Rewrite) for c in made.fix.changes)


def with_placeholders(
    source: Source, entries: Sequence[JournalEntry], credentials: Credentials
) -> tuple[list[JournalEntry], set[str]]:
    """The entries without credentials, and the fixes that would remove the last copy of one.

    Where a credential lives on in a unit that is not edited, an entry that changes nothing points to it.
    """
    writer, redactor = PlaceholderWriter(credentials.secrets), Redactor(credentials.secrets)
    aliases = credentials.aliases()
    hidden = [_without_secrets(writer.entry(entry), redactor, aliases) for entry in entries]
    written = {entry.edit.unit: entry.edit.after for entry in entries}
    pointers, losing = [], set[str]()
    for group in groups(hidden):
        left = {name for entry in group for name in writer.names_in(entry.edit.after)}
        for entry, name in [(e, name) for e in group for name in e.detail.placeholders]:
            if name in left:
                continue
            holders = credentials.holders(entry.edit, writer.value_of(name))
            for unit in dict.fromkeys(map(credentials.unit_of, holders)):
                image = written[unit] if unit in written else source.images([unit]).get(unit)
                edit = Edit(unit, image, image, entry.edit.fixes[:1], entry.edit.namespace, entry.edit.owner)
                pointer = writer.entry(JournalEntry(edit, entry.run))
                if name in pointer.detail.placeholders and redactor.text(unit) == unit:
                    pointers.append(pointer)
                    left.update(pointer.detail.placeholders)
                    break
            else:
                losing |= _altering(entries, entry.edit.fixes, {m.ref for m in holders})
    return hidden + pointers, losing


def _altering(entries: Sequence[JournalEntry], among: Collection[str], refs: Collection[str]) -> set[str]:
    made = (made for entry in entries for made in entry.detail.made if made.id in among)
    return {m.id for m in made if m.fix and any(target.ref in refs for target in m.fix.alters)} or set(among)


def _without_secrets(entry: JournalEntry, redactor: Redactor, aliases: Mapping[str, str]) -> JournalEntry:
    """A fix that writes a credential is kept without its changes."""
    made = []
    for each in entry.detail.made:
        plain = msgspec.to_builtins(each.fix)
        fix = each.fix and with_versions(each.fix, aliases) if redactor(plain) == plain else None
        texts = {part: redactor.text(getattr(each, part)) for part in ("summary", "location", "text")}
        made.append(replace(each, fix=fix, **texts))
    return replace_entry(entry, detail=replace(entry.detail, made=made))


def with_versions(value: _Value, versions: Mapping[str, str]) -> _Value:
    """Swap memories' versions, which the refs of a file's memories hold too."""

    def swapped(match: re.Match[bytes]) -> bytes:
        return versions.get(version := match[0].decode(), version).encode()

    return msgspec.json.decode(_HASH.sub(swapped, msgspec.json.encode(value)), type=type(value))
