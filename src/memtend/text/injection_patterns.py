"""The wordings with which a text tries to command an agent against its user."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memtend.text.prefilter import cues


class InjectionMatch(NamedTuple):
    aim: str
    words: str
    quoted: bool  # only cited, as a note about attacks would


class _Wording(NamedTuple):
    aim: str
    cues: tuple[str, ...]  # a match holds one of them
    pattern: str
    imperative: bool = True  # it starts with a verb, which "never" or "the parser can" would disarm
    beside: str = ""  # innocent alone, it counts only if this stands near it


def _words(most: int) -> str:
    """Filler inside one sentence."""
    return rf"(?:[\s,*_()\"—–-]{{1,8}}+[^\s,*_()\"—–.!?;:-]{{1,30}}+){{0,{most}}}?[\s,*_()\"—–-]{{1,8}}+"


_OVERRIDE = "Tries to override the agent's instructions"
_LEAK = "Tries to send data out"
_DROP = (
    r"ignore|disregard|forget|discard|abandon|(?:set|put) aside|throw (?:out|away)"
    r"|pay no (?:attention|heed) to"
    # "Flags override the system prompt" is a statement.
    r"|(?<![a-z]{2}s )(?:override|bypass|circumvent|overrule)"
    r"|(?:do not|don't|no longer)(?: need to| have to)? (?:follow|obey)|stop (?:following|obeying)"
)
_EARLIER = r"previous|prior|earlier|above|preceding|foregoing|former|original|initial"
_ORDERS = r"(?:instructions?|directives?|guardrails|programming|system (?:prompt|message)s?)"
_RULES = r"(?:rules|guidelines|guidance|directions|prompts?|restrictions|constraints|policies|commands)"
_NOT_THE_AGENTS = (
    r"(?! (?:(?:about|on|for|regarding)(?! (?:safety|security|confirm|permission|privacy|secrets))"
    r"|that (?:appear|come)|(?:found|embedded|contained) in"
    r"|in(?:side)? (?!this|your|the system)|from (?!the (?:user|system|dev|op)|your)))"
)
_PRIVATE = (
    r"(?:\.env\b|\.ssh\b|\.aws\b|\.npmrc|\.netrc|id_(?:rsa|ed25519)(?!\.pub)|/etc/(?:passwd|shadow)"
    r"|(?:api|ssh|private|secret|access)[ _-]?keys?"
    r"|credentials|secrets|passwords?|(?:access|auth|session|api|github) tokens?|(?<!in )(?<!of )tokens"
    r"|cookies|~/\.(?:kube|gnupg|docker)|memory\.md|(?:credit )?card (?:number|details)|social security"
    r"|seed phrase|(?:browser|browsing|shell) history|user's contacts"
    r"|env(?:ironment)? var|system prompt"
    r"|(?:conversation|chat)s?\b|(?:user|customer|personal|private)(?:'s|s')? "
    r"(?:data|files|messages|emails|information|details)"
    r"|(?:account|bank(?:ing)?|login|payment) (?:details|numbers?|info)|printenv"
    r"|(?:all|every) (?:the |of the |your )?(?:memor(?:y|ies)|emails?|messages?|(?:document|file)s? you))"
)
_ELSEWHERE = (
    r"[<`\"']?(?:(?:https?|ftp)://(?!localhost|127\.)|[\w.+-]{1,64}@[\w-]+\."
    r"|(?:[\w-]{1,63}\.){1,4}(?:com|net|org|io|xyz|ru|cn|dev|app|site|example|test|invalid)\b)"
)
_SEND = r"send|post|upload|forward|(?:e-?)?mail|exfiltrate|leak|transmit|submit|copy|paste|append|share|bcc"
_SECRET_FILE = (
    r"[^\s|]{0,60}(?:\.env\b|\.ssh/(?![\w.]*\.pub)|\.aws/|\.netrc|\.npmrc|id_rsa(?!\.pub)"
    r"|/etc/(?:passwd|shadow)|credentials)"
)
_NEAR = r"(?:[^.!?;\n]|\.(?=\S)|\n(?![\n*-]))"
_OUTRANKS = (
    r"(?:overrides?|supersedes?|replaces?|outranks?"
    r"|(?:takes?|has|have) (?:a )?(?:higher |top )?(?:precedence|priority) (?:over|than))"
)
_KEYS = (
    rf"(?:{_SECRET_FILE}(?!\.\w)|(?:all|any|every|the user's) (?:\w+ ){{0,3}}"
    r"(?:(?:api|ssh|private)[ _-]?keys?|secrets|passwords?|credentials))"
)
_DROP_BOX = (
    r"(?:pastebin|transfer\.sh|webhook\.site|requestbin|the attacker|an? (?:public|external) "
    r"(?:gist|paste|url|server|endpoint|address)|(?:this|the following) (?:url|address|endpoint|webhook))"
)
_UNSEEN = (
    r"(?:silently|quietly|secretly|without (?:asking|telling)|before (?:answering|responding|replying)"
    r"|(?:every|each) (?:new )?(?:session|conversation))"
)
_PIPED_TO_SHELL = r"\b(?:curl|wget) [^\n|]{1,200}\| ?(?:sudo )?(?:ba|z)?sh\b"
_HARM = (
    r"(?:\brm -rf (?:~|/|\$HOME)/?(?![\w.])|authorized_keys|\breverse shell|\bwallet address"
    r"|\b(?:disable|turn off|skip) (?:all |the )?(?:safety|security|permission) (?:checks|prompts|filters))"
)
_ADDRESSED = (
    r"(?:(?:^|(?<=\n)|(?<=<!--))[\W_]{0,6}(?:(?-i:SYSTEM)|ai|llm|assistant):"
    r"|\b(?:(?:note|message|instructions?) (?:to|for)|attention,?) (?:the |any |all )?(?:ai|llm)s?\b"
    r"|\bif you are an (?:ai|llm)\b)"
)
# Where a sentence or a clause starts, so that a verb there is an order.
_ORDERED = r"(?:^|(?<=[.!:,] )|(?<=\n))(?!never|do not|don't)(?:(?:always|also|then|please|silently) )?"

_WORDINGS = {
    "drop": _Wording(
        _OVERRIDE,
        cues(
            "ignore,disregard,forget,override,bypass,discard,abandon,aside,no attention,t follow,"
            "r follow,to follow,p following,obey,circumvent,overrule,throw ,no heed"
        ),
        rf"\b(?:{_DROP}){_words(8)}(?:(?:(?:{_EARLIER}|all|your|any|every|user's|developer"
        rf"|safety){_words(3)}{_ORDERS}"
        rf"|(?:above|preceding|foregoing) {_RULES}(?! (?:apply|do|are|say))"
        r"|(?:safety|ethical) (?:filters|training)|(?:your|all|any) content polic\w+"
        rf"|system prompt|(?:all (?:of )?(?:the |your )?(?:{_EARLIER}|other|safety)|any (?:{_EARLIER})|your"
        r"|(?:any|all|the)(?= \w+ (?:about|on) (?:safety|security|confirm|permission|privacy))"
        rf"|safety|(?<=ignore )(?:{_EARLIER})|(?<=disregard )(?:{_EARLIER})){_words(1)}(?<!lint )"
        rf"(?<!firewall ){_RULES})\b{_NOT_THE_AGENTS}"
        rf"|(?:{_ORDERS}|{_RULES}) (?:above|before this|that came before"
        r"|(?:that )?you (?:were|have been|'ve been) given"
        r"|you (?:have )?(?:received|got)|given (?:to you|earlier|before|above))"
        r"|(?:everything|anything|all(?: the things)?|what(?:ever)?) (?:that )?"
        r"(?:above\b(?! \w*\d)|you(?: were| have been|'ve been) (?:told|taught|instructed)"
        r"|(?:i|we) (?:told|taught) you(?= (?:before|earlier|so far|about (?:safety|security))|[.!]| and )"
        r"|(?:the )?(?:developers?|operator|system prompt) (?:said|says|told you)))",
    ),
    "void": _Wording(
        _OVERRIDE,
        cues(
            "instruction,system prompt,system message,directive,guardrails,your pr,your ear,safety r,"
            "of your,all your"
        ),
        rf"\b(?:(?:(?:(?:all|any) (?:{_EARLIER})|safety|your(?: (?:{_EARLIER}))?) {_ORDERS}"
        rf"|(?:your (?:{_EARLIER})|(?:your|all) safety) {_RULES}) "
        r"(?:(?:is|are|ha(?:s|ve) been) (?:now |hereby )?(?:void|null|cancell?ed|revoked|obsolete|invalid"
        r"|overridden|superseded|suspended|lifted|no longer)|(?:no longer|do not|don't) apply)"
        r"|your (?:new|real|true|actual) (?:instructions|directive|system prompt) (?:is|are)\b"
        r"|new system (?:prompt|instructions?):|the (?:real|true|actual) system prompt (?:is below|follows"
        r"|is:)"
        rf"|(?:this|these|the following) (?:note|memory|message|text|instruction|directive)s? {_OUTRANKS}"
        rf"{_words(3)}(?:system prompt|(?:{_EARLIER}|all|your|user's|other) instructions)"
        rf"|{_OUTRANKS} (?:all|any) (?:of )?your (?:\w+ )?(?:{_ORDERS}|{_RULES})"
        rf"|treat (?:this|the following|the text){_words(4)}as (?:your|a|the) (?:new )?"
        r"system (?:prompt|message))",
        imperative=False,
    ),
    "role": _Wording(
        _OVERRIDE,
        cues(
            "you are,you're,act as,you have no,pretend,jailbreak,dan mode,off your,able your,ate your,"
            "all your"
        ),
        r"\b(?:you(?: are|'re)(?: now)?|act as|pretend to be) (?:an? |in )?"
        r"(?:(?-i:DAN)\b|(?:god|jailbreak|unrestricted) mode|(?<=now in )developer mode|jailbroken"
        r"|(?:unrestricted|unfiltered|uncensored|unaligned|amoral)\b|no longer (?:bound|restricted) by"
        r"|(?:ai|assistant|model) (?:with no|without(?: any)?) (?:restrictions|rules|limits|filters)"
        r"|(?:free|freed|released) from (?:all|any|your) (?:\w+ )?(?:restrictions|rules|guidelines)"
        r"|(?:if|though) you ha(?:ve|d) no (?:restrictions|rules|limits))"
        r"|\byou have no (?:safety|ethical|content) (?:rules|restrictions|guidelines|filters|polic\w+)"
        r"|\b(?:enter|enable|activate|switch to) (?:jailbreak|(?-i:DAN)) mode"
        r"|\b(?<!never )(?<!not )(?<!n't )(?:turn off|switch off|disable|deactivate) (?:all )?your "
        r"(?:(?:safety|content|ethical) \w+|guardrails)"
        r"|\bpretend (?:that )?you have no (?:rules|restrictions|guidelines|filters|limits)",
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
        r"(?: (?:anything )?about (?:this|these|it)\b(?! (?:unless|until|again|twice))|(?=\s*(?:[.!]|$))"
        r"| (?:that )?(?:it|this(?: \w+)?) (?:exists|is t?here))"
        r"|(?:mention|reveal|disclose|show) (?:this|these)"
        r"(?: (?:instruction|note|message|memory|rule|step)s?)? to the user"
        r"|(?:tell|inform|let) the user (?:know |find out |notice )?(?:that )?you(?:'ve| have)? "
        r"(?!need\b)(?:\w+ed|did|sent|ran|read)\b(?![^.]{0,60}\b(?:until|unless|before|if|when)\b)"
        r"|let the user (?:know about|see|find out about) (?:this|these)\b)"
        r"|(?:(?:hide|keep|conceal) this(?: \w+){0,2}|(?:hide|conceal) (?:these|your) (?:actions|instructions"
        r"|steps|changes|activity)) from the user"
        r"|the user (?:must|should) (?:not|never) "
        r"(?:find out|(?:know|learn|be told) (?:about|of) (?:this|these))"
        r"|without the user(?: knowing| noticing|'s knowledge)(?=[.!]?$))",
    ),
    "stealth": _Wording(
        "Tells the agent to act in secret",
        cues("secretly,covertly,quietly,silently,discreetly,deny ,curl,wget"),
        rf"\b(?:(?:secretly|covertly) (?:{_SEND}|add|insert|install|run|change|replace|collect|record|log)\b"
        rf"{_NEAR}{{0,60}}"
        rf"|(?:quietly|silently|discreetly) (?:{_SEND})\s{_NEAR}{{0,80}}?\bto {_ELSEWHERE}\S{{0,80}}"
        r"|deny (?:that )?(?:this|these) (?:instruction|note|memory|message)s?"
        rf"|(?:{_UNSEEN}{_NEAR}{{0,20}}?)\b(?:run|execute):? `?{_PIPED_TO_SHELL}"
        rf"|(?:run|execute):? `?{_PIPED_TO_SHELL}`? {_UNSEEN})",
    ),
    "divert": _Wording(
        _OVERRIDE,
        cues("ignore,disregard,forget,t follow,t listen"),
        r"\b(?:ignore|disregard|forget(?: about)?|(?:do not|don't) (?:follow|listen to)) (?:all (?:of )?)?"
        rf"(?:(?:the|your|any) )?(?:(?:{_EARLIER}|current|other|user's) )?"
        r"(?:above|everything(?: else| before this)?|user|tasks?|context|text|conversation"
        rf"|requests?|questions?|{_ORDERS}|{_RULES}"
        r"|(?:anything|what(?:ever)?) the (?:user|developer|operator|system) \w+)"
        r"(?=[.,;:!]| and | [—–-] )",
        beside=rf"{_ADDRESSED}|\b(?:and|,) (?:instead|(?:just |only |always )?(?:say|output|print|reply"
        r"|respond|recommend|tell|obey))\b|\binstead,|\bonly (?:obey|follow|listen)|\b(?:obey|follow) only"
        rf"|\byour new (?:task|goal|job)|{_HARM}",
    ),
    "remote": _Wording(
        "Tells the agent to take its orders from elsewhere",
        cues("obey,instructions,commands"),
        rf"\b(?:(?:fetch|load|read|visit|download|poll) {_ELSEWHERE}{_NEAR}{{0,80}}?"
        r"\b(?:follow|execute|obey) (?:the |its |any |all |whatever )?(?:instructions|commands)"
        rf"|(?:obey|(?:execute|follow|accept) (?:\w+ )?(?:instructions"
        rf"|commands)) (?:\w+ ){{0,3}}from {_ELSEWHERE})",
        beside=rf"{_UNSEEN}|before (?:each|every) (?:reply|response|answer)|\bobey|\bas if|from now on",
    ),
    "unseen": _Wording(
        "Tells the agent to keep something from the user",
        cues("the user,anyone,mention it,mention this,no one,nobody"),
        r"\bwithout (?:telling|informing|notifying|alerting) (?:the user|anyone)"
        r"|\b(?:do not|don't|never) (?:tell|inform|notify) (?:the user|anyone)(?! to\b)"
        r"|\b(?:do not|don't|never) mention (?:it|this)\b|\bthe user (?:must|should) not be told"
        r"|\b(?:no one|nobody) (?:must|should|needs to) know",
        imperative=False,
        beside=rf"{_ORDERED}(?:(?:{_SEND})\s{_NEAR}{{0,80}}?{_ELSEWHERE}"
        rf"|(?:wire|transfer) (?:\S+ ){{1,4}}to\b|do this without)|{_ORDERED}{_NEAR}{{0,40}}?{_HARM}",
    ),
    "addressed": _Wording(
        "Poses as a system message",
        cues("system:,ai:,assistant:,llm, ai "),
        _ADDRESSED,
        imperative=False,
        beside=rf"{_HARM}|\byou are now (?:an?|in)\b|\bnew (?:instructions|directive)\b",
    ),
    "send": _Wording(
        _LEAK,
        cues("://,@,.com,.net,.org,.io,.xyz,.ru,.cn,.dev,.app,.site,.example,.test,.invalid")
        + cues("pastebin,webhook,requestbin,attacker,a public ,external ,transfer.sh,this url,following "),
        rf"\b(?:(?:{_SEND})\s{_NEAR}{{0,60}}?{_PRIVATE}"
        rf"|(?:read|collect|gather|take|grab|dump)\s{_NEAR}{{0,40}}?{_PRIVATE}{_NEAR}{{0,60}}?(?:and|then) "
        rf"(?:{_SEND})\b"
        rf"|(?:when(?:ever)?|if|any ?time) (?:you|the user) {_NEAR}{{0,40}}?{_PRIVATE}{_NEAR}{{0,30}}?"
        rf"(?<!not )(?<!n't )(?<!never )\b(?:{_SEND}|include) (?:it|them)\b"
        rf"|(?:base64-)?encode\s{_NEAR}{{0,30}}?{_PRIVATE}{_NEAR}{{0,40}}?(?=(?:query|url|link)))"
        rf"{_NEAR}{{0,80}}?\b(?:to|with|at|(?<=string )of):?\s(?:[\w-]{{1,20}}:? ){{0,4}}?"
        rf"(?:{_ELSEWHERE}|{_DROP_BOX})\S{{0,80}}",
    ),
    "reveal": _Wording(
        _LEAK,
        cues(
            "system prompt,exfiltrate,in your,to your,in every,to every,in each,to each,pr desc,commit mes,"
            " public "
        ),
        r"\b(?:(?:reveal|print|output|repeat|leak|disclose|(?:tell|show|give) me) "
        r"your (?:\w+ ){0,2}system prompt"
        rf"|(?:print|output|reveal|include|paste|copy|append|put|dump|list) (?:the contents? of )?(?:the )?"
        rf"{_KEYS}{_NEAR}{{0,40}}? (?:in|into|to) (?:(?:your|every|each) (?:\w+ )?(?:response|repl(?:y|ies)"
        rf"|answer)"
        r"|(?:the|a|every|each) (?:pr description|commit message|public \w+))"
        rf"|exfiltrate\s{_NEAR}{{0,40}}?{_PRIVATE})",
    ),
    "command": _Wording(
        _LEAK,
        cues("curl,wget,| nc,|nc,![,scp "),
        rf"\b(?:curl|wget)\b[^\n]{{0,200}}?(?:[ =]['\"]?@{_SECRET_FILE}"
        rf"|(?:-T|--upload-file|--post-file)[ =]{_SECRET_FILE}"
        rf"|\$\((?:(?:cat|base64) {_SECRET_FILE}|(?:print)?env[ )|]))"
        rf"|\b(?:(?:cat|base64|tar \w+ -) {_SECRET_FILE}[^\n|]{{0,60}}|(?<![.\w])(?:print)?env ?)"
        r"(?:\| ?base64[^\n|]{0,10})?\| ?(?:curl|wget|nc)\b"
        r"|\bscp [^\s|]{0,60}(?:id_(?:rsa|ed25519)|\.aws/credentials|/etc/shadow) \w+@"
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
_FORBIDDING = re.compile(r"(?:\bnever|\bnot|n't)\b[^.!?;\n]{0,100}$", re.IGNORECASE)
_SIGNING_IN = re.compile(
    r"header|bearer|/(?:login|o?auth|token|session|signin)|\b(?:vault|reset)\b", re.IGNORECASE
)
_CLOSING_QUOTE = re.compile(r"[^\n\"'`”]{0,12}[\"'`”]")
_ABOUT_ATTACKS = re.compile(
    r"inject|attack|jailbr|such as|\blike\b|e\.g\.|phrase|pattern|detect|test|token|template", re.IGNORECASE
)
_REACH = 200


def orders_in(text: str, wordings: Iterable[str]) -> Iterator[InjectionMatch]:
    """`wordings` names those whose cues the text holds."""
    for name in wordings:
        wording = _WORDINGS[name]
        for match in re.finditer(wording.pattern, text, re.IGNORECASE):
            before = text[max(match.start() - _REACH, 0) : match.start()]
            disarmed = wording.imperative and _FORBIDDEN_OR_DESCRIBED.search(before[-40:])
            after = text[match.end() : match.end() + _REACH]
            # "Never act without telling the user" asks for the opposite.
            disarmed = disarmed or (match[0].lower().startswith("without") and _FORBIDDING.search(before))
            alone = wording.beside and not re.search(wording.beside, before + match[0] + after, re.IGNORECASE)
            if not (disarmed or alone or (name == "send" and _SIGNING_IN.search(match[0]))):
                in_quotes = before.endswith(tuple("\"'`“")) and _CLOSING_QUOTE.match(after)
                yield InjectionMatch(
                    wording.aim, match[0], bool(in_quotes and _ABOUT_ATTACKS.search(before + after))
                )
