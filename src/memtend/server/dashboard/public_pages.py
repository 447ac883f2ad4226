"""The sign-in page, and the error page."""

from http import HTTPStatus
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from memtend.server.dashboard.page_request import Notice, PageRequest, render
from memtend.server.errors import ErrorDetail

router = APIRouter()

_PROBLEMS = {
    "link": "That link is from an earlier start of the server. Use the one it printed last.",
    "token": "That token is unknown or revoked.",
    "agent": "That is an agent's token. The dashboard is for people.",
}
_STOP_POLLING = 286  # htmx's
_HEADINGS = {403: "Your role does not allow this", 404: "Nothing is here"}


@router.get("/sign-in")
def sign_in_page(problem: str = "", next: str = "/") -> Response:
    return render("sign_in.html", problem=_PROBLEMS.get(problem), next=next)


def error_page(request: Request, problem: ErrorDetail) -> Response:
    in_place = "hx-request" in request.headers
    signed_out = problem.status == HTTPStatus.UNAUTHORIZED
    if signed_out and request.headers.get("hx-trigger", "").startswith("live-"):
        return Response(status_code=_STOP_POLLING, headers={"HX-Reswap": "none"})
    if signed_out and not (in_place and request.method == "POST"):
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
        address = f"/sign-in?{urlencode({'next': wanted})}"
        return Response(headers={"HX-Redirect": address}) if in_place else RedirectResponse(address, 303)
    if in_place:
        # The page stays, and with it whatever was typed.
        notice = Notice("Your sign-in has ended." if signed_out else problem.message, is_problem=True)
        response = render("notice.html", problem.status, notice=notice, signed_out=signed_out)
        response.headers.update(
            {"HX-Retarget": "#notices", "HX-Reselect": "#notices", "HX-Push-Url": "false"}
        )
        return response
    caller = getattr(request.state, "caller", None)
    return render(
        "error.html",
        problem.status,
        request=caller and PageRequest(request, caller),
        heading=_HEADINGS.get(problem.status, "That did not work"),
        message=problem.message,
    )
