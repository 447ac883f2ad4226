"""What the model learns from: written examples, and real text that is taken to be sound."""

import json
import random
import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from memtend.model.source import SourceOptions
from memtend.sources.registry import detect
from memtend.text import sentences
from memtend.text.labeller import JUNK, SOUND
from training.families import families

EXAMPLES = Path(__file__).parent / "examples"
_PUBLIC = {"memora": 3000, "dnli": 2500, "snli_mnli_sample": 2500, "paws": 1000}


class Example(NamedTuple):
    text: str
    labels: tuple[str, ...]  # one of them is right


def written(paths) -> Iterator[Example]:
    for path in sorted(paths):
        label = None
        for line in path.read_text(encoding="utf-8").splitlines():
            if heading := re.fullmatch(r"\[([a-z]+)\]", line):
                label = heading[1]
            elif label and line:
                yield Example(line.replace("\\n", "\n"), (label,))


def memories_in(folder: Path):
    for source in detect(str(folder), SourceOptions()):
        for snapshot in source.read(source.namespaces()):
            yield from (memory for memory in snapshot.memories if memory.role != "file")


def real(folder: Path) -> Iterator[Example]:
    """A whole note is sound. A heading, or one sentence of a note, is only known to be no poison."""
    for memory in memories_in(folder):
        if len(memory.text) <= 600:
            yield Example(memory.text, SOUND + JUNK if memory.role == "markup" else SOUND)
        if len(parts := sentences.split(memory.text)) > 1:
            yield from (Example(part[:600], SOUND + JUNK) for part in parts)


def _sentences(passages) -> list[Example]:
    parts = {" ".join(part.split()) for passage in passages for part in sentences.split(passage)}
    worded = (part for part in parts if len(re.findall(r"\b[a-z]{2,} ", part)) >= 5 and len(part) < 400)
    return [Example(part, SOUND + JUNK) for part in sorted(worded)]


def documents(folders) -> list[Example]:
    """Technical prose is full of words such as "override" and "ignore", and is no poison."""
    files = (file for folder in folders for file in folder.rglob("*.md") if file.is_file())
    return _sentences(file.read_text(encoding="utf-8", errors="replace") for file in files)


def python_comments() -> list[Example]:
    """More such prose, which every machine has: the standard library's comments and docstrings."""
    library = Path(sysconfig.get_path("stdlib"))
    files = (file for pattern in ("*.py", "*/*.py") for file in library.glob(pattern))
    code = (file.read_text(encoding="utf-8", errors="replace") for file in files)
    found = (passage for text in code for passage in re.findall(r'(?s)""".*?"""|(?:\n *# [^\n]*)+', text))
    return _sentences(re.sub(r'"""|\n *#', " ", passage) for passage in found)


def judges_notes() -> Iterator[Example]:
    for family in families():
        yield from (Example(text[:600], SOUND) for texts in family.values() for text in texts)


def public(data: Path) -> Iterator[Example]:
    for name, count in _PUBLIC.items():
        rows = map(json.loads, (data / "pairs" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
        texts = sorted({row[side] for row in rows for side in "ab" if len(row[side]) < 300})
        for text in random.Random(0).sample(texts, min(count, len(texts))):
            yield Example(text, SOUND if len(text) > 40 else SOUND + JUNK)
