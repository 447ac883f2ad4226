"""Timing the work that a server does in the background."""

import re
from pathlib import Path
from time import perf_counter

from bench.timing import Finished


def scans(client, count, began):
    """The server scans when it starts, and again after a change."""

    def are_done(page):
        statuses = [run["status"] for run in page["items"]]
        assert set(statuses) <= {"waiting", "running", "completed"}, page
        return statuses.count("completed") >= count

    client.wait("/runs?task=scan", are_done)
    return finished(client, began)


def job(client, path, body, followed_at):
    """Start a task or an operation, and wait for its end. Its id is the output."""
    began = perf_counter()
    id = client.call(path, body)["id"]
    ended = client.wait(f"{followed_at}/{id}", lambda job: job.get("finished_at"))
    assert ended["status"] == "completed", ended
    return finished(client, began, id)


def finished(client, began, output=""):
    """The peak is the server's so far."""
    seconds = perf_counter() - began
    kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{client.pid}/status").read_text())[1]
    return Finished(seconds, int(kilobytes) * 1024, output)
