"""Picks out, from the ids, file names and keys of very many memories, those that could be a credential."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct

from memtend.model.memory import Memory
from memtend.text.prefilter import Prefilter
from memtend.text.secrets.in_text import CUES
from memtend.text.token_forms import formatted_secrets

_UUID_CHARACTERS = "0123456789abcdef-"
_SHORTEST = 12
_LONG = re.compile(r"[\w-]{20}", re.ASCII)
_UNBROKEN = re.compile(r"[A-Za-z0-9]{20}")
_SHORTEST_KEY = 32  # ULIDs, nanoids and their kin are shorter
_UNKNOWN_KEY = re.compile(rf"[\w-]{{{_SHORTEST_KEY},}}", re.ASCII)
_PREFIX = 3


class Name(Struct, frozen=True):
    """A namespace or the like. It is searched as a memory's names are, and not as prose."""

    name: str

    def names(self) -> tuple[str]:
        return (self.name,)


def names_in(named: Iterable[Memory | Name]) -> set[str]:
    return set(filter(None, chain.from_iterable(each.names() for each in named)))


def suspects(names: Iterable[str]) -> tuple[list[str], list[list[str]]]:
    """Those with a known form or a label, and groups by prefix and length of those that are only random."""
    listed = [name for name in names if len(name) >= _SHORTEST and name.strip(_UUID_CHARACTERS)]
    valued = [name for name in listed if "=" in name or "@" in name]
    marked = {valued[index] for index in Prefilter(valued).containing(CUES)}
    long = list(filter(_LONG.search, listed))
    if any(formatted_secrets("\n".join(long))):
        marked.update(name for name in long if any(formatted_secrets(name)))
    groups = defaultdict(list)
    for name in sorted(name for name in long if len(name) >= _SHORTEST_KEY and name not in marked):
        if _UNBROKEN.search(name) and (token := _UNKNOWN_KEY.search(name)):
            groups[token[0][:_PREFIX], len(token[0])].append(name)
    return sorted(marked), list(groups.values())
