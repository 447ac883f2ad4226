"""A signed-in request for a page, and rendering or redirecting in response."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from fastapi import Depends, Form, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from memtend.model.access import SHARED
from memtend.model.records import Record
from memtend.model.run import Outcome, Run
from memtend.server.authentication import Caller, authenticator_of
from memtend.server.dashboard import assets, audit_words, formatting
from memtend.server.services import CallerServices
from memtend.service.demo_store import DemoMaintenance
from memtend.text.display import counted, size, visible
from memtend.text.masking import masked

FormField = Annotated[str, Form()]

_MOST_NOTICES = 1_000
_MOST_DETAILS = 5

# Every plain string is escaped, and has its invisible characters spelled out. `|e` only escapes.
_templates = Environment(
    loader=PackageLoader("memtend.server.dashboard"),
    autoescape=True,
    finalize=lambda value: visible(value) if type(value) is str else value,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.globals["asset"] = assets.address_of
_templates.filters.update(
    clipped=formatting.clipped,
    counted=counted,
    duration=formatting.duration,
    number=formatting.number,
    size=size,
    state=formatting.state,
    short=formatting.without_folder,
    when=formatting.when,
    worded=audit_words.worded,
    zoned=formatting.zoned,
)


@dataclass(frozen=True)
class Notice:
    """What the last step did. `undo` is the address of the form that takes it back."""

    text: str
    details: Sequence[str] = ()
    undo: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    is_problem: bool = False
    drafts: Mapping[str, str] = field(default_factory=dict)  # unsaved wordings, by their finding's id


def problems_of(outcome: Outcome) -> list[str]:
    reasons = [
        *outcome.failures,
        *(f"Skipped: {skipped.reason}" for skipped in outcome.skipped),
        *(f"Fix {id} came back with a mask in place of a credential." for id in outcome.masked),
        *(f"Still holds the secret: {copy}" for copy in outcome.unreachable),
    ]
    distinct = list(dict.fromkeys(reasons))
    rest = distinct[_MOST_DETAILS:]
    return distinct[:_MOST_DETAILS] + ([f"And {len(rest):,} more."] if rest else [])


def render(template: str, status: int = 200, **values: Any) -> Response:
    """Every page is made here, from masked values."""
    return HTMLResponse(_templates.get_template(template).render(masked(values)), status)


def form_text(text: str) -> str:
    """Browsers send every line break of a form as CR LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n").strip()


class PageRequest:
    # By session, until its next page. In a URL, anyone could forge a notice.
    _notices: dict[tuple[str, str], Notice] = {}
    _lock = Lock()

    def __init__(self, request: Request, caller: Caller) -> None:
        self.http = request
        self.caller: CallerServices = caller
        self.store, self.actor = caller.store, caller.actor
        self.maintenance = authenticator_of(request).services.maintenance
        self._session = (self.actor.name, caller.csrf)

    @property
    def is_example(self) -> bool:
        return isinstance(self.maintenance, DemoMaintenance)

    @property
    def store_key(self) -> str:
        """The key of memtend's own store."""
        return self.maintenance.own.key

    @property
    def sources(self) -> list[str]:
        return list(self.maintenance.sources) if self.actor.is_admin else [self.store_key]

    def source_name(self, key: str) -> str:
        if key == self.store_key:
            return "memtend's store"
        return key if "://" in key else formatting.shortest_name(key, self.sources)

    def run_name(self, run: Run) -> str:
        return {"review": "Decided in Review", "fix": "Fixed on the command line"}.get(
            run.kind, f"Task {run.kind}"
        )

    def may_change(self, memory: Record) -> bool:
        return memory.owner != SHARED or self.actor.is_admin

    def url_with(self, **changes: object) -> str:
        """This page's address with some of its query changed, at the first page unless that is one."""
        query = {**self.http.query_params, "offset": 0, "first": "", **changes}
        kept = urlencode({name: value for name, value in query.items() if value})
        return self.http.url.path + (f"?{kept}" if kept else "")

    def page(
        self, template: str, status: int = 200, *, keeps_notice: bool = False, **values: Any
    ) -> Response:
        """`keeps_notice` is for a page that will load itself again."""
        is_poll = self.http.headers.get("hx-trigger", "").startswith("live-")
        with self._lock:
            notice = None if is_poll or keeps_notice else self._notices.pop(self._session, None)
        response = render(template, status, request=self, notice=notice, **values)
        if self.http.headers.get("hx-current-url") == str(self.http.url):
            response.headers["HX-Push-Url"] = "false"  # so that Back does not step through decisions
        return response

    def notify(self, notice: Notice) -> None:
        """On the session's next page."""
        with self._lock:
            self._notices[self._session] = notice
            if len(self._notices) > _MOST_NOTICES:
                del self._notices[next(iter(self._notices))]

    def redirect(self, address: str, notice: Notice | None = None) -> Response:
        if notice:
            self.notify(notice)
        return RedirectResponse(address, 303)

    def back(self, notice: Notice | None = None, **added: str) -> Response:
        """To the page that sent the form. Only its path and query are used, so this stays on the server."""
        page = urlsplit(self.http.headers.get("referer", ""))
        path = "/" + page.path.lstrip("/\\")
        query = urlencode(dict(parse_qsl(page.query)) | added) if any(added.values()) else page.query
        return self.redirect(f"{path}?{query}" if query else path, notice)


CurrentPage = Annotated[PageRequest, Depends(PageRequest)]
