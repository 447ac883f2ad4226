"""Write the fixtures of a release with that release's own code. They are never made again.

    git worktree add ../old COMMIT
    PYTHONPATH=../old/src:../old python tests/formats/make.py tests/formats/COMMIT URL PG_DUMP

URL is that of an empty PostgreSQL database named `formats`. In the dumps, FOLDER and SERVER stand for
wherever a test puts the files and the database. The export and the backup are as memtend wrote them.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from msgspec import to_builtins

import memtend
from memtend.model import snapshot
from memtend.service.maintenance import Maintenance
from memtend.service.reviews import Reviews
from memtend.service.tasks import Tasks
from tests.embedder import WordEmbedder

FOLDER, SERVER = Path("/tmp/memtend-formats"), "postgresql://formats"
FILES = {
    "memory/MEMORY.md": "# Memory\n\n- [Ferry](ferry.md): the timetable\n- [Boat](boat.md): the timetable\n",
    "memory/ferry.md": "The ferry to Tromsø leaves from pier four on weekdays.\n",
    "memory/boat.md": "The ferry to Tromsø leaves from pier four on weekdays.\n",
    "notes.md": "# Kiln\r\n\r\n* The kiln cools overnight.\r\n* Glaze dries in a day. \r\n"
    "* The kiln cools overnight.",
    "notes.jsonl": '{"id": 1, "text": "Bees winter in the east hive.", "tags": ["bees"]}\n'
    '{"id":2,"text":"Honey is sold in 250 g jars \\u2014 never tubs."}\n'
    '{ "id": 3, "text": "Bees winter in the east hive.", "tags": ["bees"] }\n',
    "notes.csv": 'id,text\r\n1,"Rope, when wet, is hung up."\r\n2,"Rope, when wet, is hung up."\r\n',
    "dismissed.jsonl": '{"text": "The gate is painted green."}\n' * 2 + '{"text": "Owls nest here."}\n' * 2,
    "dismissed.md": "# Yard\n\n" + "- The well is covered in winter.\n" * 2,
    "probable.jsonl": '{"text": "Hay is cut.", "uid": "a"}\n{"text": "Hay is cut.", "uid": "b"}\n',
    "undone.jsonl": '{"text": "Apples are stored in the loft."}\n' * 2,
}


def write_files():
    for name, text in FILES.items():
        (FOLDER / name).parent.mkdir(exist_ok=True)
        (FOLDER / name).write_bytes(text.encode())
    for source in ("memory", "notes.md", "notes.jsonl", "notes.csv"):
        assert memtend.fix(FOLDER / source).outcome.done
    memtend.undo(memtend.fix(FOLDER / "undone.jsonl").outcome.run)
    dismissed = {
        name: memtend.dismiss(memtend.check(FOLDER / name, only="duplicate").findings[0].id)
        for name in ("dismissed.jsonl", "dismissed.md", "probable.jsonl")
    }
    left = {name: (FOLDER / name).read_bytes().decode() for name in FILES if (FOLDER / name).exists()}
    return {"before": FILES, "after": left, "dismissed": dismissed, "runs": memtend.history()}


def fill(mem):
    mem.record_session("s1", title="Plan the orchard", summary="The rows were laid out.")
    full = mem.remember(
        "Pear trees stand in the north row, près du café 梨.\nThey are pruned in March.",
        "farm.orchard",
        type="decision",
        memory_class="procedural",
        tags=["repo:farm", "trees"],
        context="The orchard's plan",
        metadata={"rows": [1, 2.5], "signed": {"by": None}},
        observed_at=datetime(2025, 3, 4, 5, 6, 7, 890, UTC),
        expires_at=datetime(2199, 1, 1, tzinfo=UTC),
        session="s1",
    )
    mem.confirm(full.id)
    answer = mem.recall("pear trees").answer
    mem.remember("Ladders are kept by the north row.", derived_from=full.id, answer=answer)
    mem.remember("The tractor is blue.", supersedes=mem.remember("The tractor is red.").id)
    mem.resolve(mem.remember("The fence needs mending.").id, "It was mended.")
    mem.archive(mem.remember("The old barn had a tin roof.").id)
    mem.forget(mem.remember("Geese sleep in the shed.").id)
    mem.remember("The market opens at dawn.", "global")
    mem.remember_many({"text": f"Seed is ordered by post{stop}", "namespace": "seed"} for stop in (".", ""))
    for namespace, text in (("pump", "The pump runs for {} minutes."), ("tank", "The tank holds {} litres.")):
        mem.remember_many({"text": text.format(number), "namespace": namespace} for number in (10, 25))
    mem.create_token("ada")
    mem.as_user("ada").as_agent("scribe").remember("Ada keeps her boots in the porch.")
    return answer


def write_store(location):
    with memtend.open(location, embedder=WordEmbedder(width=16)) as mem:
        answer = fill(mem)
        tasks, reviews = Tasks(maintenance := Maintenance(mem)), Reviews(maintenance)
        tasks.enable("hygiene")
        run = tasks.run("consolidation")
        tasks.run("scan")
        (dismissed,) = reviews.dismiss(reviews.ids(namespace="tank"))
        every = ["deleted", "expired", "superseded", "resolved", "archived"]
        if "://" not in location:
            mem.export(FOLDER / "export.jsonl")
            shutil.copy(mem.backup().path, FOLDER / "backup.memtend")
        return {
            "memories": {
                "owner": mem.memories(include=every).items,
                "ada": mem.as_user("ada").memories(include=every).items,
            },
            "session": mem.session("s1"),
            "answer": answer,
            "tokens": mem.tokens(),
            "audit": mem.audit(limit=200).items,
            "task_runs": [[each.id, each.task, each.status] for each in tasks.runs().items],
            "run": run.id,
            "decisions": tasks.decisions(run.id),
            "queued": reviews.page().items,
            "dismissed": dismissed,
        }


def sqlite_dump(path):
    with closing(sqlite3.connect(path)) as database:
        return "\n".join(database.iterdump())


def main(out, url, pg_dump):
    FOLDER.mkdir()
    os.chdir(FOLDER)
    os.environ["HOME"] = str(FOLDER)
    # A finding's id is a hash that takes in its source's location, so a test has to compute it again.
    identities, digest = {}, snapshot.digest
    snapshot.digest = lambda *parts: identities.setdefault(digest(*parts)[:12], (digest(*parts), parts))[0]
    written = {}
    for name, write in (
        ("files", write_files),
        ("sqlite", lambda: write_store(str(FOLDER / "team.db"))),
        ("postgresql", lambda: write_store(url)),
    ):
        os.environ["MEMTEND_HOME"] = str(FOLDER / name)
        written[f"{name}.json"] = write()
    written["identities.json"] = {id: parts for id, (_, parts) in identities.items()}
    texts = {name: json.dumps(to_builtins(value), ensure_ascii=False) for name, value in written.items()}
    texts["journal.sql"] = sqlite_dump(FOLDER / "files" / "journal.db")
    texts["sqlite.sql"] = sqlite_dump(FOLDER / "team.db")
    dump = subprocess.check_output([pg_dump, "--inserts", "--no-comments", url], text=True)
    texts["postgresql.sql"] = re.sub(r"(?m)^(--.*|\\.*|SET transaction_timeout.*|)\n", "", dump)
    out.mkdir()
    for name, text in texts.items():
        (out / name).write_text(text.replace(url, SERVER).rstrip() + "\n", "utf-8")
    for name in ("export.jsonl", "backup.memtend"):
        shutil.copyfile(FOLDER / name, out / name)
    shutil.rmtree(FOLDER)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), *sys.argv[2:])
