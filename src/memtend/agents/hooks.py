"""Answers an agent's hook events."""

import json
import subprocess
import sys
from contextlib import chdir, closing
from pathlib import Path
from typing import Any

from memtend.agents.events import ENDS, STARTS, concerns_memory
from memtend.agents.profiles import AgentProfile
from memtend.history.shown import ShownFindings
from memtend.model.digest import digest
from memtend.service.settings import load_settings

_REFRESH = "memtend_refresh"  # marks the event that the background process is given


def respond(profile: AgentProfile, event: dict[str, Any]) -> dict[str, Any]:
    """The JSON to print; empty for silence."""
    name = event.get("hook_event_name")
    with chdir(event.get("cwd") or "."):
        if name in (profile.before_tool, profile.after_tool) and concerns_memory(event):
            return _on_write(profile, event)
        if name not in (STARTS, ENDS):
            return {}
        from memtend.service import session_news

        session = session_news.AgentSession(profile.name)
        if event.get(_REFRESH):
            session.refresh()
            return {}
        try:
            for_agent, for_user = session.news() if name == STARTS else ("", "")
        finally:
            _refresh_later(profile)
    return _context(name, for_agent) | ({"systemMessage": for_user} if for_user else {})


def _on_write(profile: AgentProfile, event: dict[str, Any]) -> dict[str, Any]:
    name, call = (
        event["hook_event_name"],
        digest(event.get("session_id"), event["tool_input"].get("file_path")),
    )
    with closing(ShownFindings(Path(load_settings().home))) as shown:
        if name == profile.after_tool:
            kept = shown.get("remarks", [call]).get(call, b"")
            shown.put("remarks", {call: b""} if kept else {})
            return _context(name, "" if (event.get("tool_response") or {}).get("error") else kept.decode())
        from memtend.agents.writes import current_text, texts_after
        from memtend.service.write_guard import review_write

        reviews = [
            review_write(profile.name, path, current_text(path), text)
            for path, text in texts_after(event.get("tool_name", ""), event["tool_input"])
        ]
        if reasons := [reason for review in reviews for reason in review.refusals]:
            return profile.refusal(
                "\n".join(["memtend refused this write, and nothing was written.", *reasons])
            )
        remarks = "\n".join(remark for review in reviews for remark in review.remarks)
        if not profile.after_tool:
            return _context(name, remarks)
        shown.put("remarks", {call: remarks.encode()} if remarks else {})
    return {}


def _context(event_name: str, text: str) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event_name, "additionalContext": text}} if text else {}


def _refresh_later(profile: AgentProfile) -> None:
    """The process outlives the hook. With -P, it imports nothing from the project that it starts in."""
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "memtend", "hook", profile.name],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(json.dumps({"hook_event_name": ENDS, _REFRESH: True}).encode())
