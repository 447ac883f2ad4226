"""Finds memories that say nothing worth keeping.

| Kind | Example |
|---|---|
| heartbeat | `HEARTBEAT_OK`, "Nothing new to report." |
| passing state | "Currently running the tests.", "Let me check the logs.", "The current time is 14:05." |
| small talk | "User said hello.", "Thanks!" |
| placeholder | "TODO", "[Add your notes here]", "Lorem ipsum" |

Each one costs tokens, and can push a real memory out of a search's results. A memory is noise only
if the whole of it is. Dated logs are left alone. A namespace's noise of one kind makes one finding,
whose review fix retires it all.
"""

import re
from collections.abc import Iterable, Sequence

from memtend.checks.context import Context
from memtend.checks.fixes import retiring
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import one_line

_LONGEST = 160
_STAMP = r"[\[(]?\d[\d:/.tz+ -]{3,30}(?:[ap]m|utc)?[\])]?"
_WHO = r"(?:the )?(?:user|assistant|agent|ai)"
_QUIET = (
    r"(?:heartbeat[_ ]ok|no_reply|ok|pong|alive|still alive|all (?:clear|good|quiet|ok)"
    r"|(?:status:? )(?:ok|idle)"
    r"|all systems (?:are )?(?:ok|go|normal|nominal|operational)"
    r"|nothing (?:new|(?:new )?to (?:report|do|remember|save)|(?:needs|requires) attention)"
    r"|no (?:new )?(?:updates?|changes?|activity|messages|tasks|issues|alerts|action (?:needed|required))"
    r"(?: to report| found| since last \w+)?)"
)
_BEAT = (
    rf"(?:(?:{_WHO} (?:sent|received|replied(?: with)?|responded(?: with)?) (?:an? )?)?"
    r"(?:heartbeat|keep-?alive)(?: (?:check|poll|ping))?(?: #?\d+)?"
    r"(?: (?:ok|passed|received|sent|completed?|ran|done|successful))?(?: successfully)?)"
)
_GAP = r"[\s:;,.—–-]{1,4}"
_OBJECT = (
    r"(?: (?!(?:because|so|since|but|when|if|before|always|never|is|are|takes?|needs?|requires?|on"
    r"|with)\b)[\w./`'#-]+){0,6}"
)
_KINDS = {
    "heartbeat": (
        rf"(?:{_BEAT}|(?:health ?check|cron(?: job| run)?|ping)(?={_GAP}{_QUIET})"
        rf"|{_WHO} (?:replied|responded)(?: with)?(?= heartbeat_ok| no_reply)|(?!ok$){_QUIET})"
        rf"(?:{_GAP}(?:{_QUIET}|(?:at |on )?{_STAMP})){{0,4}}"
    ),
    "state": (
        r"(?:(?:(?:the )?(?:assistant|agent) is |i am |i'm )?(?:currently|now|about to) (?:re-?)?"
        r"(?:run(?:ning)? (?:the )?(?:\w+ )?(?:tests?|build|linter|suite)"
        r"|reading(?= (?:the )?(?:file|code|log|\S+\.\w))|checking(?! out)|looking at|debugging|editing"
        r"|investigating|searching|waiting for (?:the )?(?:\w+ )?(?:tests?|build|ci))"
        rf"|let me (?!know)\w+|(?:now )?i(?:'ll| will) now \w+|now i(?:'ll| will) \w+"
        r"|waiting for (?:the )?(?:\w+ )?(?:tests?|build|ci|command|user)"
        rf"(?= to | ?$| input| response)){_OBJECT}"
        r"|(?:the )?current (?:date(?: and time)?|time)(?: is|:) (?:[\w,:/+-]+ ?){1,8}+(?<=[\dmtcz])"
        r"|today(?:'s date)? is (?:[a-z]+,? ){0,2}\d[\w ,/-]{3,20}"
        rf"|(?:new )?(?:session|conversation) (?:started|ended|resumed)(?: (?:at|on) {_STAMP})?"
        r"|working on it|task (?:started|completed?|in progress)|thinking|processing|loading"
    ),
    "chat": (
        r"hi|hello|hey|thanks|thank you|ok(?:ay)?(?:,? thanks)?|got it|sounds good|sure|bye"
        r"|good (?:morning|night)"
        rf"|{_WHO} (?:(?:said|says) [\"']?(?:hi|hello|hey|thanks|thank you|ok(?:ay)?|bye|goodbye"
        rf"|good morning)[\"']?(?: to {_WHO})?"
        rf"|(?:greeted|thanked|acknowledged) {_WHO}|(?:started|initiated|ended) (?:a|the) (?:new )?"
        r"(?:conversation|chat|session))"
    ),
    "placeholder": (
        r"todo|tbd|tba|fixme|placeholder(?: text)?|x{3,}|asdf\w*|foo(?: ?bar)?|undefined|\[object object\]"
        r"|lorem ipsum.*"
        r"|(?:this is (?:just )?a )?test(?:ing)? (?:memory|entry|note|123)(?: \d+)?"
        r"|this is (?:just )?a test|(?:todo:? )?fill (?:this |me )?in(?: later)?"
        r"|to be (?:filled(?: in)?|added|written|determined)|no (?:memories|entries|notes) yet"
        r"|[\[<(]?(?:add|insert|describe|enter|write|your) [\w ,'/-]{1,60} here[\]>)]?"
        r"|\[(?:add|insert|describe|list|enter|your) [^\]]{1,80}\]|\{\{[\w .]+\}\}"
    ),
    "empty": r"n/?a|none|null|nil|nan|test|empty|unknown|",
}
_NOISE = re.compile(
    rf"(?:{_STAMP}{_GAP})?(?:{'|'.join(f'(?P<{kind}>{form})' for kind, form in _KINDS.items())})"
)
_NAMES = {
    "heartbeat": "A heartbeat",
    "state": "Passing state",
    "chat": "Small talk",
    "placeholder": "A placeholder",
}
_TRIM = " \t\r\n.!…*_`-()"


def find(snapshots: Sequence[Snapshot], context: Context) -> Iterable[Finding]:
    for snapshot in snapshots:
        by_kind: dict[str, list[Memory]] = {}
        for memory in snapshot.memories:
            if (kind := _kind(memory)) and memory.is_live(context.now):
                by_kind.setdefault(kind, []).append(memory)
        for kind, memories in by_kind.items():
            more = f", and {len(memories) - 1:,} more like it" if len(memories) > 1 else ""
            message = f'{_NAMES[kind]}, with nothing to remember: "{one_line(memories[0].text, 80)}"{more}.'
            yield snapshot.finding(
                "noise", "warning", message, memories, retiring(snapshot, memories, "noise")
            )


def _kind(memory: Memory) -> str | None:
    if memory.role != "note" or len(memory.text) > _LONGEST or memory.status == "confirmed":
        return None
    words = memory.text.strip(_TRIM).lower()
    match = _NOISE.fullmatch(words)
    if match is None:
        return None
    # "None" under "Known issues", or "No changes" said of an entity, is an answer.
    is_answer = memory.heading or memory.scope
    if is_answer and (
        match.lastgroup in ("empty", "chat") or words.startswith(("no ", "nothing", "all ", "status"))
    ):
        return "placeholder" if words.endswith(" yet") else None
    return "placeholder" if match.lastgroup == "empty" else match.lastgroup
