"""Memories and helpers for the tests of tasks."""

import json
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

from memtend.model.tasks import Task
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.tasks import Tasks

UNRELATED = [
    "Invoices are numbered per calendar year.",
    "The mascot is a green heron.",
    "Release notes go out in Portuguese too.",
    "Parking permits come from reception.",
    "Icons must be drawn on a square grid.",
    "Customers prefer phone calls before noon.",
    "Lunch is ordered through the kitchen tablet.",
    "Passports get scanned at the border kiosk.",
    "Guitar strings rust quickly near salt water.",
    "Tomatoes ripen faster beside bananas.",
]
OVERLAPPING = [
    "The export job times out on large accounts. Raise EXPORT_TIMEOUT to 600 before running it.",
    "The export job times out on large accounts. It holds a lock on the invoices table meanwhile.",
]
MERGED = f"{OVERLAPPING[0]} It holds a lock on the invoices table meanwhile."
AGENT = Task(
    name="tidy", display_name="Tidy", prompt="Tidy up with ci_search.", timeout_seconds=60, max_turns=12
)


def notes_file(texts, name="notes.jsonl"):
    records = (text if isinstance(text, dict) else {"text": text} for text in texts)
    path = Path(name).absolute()
    path.write_text("".join(json.dumps({"id": f"m{n}"} | record) + "\n" for n, record in enumerate(records)))
    return path


def texts_in(path):
    return [json.loads(line)["text"] for line in path.read_text().splitlines()]


def fill(store, texts, namespace="notes"):
    return [store.remember(text, namespace, screen=not store.actor.is_person).id for text in texts]


def active(store):
    return sorted(memory.text for memory in store.memories(limit=1_000).items)


def services(store, *sources, **options):
    maintenance = Maintenance(store, sources, **options)
    return Tasks(maintenance), Reviews(maintenance)


def actions(tasks, run):
    return [(decision.action, decision.subject) for decision in tasks.follow(run.id)]


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


@contextmanager
def working(maintenance):
    worker = maintenance.worker(beat=0.05, patience=3)
    thread = Thread(target=worker.run)
    thread.start()
    try:
        yield worker
    finally:
        worker.stop()
        thread.join()
