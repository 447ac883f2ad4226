"""Telling the formats of record files apart, by how they start."""

import re
from pathlib import Path

from memtend.model.errors import SourceError
from memtend.model.source import SourceOptions
from memtend.sources.fields import Fields
from memtend.sources.files.disk import File, read_start
from memtend.sources.files.item_sequences import BOM, LINE_END
from memtend.sources.files.records.csv_file import CsvFile, find_header
from memtend.sources.files.records.document import ReadOptions, RecordDocument
from memtend.sources.files.records.json_file import JsonFile
from memtend.sources.files.records.json_lines import Export, JsonLines
from memtend.sources.files.records.knowledge_graph import GraphFile, GraphLines
from memtend.sources.files.records.spans import value_at

KINDS = {format.kind for format in (JsonLines, Export, JsonFile, CsvFile, GraphLines)}
_START = 1 << 16
_EXPORT = re.compile(r'\{"table": ?"memtend export"')
_GRAPH_FILE = re.compile(r'\{\s*"(?:entities|relations)"\s*:\s*\[')
_GRAPH_LINE = re.compile(r'"type"\s*:\s*"(?:entity|relation)"')
_GRAPH_KEY = re.compile(r'"(?:entityType|relationType|observations)"\s*:')
_NEXT_RECORD = re.compile(r"\}[ \t]*[\r\n]\s*\{")  # with no comma between
_REPORT = re.compile(r'\s*\{\s*"(?:sources|findings)"\s*:\s*\[')
_TRANSCRIPT = re.compile(r'"(?:parentUuid|leafUuid)"\s*:|"type"\s*:\s*"session_meta"')


def format_of(name: str, text: str) -> type[RecordDocument]:
    suffix, start = Path(name).suffix.lower(), text[:_START].lstrip(BOM + " \t\r\n")
    if suffix in (".csv", ".tsv"):
        return CsvFile
    if _EXPORT.match(start):
        return Export
    if _GRAPH_FILE.match(start) and '"observations"' in start:
        return GraphFile
    if _GRAPH_LINE.search(start) and _GRAPH_KEY.search(start):
        return GraphFile if re.match(r"\[\s*\{", start) else GraphLines
    if suffix in (".jsonl", ".ndjson"):
        return JsonFile if re.match(r"\[\s*[{\]]|\{\s*\n\s*\"", start) else JsonLines
    return JsonLines if not start or (start[0] != "[" and _NEXT_RECORD.search(text)) else JsonFile


def kind_of(path: Path) -> str:
    return format_of(path.name, read_start(path, _START)).kind


def is_report(path: Path) -> bool:
    """Whether this is what `check --format json` printed."""
    start = read_start(path, _START)
    if _REPORT.match(start) and len(start) > _START // 4:
        return True
    try:
        value, _ = value_at(start.lstrip())
    except ValueError:
        return False
    return isinstance(value, dict) and {"sources", "findings"} <= value.keys()


def holds_memory(path: Path, options: SourceOptions) -> bool:
    """Whether a file that nobody named starts like records with a text."""
    try:
        start = read_start(path, _START)
        if is_report(path) or _TRANSCRIPT.search(start):
            return False
    except SourceError:
        return True  # so that it is reported as unreadable
    format = format_of(path.name, start)
    fields = Fields(options.map)
    if format is Export:
        return False
    if format is CsvFile:
        return find_header(LINE_END.split(start), fields) is not None
    if issubclass(format, GraphLines):
        return True
    try:
        document = format(File(path, path.name, path.name), start, ReadOptions(options))
    except SourceError:  # only its start was read, or it is broken
        return fields.recognises(re.findall(r'"(\w{1,40})"\s*:', start)) > 1
    # A lone object with a description is a manifest.
    roles = {entry.memory.role for entry in document.entries}
    return bool(document.sequences) and roles != {"markup"}
