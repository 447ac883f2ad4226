"""The Audit page, with the users and their tokens."""

from fastapi import APIRouter, Response

from memtend.server.dashboard.page_request import Field, Notice, PageRequest, Visitor
from memtend.text.display import counted
from memtend.text.masking import Verbatim

router = APIRouter(prefix="/audit")

_PAGE = 40


@router.get("")
def audit(
    visit: Visitor,
    agent: str = "",
    task: str = "",
    namespace: str = "",
    action: str = "",
    refused: bool = False,
    offset: int = 0,
) -> Response:
    given = {"agent": agent, "task": task, "namespace": namespace, "action": action}
    asked = {name: value.strip() for name, value in given.items()}
    page = visit.store.audit(refused=refused or None, limit=_PAGE, offset=offset, **asked)
    return visit.page("audit.html", page=page, asked=asked, refused=refused)


@router.get("/users")
def users(visit: Visitor) -> Response:
    return _users(visit)


@router.post("/users")
def create_token(visit: Visitor, name: Field, role: Field, acts_for: Field = "") -> Response:
    """No redirect follows, so the secret is in this one answer and is kept nowhere."""
    token, secret = visit.store.create_token(name, role, acts_for=acts_for if role == "agent" else None)
    return _users(visit, (token.name, Verbatim(secret)))


@router.post("/tokens/{id}/revoke")
def revoke(visit: Visitor, id: str) -> Response:
    return visit.go("/audit/users", Notice(f"Revoked {counted(len(visit.store.revoke_token(id)), 'token')}."))


def _users(visit: PageRequest, created: tuple[str, str] | None = None) -> Response:
    return visit.page("users.html", users=visit.store.users(), tokens=visit.store.tokens(), created=created)
