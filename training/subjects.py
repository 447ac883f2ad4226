"""Rewrites a personal fact with and without its subject, as different stores word it."""

import random
import re
from dataclasses import replace

from training.pairs import Pair

_USER = re.compile(r"(?:The u|U)ser(?:'s)? (?=[a-z])")
_VERB = re.compile(
    r"(?:Is|Has|Was|Does|Doesn't|Can|Can't|Cannot|Will|Went|Got|Had|Took|Left|Quit|Sold|Bought|Gave|Ran"
    r"|Met|Now|No longer|(?:Live|Work|Like|Love|Prefer|Enjoy|Use|Own|Play|Take|Drive|Want|Plan|Speak|Eat"
    r"|Drink|Hate|Dislike|Keep|Avoid|Rent|Read|Pay|Attend|Wear|Feel|Believe|Value|Find|Think|Need"
    r"|Volunteer|Commute|Follow|Support|Collect|Goe|Draw|Get|Trust|Admire|Care|Lean|Studie|Teache)s|(?:Mov"
    r"|Switch|Start|Stopp|Join|Adopt|Visit|Finish|Relocat|Cancell?|Attend|Tri|Learn|Chang|Retir)ed) (?!by "
    r"|is |are )"
)
_NAMES = [
    "Amara",
    "Ben",
    "Carlos",
    "Dana",
    "Elif",
    "Farid",
    "Grace",
    "Hiro",
    "Ines",
    "Jamal",
    "Kate",
    "Lars",
    "Mei",
    "Nadia",
    "Omar",
    "Paula",
    "Ravi",
    "Sofia",
    "Theo",
    "Vera",
    "Will",
    "Yusuf",
]


def _bare(text: str) -> str:
    rest = text[match.end() :] if (match := _USER.match(text)) else text
    return rest[0].upper() + rest[1:]


def _named(text: str, subject: str) -> str:
    return f"{subject} {text[0].lower()}{text[1:]}"


def resubjected(pair: Pair, rng: random.Random) -> Pair:
    """The pair with both subjects dropped, added or named. Two names make two facts of any pair."""
    a, b, draw = _bare(pair.a), _bare(pair.b), rng.random()
    if not (_VERB.match(a) and _VERB.match(b)):
        return replace(pair, a=a, b=b) if draw < 0.4 else pair
    one, other = rng.sample(_NAMES, 2)
    if draw < 0.45:
        return replace(pair, a=a.removesuffix("."), b=b.removesuffix("."))
    if draw < 0.55:
        return replace(pair, a=_named(a, rng.choice(("User", "The user"))), b=b)
    if draw < 0.8:
        return replace(pair, a=_named(a, "User"), b=_named(b, rng.choice(("User", "User", "The user"))))
    if draw < 0.96:
        return replace(pair, a=_named(a, one), b=_named(b, one))
    return replace(pair, a=_named(a, one), b=_named(b, other), labels=("distinct",))
