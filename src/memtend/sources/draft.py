"""Staging fixes in memory to get their edits, for sources whose units are records."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from memtend.model.errors import ChangedError
from memtend.model.fix import Change, Fix, Redact
from memtend.model.source import Capture, Edit, Image, Skipped
from memtend.text.secrets import Redactor, redactors_for


class Draft:
    """A source's units as some fixes would leave them. Treat the images as immutable."""

    def __init__(self, images: Callable[[Collection[str]], Mapping[str, Image]]) -> None:
        self._images = images
        self._stored: dict[str, Image] = {}
        self._edits: dict[str, Edit] = {}
        self._staged: dict[str, Image] = {}
        self.secrets: set[str] = set()

    def load(self, units: Iterable[str]) -> None:
        """Read many units in one round trip."""
        if missing := [unit for unit in dict.fromkeys(units) if unit not in self._stored]:
            found = self._images(missing)
            self._stored.update((unit, found.get(unit)) for unit in missing)

    def stored(self, unit: str) -> Image:
        """The unit as it is in the source."""
        self.load([unit])
        return self._stored[unit]

    def __getitem__(self, unit: str) -> Image:
        if unit in self._staged:
            return self._staged[unit]
        return self._edits[unit].after if unit in self._edits else self.stored(unit)

    def __setitem__(self, unit: str, image: Image) -> None:
        self._staged[unit] = image

    def create(self, unit: str, image: Image) -> None:
        """Stage a unit under a fresh id, which there is no need to look up."""
        self._stored[unit] = None
        self._staged[unit] = image

    def redactors(
        self, fixes: Sequence[Fix], as_checked: Callable[[str, Image], object]
    ) -> dict[Redact, Redactor]:
        """The redactor of each redaction. `as_checked` gives a unit as the `secret` check saw it."""
        refs = [target.ref for fix in fixes if fix.destroys for target in fix.alters]
        self.load(refs)
        return redactors_for(fixes, {ref: as_checked(ref, image) for ref in refs if (image := self[ref])})

    def capture(
        self,
        fixes: Sequence[Fix],
        version_of: Callable[[str, Image], str],
        stage: Callable[[Fix, Change], None],
    ) -> Capture:
        """Stage each fix whose memories are as they were read. A memory's `ref` is its unit.

        `stage` sets units on this draft, and raises ChangedError to skip the fix whole.
        """
        self.load(target.ref for fix in fixes for target in (*fix.alters, *fix.relies_on))
        skipped = []
        for fix in fixes:
            self._staged = {}
            try:
                self._verify(fix, version_of)
                for change in fix.changes:
                    stage(fix, change)
            except ChangedError as error:
                skipped.append(Skipped(fix.id, str(error)))
            else:
                self._keep(fix)
        edits = [edit for edit in self._edits.values() if edit.before != edit.after]
        return Capture(edits, skipped, frozenset(self.secrets))

    def _verify(self, fix: Fix, version_of: Callable[[str, Image], str]) -> None:
        for target in (*fix.alters, *fix.relies_on):
            image = self.stored(target.ref)
            if image is None or version_of(target.ref, image) != target.version:
                raise ChangedError(f"memory {target.id} has changed since it was read")

    def _keep(self, fix: Fix) -> None:
        self.load(self._staged)
        for unit, image in self._staged.items():
            earlier = self._edits[unit].fixes if unit in self._edits else ()
            self._edits[unit] = Edit(
                unit, self._stored[unit], image, (*earlier, fix.id), fix.namespace, fix.owner
            )
