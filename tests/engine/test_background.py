"""Work on the second thread reports its errors, and stops when the caller cancels."""

import threading
import time

import pytest

from memtend.checks.context import Context
from memtend.engine.background import in_background


def test_an_error_reaches_the_caller():
    with in_background(lambda _: 1 / 0, Context()) as result, pytest.raises(ZeroDivisionError):
        result()


def test_progress_is_told_on_the_caller_s_thread_and_cancels_the_work():
    def endless(context):
        while True:
            context.progress("Reading", 1, 2)
            time.sleep(0.01)

    def cancel(doing, done, total):
        if doing == "Reading":
            raise InterruptedError(threading.get_ident())

    with (
        pytest.raises(InterruptedError) as raised,
        in_background(endless, Context(progress=cancel)) as result,
    ):
        result()
    assert raised.value.args == (threading.get_ident(),)
