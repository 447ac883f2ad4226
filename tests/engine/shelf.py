"""A Source as a user would write one: records in a dict, and a side row for each retirement."""

import copy

from memtend.model.digest import digest
from memtend.model.fix import Redact, Retire, Rewrite
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address, Capabilities, Namespace
from memtend.sources.draft import Draft
from memtend.sources.protocol import Source
from memtend.text.secrets import redact, secrets_in


class Killed(BaseException):
    pass


class Shelf(Source):
    name = "shelf"
    address = Address("shelf", "shelf://test")
    capabilities = Capabilities(changes=frozenset({"retire", "rewrite", "redact"}), batch_size=2)

    def __init__(self, *records):
        self.units = {
            str(number): {"user": "ann", "text": record}
            if isinstance(record, str)
            else {"user": "ann", **record}
            for number, record in enumerate(records, 1)
        }
        self.writes_left = None  # when it reaches 0, the source is as dead as a killed process
        self.doubt = ""

    def records(self):
        return {unit: record for unit, record in self.units.items() if unit.isdigit()}

    def texts(self):
        return sorted(record["text"] for record in self.records().values())

    def copy(self):
        return copy.deepcopy(self.units)

    def namespaces(self):
        return [Namespace(user) for user in sorted({record["user"] for record in self.records().values()})]

    def read(self, namespaces):
        for namespace in namespaces:
            memories = [
                Memory(
                    id=unit,
                    ref=unit,
                    version=digest(record),
                    location=f"shelf:{unit}",
                    **{key: value for key, value in record.items() if key != "user"},
                )
                for unit, record in self.records().items()
                if record["user"] == namespace.name
            ]
            yield Snapshot(
                source=self.address.key,
                namespace=namespace.name,
                capabilities=self.capabilities,
                memories=memories,
                doubt=self.doubt,
            )

    def capture(self, fixes):
        draft = Draft(self.images)

        def stage(fix, change):
            unit = change.target.ref
            if isinstance(change, Retire):
                draft[unit] = None
                draft[f"log-{unit}"] = {"event": "retired"}
            elif isinstance(change, Rewrite):
                draft[unit] = draft[unit] | {"text": change.text}
            elif isinstance(change, Redact):
                draft.secrets |= secrets_in([draft[unit]]).keys()
                draft[unit] = redact(draft[unit], draft.secrets)

        return draft.capture(fixes, lambda _, image: digest(image), stage)

    def images(self, units):
        return {unit: self.units.get(unit) for unit in units}

    def apply(self, edits):
        for edit in edits:
            if self.writes_left == 0:
                raise Killed
            if self.writes_left:
                self.writes_left -= 1
            if edit.after is None:
                self.units.pop(edit.unit, None)
            else:
                self.units[edit.unit] = edit.after
