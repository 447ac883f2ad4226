"""Destroying memories for good."""

from datetime import UTC, datetime
from typing import cast, get_args

from msgspec.structs import replace

from memtend.history import purging
from memtend.history.purging import PurgeRequest, PurgeTargets
from memtend.model.errors import NotFoundError, UsageError
from memtend.model.progress import Progress, silent
from memtend.model.records import Record
from memtend.model.upkeep import Purged, PurgeKind, PurgePreview
from memtend.service.store import inputs
from memtend.service.store.backups import write_and_rotate
from memtend.service.store.browsing import require_namespace
from memtend.service.store.handle import StoreHandle
from memtend.service.store.inputs import Names
from memtend.store.rows import Row, read_by, record_of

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

    request = _purge_request(store, kind, ids, user, namespace, None)
    targets = _select(store, request)

    def sample_of(rows: list[Row]) -> list[Record]:
        sample = list(map(record_of, [row for row in rows if row["owner"] in store.actor.reads][:_SAMPLE]))
        return list(redact(sample, secrets_in(sample)))

    sample = sample_of(targets.rows)
    kept = {memory.id: targets.survivors[memory.id] for memory in sample if memory.id in targets.survivors}
    with store.database.reading() as connection:
        derived = purging.derived_rows(connection, targets)
        survivors = {each.id: each for each in sample_of(read_by(connection, "id", set(kept.values())))}
    return PurgePreview(
        kind=request.kind,
        as_of=request.as_of,
        count=len(targets.rows),
        confirmed=sum(row["status"] == "confirmed" for row in targets.rows),
        owners=targets.owners,
        derived=len(derived),
        backs_up=request.kind in _BACKED_UP,
        sample=sample,
        derived_sample=sample_of(derived),
        survivors={id: survivors[survivor] for id, survivor in kept.items() if survivor in survivors},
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
    request = _purge_request(store, kind, ids, user, namespace, as_of)
    targets = _select(store, request)
    if not targets.rows and request.kind != "user":
        return Purged(count=0)
    backup = write_and_rotate(store, "before a purge", progress) if request.kind in _BACKED_UP else None
    progress("Purging", 0, 0)
    store.answer_writer.flush()
    return replace(
        purging.purge(store.database, store.actor, store.settings, request, targets), backup=backup
    )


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
    request = PurgeRequest(
        kind=cast("PurgeKind", inputs.one_of(get_args(PurgeKind))(kind, "kind of purge")),
        as_of=min(inputs.moment(as_of, "as_of"), now) if as_of else now,
        ids=inputs.names(ids or (), "ids"),
        user=None if user is None else inputs.name(user, "user"),
        namespaces=inputs.prefixes(namespace),
    )
    if (request.kind == "memories") != bool(request.ids):
        raise UsageError("Give ids for a purge of named memories, and for no other kind.")
    if request.kind == "user" and not request.user:
        raise UsageError("Name the user whose memories are to be purged.")
    if request.kind not in _BACKED_UP and (request.namespaces or (request.ids and request.user)):
        raise UsageError("Only a purge of duplicates or of expired memories can be narrowed.")
    require_namespace(store, request.namespaces)
    return request


def _select(store: StoreHandle, request: PurgeRequest) -> PurgeTargets:
    with store.database.reading() as connection:
        targets = purging.choose(connection, request)
        is_unknown_user = request.user and not purging.has_rows_of(connection, request.user)
    missing = sorted(set(request.ids) - set(targets.ids))
    if missing or is_unknown_user:
        purging.finish(store.database, store.settings)  # this may be the second try, after a kill
        what = f"no memory {missing[0]}" if missing else f"nothing of the user {request.user}"
        raise NotFoundError(f"There is {what}. Nothing was purged.")
    return targets
