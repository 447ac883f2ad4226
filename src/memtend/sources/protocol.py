"""The protocol that every kind of source implements."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Protocol

from memtend.model.fix import Fix
from memtend.model.snapshot import Snapshot
from memtend.model.source import Address, Capabilities, Capture, Edit, Image, Namespace
from memtend.sources.field_revert import revert_fields

if TYPE_CHECKING:
    from memtend.history.journal import Journal


class Source(Protocol):
    """A place where memories live. Subclass it to inherit the defaults.

    A source is a set of units (files, records), each with a JSON image. It says what fixes would do
    to its units and writes images; journalling, recovery and undo are the engine's work.
    """

    name: str  # as the user would write it, without a password
    address: Address
    capabilities: Capabilities

    def namespaces(self) -> Sequence[Namespace]:
        """List the namespaces that hold anything now."""

    def read(self, namespaces: Sequence[Namespace]) -> Iterator[Snapshot]:
        """Yield a snapshot of each of these namespaces, changing nothing."""

    def stamp(self) -> str | None:
        """Hash all that `read` depends on, if that is much cheaper than reading. See also text/probes.py."""
        return None

    def lock(self) -> AbstractContextManager[object]:
        """Keep other writers out during one batch, or raise SourceError with the reason.

        `capture`, `images` and `apply` run inside it. What was applied is durable when it ends.
        """
        return nullcontext()

    def capture(self, fixes: Sequence[Fix]) -> Capture:
        """Work out the fixes' edits from the source as it is now, writing nothing.

        A fix is skipped whole if a memory that it alters or relies on has another version.
        """

    def images(self, units: Collection[str]) -> Mapping[str, Image]:
        """Give each unit's present image: exactly the `after` of the last edit applied to it."""

    def apply(self, edits: Sequence[Edit]) -> None:
        """Bring each unit to its `after` image, in order. Doing so twice changes nothing.

        Where `lock` cannot keep writers out, raise ChangedError rather than overwrite a unit that
        is at neither image.
        """

    def revert(self, edit: Edit, current: Image) -> Image:
        """Give the image that reverts an edit and keeps what was changed since.

        Raise ChangedError if the two clash. If the edit is not in `current`, give `current`.
        """
        return revert_fields(edit.before, edit.after, current)

    def scrub(self, secrets: Collection[str]) -> Sequence[str]:
        """After a redaction, clear free pages and the like, and name the copies out of reach.

        It runs outside `lock`. `secrets` is empty when a killed redaction is being finished.
        """
        return ()

    def journal(self) -> "Journal | None":
        """Give the source's own journal, if it has one that joins the transaction of `lock`."""
        return None

    def close(self) -> None:
        """Close connections and remove temporary copies."""
        return
