"""Spellings of a text that cannot differ in meaning."""

import re
import unicodedata

_STRUCK = re.compile(r"~~(?=\S)[^~]{1,5000}~~|<(del|s)>[^<]{1,5000}</\1>")
_STAMP = re.compile(
    r"\A[\[(*]{0,3}(?P<time>\d{4}-\d\d-\d\d(?:[ T]\d\d:[\d:]{2,5}Z?)?)(?:[\])*:]{1,4}| [-–—:]) +(?=\S)"
)
_CODE = re.compile(r"(```.*?(?:```|\Z)|`[^`\n]{1,500}`)", re.DOTALL)
_BOLD = re.compile(r"(?<![\w*/])\*\*(?=\w)([^*\n]{1,300})(?<=[^\s/])\*\*(?![\w*/])")
_TYPOGRAPHY = str.maketrans("‘’“”，：；！？（）。", "''\"\",:;!?().")
_SPACING = re.compile(r"""(?P<kept>"[^"\n]*"|(?<!\w)'[^'\n]*'(?!\w)|\n[ \t]+|\t)|[ \u00a0]*\n+|[ \u00a0]+""")
_AROUND_WORD = "(),.:;!?"
_NOT_ALNUM = bytes(code for code in range(128) if not chr(code).isalnum())
_CASED_UNITS = frozenset({"Kb", "Mb", "Gb", "Tb", "Mm", "Mg", "Ms", "Mw"})


def without_history(text: str) -> str:
    """The text less what is struck through in it."""
    return _STRUCK.sub("", text).strip() if "~~" in text or "</" in text else text


def statement(text: str) -> str:
    """What a note claims: its text less what is struck through, and less a date stamp in front."""
    return _STAMP.sub("", without_history(text), count=1)


def asides(text: str) -> set[str]:
    """What `statement` leaves out."""
    stamp = _STAMP.match(without_history(text))
    return {match[0] for match in _STRUCK.finditer(text)} | ({stamp["time"]} if stamp else set())


def plain(text: str) -> str:
    """The text in one Unicode form, with straight quotes and no bold."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_TYPOGRAPHY)
    return _BOLD.sub(r"\1", text) if "**" in text else text


def is_same_text(a: str, b: str) -> bool:
    """Whether two texts are equal but for spacing, typography, the first capital and the last stop."""
    return a == b or (outline(a) == outline(b) and _exact_form(a) == _exact_form(b))


def _exact_form(text: str) -> list[str]:
    """Code, quotations, indentation and tabs stay as they are, since spacing can matter there."""
    text = text.strip().replace("\r\n", "\n")
    parts = _CODE.split(_without_stop(text) if text.endswith((".", "。")) else text)
    parts[::2] = [_SPACING.sub(lambda found: found["kept"] or " ", plain(part)) for part in parts[::2]]
    first, space, rest = parts[0].partition(" ")
    return [_uncapitalised(first) + space + rest if rest or parts[1:] else first, *parts[1:]]


def canonical(text: str) -> str:
    """A form that two texts share if they very probably say the same.

    Spacing, typography, a final stop and the capital of any ordinary word go. Code, indentation,
    signs and the case of identifiers stay.
    """
    text = text.strip()
    if "`" not in text:
        return _without_stop(_prose(text))
    parts = _CODE.split(text)
    parts[::2] = map(_prose, parts[::2])
    return _without_stop(" ".join(filter(None, parts)).replace("` .", "`."))


def outline(text: str) -> bytes:
    """Far quicker than `canonical`, and equal wherever that is: the ASCII letters and digits."""
    return unicodedata.normalize("NFD", text).encode("ascii", "ignore").lower().translate(None, _NOT_ALNUM)


def _prose(text: str) -> str:
    text = plain(text)
    if "\n " in text or "\n\t" in text:
        lines = [line for line in text.expandtabs(4).splitlines() if line.strip()]
        return "\n".join(" " * (len(line) - len(line.lstrip())) + _prose(line) for line in lines)
    words = text.split()
    if text.isupper() and len(words) > 2:
        return " ".join([word.lower() if word.strip(_AROUND_WORD).isalpha() else word for word in words])
    return " ".join([_uncapitalised(word) if word.istitle() or "'" in word else word for word in words])


def _uncapitalised(word: str) -> str:
    bare = word.strip(_AROUND_WORD)
    letters = bare[:1] + bare[1:].replace("'", "")
    ordinary = letters.isalpha() and (letters[1:].islower() or letters in ("A", "I"))
    return word.lower() if ordinary and bare not in _CASED_UNITS else word


def _without_stop(text: str) -> str:
    # The dot of "git add ." or "cd .." is no full stop.
    return text[:-1] if text[-1:] in (".", "!", "。") and text[-2:-1] not in " ./" else text
