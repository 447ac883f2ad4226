"""One page of a query, and how many rows there are in all."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import Connection, Select, func

from memtend.model import limits
from memtend.model.errors import LimitError
from memtend.model.records import Item, Page
from memtend.store.rows import Row

_LAST_OFFSET = 1 << 31


def check_limit(limit: int) -> None:
    if not isinstance(limit, int) or not 1 <= limit <= limits.PAGE_ITEMS:
        raise LimitError(f"The limit must be a whole number from 1 to {limits.PAGE_ITEMS:,}.")


def page_of(
    connection: Connection, query: Select[Any], limit: int, offset: int, item_of: Callable[[Row], Item]
) -> Page[Item]:
    check_limit(limit)
    if not 0 <= offset < _LAST_OFFSET:
        raise LimitError(f"The offset must be from 0 to {_LAST_OFFSET - 1:,}.")
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    rows = connection.execute(query.limit(limit).offset(offset)).mappings()
    return Page(
        [item_of(dict(row)) for row in rows], connection.execute(counting).scalar_one(), offset, limit
    )
