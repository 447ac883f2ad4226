"""The accuracy of the two models and of recall."""

from bench import table
from bench.field.scoring import read_audits


def prepare(shop):
    pass


def measure(shop):
    audits = read_audits(shop.data / "field" / "audits.jsonl") if shop.clones else []
    folders = [shop.clones / audit.repository.replace("/", "__") / audit.folder for audit in audits]
    table.printed_by("judge_quality", shop.data, *(["--markdown", *folders] if folders else []))
    table.printed_by("single_memories")
    table.printed_by("recall_quality", shop.data)
    table.printed_by("changed_facts", shop.data)
