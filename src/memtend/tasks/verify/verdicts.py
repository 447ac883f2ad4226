"""Reading a reader's verdicts, and checking their evidence."""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from memtend.checks.refuted.fingerprints import Fingerprints
from memtend.checks.refuted.standing import Standing
from memtend.checks.shared.code_claims.mentions import mentions_in
from memtend.model.errors import UsageError
from memtend.model.verification import Basis, Citation, ReaderVerdict, RefusedVerdict, Verification
from memtend.repository.git import LOG
from memtend.tasks.note_validation import note_faults
from memtend.tasks.verify.corrections import correction_fault
from memtend.text.display import one_line

Verdicts = str | bytes | Sequence[Mapping[str, Any] | ReaderVerdict]

_FORM = '[{"id": "…", "verdict": "false", "text": "…", "evidence": [{"path": "…", "quote": "…"}]}]'
_KINDS = ({"path", "quote"}, {"commit"}, {"memory"}, {"absent"})
_LONGEST_CITATION = 2000
_MOST_CITATIONS = 50
_LONGEST_REASON = 600


class VerdictError(Exception):
    """Why one verdict is refused."""


def parse(given: Verdicts) -> list[ReaderVerdict | RefusedVerdict]:
    """A malformed verdict is refused alone. Anything but a list of them raises UsageError."""
    try:
        items = (
            json.loads(given.lstrip("\ufeff") if isinstance(given, str) else given)
            if isinstance(given, str | bytes)
            else given
        )
    except (ValueError, RecursionError) as error:
        raise UsageError(f"The verdicts are not JSON: {error}. Give {_FORM}") from None
    if not isinstance(items, list | tuple):
        raise UsageError(f"The verdicts must be a JSON list, as in {_FORM}")
    return [_parse_one(item, number) for number, item in enumerate(items, 1)]


def _parse_one(item: Any, number: int) -> ReaderVerdict | RefusedVerdict:
    try:
        if isinstance(item, dict):
            item = {key: value for key, value in item.items() if value is not None}
            if isinstance(item.get("verdict"), bool):
                item["verdict"] = str(item["verdict"]).lower()
        verdict = msgspec.convert(item, ReaderVerdict)
        if b"\\u0000" in msgspec.json.encode(verdict).replace(b"\\\\", b""):
            raise ValueError("it holds a NUL character")
    except ValueError as error:
        id = item.get("id") if isinstance(item, dict) else None
        reason = f'it is malformed: {error}. A verdict is "true", "false" or "unsure", as in {_FORM[1:-1]}'
        return RefusedVerdict(id if isinstance(id, str) and id.isprintable() else f"number {number}", reason)
    return verdict


def written_by(verdict: ReaderVerdict) -> list[str]:
    """The reader's own text, which will be kept and shown."""
    cited = (text for each in verdict.evidence for text in asdict(each).values())
    return [text for text in (verdict.text, *cited) if text and text.strip()]


def shown_later(refused: RefusedVerdict) -> str:
    """A reason may quote its reader, and the next batch may go to another."""
    reason = one_line(refused.reason, _LONGEST_REASON)
    return "its wording was not safe to keep" if note_faults(reason, scanned=True) else reason


def accept(verdict: ReaderVerdict, standing: Standing, now: datetime) -> list[Verification]:
    """What to keep of a verdict, and of the memory as it would be corrected. It raises VerdictError."""
    memory = standing.by_id[verdict.id][0]
    text = (verdict.text or "").strip() or None
    if verdict.verdict != "false" and text:
        if text.split() != memory.text.split():
            raise VerdictError('only the verdict "false" takes a corrected text')
        text = None
    if verdict.verdict != "unsure" and not verdict.evidence:
        raise VerdictError('it has no evidence. Cite some, or answer "unsure"')
    if len(verdict.evidence) > _MOST_CITATIONS:
        raise VerdictError(f"it has over {_MOST_CITATIONS} pieces of evidence")
    checked = dict(_checked(each, verdict, standing) for each in verdict.evidence)
    evidence = tuple(checked)
    if text:
        if faults := note_faults(text, scanned=True):
            raise VerdictError(f"the correction is refused: {faults[0]}")
        absent = [each.absent for each in evidence if each.absent]
        if fault := correction_fault(memory.text, text, list(checked.values()), absent):
            raise VerdictError(fault)
    ids = [verdict.id, *(each.memory for each in evidence if each.memory)]
    refs = tuple(each.ref for id in ids for each in standing.by_id[id])
    kept = [
        Verification(
            verdict.id, verdict.verdict, now, refs, text, evidence, standing.rests_on(memory, evidence)
        )
    ]
    if text:
        corrected = replace(memory, text=text)
        rests_on = standing.rests_on(corrected, evidence)
        kept.append(Verification(standing.id_of(corrected), "true", now, refs, None, evidence, rests_on))
    return kept


