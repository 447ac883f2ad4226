"""Asking for several namespaces, of several owners, at once."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Table, and_, false, or_

from memtend.store.embedding import Place

PLACES = 200  # in one query; SQLite limits the depth of a condition


def at_places(table: Table, places: Sequence[Place]) -> ColumnElement[bool]:
    column = table.c.namespace if "namespace" in table.c else table.c.name
    names = defaultdict(list)
    for owner, name in places:
        names[owner].append(name)
    return or_(false(), *(and_(table.c.owner == owner, column.in_(names[owner])) for owner in names))
