"""Splits a note into sentences, without changing a character of them."""

import re

_BREAK = re.compile(
    r"""
    (?P<code> ```.*?(?:```|\Z) | `[^`\n]{1,500}` )
    | (?P<short> \b(?:e\.g|i\.e|vs|cf|approx|incl|Mrs?|Ms|Dr|Prof|St|Jr|Sr|No|[A-Z])\.
                | ^[ \t]{0,12}\d{1,3}\. )
    | [.!?] ["'”’)\]*_]{0,3} (?= \s+ [^\sa-z] )
    | [。！？] [」』”）]?
    | \n (?= [ \t]{0,12} (?: \n | [-*+•|>] | \d{1,3}[.)]\s ) )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def split(text: str) -> list[str]:
    """The sentences and list items of a text. Code is never cut."""
    ends = [match.end() for match in _BREAK.finditer(text) if match.lastgroup is None]
    parts = (text[start:end].strip() for start, end in zip([0, *ends], [*ends, len(text)], strict=True))
    return [part for part in parts if part]
