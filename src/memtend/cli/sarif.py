"""A report as SARIF 2.1, which code-scanning services show beside the lines."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote

from memtend.checks.registry import load
from memtend.model.finding import Finding
from memtend.model.report import Report, finding_dict
from memtend.service.settings import project_root

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "info": "note"}
_MOST_RELATED = 20


def sarif(report: Report, *, text: bool = True) -> dict[str, Any]:
    root = project_root().resolve()
    rules = [
        {
            "id": check.name,
            "shortDescription": {"text": check.manual.partition("\n")[0]},
            "help": {"text": check.manual, "markdown": check.manual},
            "defaultConfiguration": {"level": _LEVELS[check.severity]},
        }
        for check in map(load, sorted({finding.check for finding in report.findings}))
    ]
    notes = [{"level": "error", "message": _message(f"{u.location}: {u.reason}")} for u in report.unchecked]
    run = {
        "tool": {"driver": {"name": "memtend", "rules": rules}},
        "invocations": [{"executionSuccessful": not notes, "toolExecutionNotifications": notes}],
        "results": [_result(finding, root, text) for finding in report.findings],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _result(finding: Finding, root: Path, text: bool) -> dict[str, Any]:
    names = dict.fromkeys([finding.location, *(memory.location for memory in finding.memories)])
    first, *related = (_location(name, root) for name in list(names)[:_MOST_RELATED])
    return {
        "ruleId": finding.check,
        "level": _LEVELS[finding.severity],
        "message": _message(finding_dict(finding, "", text=text)["message"]),
        "locations": [first],
        "relatedLocations": [{"id": number, **each} for number, each in enumerate(related)],
        "partialFingerprints": {"memtend/v1": finding.id},
    }


def _message(text: str) -> dict[str, str]:
    """SARIF would read brackets as a link, and braces as a placeholder."""
    return {"text": text.translate({ord("["): "\\[", ord("]"): "\\]", ord("{"): "{{", ord("}"): "}}"})}


def _location(name: str, root: Path) -> dict[str, Any]:
    """A file is named from the repository's root. A database's record has only its name."""
    file, _, line = name.rpartition(":")
    file, line = (file, line) if line.isdecimal() and not os.path.exists(name) else (name, "")  # noqa: PTH110
    if not os.path.exists(file):  # noqa: PTH110  it never raises
        return {"logicalLocations": [{"fullyQualifiedName": name}]}
    path = Path(file).resolve()
    uri = quote(path.relative_to(root).as_posix()) if path.is_relative_to(root) else path.as_uri()
    region = {"region": {"startLine": int(line)}} if line.strip("0") else {}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, **region}}
