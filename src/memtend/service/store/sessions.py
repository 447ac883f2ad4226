"""Recording and reading agents' sessions."""

from datetime import UTC, datetime

from sqlalchemy import select

from memtend.model.memory import Session
from memtend.model.records import Page
from memtend.service.store import inputs, screening
from memtend.service.store.handle import StoreHandle
from memtend.store import auditing
from memtend.store.paging import page_of
from memtend.store.schema.memories import sessions

_SESSIONS = select(*(sessions.c[name] for name in Session.__struct_fields__))


def record_session(
    store: StoreHandle, id: str, *, title: str | None = None, summary: str | None = None, screen: bool = True
) -> Session:
    """Start a session, or give one its title or summary. With `screen`, credentials are masked."""
    id = inputs.name(id, "session")
    given = inputs.checked(
        {"title": title, "summary": summary}, {"title": inputs.name, "summary": inputs.text}
    )
    screening.mask_credentials([given] if screening.is_wanted(store, "session", screen) else [])
    start = {"owner": store.actor.user, "id": id, "agent": store.actor.agent, "started_at": datetime.now(UTC)}
    insert = store.database.insert(sessions).values(start | given)
    upsert = insert.on_conflict_do_update(index_elements=sessions.primary_key, set_={"id": id, **given})
    with store.database.transaction(store.actor) as connection:
        row = connection.execute(upsert.returning(*_SESSIONS.selected_columns))
        session = Session(**row.mappings().one())
        auditing.log(connection, store.actor, "session")
    return session


def list_sessions(store: StoreHandle, *, limit: int = 50, offset: int = 0) -> Page[Session]:
    query = _SESSIONS.filter_by(owner=store.actor.user).order_by(sessions.c.started_at.desc())
    with store.database.reading(store.actor) as connection:
        return page_of(connection, query, limit, offset, lambda row: Session(**row))


def find_session(store: StoreHandle, id: str) -> Session | None:
    """None if it was never recorded, since a memory may name any session."""
    query = _SESSIONS.filter_by(owner=store.actor.user, id=inputs.name(id, "session"))
    with store.database.reading(store.actor) as connection:
        row = connection.execute(query).mappings().first()
    return Session(**row) if row else None
