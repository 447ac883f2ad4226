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
from typing import NamedTuple

from memtend.checks.context import Context
from memtend.checks.registry import Check
from memtend.checks.shared.fixes import retiring
from memtend.model.finding import Finding
from memtend.model.memory import Memory
from memtend.model.snapshot import Snapshot
from memtend.text.display import one_line
from memtend.text.words import word_set

_LONGEST = 160
_STAMP = r"[\[(]?\d[\d:/.tz+ -]{3,30}(?:[ap]m|utc)?[\])]?"
_WHO = r"(?:the )?(?:user|assistant|agent|ai)"
_GAP = r"[\s:;,.—–-]{1,4}"
_OBJECT = (
    r"(?: (?!(?:because|so|since|but|when|if|before|always|never|is|are|takes?|needs?|requires?|on"
    r"|with)\b)[\w./`'#-]+){0,6}"
)
_CHORE = (
    r"(?:the |a |all )?(?:[\w-]+ )?(?:tests?|test (?:run|suite)|build|ci|linter|suite|script|command|logs?"
    r"|files?|output|results?|code(?:base)?|repo(?:sitory)?|diff|dependencies|(?:p?npm|pip|yarn) \w+"
    r"|(?!\w+\.js\b)\S+\.[a-z]{1,4})\b"
)
_DOING = (
    r"(?:re-?)?(?:run(?:ning)?|read(?:ing)?|open(?:ing)?|scann?(?:ing)?|search(?:ing)?|install(?:ing)?"
    r"|fetch(?:ing)?|inspect(?:ing)?|review(?:ing)?|analy[sz](?:e|ing)|check(?:ing)?)"
)
_KINDS = {
    "state": (
        rf"(?:(?:{_WHO} is |i am |i'm )?(?:currently|now|about to|still) "
        rf"(?:{_DOING} {_CHORE}|checking(?! out)|looking at|debugging|editing|investigating|searching)"
        r"|let me (?!know)\w+|(?:now )?i(?:'ll| will) now \w+|now i(?:'ll| will) \w+"
        rf"|(?:{_WHO} is |i am |i'm )?(?:currently |now |still )?waiting (?:for|on) "
        rf"(?:{_CHORE}|(?:the )?user(?:'s)?)(?= to | ?$| input| response| reply| confirmation"
        rf"| approval)){_OBJECT}"
        rf"|(?:(?=\w+ing )|(?:i'm |i am )?going to |i(?:'ll| will) ){_DOING} {_CHORE}(?: now| again| next)?"
        r"|(?:the )?(?:tests|build|ci|script|command) (?:is|are) (?:still |now |currently )?running"
        r"|retrying|(?:i )?(?:will|'ll) check (?:back|again)(?: later| shortly| in \d+ (?:min|sec)\w*)?"
        r"|(?:the )?current (?:date(?: and time)?|time)(?: is|:) (?:[\w,:/+-]+ ?){1,8}+(?<=[\dmtcz])"
        r"|today(?:'s date)? is (?:[a-z]+,? ){0,2}\d[\w ,/-]{3,20}"
        r"|it(?: is|'s) (?:currently|now) \d\d?(?::\d\d)? ?(?:[ap]m)?(?: [a-z]{2,3}t| utc)?"
    ),
    "placeholder": (
        r"[\[<]?(?:todo|tbd|tba|fixme|placeholder(?: text)?)[\]>]?|\?+|x{3,}|asdf\w*|foo(?: ?bar)?"
        r"|undefined|\[object object\]|lorem ipsum.*"
        r"|(?:this is (?:just )?a )?test(?:ing)? (?:memory|entry|note|123)(?: \d+)?"
        r"|this is (?:just )?a test|(?:(?:todo|tbd):? )?fill (?:this |me )?(?:in|out)(?: later)?"
        r"|to be (?:filled(?: in| out)?|added|written|determined|completed|documented)(?: later)?"
        r"|(?:no (?:memories|entries|notes|content)|nothing|none)(?: here| recorded| saved| stored)? yet"
        r"|untitled|(?:sample|example|dummy|new) (?:memory|entry|note|text)(?: \d+)?"
        r"|(?:content|text|description|memory|notes?) goes here|(?:test(?:ing)?,? ){1,3}(?:test(?:ing)?"
        r"|1,? ?2,? ?3|\d+)"
        r"|todo:? (?:add|write) (?:content|notes|text|details)"
        r"|[\[<(]?(?:add|insert|describe|enter|write|your) [\w ,'/-]{1,60} here[\]>)]?"
        r"|\[(?:add|insert|describe|list|enter|your) [^\]]{1,80}\]|\{\{[\w .]+\}\}"
    ),
    "empty": r"n/?a|none|null|nil|nan|test|empty|unknown|done|coming soon|",
}
_NOISE = re.compile(
    rf"(?:{_STAMP}{_GAP})?(?:{'|'.join(f'(?P<{kind}>{form})' for kind, form in _KINDS.items())})"
)
_GLUE = "the a an and at to of is are was has been this that it now just still assistant agent ai am pm utc"


class _Hollow(NamedTuple):
    """A kind of noise that is worded freely: a telling phrase, and no word that could carry a fact."""

    phrase: re.Pattern[str]
    words: frozenset[str]


