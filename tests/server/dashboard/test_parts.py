from datetime import date

from memtend.model.tasks import FindingsOnDay
from memtend.server.dashboard.charts import findings_chart
from memtend.server.dashboard.word_diff import marked


def test_only_the_differing_words_are_marked():
    assert marked("Take 5.5 mg daily.", "take 50 mg daily") == [
        ("Take ", False),
        ("5.5", True),
        (" mg daily.", False),
    ]


def test_a_day_without_a_scan_counts_as_the_last_with_one():
    days = [date(2026, 3, day) for day in (1, 2, 3)]
    chart = findings_chart([FindingsOnDay(days[1], 1, 2, 8)], days)
    assert chart.top == 20
    assert chart.tips == ["no scan yet", *["1 urgent, 2 to look at, 8 minor"] * 2]


def test_a_step_never_leads_to_another_site(server):
    memory = server.store.remember("The build takes a while.")
    answer = server.client("owner").post(
        f"/memories/{memory.id}/forget", headers={"Referer": f"{server.url}//example.invalid/page?a=1"}
    )
    assert answer.headers["location"] == "/example.invalid/page?a=1"
