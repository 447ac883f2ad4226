"""Finds personal data: card numbers, IBANs, national ids and, where others can read them, contact details.

- Card numbers, IBANs, national ids and passport numbers are reported anywhere.
- Email addresses, phone numbers, home addresses and dates of birth are reported in a file that git tracks,
  and in a store's shared namespaces. Two kinds in one memory are also reported in any other Markdown
  file, since it is loaded whoever is talking.

Numbers are validated by [python-stdnum](https://arthurdejong.org/python-stdnum/) and
[phonenumbers](https://github.com/daviddrysdale/python-phonenumbers), and need a label or their usual
grouping too: a bare number that passes a checksum is no finding. Nor are test cards, example.com, role
addresses such as `support@`, toll-free numbers and git's authors in commands. Labels are mostly English.

The finding is a warning. It hides the values, except for the part of an email address before the `@`.
Its review fix writes `REDACTED` in their place and cannot be undone. Git history and backups keep them.
"""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.repository_access import is_tracked
from memtend.model.access import SHARED
from memtend.model.finding import Finding
from memtend.model.fix import Fix, Redact, Target
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.personal_data import CONTACT_DETAILS, may_hold_personal_data, personal_data_in
from memtend.text.secrets import Redactor
from memtend.text.secrets.redaction import Distinctive


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    memories = [(snapshot, m) for snapshot in snapshots for m in snapshot.memories if m.role != "file"]
    for index in sorted(may_hold_personal_data([memory.all_text for _, memory in memories])):
        snapshot, memory = memories[index]
        if not (found := personal_data_in(memory)):
            continue
        exposure = _exposure(snapshot, memory, set(found.values()), context)
        kinds = tuple(sorted({kind for kind in found.values() if exposure or kind not in CONTACT_DETAILS}))
        if not kinds:
            continue
        # Redacting the name that a record is kept under would join it to other people's.
        names = " ".join(filter(None, (snapshot.owner, snapshot.namespace, memory.ref, *memory.names())))
        is_a_name = any(value in names for value, kind in found.items() if kind in kinds)
        fix = Fix("review", "Redact the personal data", (Redact(Target.of(memory), personal=kinds),))
        message = f"Holds personal data ({', '.join(kinds)}).{exposure}"
        if is_a_name:
            message += " It also serves as a name or id, so change it yourself."
        # Such a source would lose the whole memory for good, which only a credential is worth.
        if needs_embedder := snapshot.capabilities.redacts_by_retiring and any(
            v in memory.text for v in found
        ):
            message += " To redact it, name the store's model with --embedder."
        hidden = Redactor([Distinctive(value[value.find("@") + 1 :]) for value in found])
        parts = ("text", "context", "tags", "metadata", "heading")
        shown = replace(memory, **{part: hidden(getattr(memory, part)) for part in parts})
        yield snapshot.finding(
            "personal", "warning", message, [shown], None if is_a_name or needs_embedder else fix
        )


def _exposure(snapshot: Snapshot, memory: Memory, kinds: set[str], context: Context) -> str:
    """Who else can read it, as a sentence, if anyone can."""
    if snapshot.owner == SHARED:
        return " It is loaded for every user."
    if memory.file and is_tracked(memory.file, context):
        return " Git tracks this file, so its history may hold the data too."
    is_profile = len(kinds) > 1 and (memory.file or "").lower().endswith(".md")
    return " The file is loaded whoever is talking." if is_profile else ""


CHECK = Check(
    find=find,
    group="policy",
    severity="warning",
    order=25,
    task="hygiene",
    editable=False,
    advice="Read the memories with personal data ({}), then redact it with `memtend fix --include personal`.",
)
