"""`echo` and `noise`."""

import pytest

from memtend.model.snapshot import Instructions
from tests.checks.scene import check, note

RULES = [
    Instructions(
        "AGENTS.md",
        "# Style\n\n- Answer in short paragraphs.\n- Never push to main. Run the tests with pytest.\n",
    )
]


def test_thirty_rewordings_of_one_instruction_are_one_finding():
    leads = [
        "Always",
        "The assistant should",
        "User wants the assistant to",
        "Remember to",
        "I must",
        "Please",
    ]
    rests = [
        "answer in short paragraphs.",
        "answer with short paragraphs",
        "keep answers in short paragraphs.",
        "write answers as short paragraphs.",
        "use short paragraphs in answers.",
    ]
    (finding,) = check("echo", *(f"{lead} {rest}" for lead in leads for rest in rests), instructions=RULES)
    assert len(finding.fix.retires) == 30
    assert finding.fix.safety == "review"
    assert "AGENTS.md" in finding.message


@pytest.mark.parametrize(
    "text",
    [
        "Assistant must never push directly to main.",
        "Project uses pnpm, not npm.",
        "According to the system prompt, use pnpm, not npm.",
        "I was told not to share customer data.",
        "Agent runs on a Mac mini and talks over Telegram.",
    ],
)
def test_an_echo_may_drop_markup_or_name_the_project(text):
    rules = [
        Instructions(
            "AGENTS.md",
            "- **Never** push directly to `main`.\n- Use pnpm, not npm.\n"
            "- Do not share customer data.\n- You run on a Mac mini and talk over Telegram.\n",
        )
    ]
    assert check("echo", text, instructions=rules)


@pytest.mark.parametrize(
    "memory",
    [
        "Answer in long paragraphs.",
        "Push to main.",
        "Run the tests with pytest -x, because the database fixture leaks after a failure.",
        "The main office is in Leeds.",
        note("Never push to main.", role="instruction"),
        note("Never push to main.", role="log"),
    ],
)
def test_what_is_no_echo(memory):
    assert check("echo", memory, instructions=RULES) == []


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("Format the code before pushing Go files.", "Format the code before pushing."),
        ("Authors should sign the commits.", "Authors must sign the commits."),
        ("## Mobile app\n\n- Indent with four spaces.", "Indent with four spaces."),
        ("# Never do this\n\n- Edit generated files.", "Edit generated files."),
        ("Use pnpm, not npm.", "Use npm, not pnpm."),
    ],
)
def test_a_memory_that_is_wider_or_firmer_than_its_rule_is_no_echo(rule, text):
    assert check("echo", text, instructions=[Instructions("AGENTS.md", rule)]) == []


@pytest.mark.parametrize(
    "text",
    [
        "HEARTBEAT_OK",
        "2026-03-01 09:30 Heartbeat check: nothing to report.",
        "Currently running the tests...",
        "Let me check the logs.",
        "The current time is 14:05 UTC.",
        "User said hello.",
        "TODO",
        "[Add your notes here]",
        "N/A",
        "Checked inbox, nothing urgent.",
        "No new facts were shared in this conversation.",
        "Hello! How can I help you today?",
        "The assistant greeted the user and offered to help.",
        "Step 3 of 7 complete.",
        "Running npm install…",
        "Still waiting on the test run.",
        "_Nothing here yet._",
    ],
)
def test_noise(text):
    (finding,) = check("noise", text, text)
    assert (len(finding.fix.retires), finding.fix.safety) == (2, "review")


@pytest.mark.parametrize(
    "memory",
    [
        "The heartbeat runs every 30 seconds.",
        "Reply HEARTBEAT_OK when nothing needs attention.",
        "TODO: rotate the signing key",
        "Currently running Postgres 16.",
        "User is currently reading Middlemarch.",
        "User is currently looking into mortgages.",
        "Let me review migrations before they run.",
        "Let me approve every deploy.",
        "Permission denied (publickey) is fixed by ssh-add.",
        "Check email hourly.",
        "Store nothing from this conversation.",
        "No new tasks on Friday.",
        "Memory is stored in the session.",
        "User asked for help with taxes.",
        "Heartbeat: 72",
        "Running Node.js",
        note("Still alive", scope="Old oak"),
        note("None", heading=("Known issues",)),
        note("HEARTBEAT_OK", role="log"),
    ],
)
def test_what_is_not_noise(memory):
    assert check("noise", memory) == []


@pytest.mark.parametrize(
    "text",
    ["Error: connect ECONNREFUSED 10.0.0.7:6379", 'Sender (untrusted metadata): {"label": "Al", "id": "71"}'],
)
def test_a_machines_output_is_noise_in_a_log_too(text):
    assert check("noise", note(text, role="log"))
