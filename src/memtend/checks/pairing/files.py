"""Topic files that are copies of each other."""

from collections import defaultdict
from datetime import datetime

from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot


def copied_files(snapshot: Snapshot, now: datetime) -> list[tuple[Memory, list[Memory]]]:
    """Each file to keep, with the files whose body equals its own."""
    by_body = defaultdict(list)
    for memory in snapshot.memories:
        if memory.role == "file" and memory.is_live(now) and (body := memory.text.strip()):
            by_body[memory.scope, body.replace("\r\n", "\n")].append(memory)
    # A copy is usually named after its original: "deploy copy.md", "deploy-2.md".
    ranked = (
        sorted(files, key=lambda memory: (memory.standing, -len(memory.file or "")), reverse=True)
        for files in by_body.values()
    )
    return [(kept, copies) for kept, *copies in ranked if copies]
