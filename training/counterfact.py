"""CounterFact, recombined to tell an updated fact from a fact about something else."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from training.pairs import Pair, read_rows

# Relations with one value at a time, known by their wording, and the kind of thing they describe.
_RELATIONS = {
    "mother tongue": ("person", "mother tongue|native language|native speaker"),
    "position": ("person", "plays (in )?the position|Which position"),
    "citizenship": ("person", "citizen"),
    "occupation": ("person", "occupation|profession is|works as"),
    "birthplace": ("person", "was born in"),
    "death": ("person", "died|passed away|life ended"),
    "employer": ("person", "employed by|works for"),
    "religion": ("person", "follows the religion|with the religion"),
    "field": ("person", "expertise|domain of|area of|field of|specializes"),
    "office": ("person", "(holds|has) the (position|title)"),
    "sport": ("person", "sport"),
    "label": ("person", "label"),
    "maker": ("thing", "developed by|created by|produced by|product of|manufactured by"),
    "seat": ("thing", "headquarter|is based in"),
    "owner": ("thing", "owned by"),
    "founding": ("thing", "(founded|formed|started|created|developed) in"),
    "namesake": ("thing", "(named|called) (after|for)"),
    "network": ("thing", "debuted on|premiered on|aired on"),
    "original language": ("thing", "original language|was written in"),
    "location": ("place", "(is located|can be found) in$|location of|in the country of"),
    "continent": ("place", "continent"),
    "capital": ("place", "capital"),
    "official language": ("place", "The official language|the language spoken"),
}


@dataclass(frozen=True)
class Fact:
    relation: str
    template: str
    subject: str
    value: str
    update: str

    def says(self, subject: str, value: str) -> str:
        return f"{self.template.replace('{}', subject)} {value}."


def _facts(data: Path, reserved_subjects: set[str]) -> Iterator[Fact]:
    for row in read_rows(data / "pairs" / "counterfact.jsonl"):
        old, new = row["a"].removesuffix(".").split(), row["b"].removesuffix(".").split()
        shared = next((i for i, (x, y) in enumerate(zip(old, new, strict=False)) if x != y), 0)
        template = " ".join(old[:shared]).replace(row["subject"], "{}")
        if "{}" not in template or row["subject"] in reserved_subjects:
            continue
        for relation, (_, wording) in _RELATIONS.items():
            if re.search(wording, template):
                values = " ".join(old[shared:]), " ".join(new[shared:])
                yield Fact(relation, template, row["subject"], *values)
                break


def counterfact_pairs(data: Path, reserved_subjects: set[str], rng: random.Random) -> list[Pair]:
    facts = list(_facts(data, reserved_subjects))
    by_relation, by_kind, by_word = defaultdict(list), defaultdict(list), defaultdict(list)
    for fact in facts:
        by_relation[fact.relation].append(fact)
        by_kind[_RELATIONS[fact.relation][0]].append(fact)
        for word in fact.subject.split():
            by_word[word].append(fact.subject)

    pairs = []
    for fact in facts:
        subject, value = fact.subject, fact.value
        reworded = rng.choice(by_relation[fact.relation])
        unrelated = rng.choice(by_kind[_RELATIONS[fact.relation][0]])
        namesake = rng.choice(by_word[rng.choice(subject.split())])
        other = reworded.subject if namesake == subject else namesake
        wording = rng.choice((fact, fact, reworded))
        variants = [
            ("conflict", fact.says(subject, fact.update)),
            ("conflict", reworded.says(subject, fact.update)),
        ]
        if other != subject:
            variants.append(("distinct", wording.says(other, value)))
            variants.append(("distinct", wording.says(other, fact.update)))
        if unrelated.relation != fact.relation:
            variants.append(("distinct", unrelated.says(subject, unrelated.value)))
        if reworded.template != fact.template and rng.random() < 0.4:
            variants.append(("same", reworded.says(subject, value)))
        text = fact.says(subject, value)
        pairs += [Pair(text, variant, (label,), "counterfact") for label, variant in variants]
    return pairs
