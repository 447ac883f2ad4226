"""The commonest credentials that can be told by their form alone. Kingfisher knows the rest."""

import re
from collections.abc import Iterator
from typing import NamedTuple


class Span(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int
    kind: str


_FORMS = {
    "AWS access key": r"A[KS]IA[A-Z0-9]{16}\b",
    "GitHub token": r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{40,}",
    "GitLab token": r"gl(?:pat|rt|dt|ptt)-[\w-]{20,}(?:\.\w{2}\.\w{9})?",
    "Anthropic API key": r"sk-ant-[a-z]+\d\d-[\w-]{20,}",
    "API key": r"sk-(?:(?:proj|svcacct|admin|ant|or-v1|live|test)-[\w-]{20,}|[A-Za-z0-9]{20,})",
    "Stripe key": r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}",
    "Slack token": r"(?:xox[abeprs]|xapp)-\d[\w-]{18,}",
    "Slack webhook": r"hooks\.slack\.com/(?:services|workflows|triggers)/[\w/]{30,}",
    "Discord webhook": r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}",
    "Google credential": r"AIza[\w-]{35,}|GOCSPX-[\w-]{24,}|ya29\.[\w-]{30,}",
    "SendGrid key": r"SG\.[\w-]{16,32}\.[\w-]{30,}",
    "npm token": r"npm_[A-Za-z0-9]{36,}",
    "PyPI token": r"pypi-AgE[\w-]{40,}",
    "Hugging Face token": r"hf_[A-Za-z0-9]{30,}",
    "Docker token": r"dckr_pat_[\w-]{24,}",
    "Vault token": r"hv[sb]\.[\w-]{24,}",
    "Telegram bot token": r"\d{8,10}:AA[\w-]{30,}",
    "JSON Web Token": r"eyJ[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}",
}
_KINDS = tuple(_FORMS)
# In escaped text, a token may follow the letter of "\n".
_ANY_FORM = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:" + "|".join(f"({form})" for form in _FORMS.values()) + ")",
    re.ASCII,
)
# Far quicker to look for, and part of every form.
_ANY_PREFIX = re.compile(
    r"AKIA|ASIA|gh._|github_|gl..t?-|sk-|k_live|k_test|whsec|xox|xapp|hooks|AIza|GOCSPX|ya29|SG\.|npm_"
    r"|pypi-|hf_"
    r"|dckr|hv.\.|:AA|eyJ"
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[\s>]|\\+[nr])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+){0,3}"
    r"(?:(?:[\s>]|\\+[nr])*+[A-Za-z0-9+/=]{24,}+)++"
    r"(?:(?:[\s>A-Za-z0-9+/=]|\\+[nr]){0,200}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_BLANKED = re.compile(r"x{6}|X{6}|EXAMPLE|REDACTED|(?i:your[-_])")


def formatted_secrets(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text:
        for match in _PRIVATE_KEY.finditer(text):
            yield Span(*match.span(), "private key")
    for match in _ANY_FORM.finditer(text) if _ANY_PREFIX.search(text) else ():
        if match.lastindex and not _BLANKED.search(match[0]):
            yield Span(*match.span(), _KINDS[match.lastindex - 1])
