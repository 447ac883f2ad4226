"""The commonest credentials that can be told by their form alone. Kingfisher knows the rest."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

# A guess may be something else, such as a public address or a plain word. It is masked all the same.
Certainty = Literal["certain", "guess"]


class SecretSpan(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int
    kind: str
    certainty: Certainty = "certain"


class _Form(NamedTuple):
    kind: str
    markers: str  # every such token holds one of these, which is far quicker to look for than the form
    after: str
    before: str = ""


_FORMS = (
    _Form("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}\b"),
    _Form("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"[A-Za-z0-9]{30,}"),
    _Form("GitHub token", "github_pat_", r"\w{40,}"),
    _Form("GitLab token", "glpat- glrt- gldt- glptt-", r"[\w-]{20,}(?:\.\w{2}\.\w{9})?"),
    _Form("Anthropic API key", "sk-ant-", r"[a-z]+\d\d-[\w-]{20,}"),
    _Form("API key", "sk-", r"(?:proj|svcacct|admin|ant|or-v1|live|test)-[\w-]{20,}|[A-Za-z0-9]{20,}"),
    _Form("Stripe key", "sk_live_ sk_test_ rk_live_ rk_test_ whsec_", r"[A-Za-z0-9]{16,}"),
    _Form("Slack token", "xox", r"[abeprs]-\d[\w-]{18,}"),
    _Form("Slack token", "xapp-", r"\d[\w-]{18,}"),
    _Form("Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[\w/]{30,}"),
    _Form("Discord webhook", "discord", r"(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    _Form("Google credential", "AIza", r"[\w-]{35,}"),
    _Form("Google credential", "GOCSPX-", r"[\w-]{24,}"),
    _Form("Google credential", "ya29.", r"[\w-]{30,}"),
    _Form("SendGrid key", "SG.", r"[\w-]{16,32}\.[\w-]{30,}"),
    _Form("npm token", "npm_", r"[A-Za-z0-9]{36,}"),
    _Form("PyPI token", "pypi-AgE", r"[\w-]{40,}"),
    _Form("Hugging Face token", "hf_", r"[A-Za-z0-9]{30,}"),
    _Form("Docker token", "dckr_pat_", r"[\w-]{24,}"),
    _Form("Vault token", "hvs. hvb.", r"[\w-]{24,}"),
    _Form("Telegram bot token", ":AA", r"[\w-]{30,}", before=r"\d{8,10}"),
    _Form("JSON Web Token", "eyJ", r"[\w-]{8,2000}+\.eyJ[\w-]{8,}+\.[\w-]{16,}"),
)
_MARKERS = ["|".join(map(re.escape, form.markers.split())) for form in _FORMS]
_ANY_MARKER = re.compile("|".join(_MARKERS))
# In escaped text, a token may follow the letter of "\n".
_ANY_FORM = re.compile(
    r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))(?:"
    + "|".join(f"({f.before}(?:{marker})(?:{f.after}))" for f, marker in zip(_FORMS, _MARKERS, strict=True))
    + ")",
    re.ASCII,
)
_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:[\s>]|\\+[nr])++(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}+){0,3}"
    r"(?:(?:[\s>]|\\+[nr])*+[A-Za-z0-9+/=]{24,}+)++"
    r"(?:(?:[\s>A-Za-z0-9+/=]|\\+[nr]){0,200}+-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_BLANKED = re.compile(r"x{6}|X{6}|EXAMPLE|REDACTED|(?i:your[-_])")


def formatted_secrets(text: str) -> Iterator[SecretSpan]:
    if "PRIVATE KEY" in text:
        for match in _PRIVATE_KEY.finditer(text):
            yield SecretSpan(*match.span(), "private key")
    for match in _ANY_FORM.finditer(text) if _ANY_MARKER.search(text) else ():
        if match.lastindex and not _BLANKED.search(match[0]):
            yield SecretSpan(*match.span(), _FORMS[match.lastindex - 1].kind)
