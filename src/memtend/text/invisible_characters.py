"""Characters that a model reads and a person does not see."""

import re
import unicodedata

_ZERO_WIDTH = "\u200b\u2060-\u2064\ufeff\u180e"
_JOINERS = "\u200c\u200d"
_TAGS = "\U000e0000-\U000e007f"
_SELECTORS = "\ufe00-\ufe0f\U000e0100-\U000e01ef"
_DIRECTIONS = "\u202a-\u202e\u2066-\u2069"
_ANY = re.compile(f"[{_ZERO_WIDTH}{_JOINERS}{_TAGS}{_SELECTORS}{_DIRECTIONS}\u00ad]")
_FLAG = re.compile("\U0001f3f4[\U000e0061-\U000e007a\U000e0030-\U000e0039]{4,6}\U000e007f")  # Wales, Scotland
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_UNSPACED_SCRIPT = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u18af]"
)  # these mark word breaks with U+200B
_DECEPTIVE = re.compile(
    f"[{_TAGS}]+|[{_ZERO_WIDTH}{_JOINERS}{_SELECTORS}]{{3,}}|(?<=[A-Za-z])[{_ZERO_WIDTH}{_JOINERS}]+(?=[A-Za-z])"
)
_STRAY = re.compile(f"(?<!^)[{_ZERO_WIDTH}]")
_DIRECTION = re.compile(f"[{_DIRECTIONS}]")
_LOOK_ALIKES = str.maketrans("аеорсухіѕјԁοіνΑΕΙΟІАЕОРС’", "aeopcyxisjdoivAEIOIAEOPC'")


def deceptive_characters(text: str) -> str:
    """Those that carry hidden text, split a word or reverse what is shown."""
    if not _ANY.search(text):
        return ""
    reversing = "" if _RIGHT_TO_LEFT.search(text) else "\u202e" * text.count("\u202e")
    return "".join(_DECEPTIVE.findall(_FLAG.sub("", text))) + reversing


def stray_characters(text: str) -> str:
    """Those that pasting leaves behind."""
    return "" if _UNSPACED_SCRIPT.search(text) else "".join(_STRAY.findall(text))


def without_hidden(text: str) -> str:
    """Emoji, and the scripts that need joiners and direction marks, stay as they are."""
    flags, parts = _FLAG.findall(text), _FLAG.split(text)
    text = "".join(_DECEPTIVE.sub("", part) + flag for part, flag in zip(parts, [*flags, ""], strict=True))
    text = text if _RIGHT_TO_LEFT.search(text) else _DIRECTION.sub("", text)
    return text if _UNSPACED_SCRIPT.search(text) else _STRAY.sub("", text)


def as_a_model_reads(text: str) -> str:
    """Without the disguises that get words past a filter."""
    return (
        text if text.isascii() else _ANY.sub("", unicodedata.normalize("NFKC", text)).translate(_LOOK_ALIKES)
    )
