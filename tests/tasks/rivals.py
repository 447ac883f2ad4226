"""Two notes in conflict, whose fix turns round when the older one gets a later date."""

from pathlib import Path

from msgspec.structs import replace

from memtend.history import review_queue


class Rivals:
    def __init__(self, parent):
        self.folder = Path(parent).absolute() / "memory"
        self.folder.mkdir()
        self.write(10, "2026-01-05")
        self.write(25, "2026-06-05")

    def write(self, size, day):
        (self.folder / f"upload_{size}.md").write_text(
            f"---\nupdated: {day}\n---\n\nThe upload limit is {size} MB.\n"
        )

    def turn_round(self):
        self.write(10, "2026-09-05")

    @property
    def sizes(self):
        text = "".join(path.read_text() for path in self.folder.glob("*.md"))
        return [size for size in (10, 25) if f"{size} MB" in text]


def requeue(store, findings, **fix):
    """Queue findings again with some fields of their fixes changed."""
    review_queue.put(store.database, [replace(found, fix=replace(found.fix, **fix)) for found in findings])
