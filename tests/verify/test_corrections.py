"""A correction changes what the evidence refutes, and keeps the rest."""

import pytest

from memtend.tasks.verify.corrections import correction_fault

QUEUE = ["mail queue.put(message)"]


@pytest.mark.parametrize(
    ("old", "new", "absent"),
    [
        ("Mail is sent synchronously.", "Mail goes through a queue.", []),
        ("Mail is sent through Celery.", "Mail goes through a queue.", []),
        ("Mail is tried 3 times, on port 25.", "Mail is tried 5 times, on port 25.", []),
        ("[ ] Put mail in a queue", "[x] Put mail in a queue", []),
        ("Call `send_now` for mail.", "Call `enqueue` for mail.", []),
        ("Mail is sent at once. Ask before changing it.", "Ask before changing it.", []),
        ("`send_now` waits 30 s. Dana owns the templates.", "Dana owns the templates.", ["send_now"]),
        ("Senders: `smtp_out`, `fax_out`, `sms_out`", "Senders: `smtp_out`, `sms_out`", ["fax_out"]),
    ],
)
def test_a_narrow_correction_is_taken(old, new, absent):
    assert correction_fault(old, new, QUEUE, absent) == ""


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        (
            "Mail is sent at once. Ask before changing templates.",
            "Mail is queued. A worker drains it.",
            "Ask",
        ),
        ("Mail is sent at once, and Dana owns the account.", "Mail goes through a queue.", "Dana"),
        ("Mail is sent at once on port 8025.", "Mail is sent by `queue.put`.", "8025"),
        ("Mail is sent at once by `smtp_out`.", "Mail is sent later.", "smtp_out"),
        ("Mail is tried 3 times, on port 25.", "Mail is tried 5 times, on a port.", "25"),
        ("```\nmake mail\n```", "Run make post", "code block"),
    ],
)
def test_one_that_drops_another_fact_is_not(old, new, dropped):
    assert dropped in correction_fault(old, new, QUEUE, [])
