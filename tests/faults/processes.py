"""Forked children: they start warm, and can be killed, capped or robbed of their rights."""

import os
import pickle
import re
import signal
import sys
import traceback
from pathlib import Path

import pytest

FORKS = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning"),
]
_PATIENCE_SECONDS = 300


class Child:
    """Runs `work(tell)`. The parent must have no database open, since a connection cannot cross a fork."""

    def __init__(self, work):
        reading, writing = os.pipe()
        self.pid = os.fork()
        if not self.pid:
            try:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(_PATIENCE_SECONDS)
                work(lambda message: os.write(writing, pickle.dumps(message)))
                os._exit(0)
            finally:
                os.write(writing, pickle.dumps(AssertionError(traceback.format_exc())))
                os._exit(1)
        os.close(writing)
        self._pipe = os.fdopen(reading, "rb")

    def hear(self):
        message = pickle.load(self._pipe)
        if isinstance(message, AssertionError):
            raise message
        return message

    def finish(self, *, kill=False):
        """What else it told before it ended."""
        if kill:
            os.kill(self.pid, signal.SIGKILL)
        told = []
        try:
            while self._pipe.peek(1):
                told.append(self.hear())
        finally:
            self._pipe.close()
            code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        assert code == 0 or (kill and code == -signal.SIGKILL), f"The child ended with {code}."
        return told


def apart(work):
    """The result of `work()` in a process of its own."""
    [result] = Child(lambda tell: tell(work())).finish()
    return result


def capped(work, *, seconds, megabytes=1_000):
    """`apart`, with so much processor time and, on Linux, so much more memory than it starts with."""
    import resource

    def within_caps():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
        if sys.platform == "linux":
            held = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10
            resource.setrlimit(resource.RLIMIT_DATA, (held + (megabytes << 20),) * 2)
        return work()

    return apart(within_caps)
