"""Whether a contradicted note holds anything beside the point in dispute."""

import re

from memtend.text import sentences
from memtend.text.words import content

_BOUNDARY = re.compile(
    r"""[;(—，；] | \ [-–]\ | ,\ (?=[a-z`])
    | \ (?:and|but|because|so|which|who|while|with|since|after|before|until|unless|where)\ (?=[a-z`\d])""",
    re.VERBOSE,
)


def says_more(older: str, newer: str) -> bool:
    """True if the older text has a clause that the newer neither repeats nor disputes."""
    parts = [part for sentence in sentences.split(older) for part in _BOUNDARY.split(sentence)]
    if len(parts) == 1:
        return False
    known = content(newer)
    clauses = [stems for stems in map(content, parts) if stems]
    differing = [stems for stems in clauses if not stems <= known]
    if len(clauses) == 1 or not differing:
        return False
    if len(differing) > 1:
        return True
    # The one clause that differs must be the disputed one: it is echoed, or as much stands in its place.
    [clause] = differing
    return clause.isdisjoint(known) and not len(clause) == len(known - content(older)) == 1
