"""What differs between the agents' hooks."""

from typing import Any

from msgspec import Struct

from memtend.agents.events import ENDS, STARTS
from memtend.model.suggestions import unknown

_TIMEOUT_SECONDS = 30
_LAST_SECONDS = 3  # the most that Codex allows at the end of a session


class AgentProfile(Struct, frozen=True):
    name: str
    settings_file: str
    write_tools: str  # a matcher
    before_tool: str = "PreToolUse"
    after_tool: str = ""  # the event for remarks, if the one before a write can only refuse
    second: int = 1  # in the unit of its timeouts
    next_step: str = ""

    def hooks(self, command: str) -> dict[str, dict[str, Any]]:
        """The entry to add to each event's list."""

        def running(seconds: int) -> dict[str, Any]:
            return {"hooks": [{"type": "command", "command": command, "timeout": seconds * self.second}]}

        writing = {"matcher": self.write_tools, **running(_TIMEOUT_SECONDS)}
        writes = dict.fromkeys(filter(None, (self.before_tool, self.after_tool)), writing)
        return {STARTS: running(_TIMEOUT_SECONDS), **writes, ENDS: running(_LAST_SECONDS)}

    def refusal(self, reason: str) -> dict[str, Any]:
        if self.after_tool:
            return {"decision": "deny", "reason": reason}
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": self.before_tool, **decision}}


PROFILES = {
    profile.name: profile
    for profile in (
        AgentProfile("claude-code", "settings.json", "Write|Edit|MultiEdit"),
        AgentProfile(
            "codex",
            "hooks.json",
            "^apply_patch$",
            next_step="Codex skips new hooks until you trust them: type /hooks in Codex.",
        ),
        AgentProfile(
            "gemini",
            "settings.json",
            "^(write_file|replace|save_memory)$",
            before_tool="BeforeTool",
            after_tool="AfterTool",
            second=1000,
        ),
    )
}


def profile_of(agent: str) -> AgentProfile:
    if agent not in PROFILES:
        raise unknown("agent", agent, PROFILES)
    return PROFILES[agent]
