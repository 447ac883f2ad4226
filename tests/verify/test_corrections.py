"""A correction changes what the evidence refutes, and keeps the rest."""

import pytest

from memtend.tasks.verify.corrections import correction_fault

QUEUE = ["mail queue.put(message)"]
FAX = "# The old way\n@retried\ndef send_fax(self):\n    page = render(LETTER_SIZE)\n\n    dial(page, 30)\n\n"
POST = "# By post\nstamp = buy_stamp(weight)\n"
KEPT = "check(message)\n"


def code(*parts):
    return f"```python\n{''.join(parts)}```"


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
        ("**Session Store**: Acme Cache (free tier)", "**Session Store**: Postgres", []),
        ("**Session Store**: Acme Cache (free tier, REST API)", "**Session Store**: Postgres", []),
        (
            "It gives 400 for bad input, 410 for old links.",
            "It gives 400 for bad input, 400 for old links.",
            [],
        ),
        ("For the values, ask `mailer show config`.", "For the values, ask `dump_all`.", []),
        (code(FAX, POST), code(POST), ["send_fax"]),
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
        ("**Session Store**: Acme Cache, owned by Dana", "**Session Store**: Postgres", "Dana"),
        ("**Session Store**: Acme Cache, wiped nightly", "**Session Store**: Postgres", "nightly"),
        ("**Session Store**: Acme Cache (ask Dana first)", "**Session Store**: Postgres", "Dana"),
        ("**Session Store**: Acme Cache (port 7000)", "**Session Store**: Postgres", "7000"),
        ("**Session Store**: Acme Cache and Redis", "**Session Store**: Postgres", "Redis"),
        (
            "It gives 400 for bad input, 410 for old links.",
            "It gives 400 for bad input and old links.",
            "410",
        ),
    ],
)
def test_one_that_drops_another_fact_is_not(old, new, dropped):
    assert dropped in correction_fault(old, new, QUEUE, [])


def test_what_follows_a_deleted_function_must_stay_and_is_all_listed():
    fault = correction_fault(code(FAX, POST, KEPT), code(KEPT), ["send_fax"], ["send_fax"])
    assert 'drops "# By post", "stamp = buy_stamp(weight)". ' in fault


def test_a_name_of_several_words_is_listed_once():
    old = "For all of the settings that are in force, just ask `mailer show config` or `dump_all`."
    fault = correction_fault(old, "For all of the settings that are in force, just ask.", QUEUE, [])
    assert "each of: mailer show config, dump_all. " in fault
