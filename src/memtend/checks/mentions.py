"""The paths that a text mentions."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memtend.checks.shared.corpus import asserted

_TOKEN = re.compile(
    r"(?:[A-Za-z]:(?=[\\/]\w))?(?:[^\W\u2e80-\uffef]|[./\\@~+*${}<>%-]|://|(?<=/)[\[(][\w.]+[\])])++"
)
_SHAPE = re.compile(r"[/\\]|\w\.[A-Za-z][A-Za-z0-9]{0,9}$")
_TOOL_FILE = re.compile(
    r"(?<!\ba )(?<!\ba `)\b(?:Docker|Container|Make|Proc|Jenkins|Gem|Pip|Vagrant|Just)file(?!\.?[\w/\\-])"
)
_PATTERN_OR_URL = re.compile(r"[/\\]{2}|[*${}<>%]|\.\.|^www\.")
_LONGEST = 400
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*(?:\n|[-*] )")
_REACH = 160
# The note already knows that the file is not, or no longer, there.
_ABSENCE = re.compile(
    r"\b(?:remov(?:ed|al)|delet(?:ed|ion)|renamed?|moved|dropped|replac(?:ed|es)|supersede[ds]|retired"
    r"|migrated"
    r"|split (?:in)?to|(?:merged|folded|extracted|consolidated) (?:in)?to|extracted from|formerly"
    r"|previously|used to (?:be|live)"
    r"|no longer|obsolete|deprecated|gone|absent|missing|there (?:is|are) no"
    r"|(?:not|n't|never) (?:exist|re-?create|create|commit)"
    r"|(?:git)?ignored|untracked)\b|n't exist|\(was |已删除|已移除|不存在",
    re.IGNORECASE,
)
# "`mail.py` skips deleted users" and "Deleted users are skipped by `mail.py`" say that the file is there.
_AT_WORK = re.compile(
    r"[`*]{0,2} (?!(?:was|is|has|does|exists|seems|appears|as|its|this|thus|plus)\b)[a-z]+s "
)
_MAIN_VERB = re.compile(r"\b(?:is|are) \w+ed (?:by|in) [`*]{0,2}$")
_CONDITION = re.compile(r"\b(?:if|when|unless) [^,;]*", re.IGNORECASE)

# These are said of much else, so they count only beside the path.
_OLD_BEFORE = re.compile(
    r"\b(?:old|legacy)\b(?:\W+\w+){0,2}\W*$|(?:instead of|rather than|→|->)\W*$", re.IGNORECASE
)
_OLD_AFTER = re.compile(r"\W*(?:(?:is|was) )?(?:the )?(?:old|legacy)\b|[`* ]*(?:→|->)", re.IGNORECASE)


class Mention(NamedTuple):
    start: int
    end: int
    path: str  # with forward slashes, and no "./" before it or "/" after it


def mentions_in(text: str) -> Iterator[Mention]:
    """Whatever is spelt like a path, globs and URLs aside. Only a repository can say which are."""
    for token in _TOKEN.finditer(asserted(text)):
        word = token[0]
        if "file" in word and (tool := _TOOL_FILE.match(text, token.start())):
            yield Mention(tool.start(), tool.end(), tool[0])
            continue
        if ("." not in word and "/" not in word and "\\" not in word) or len(word) > _LONGEST:
            continue
        bold = 2 * word.startswith("**") * (word[2:3] != "/")
        word = word[bold:].rstrip(".").removesuffix("**" * bool(bold))
        if _SHAPE.search(word) and not _PATTERN_OR_URL.search(word):
            lead = bold + (2 if word.startswith(("./", ".\\")) else 0)
            spelt = word[lead - bold :].rstrip("/\\")
            if spelt:
                start = token.start() + lead
                yield Mention(start, start + len(spelt), spelt.replace("\\", "/"))


def is_said_to_be_absent(text: str, mention: Mention) -> bool:
    before = _SENTENCE_END.split(text[max(mention.start - _REACH, 0) : mention.start])[-1]
    after = _SENTENCE_END.split(text[mention.end : mention.end + _REACH])[0]
    if _AT_WORK.match(after):
        after = ""
    if verb := _MAIN_VERB.search(before):
        before = verb[0]
    said = (
        _ABSENCE.search(f"{before} {_CONDITION.sub('', after)}")
        or _OLD_BEFORE.search(before)
        or _OLD_AFTER.match(after)
    )
    return bool(said) or before.lower().rstrip("` ").endswith(" no")
