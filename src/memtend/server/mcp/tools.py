"""What an agent can do. A tool's docstring and fields are written for the model that calls it."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import asdict

from memtend.model.records import MemoryClass
from memtend.server.links import answer_page

if TYPE_CHECKING:
    from memtend.service.store import Store

Id = Annotated[str, Meta(description="The id of one memory, as recall or remember gave it.")]

_MOST_HITS = 100


class Reply(Struct, frozen=True, omit_defaults=True):
    message: str  # all that a model needs; the rest is for programs
    id: str | None = None
    ids: list[str] | None = None
    answer: str | None = None
    url: str | None = None
    scores: list[float] | None = None  # of `ids`
    conflicts: list[str] = []  # of recall's hits, those that are in one
    repeats: list[str] = []
    quarantined: bool = False


class Tool(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    def use(self, store: "Store", url: str) -> Reply:
        raise NotImplementedError


class Remember(Tool, frozen=True, kw_only=True):
    """Store one lasting fact. To correct a memory, store the right statement with `supersedes`."""

    text: Annotated[str, Meta(description="One statement that stands alone, with dates written out.")]
    namespace: Annotated[str, Meta(description="A dotted name, such as repo.api.")] = ""
    type: Annotated[str, Meta(description="Such as decision, gotcha or preference.")] = ""
    memory_class: MemoryClass | None = None
    tags: Annotated[list[str], Meta(description="Such as repo:api or tool:pytest.")] = []
    context: Annotated[str, Meta(description="What it is about, such as a file.")] = ""
    metadata: Annotated[dict[str, Any], Meta(description="Fields that recall can filter by.")] = {}
    observed_at: Annotated[str, Meta(description="The date on which it was seen to hold.")] = ""
    ttl: Annotated[str | float, Meta(description="How long it lasts, such as '30 days'.")] = ""
    session: Annotated[str, Meta(description="The id given to record_session.")] = ""
    supersedes: Annotated[list[str] | str, Meta(description="Ids of the memories that it replaces.")] = []
    derived_from: Annotated[list[str] | str, Meta(description="Ids of the memories that it rests on.")] = []
    answer: Annotated[
        str, Meta(description="The answer id from recall, if it is stored for that answer.")
    ] = ""

    def use(self, store: "Store", url: str) -> Reply:
        from memtend.service.store.prompting import remarks

        memory = store.remember(**asdict(self))
        stored = f"It was stored already, as {memory.id}." if memory.repeated else f"Stored as {memory.id}."
        said = remarks(memory, "call remember again with the same arguments, and that id in `supersedes`")
        return Reply(
            " ".join([stored, *said]),
            id=memory.id,
            quarantined=memory.quarantined,
            conflicts=list(memory.conflicts),
            repeats=list(memory.repeats),
        )


class Recall(Tool, frozen=True, kw_only=True):
    """Find stored memories by meaning and by keyword. Each comes with its date and id."""

    query: Annotated[str, Meta(description="A question, or some keywords.")]
    namespace: Annotated[list[str] | str, Meta(description="Search only here and below.")] = []
    exact: Annotated[bool, Meta(description="Leave out the namespaces below those named.")] = False
    limit: Annotated[int, Meta(ge=1, le=_MOST_HITS)] = 10
    type: str = ""
    tags: Annotated[list[str], Meta(description="Only memories with all of these.")] = []
    since: Annotated[str, Meta(description="Only memories stated since this date.")] = ""
    as_of: Annotated[str, Meta(description="What was believed at this date or time.")] = ""
    metadata: Annotated[dict[str, Any], Meta(description="Only memories with all these fields.")] = {}
    min_score: Annotated[float | None, Meta(description="A good match scores 0.6 or more.")] = None
    session: Annotated[str, Meta(description="The id given to record_session. It narrows nothing.")] = ""

    def use(self, store: "Store", url: str) -> Reply:
        given: dict[str, Any] = asdict(self)
        hits = store.recall(in_session=given.pop("session") or None, **given)
        page = answer_page(url, hits.answer)
        lines = [store.context(hits) or "No memory found."]
        if hits:
            lines.append(f"Scores, in that order: {', '.join(f'{hit.score:.2f}' for hit in hits)}.")
        if hits.degraded:
            lines.append("Only keywords were searched, because the embedder is not available.")
        lines.append(f"Answer id: {hits.answer}. The user can check and confirm its memories at {page}")
        return Reply(
            "\n".join(lines),
            ids=[hit.id for hit in hits],
            scores=[hit.score for hit in hits],
            conflicts=[hit.id for hit in hits if hit.conflicts],
            answer=hits.answer,
            url=page,
        )


class Resolve(Tool, frozen=True, kw_only=True):
    """Take a memory out of use because the matter is settled, such as a bug that has been fixed."""

    id: Id
    reason: Annotated[str, Meta(description="What settled it.")]

    def use(self, store: "Store", url: str) -> Reply:
        memory = store.resolve(self.id, self.reason)
        return Reply(f"Memory {memory.id} is resolved.", id=memory.id)


class Forget(Tool, frozen=True, kw_only=True):
    """Hide one memory, and what was derived from it. The user can restore them."""

    id: Id

    def use(self, store: "Store", url: str) -> Reply:
        ids = [memory.id for memory in store.forget(self.id)]
        return Reply(f"Forgotten: {', '.join(ids)}." if ids else "It was forgotten already.", ids=ids)


class RecordSession(Tool, frozen=True, kw_only=True):
    """Start a working session, or give it a title or a summary."""

    id: Annotated[str, Meta(description="Any name that you use for this session throughout.")]
    title: str = ""
    summary: str = ""

    def use(self, store: "Store", url: str) -> Reply:
        session = store.record_session(**asdict(self))
        return Reply(f"Session {session.id} is recorded.", id=session.id)


class HealthSummary(Tool, frozen=True, kw_only=True):
    """Count the user's memories, and the problems in them that wait for the user's review."""

    def use(self, store: "Store", url: str) -> Reply:
        from memtend.service.maintenance import Maintenance
        from memtend.service.status import StatusReader

        counts, (scanned_at, findings) = (
            store.counts(),
            StatusReader(Maintenance(store), store).own_findings(),
        )
        lines = [f"Memories in use: {counts.active:,}. Confirmed: {counts.confirmed:,}."]
        if scanned_at:
            lines.append(f"The last scan was on {scanned_at:%Y-%m-%d at %H:%M %Z}.")
        else:
            lines.append("They have not been scanned yet. `memtend serve` and `memtend run scan` do that.")
        if findings:
            listed = ", ".join(f"{found.count:,} {found.check} ({found.severity})" for found in findings)
            lines.append(f"Waiting for the user's review at {url}: {listed}.")
        elif scanned_at:
            lines.append("Nothing waits for review.")
        return Reply("\n".join(lines), url=url)


TOOLS: dict[str, type[Tool]] = {
    "remember": Remember,
    "recall": Recall,
    "resolve": Resolve,
    "forget": Forget,
    "record_session": RecordSession,
    "health": HealthSummary,
}
