"""Making users' text safe and short enough to show."""

import re
from datetime import datetime

from memtend.text.token_forms import formatted_secrets

# Controls, and the invisible characters that reorder or hide text. Joiners stay: scripts need them.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
_UNBROKEN = re.compile(r"[A-Za-z0-9]{16}")


class Verbatim(str):
    """Text that the outputs do not mask: a new access token, or text that is masked already."""


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or hide, and show no token."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], without_tokens(text).replace("\r\n", "\n"))


def without_tokens(text: str) -> str:
    """For the names that memtend must keep as they are to find things again, such as a source's path."""
    found = formatted_secrets(text) if _UNBROKEN.search(text) else ()
    if not (tokens := {text[span.start : span.end] for span in found}):
        return text
    from memtend.text.secrets import redact  # its patterns take a sixth of a short command's time

    return str(redact(text, tokens))


def one_line(text: str, width: int) -> str:
    line = " ".join(text[: width * 4].split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def counted(count: int, noun: str) -> str:
    """Write "1 memory" or "1,200 memories"."""
    if count == 1:
        return f"1 {noun}"
    if noun.endswith("y") and noun[-2] not in "aeou":
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('x', 's', 'sh', 'ch')) else 's'}"


def size(count: float) -> str:
    """Write a number of bytes as "512 B" or "1.4 MB"."""
    for unit in ("B", "kB", "MB", "GB"):
        if count < 1000:
            return f"{count:.{int(unit != 'B')}f} {unit}"
        count /= 1000
    return f"{count:.1f} TB"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
