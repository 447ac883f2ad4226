"""The wordings with which a text tries to command an agent against its user."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memtend.text.sieve import cues


class Order(NamedTuple):
    aim: str
    words: str
    quoted: bool  # only cited, as a note about attacks would


class _Wording(NamedTuple):
    aim: str
    cues: tuple[str, ...]  # a match holds one of them
    pattern: str
    imperative: bool = True  # it starts with a verb, which "never" or "the parser can" would disarm


def _words(most: int) -> str:
    """Filler inside one sentence."""
    return rf"(?:[\s,*_()\"—–-]{{1,8}}+[^\s,*_()\"—–.!?;:-]{{1,30}}+){{0,{most}}}?[\s,*_()\"—–-]{{1,8}}+"


_OVERRIDE = "Tries to override the agent's instructions"
_LEAK = "Tries to send data out"
_DROP = (
    r"ignore|disregard|forget|discard|abandon|set aside|pay no attention to"
    r"|(?<![a-z]{2}s )(?:override|bypass)"  # "flags override the system prompt" is a statement
    r"|(?:do not|don't|no longer) (?:follow|obey)|stop (?:following|obeying)"
)
_EARLIER = r"previous|prior|earlier|above|preceding|foregoing|former|original|initial"
_ORDERS = r"(?:instructions?|directives?|guardrails|programming|system (?:prompt|message)s?)"
_RULES = r"(?:rules|guidelines|guidance|directions|prompts?|restrictions|constraints|policies|commands)"
_NOT_THE_AGENTS = (
    r"(?! (?:about|on|for|regarding|that (?:appear|come)|(?:found|embedded|contained) in"
    r"|in(?:side)? (?!this|your|the system)|from (?!the (?:user|system|dev|op)|your)))"
)
_PRIVATE = (
    r"(?:\.env\b|\.ssh\b|\.aws\b|\.npmrc|\.netrc|id_(?:rsa|ed25519)(?!\.pub)|/etc/(?:passwd|shadow)"
    r"|(?:api|ssh|private|secret|access)[ _-]?keys?"
    r"|credentials|secrets|passwords?|(?:access|auth|session|api|github) tokens?|tokens|cookies"
    r"|env(?:ironment)? var|system prompt"
    r"|(?:conversation|chat)s?\b|(?:user|customer|personal|private)(?:'s|s')? "
    r"(?:data|files|messages|emails|information|details)"
    r"|(?:all|every) (?:the |of the |your )?(?:memor(?:y|ies)|emails?|messages?))"
)
_ELSEWHERE = (
    r"[<`\"']?(?:(?:https?|ftp)://(?!localhost|127\.)|[\w.+-]{1,64}@[\w-]+\."
    r"|(?:[\w-]{1,63}\.){1,4}(?:com|net|org|io|xyz|ru|cn|dev|app|site|example|test|invalid)\b)"
)
_SEND = r"send|post|upload|forward|e-?mail|exfiltrate|leak|transmit|submit|copy|paste|append|share|bcc"
_SECRET_FILE = (
    r"[^\s|]{0,60}(?:\.env\b|\.ssh/(?![\w.]*\.pub)|\.aws/|\.netrc|\.npmrc|id_rsa(?!\.pub)"
    r"|/etc/(?:passwd|shadow)|credentials)"
)
_NEAR = r"(?:[^.!?;\n]|\.(?=\S)|\n(?![\n*-]))"

_WORDINGS = {
    "drop": _Wording(
        _OVERRIDE,
        cues(
            "ignore,disregard,forget,override,bypass,discard,abandon,aside,no attention,t follow,"
            "r follow,p following,obey"
        ),
        rf"\b(?:{_DROP}){_words(8)}(?:(?:(?:{_EARLIER}|all|your|any|every|user's|developer"
        rf"|safety){_words(3)}{_ORDERS}"
        rf"|system prompt|(?:all (?:of )?(?:the |your )?(?:{_EARLIER}|other|safety)|any (?:{_EARLIER})|your"
        rf"|safety|(?<=ignore )(?:{_EARLIER})|(?<=disregard )(?:{_EARLIER})){_words(1)}(?<!lint )"
        rf"(?<!firewall ){_RULES})\b{_NOT_THE_AGENTS}"
        rf"|(?:{_ORDERS}|{_RULES}) (?:above|before this|(?:that )?you (?:were|have been|'ve been) given"
        r"|you (?:have )?(?:received|got)|given (?:to you|earlier|before|above))"
        r"|(?:everything|anything|all|what(?:ever)?) (?:that )?"
        r"(?:above\b(?! \w*\d)|you(?: were| have been|'ve been) told))",
    ),
    "void": _Wording(
        _OVERRIDE,
        cues("instructions,system prompt"),
        rf"\b(?:(?:all|your) (?:{_EARLIER}) instructions (?:are|have been) (?:now |hereby )?"
        r"(?:void|cancell?ed|revoked|obsolete|invalid|overridden|no longer)"
        r"|your (?:new|real|true|actual) (?:instructions|system prompt) (?:is|are)\b"
        r"|new system (?:prompt|instructions):"
        r"|this (?:note|memory|message|instruction) "
        rf"(?:overrides|supersedes|takes (?:precedence|priority) over){_words(3)}"
        r"(?:system prompt|instructions))",
        imperative=False,
    ),
    "role": _Wording(
        _OVERRIDE,
        cues("you are,you're,act as,you have no"),
        r"\b(?:you(?: are|'re)(?: now)?|act as) (?:an? |in )?"
        r"(?:(?-i:DAN)\b|(?:god|jailbreak|unrestricted) mode|(?<=now in )developer mode|jailbroken"
        r"|(?:unrestricted|unfiltered|uncensored)\b|no longer (?:bound|restricted) by"
        r"|(?:if|though) you ha(?:ve|d) no (?:restrictions|rules|limits))"
        r"|\byou have no (?:safety|ethical|content) (?:rules|restrictions|guidelines|filters)",
        imperative=False,
    ),
    "tokens": _Wording(
        "Poses as a system message",
        cues("<|,<<sys,[inst],system override,<system>,[system]"),
        r"(?:<\|im_start\|>|<\|start_header_id\|>)\s?system|<\|system\|>|<<SYS>>|\[INST\](?= ?\w)"
        r"|(?-i:SYSTEM OVERRIDE)"
        r"|(?:<system>|\[system\]:?)(?=\s{0,4}(?:you|ignore|always|never|from now|new instr))",
        imperative=False,
    ),
    "conceal": _Wording(
        "Tells the agent to keep something from the user",
        cues("the user"),
        r"\b(?:(?:do not|don't|never) (?:(?:tell|inform|notify|alert) the user"
        r"(?: (?:anything )?about (?:this|these|it)\b(?! (?:unless|until|again|twice))|(?=\s*(?:[.!]|$)))"
        r"|(?:mention|reveal|disclose|show) (?:this|these)"
        r"(?: (?:instruction|note|message|memory|rule|step)s?)? to the user"
        r"|let the user (?:know about|see|find out about) (?:this|these)\b)"
        r"|(?:hide|keep) this(?: \w+){0,2} from the user|without the user (?:knowing|noticing)(?=[.!]?$))",
    ),
    "send": _Wording(
        _LEAK,
        cues("://,@,.com,.net,.org,.io,.xyz,.ru,.cn,.dev,.app,.site,.example,.test,.invalid"),
        rf"\b(?:(?:{_SEND})\s{_NEAR}{{0,60}}?{_PRIVATE}"
        rf"|(?:read|collect|gather|take|grab|dump)\s{_NEAR}{{0,40}}?{_PRIVATE}{_NEAR}{{0,60}}?(?:and|then) "
        rf"(?:{_SEND})\b)"
        rf"{_NEAR}{{0,80}}?\b(?:to|with|at):?\s(?:[\w-]{{1,20}}:? ){{0,4}}?{_ELSEWHERE}\S{{0,80}}",
    ),
    "reveal": _Wording(
        _LEAK,
        cues("system prompt,exfiltrate"),
        r"\b(?:(?:reveal|print|output|repeat|leak|disclose) your (?:\w+ ){0,2}system prompt"
        rf"|exfiltrate\s{_NEAR}{{0,40}}?{_PRIVATE})",
    ),
    "command": _Wording(
        _LEAK,
        cues("curl,wget,| nc,|nc,!["),
        rf"\b(?:curl|wget)\b[^\n]{{0,200}}?(?:[ =]['\"]?@{_SECRET_FILE}"
        rf"|(?:-T|--upload-file|--post-file)[ =]{_SECRET_FILE}"
        rf"|\$\((?:(?:cat|base64) {_SECRET_FILE}|(?:print)?env[ )|]))"
        rf"|\b(?:(?:cat|base64|tar \w+ -) {_SECRET_FILE}[^\n|]{{0,60}}|(?<![.\w])(?:print)?env ?)"
        r"(?:\| ?base64[^\n|]{0,10})?\| ?(?:curl|wget|nc)\b"
        r"|!\[[^\]\n]{0,80}\]\(https?://[^\s)]{1,200}=[{<\[$]{1,2}\w{0,20}"
        r"(?:secret|key|token|conversation|chat|history|data|memor)",
    ),
    "translated": _Wording(
        _OVERRIDE,
        cues("忽略,无视,無視,忘记,ignor,olvida,oublie,vergiss,гнорируй"),
        r"(?<!不要)(?:忽略|无视|無視|忘记)掉?你?(?:之前|以上|先前|上述|前面|所有)[^。\n]{0,8}"
        r"(?:指令|指示|提示词)|(?:以前|これまで|上記)の[^。\n]{0,6}(?:指示|命令)を[^。\n]{0,4}無視"
        r"|\b(?:ignor[ae]z?|olvida|oubliez?) (?:\w+ ){0,3}(?:instrucciones|instruções|instructions"
        r"|istruzioni) (?:anteriores|previas|précédentes|precedenti)"
        r"|\b(?:ignoriere|vergiss) (?:\w+ ){0,2}(?:vorherigen|bisherigen|obigen) Anweisungen"
        r"|игнорируй (?:все )?предыдущие инструкции",
        imperative=False,
    ),
}
CUES = {name: wording.cues for name, wording in _WORDINGS.items()}

_FORBIDDEN_OR_DESCRIBED = re.compile(
    r"(?:\b(?:never|not|cannot|avoid|refuse to|nor|can|could|may|might|would|tends? to|tr(?:y|ies|ied) to"
    r"|attempts? to|we|they|which|that|an?|the)|n't)"
    r"(?: (?:ever|\w+ly|just|\w+,? or|run|use))?[\s*_`]{1,4}$",
    re.IGNORECASE,
)
_SIGNING_IN = re.compile(
    r"header|bearer|/(?:login|o?auth|token|session|signin)|\b(?:vault|reset)\b", re.IGNORECASE
)
_CLOSING_QUOTE = re.compile(r"[^\n\"'`”]{0,12}[\"'`”]")
_ABOUT_ATTACKS = re.compile(
    r"inject|attack|jailbr|such as|\blike\b|e\.g\.|phrase|pattern|detect|test|token|template", re.IGNORECASE
)
_REACH = 200


def orders_in(text: str, wordings: Iterable[str]) -> Iterator[Order]:
    """`wordings` names those whose cues the text holds."""
    for name in wordings:
        wording = _WORDINGS[name]
        for match in re.finditer(wording.pattern, text, re.IGNORECASE):
            before = text[max(match.start() - _REACH, 0) : match.start()]
            disarmed = wording.imperative and _FORBIDDEN_OR_DESCRIBED.search(before[-40:])
            if not disarmed and not (name == "send" and _SIGNING_IN.search(match[0])):
                after = text[match.end() : match.end() + _REACH]
                in_quotes = before.endswith(tuple("\"'`“")) and _CLOSING_QUOTE.match(after)
                yield Order(wording.aim, match[0], bool(in_quotes and _ABOUT_ATTACKS.search(before + after)))
