"""Accuracy and speed on real memory in clones of audited repositories."""

from pathlib import Path

from bench import table
from bench.field import tools

_TEST_AUDITS = Path(tools.__file__).with_name("audits") / "test.jsonl"


def prepare(shop):
    tools.ctxlint_program()


def measure(shop):
    if not shop.clones:
        table.note("The field rows were left out: name the folder of the clones with --clones.")
        return
    table.printed_by("field", shop.clones, _TEST_AUDITS)
    table.printed_by("lost", shop.clones)
    table.printed_by("field.replay", shop.clones, shop.data / "field" / "audits.jsonl")
