"""Runs the Kingfisher scanner, which knows hundreds of providers' formats."""

import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from kingfisher import get_binary_path
from platformdirs import user_data_path

from memtend.text.secrets.shapes import is_stand_in
from memtend.text.token_forms import SecretSpan

# Left to itself it sends what it finds to the provider, and lets a comment in the text hide a secret.
_OPTIONS = ("--no-validate", "--no-update-check", "--no-ignore", "--no-dedup", "--quiet")
_EXIT_CODES = (0, 200)  # nothing found, something found
_TIMEOUT_SECONDS = 600
# Keeps a provider's name in one text from being read as the label of a value in the next.
_DIVIDER = "\n" + "#" * 60 + "\n"
_BASE64 = re.compile(r"[\w+/-]{20,}=*", re.ASCII)


class _ScannerRule(msgspec.Struct):
    name: str


class _Match(msgspec.Struct):
    snippet: str
    line: int
    encoding: str | None = None


class _Row(msgspec.Struct):
    rule: _ScannerRule | None = None
    finding: _Match | None = None


def scan(texts: Sequence[str]) -> list[list[SecretSpan]]:
    """Each text's secrets. Raises OSError, SubprocessError or DecodeError if the scanner fails."""
    parts = [_DIVIDER + text.replace("\0", " ") for text in texts]
    first_lines = [1, *accumulate(part.count("\n") for part in parts)]
    spans: list[list[SecretSpan]] = [[] for _ in texts]
    for row in msgspec.json.Decoder(_Row).decode_lines(_run("".join(parts) + "\n")):
        if row.rule and row.finding and not is_stand_in(row.finding.snippet):
            index = min(max(bisect_right(first_lines, row.finding.line - 2) - 1, 0), len(texts) - 1)
            kind = row.rule.name.removeprefix("secrets/").replace("-", " ")
            spans[index] += [SecretSpan(*place, kind) for place in _places(texts[index], row.finding)]
    return spans


def _places(text: str, match: _Match) -> list[tuple[int, int]]:
    if match.encoding:
        return [blob.span() for blob in _BASE64.finditer(text) if _encodes(blob[0], match.snippet)]
    start = text.find(match.snippet)
    return [(start, start + len(match.snippet))] if start >= 0 else []


def _encodes(blob: str, secret: str) -> bool:
    from base64 import urlsafe_b64decode

    digits = blob.rstrip("=")
    return secret.encode() in urlsafe_b64decode(digits + "A" * (-len(digits) % 4))


def _compiled_rules() -> Path:
    if chosen := os.environ.get("KF_RULE_CACHE_DIR"):
        return Path(chosen).absolute()
    home = Path(os.environ.get("MEMTEND_HOME") or user_data_path("memtend", appauthor=False)).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home.absolute() / "kingfisher"


def _run(text: str) -> bytes:
    command = [get_binary_path(), "scan", "-", *_OPTIONS, "--format=jsonl", "--max-file-size=0"]
    # It copies its input to a temporary file, and takes a webhook or a proxy from the environment.
    with TemporaryDirectory(prefix="memtend-") as private:
        environment = dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TMP", "TEMP"), private)
        environment["SYSTEMROOT"] = os.environ.get("SYSTEMROOT", "")
        done = subprocess.run(
            [*command, f"--rule-cache-dir={_compiled_rules()}"],
            input=text.encode(errors="replace"),
            capture_output=True,
            cwd=private,
            env=environment,
            timeout=_TIMEOUT_SECONDS,
            check=False,
        )
    if done.returncode not in _EXIT_CODES:
        raise subprocess.SubprocessError(f"it ended with code {done.returncode}")
    return done.stdout
