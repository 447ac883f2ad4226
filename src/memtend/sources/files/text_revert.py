"""Reverting an edit to a file that has changed since: a three-way merge of its items."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence

from memtend.model.errors import ChangedError
from memtend.sources.fields import Place
from memtend.sources.files.align import align
from memtend.sources.files.document import Item, Outline
from memtend.sources.files.item_sequences import spliced

_FEW_ITEMS = 3


def reverted(before: Outline, after: Outline, current: Outline) -> str:
    """The current text without the change from `before` to `after`."""
    changed = [
        key
        for key, sequence in after.sequences.items()
        if key in before.sequences
        and before.exact[slice(*before.sequences[key].span)] != after.exact[slice(*sequence.span)]
    ]
    if changed and not after.sequences.keys() & current.sequences.keys():
        raise ChangedError(f"{current.file.location} no longer holds what the fix changed")
    if changed and _is_unrelated(after, current):
        raise ChangedError(f"{current.file.location} has nothing in common with the file that was fixed")
    erased = _erased(before.places, after.places, current.places)
    splices = []
    for key in changed:
        if (sequence := current.sequences.get(key)) is None:
            continue  # its entity or user has been erased
        old, new = (_without(erased, document.items(key)) for document in (before, after))
        merged = _merged(old, new, present := current.items(key), current.file.location)
        if merged != present:
            # Whoever wrote the file since may space it otherwise, or end its lines otherwise.
            gaps = {item.gap for item in present} - {""} or {item.gap for item in old} - {""}
            separator = sequence.separator
            texts = [item.text + (item.gap if item.gap in gaps else separator) for item in merged[:-1]]
            splices.append((*sequence.span, "".join(texts + [item.text for item in merged[-1:]])))
    return spliced(current.exact, splices)


def _is_unrelated(after: Outline, current: Outline) -> bool:
    """Of a few items, each may simply have been edited."""
    old, new = (
        {item.key for key in each.sequences for item in each.items(key) if item.key}
        for each in (after, current)
    )
    return len(old) > _FEW_ITEMS and old.isdisjoint(new)


def _erased(before: set[Place], after: set[Place], current: set[Place]) -> set[Place]:
    """Namespaces emptied since the fix, and all others of a user who has none left."""
    users = set(map(_user, after)) - set(map(_user, current))
    return (after - current) | {place for place in before if _user(place) in users}


def _user(place: Place) -> Place:
    return place[0].partition("/")[0], place[1]


def _without(erased: Collection[Place], items: list[Item]) -> list[Item]:
    return [item for item in items if item.place not in erased] if erased else items


def _merged(before: list[Item], after: list[Item], current: list[Item], location: str) -> list[Item]:
    was, became, now = (Counter(map(_identity, items)) for items in (before, after, current))
    # Counts, unlike positions, tell which of several equal items are already back.
    missing, surplus = was - now, now - was
    present = align([item.key for item in after], [item.key for item in current])
    aligned = set(present.values())
    moved: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, item in enumerate(current):
        if position not in aligned:
            moved[item.key].append(position)

    anchors = [-1]  # anchors[i]: where in `current` the last item before after[i] still stands
    for position in range(len(after)):
        anchors.append(present.get(position, anchors[-1]))

    dropped: set[int] = set()
    restored: defaultdict[int, list[Item]] = defaultdict(list)
    for removed, written in _hunks(before, after):
        identities = [_identity(item) for item in (*removed, *(after[i] for i in written)) if item.key]
        if identities and all(now[key] == was[key] != became[key] for key in identities):
            continue
        if not identities and all(now[key] >= was[key] for key in map(_identity, removed)):
            continue
        wanted = []
        for item in removed:
            identity = _identity(item)
            if not item.key or missing[identity] > 0 or was[identity] == became[identity]:
                missing[identity] -= 1
                wanted.append(item)
        restores = any(item.key for item in wanted) or not identities
        places = []
        for position in written:
            item = after[position]
            if position in present or moved[item.key]:
                identity = _identity(item)
                if not item.key or restores or surplus[identity] > 0 or was[identity] == became[identity]:
                    places.append(present[position] if position in present else moved[item.key].pop())
                    surplus[identity] -= 1
            elif item.key and restores:
                raise ChangedError(f"what the fix wrote in {location} has been changed since")
        if restores or any(current[place].key for place in places):
            dropped.update(places)
            at = places[0] if places else anchors[written.start] + 1
            while not places and at < len(current) and current[at].continues and at not in aligned:
                at += 1
            restored[at] += wanted

    merged: list[Item] = []
    for position in range(len(current) + 1):
        merged += restored.get(position, ())
        if position < len(current) and position not in dropped:
            merged.append(current[position])
    return merged


def _identity(item: Item) -> Hashable:
    return item.under, item.key


def _hunks(before: Sequence[Item], after: Sequence[Item]) -> Iterator[tuple[Sequence[Item], range]]:
    """Each stretch that the edit took out, with the positions of what it wrote there."""
    kept = align([item.key for item in before], [item.key for item in after])
    old = new = 0
    for old_end, new_end in [*sorted(kept.items()), (len(before), len(after))]:
        if old < old_end or new < new_end:
            yield before[old:old_end], range(new, new_end)
        old, new = old_end + 1, new_end + 1