def _checked(citation: Citation, verdict: ReaderVerdict, standing: Standing) -> tuple[Citation, str]:
    """The citation in the form that is kept, and the words of what it points to."""
    given = {name: value.strip() for name, value in asdict(citation).items() if value and value.strip()}
    if set(given) not in _KINDS:
        raise VerdictError(
            'each piece of evidence is a "path" with a "quote", a "commit", a "memory" or an "absent" name'
        )
    if max(map(len, given.values())) > _LONGEST_CITATION:
        raise VerdictError(f"a piece of evidence is longer than {_LONGEST_CITATION:,} characters")
    if "memory" in given:
        return _other_memory(given["memory"], verdict, standing)
    if not (code := standing.code):
        raise VerdictError('this memory has no repository: cite another "memory", or name one with --repo')
    if faults := note_faults("\n".join(given.values()), scanned=True):
        raise VerdictError(f"the evidence is refused: {faults[0]}")
    if "commit" in given:
        return _commit(given["commit"], code)
    if name := given.get("absent"):
        if not re.search("[A-Za-z0-9]", name):
            raise VerdictError(f"`{name}` is no name that can be looked for")
        memory = standing.by_id[verdict.id][0]
        said = f"{memory.text} {memory.context or ''}"
        if verdict.verdict == "false" and name.casefold() not in said.casefold():
            # The memory may have only the end of a path, and then that is what must be absent.
            ends = [each.path for each in mentions_in(said) if name.rstrip("/").endswith(f"/{each.path}")]
            if not ends:
                raise VerdictError(f"the memory does not mention `{name}`, so its absence refutes nothing")
            name = max(ends, key=len)
        if holder := code.at(Basis("absent", name)):
            raise VerdictError(f"`{name}` is not absent: see {holder}")
        return Citation(absent=name), name
    return _quote(given["path"], given["quote"], code)


def _quote(written: str, quote: str, code: Fingerprints) -> tuple[Citation, str]:
    root = code.codebase.git.root.resolve()
    try:
        path = (root / written.replace("\\", "/")).resolve().relative_to(root).as_posix()
    except (ValueError, OSError, RuntimeError):
        raise VerdictError(f"{written} is outside the repository") from None
    if path in code.memory_files:
        raise VerdictError(f'{path} is the memory itself. Cite the code, or another "memory" by its id')
    if not code.read(path):
        raise VerdictError(
            f"{written} is no file of the work tree, or is ignored, empty or over 1 MB. Paths start at {root}"
        )
    if len(re.findall(r"\w", quote)) < 3:
        raise VerdictError(f'the quote "{quote}" is too short to show anything')
    if not code.at(Basis("quote", path, quote)):
        raise VerdictError(f'{path} does not hold "{one_line(quote, 80)}". Copy a quote exactly')
    return Citation(path, quote), f"{Path(path).stem} {quote}"


def _commit(name: str, code: Fingerprints) -> tuple[Citation, str]:
    git, shown = code.codebase.git, ""
    if re.fullmatch("[0-9a-fA-F]{4,64}", name) and git.head:
        shown = git.run(*LOG, "-1", "--format=%H %s", f"{name}^{{commit}}", "--", partial=True).decode(
            errors="replace"
        )
    if not shown.startswith(name.lower()):
        raise VerdictError(f"the repository has no commit {name}. Give its hash")
    id, _, subject = shown.partition(" ")
    return Citation(commit=id[:12]), subject


def _other_memory(name: str, verdict: ReaderVerdict, standing: Standing) -> tuple[Citation, str]:
    ids = [name] if name in standing.by_id else [standing.id_of(m) for m in standing.readable if m.id == name]
    if not ids or ids[0] == verdict.id:
        raise VerdictError(f"{name} is not the id of another memory of this namespace")
    other = standing.verifications.get(ids[0])
    if other and other.verdict == "false" and standing.holds(other):
        raise VerdictError(f"the memory {name} was found false itself")
    return Citation(memory=ids[0]), standing.by_id[ids[0]][0].text
