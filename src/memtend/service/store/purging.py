"""Destroying memories for good."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import cast, get_args

from msgspec.structs import replace

from memtend.history import purging
from memtend.history.purging import PurgeRequest, PurgeTargets
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.upkeep import Purged, PurgeKind, PurgePreview
from memtend.service.store import inputs
from memtend.service.store.backup_files import backups_of
from memtend.service.store.browsing import require_namespace
from memtend.service.store.handle import StoreHandle
from memtend.store.rows import record_of

Names = str | Iterable[str] | None

_BACKED_UP = ("duplicates", "expired")
_SAMPLE = 20


def preview_purge(
    store: StoreHandle,
    kind: PurgeKind | str,
    *,
    ids: Names = None,
    user: str | None = None,
    namespace: Names = None,
) -> PurgePreview:
    """Say what `purge` would destroy."""
    from memtend.text.secrets import redact, secrets_in

    choice = _purge_request(store, kind, ids, user, namespace, None)
    chosen = _select(store, choice)
    with store.database.reading() as connection:
        derived = purging.count_derived(connection, chosen)
    readable = [row for row in chosen.rows if row["owner"] in store.actor.reads]
    sample = [record_of(row) for row in readable[:_SAMPLE]]
    return PurgePreview(
        kind=choice.kind,
        as_of=choice.as_of,
        count=len(chosen.rows),
        confirmed=sum(row["status"] == "confirmed" for row in chosen.rows),
        owners=chosen.owners,
        derived=derived,
        backs_up=choice.kind in _BACKED_UP,
        sample=redact(sample, secrets_in(sample)),
    )


def purge(
    store: StoreHandle,
    kind: PurgeKind | str,
    *,
    ids: Names = None,
    user: str | None = None,
    namespace: Names = None,
    as_of: datetime | str | None = None,
    progress: Progress = silent,
) -> Purged:
    """Destroy "duplicates", "expired" memories, the "memories" in `ids`, or all of one "user".

    The first two take a backup first, may be narrowed by `user` and `namespace`, and spare what was
    written or expired after `as_of`, the time of the preview.
    """
    choice = _purge_request(store, kind, ids, user, namespace, as_of)
    chosen = _select(store, choice)
    if not chosen.rows and choice.kind != "user":
        return Purged(count=0)
    backup = (
        backups_of(store).take(store.actor, "before a purge", progress) if choice.kind in _BACKED_UP else None
    )
    progress("Purging", 0, 0)
    store.answer_writer.flush()
    return replace(purging.purge(store.database, store.actor, store.settings, choice, chosen), backup=backup)


def _purge_request(
    store: StoreHandle,
    kind: str,
    ids: Names,
    user: str | None,
    namespace: Names,
    as_of: datetime | str | None,
) -> PurgeRequest:
    store.require_admin("purge")
    now = datetime.now(UTC)
    choice = PurgeRequest(
        kind=cast("PurgeKind", inputs.one_of(get_args(PurgeKind))(kind, "kind of purge")),
        as_of=min(inputs.moment(as_of, "as_of"), now) if as_of else now,
        ids=inputs.names(ids or (), "ids"),
        user=None if user is None else inputs.name(user, "user"),
        namespaces=inputs.prefixes(namespace),
    )
    if (choice.kind == "memories") != bool(choice.ids):
        raise UsageError("Give ids for a purge of named memories, and for no other kind.")
    if choice.kind == "user" and not choice.user:
        raise UsageError("Name the user whose memories are to be purged.")
    if choice.kind not in _BACKED_UP and (choice.namespaces or (choice.ids and choice.user)):
        raise UsageError("Only a purge of duplicates or of expired memories can be narrowed.")
    require_namespace(store, choice.namespaces)
    return choice


def _select(store: StoreHandle, choice: PurgeRequest) -> PurgeTargets:
    with store.database.reading() as connection:
        chosen = purging.choose(connection, choice)
        is_stranger = choice.user and not purging.has_rows_of(connection, choice.user)
    missing = sorted(set(choice.ids) - set(chosen.ids))
    if missing or is_stranger:
        purging.finish(store.database, store.settings)  # this may be the second try, after a kill
        what = f"no memory {missing[0]}" if missing else f"nothing of the user {choice.user}"
        raise NotFoundError(f"There is {what}. Nothing was purged.")
    return chosen
