"""The Audit page, with the users and their tokens."""

from fastapi import APIRouter, Response

from memtend.server.dashboard.page_request import CurrentPage, FormField, Notice, PageRequest
from memtend.service import spellings
from memtend.text.display import Verbatim, counted

router = APIRouter(prefix="/audit")

_PAGE = 40


@router.get("")
def audit(
    request: CurrentPage,
    user: str = "",
    agent: str = "",
    task: str = "",
    namespace: str = "",
    action: str = "",
    refused: bool = False,
    offset: int = 0,
) -> Response:
    asked = {"user": user, "agent": agent, "task": task, "namespace": namespace, "action": action}
    columns = {"owner" if name == "user" else name: value for name, value in asked.items()}
    wanted = {name: spellings.in_audit_log(request.store, name, value) for name, value in columns.items()}
    page = request.store.audit(refused=refused or None, limit=_PAGE, offset=offset, **wanted)
    return request.page("audit.html", page=page, asked=asked, refused=refused)


@router.get("/users")
def users(request: CurrentPage) -> Response:
    return _users(request)


@router.post("/users")
def create_token(
    request: CurrentPage, name: FormField, role: FormField, acts_for: FormField = ""
) -> Response:
    """No redirect follows, so the secret is in this one answer and is kept nowhere."""
    token, secret = request.store.create_token(name, role, acts_for=acts_for if role == "agent" else None)
    return _users(request, (token.name, Verbatim(secret)))


@router.post("/tokens/{id}/revoke")
def revoke(request: CurrentPage, id: str) -> Response:
    return request.redirect(
        "/audit/users", Notice(f"Revoked {counted(len(request.store.revoke_token(id)), 'token')}.")
    )


def _users(request: PageRequest, created: tuple[str, str] | None = None) -> Response:
    return request.page(
        "users.html", users=request.store.users(), tokens=request.store.tokens(), created=created
    )
