"""Texts that were forgotten or purged, which only a deliberate `remember` may write again."""

from collections.abc import Collection, Container
from typing import TypeAlias

from sqlalchemy import Connection, select

from memtend.store.rows import among
from memtend.store.schema.memories import memories, tombstones

TwinKey: TypeAlias = tuple[str, str, str]  # owner, namespace and content

_FORGOTTEN = select(memories.c.id, memories.c.owner, memories.c.namespace, memories.c.content).where(
    among(memories.c.content), memories.c.deleted_at.is_not(None)
)
_PURGED = select(tombstones.c.owner, tombstones.c.namespace, tombstones.c.content).where(
    among(tombstones.c.owner, "owners"), among(tombstones.c.content.concat(""))
)


def deleted_among(
    connection: Connection, keys: Collection[TwinKey], besides: Container[str] = ()
) -> set[TwinKey]:
    """The memories whose ids are in `besides` do not count."""
    if not keys:
        return set()
    wanted = {
        "values": list({content for _, _, content in keys}),
        "owners": list({owner for owner, _, _ in keys}),
    }
    found = {(o, n, c) for id, o, n, c in connection.execute(_FORGOTTEN, wanted) if id not in besides}
    found.update((o, n, c) for o, n, c in connection.execute(_PURGED, wanted))
    return found.intersection(keys)
