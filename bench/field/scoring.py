"""Which warnings meet which labels."""

import json
from dataclasses import dataclass
from statistics import mean
from typing import NamedTuple

_REDUNDANT_KINDS = ("duplicate", "diary")
_FEWEST_HARMFUL = 3


class Passage(NamedTuple):
    file: str  # from the top of the clone
    first: int
    last: int
    text: str = ""

    def overlaps(self, other):
        return self.file == other.file and self.first <= other.last and other.first <= self.last

    def __str__(self):
        return f"{self.file}:{self.first}-{self.last}"


class Label(NamedTuple):
    passage: Passage
    kind: str
    harmful: bool
    note: str

    @property
    def sort(self):
        return "redundancy" if self.kind in _REDUNDANT_KINDS else "falsehood"


class Alarm(NamedTuple):
    """One memory of an error or a warning, or both memories of a pair."""

    check: str
    sort: str
    passages: tuple[Passage, ...]
    message: str

    def meets(self, label):
        return self.sort == label.sort and any(label.passage.overlaps(p) for p in self.passages)


@dataclass
class Audit:
    repository: str
    commit: str
    folder: str
    audited: set[str]
    labels: list[Label]

    @property
    def harmful(self):
        return [label for label in self.labels if label.harmful and label.sort == "falsehood"]

    def counted(self, alarms):
        return [alarm for alarm in alarms if any(p.file in self.audited for p in alarm.passages)]

    def wrong(self, alarms):
        return [alarm for alarm in alarms if not any(map(alarm.meets, self.labels))]

    def missed(self, alarms):
        return [label for label in self.harmful if not any(alarm.meets(label) for alarm in alarms)]


def read_audits(path):
    for row in (json.loads(line) for line in path.read_text().splitlines() if line.strip()):
        labels = [
            Label(
                Passage(rot["file"], *rot["lines"]),
                rot["kind"],
                rot.get("harm") == "high",
                f"{rot.get('claim', '')} | {rot.get('evidence', '')}",
            )
            for rot in row["rot"]
        ]
        yield Audit(row["repository"], row["commit"], row["folder"], set(row["audited"]), labels)


class Score(NamedTuple):
    found: int
    harmful: int
    recall: float | None  # the mean of the stores with enough harmful passages
    right: int
    alarms: int


def score(stores):
    """`stores` pairs each audit with the alarms that count."""
    found = [(len(a.harmful) - len(a.missed(alarms)), len(a.harmful)) for a, alarms in stores]
    shares = [met / harmful for met, harmful in found if harmful >= _FEWEST_HARMFUL]
    total = sum(len(alarms) for _, alarms in stores)
    return Score(
        sum(met for met, _ in found),
        sum(harmful for _, harmful in found),
        mean(shares) if shares else None,
        total - sum(len(audit.wrong(alarms)) for audit, alarms in stores),
        total,
    )
