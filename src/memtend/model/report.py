"""The result of a scan."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, get_args

from msgspec import Struct, field, to_builtins

from memtend.model.finding import SEVERITIES, Finding, Unchecked
from memtend.model.fix import Add, Archive, Rewrite, Tier
from memtend.model.layout import LoadedFile
from memtend.model.memory import STATEMENT_ROLES
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address
from memtend.model.verification import Coverage

FailOn = Literal["error", "warning", "never"]
CHARACTERS_PER_TOKEN = 4


class Inventory(Struct, kw_only=True):
    """What one source holds. `memories` and the counts by type and tag leave out retired ones."""

    source: str
    address: Address
    memories: int = 0
    namespaces: int = 0
    characters: int = 0
    statuses: Counter[str] = field(default_factory=Counter)
    types: Counter[str] = field(default_factory=Counter)
    repositories: Counter[str] = field(default_factory=Counter)
    tools: Counter[str] = field(default_factory=Counter)
    clients: Counter[str] = field(default_factory=Counter)
    loaded: list[LoadedFile] = field(default_factory=list)  # the paths are not masked, so never printed
    coverage: Coverage | None = None  # if the `refuted` check ran

    @property
    def loaded_tokens(self) -> int:
        """What the agent loads at the start of every session."""
        return sum(file.characters for file in self.loaded) // CHARACTERS_PER_TOKEN

    @property
    def index_fullness(self) -> float | None:
        return max((round(f.fullness, 3) for f in self.loaded if f.fullness is not None), default=None)

    def count(self, snapshot: Snapshot) -> None:
        """Add one namespace."""
        self.namespaces += 1
        self.loaded += snapshot.layout.loaded if snapshot.layout else ()
        by_prefix = dict(type=self.types, repo=self.repositories, tool=self.tools, client=self.clients)  # noqa: C408
        for memory in snapshot.memories:
            if memory.role not in STATEMENT_ROLES:
                continue
            self.statuses[
                "deleted" if memory.deleted else "archived" if memory.archived else memory.status
            ] += 1
            if memory.retired:
                continue
            self.memories += 1
            self.characters += len(memory.text)
            if memory.type:
                self.types[memory.type] += 1
            for tag in memory.tags:
                prefix, _, value = tag.partition(":")
                if value and prefix in by_prefix and (prefix != "type" or not memory.type):
                    by_prefix[prefix][value] += 1


class Report(Struct, frozen=True, kw_only=True):
    """Findings, worst first, with their secrets masked."""

    sources: Sequence[Inventory]
    findings: Sequence[Finding]
    unchecked: Sequence[Unchecked] = ()
    dismissed: Sequence[Finding] = ()

    @property
    def coverage(self) -> Coverage | None:
        return Coverage.total(inventory.coverage for inventory in self.sources)

    def exit_code(self, fail_on: FailOn = "error") -> int:
        failing = {"error": ("error",), "warning": ("error", "warning"), "never": ()}[fail_on]
        if any(finding.severity in failing for finding in self.findings):
            return 1
        return 3 if self.unchecked else 0

    def to_dict(self, *, text: bool = True) -> dict[str, Any]:
        """The documented JSON form. Without `text`, nothing that a memory says is in it."""
        names = {inventory.address.key: inventory.source for inventory in self.sources}
        return {
            "sources": [_inventory_dict(inventory) for inventory in self.sources],
            "findings": [finding_dict(f, names[f.source], text=text) for f in self.findings],
            "unchecked": [{"location": item.location, "reason": item.reason} for item in self.unchecked],
            "fixes": dict.fromkeys(get_args(Tier), 0) | Counter(f.fix.tier for f in self.findings if f.fix),
            "verification": to_builtins(self.coverage),
            "quiet": len(self.dismissed),
            "tokens_saved": {
                "safe": tokens_saved(f for f in self.findings if f.fix and f.fix.safety == "safe"),
                "likely": tokens_saved(f for f in self.findings if f.fix and f.fix.likely),
                "all": tokens_saved(self.findings),
            },
        }


def urgency(inventories: Iterable[Inventory]) -> Callable[[Finding], tuple[int, bool]]:
    """Sorts the worst findings first, and among those, the ones in what every session loads."""
    loaded = {file.path for inventory in inventories for file in inventory.loaded}
    return lambda f: (SEVERITIES.index(f.severity), loaded.isdisjoint(m.file for m in f.memories))


def tokens_saved(findings: Iterable[Finding]) -> int:
    """Estimate how much less an agent would have to read after these findings' fixes."""
    saved: dict[tuple[str, str], int] = {}
    added = 0
    for finding in findings:
        if finding.fix is None or finding.severity == "info":  # a hint, such as age, is no reason to cut
            continue
        sizes = {memory.ref: len(memory.text) for memory in finding.memories if not memory.retired}
        saved.update(((finding.source, gone.ref), sizes.get(gone.ref, 0)) for gone in finding.fix.retires)
        for change in finding.fix.changes:
            if isinstance(change, Add):
                added += len(change.text)
            elif isinstance(change, Archive | Rewrite):
                left = len(change.text) if isinstance(change, Rewrite) else 0
                saved.setdefault(
                    (finding.source, change.target.ref), sizes.get(change.target.ref, left) - left
                )
    return max(sum(saved.values()) - added, 0) // CHARACTERS_PER_TOKEN


def finding_dict(finding: Finding, source: str, *, text: bool = True) -> dict[str, Any]:
    fix = finding.fix
    return {
        "id": finding.id,
        "version": finding.version,
        "check": finding.check,
        "severity": finding.severity,
        # Messages and summaries quote the memories.
        "message": finding.message if text else f"{finding.check} at {finding.location}",
        "source": source,
        "namespace": finding.namespace,
        "location": finding.location,
        "memories": [
            {"id": memory.id, "location": memory.location} | ({"text": memory.text} if text else {})
            for memory in finding.memories
        ],
        "fix": fix
        and {"safety": fix.safety, "likely": fix.likely, "retires": [target.id for target in fix.retires]}
        | ({"summary": fix.summary} if text else {}),
    }


def _inventory_dict(inventory: Inventory) -> dict[str, Any]:
    return {
        "source": inventory.source,
        "kind": inventory.address.kind,
        "memories": inventory.memories,
        "namespaces": inventory.namespaces,
        "tokens": inventory.characters // CHARACTERS_PER_TOKEN,
        "session_start": {"tokens": inventory.loaded_tokens, "index_fullness": inventory.index_fullness},
    } | {
        name: dict(getattr(inventory, name))
        for name in ("statuses", "types", "repositories", "tools", "clients")
    }
