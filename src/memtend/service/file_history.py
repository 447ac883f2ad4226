"""Keeps masked versions of memory files."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path

from memtend.engine.workspace import Workspace
from memtend.history.file_versions import FileVersions
from memtend.sources.files.document import Document
from memtend.sources.files.markdown.source import MarkdownSource
from memtend.text.secrets import redact, secrets_in


def secrets_of(workspace: Workspace, documents: Iterable[Document]) -> set[str]:
    """A failed scan raises, so that nothing is kept or shown unmasked."""
    values = [value for each in documents for value in (each.text, *(entry.memory for entry in each.entries))]
    return set(secrets_in(values, workspace.cache))


def files_of(source: MarkdownSource, paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.is_relative_to(source.root.resolve())]


def keep_versions(workspace: Workspace, sources: Sequence[MarkdownSource]) -> None:
    with closing(FileVersions(workspace.settings.home)) as versions:
        for source in sources:
            documents = list(source.documents([]))
            texts = {path: "" for path in files_of(source, versions.files()) if not path.exists()}
            texts |= {document.file.path: document.text for document in documents}
            changed = {path: text for path, text in texts.items() if text != versions.latest(path)[1]}
            if changed:
                secrets = secrets_of(workspace, documents)
                safe = [path for path in changed if redact(str(path), secrets) == str(path)]
                versions.add({path: redact(changed[path], secrets) for path in safe})