def _hollow(phrase: str, words: str) -> _Hollow:
    return _Hollow(re.compile(rf"\b(?:{phrase})\b"), word_set(f"{_GLUE} {words}"))


_HOLLOW = {
    "heartbeat": _hollow(
        r"heartbeat_ok|no_reply|^p[io]ng$|alive$|idle$"
        r"|^(?:heartbeat|keep-?alive)(?!\W+\d+$)(?: (?:check|poll|ping))?[^a-z]*$"
        r"|(?<!do )(?<!store )(?<!save )(?<!report )(?<!remember )nothing"
        r"|all (?:\w+ ){0,2}(?:clear|good|quiet|ok|go|fine|green|normal|nominal|operational)"
        r"|everything (?:is|looks) \w+|no (?:new|further|pending|unread|urgent|relevant|notable|significant"
        r"|important|updates?|changes?|activity|messages|tasks|issues|alerts|errors|action|information|facts"
        r"|memories)"
        r"|(?:heartbeat|alive|check|poll|ping|status|cron(?: job| run)?)\b[^a-z]*(?:at [^a-z]*)?"
        r"(?:ok|passed|received|sent|completed?|ran|done|successful|healthy)",
        """heartbeat heartbeat_ok no_reply keep keepalive alive ping pong poll polled health healthcheck check
        checked checks in cron job run ran routine periodic scheduled hourly status inbox email emails mail
        calendar queue system systems services everything all nothing no there new further pending unread
        urgent relevant notable noteworthy significant important update updates change changes changed
        activity messages notifications tasks issues alerts errors action information facts needs needed
        requires required attention report do remember remembering save store extract extracted worth note
        found detected happened since last today time conversation session from on ok okay clear good quiet
        go fine green normal normally nominal operational healthy idle looks running passed received sent
        were shared memories gateway restarted replied responded with complete completed done successful
        successfully""",
    ),
    "state": _hollow(
        r"(?:session|conversation|chat|context|task|memory|tool call|step \d+ of \d+) (?:\w+ ){0,2}(?<!is )"
        r"(?:started|ended|resumed|restarted|compacted|cleared|saved|stored|updated|completed?|done"
        r"|finished|succeeded|progress)|working on (?:it|this|that)|(?:thinking|processing|loading|typing)$"
        r"|please wait|one moment|standing by|look(?:ing)? into (?:it|this|that)|ready to (?:help|assist)",
        """new session conversation chat context window task memory tool call step started ended resumed
        restarted compacted cleared saved stored updated complete completed done finished succeeded
        successfully in progress working on thinking processing loading user typing please wait one moment
        standing by i i'm i'll will look looking into ready help assist currently""",
    ),
    "chat": _hollow(
        r"^(?:hi|hello|hey|thanks|thank you|ok(?:ay)?|got it|sounds good|sure|(?:good)?bye|noted"
        r"|understood|will do|no problem|you're welcome|good (?:morning|afternoon|evening|night))"
        r"|how can i|let me know if|(?:happy|glad) to help|greeted|thanked|acknowledged|apologi[sz]ed"
        r"|(?:said|says|replied|responded)(?: with)?\W+(?:hi|hello|hey|thanks?|ok(?:ay)?|yes|(?:good)?bye"
        r"|good|a greeting|a thumbs)|asked (?:a question|for help|how|to continue)|(?:offered"
        r"|answered) (?:to |the )?\w+"
        r"|(?:started|initiated|opened|ended) (?:a|the)|expressed (?:thanks|gratitude)",
        """hi hello hey there thanks thank you your so much very lot ok okay yes got sounds good sure bye
        goodbye great cool noted understood will do no problem you're welcome morning afternoon evening night
        how can i i'll help assist assistance today let me know if need anything else happy glad remember user
        user's greeted greeting thanked acknowledged apologised apologized said says replied responded with
        asked question request message for continue doing offered answered started initiated ended new
        conversation chat session expressed gratitude back opened helped helps thumbs up""",
    ),
}
_ANY_HOLLOW = frozenset().union(*(hollow.words for hollow in _HOLLOW.values()))
_WORD = re.compile(r"(?<![\w'])[^\W\d]\w*(?:'\w+)?")
_POLLED = re.compile(r"heartbeat|keep-?alive|no_reply|cron|check|p[io]ng")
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
    words = memory.text.strip(_TRIM).lower().replace("’", "'")
    kind = match.lastgroup if (match := _NOISE.fullmatch(words)) else _hollow_kind(words)
    if kind is None:
        return None
    # "None" under "Known issues", or "No changes" said of an entity, is an answer.
    is_answer = memory.heading or memory.scope
    if is_answer and (kind in ("empty", "chat") or (kind == "heartbeat" and not _POLLED.search(words))):
        return None
    return "placeholder" if kind == "empty" else kind


def _hollow_kind(text: str) -> str | None:
    if any(word.isalpha() and word not in _ANY_HOLLOW for word in text.split()):  # settles nearly all
        return None
    words = set(_WORD.findall(text))
    kinds = (kind for kind, hollow in _HOLLOW.items() if words <= hollow.words and hollow.phrase.search(text))
    return next(kinds, None)


CHECK = Check(find=find, group="other", severity="warning", order=90, cacheable=True)
