"""Reading pages and sending their forms without a browser, which is many times quicker."""

import html
import re
from contextlib import contextmanager
from threading import Event, Thread

from memtend.service.tasks import Tasks


def words(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


class Visitor:
    def __init__(self, server, role="owner"):
        self.client = server.client(role)

    def open(self, path):
        """The page's text."""
        self.path, self.response = path, self.client.get(path)
        return words(re.search(r'(?s)<main.*(?=<dialog id="keys")', self.response.text)[0])

    def press(self, name, **typed):
        """Send the first form with such a button, as it was drawn. Give the text of the page that follows."""
        for action, form in re.findall(
            r'(?s)<form method="post" action="(.*?)"(.*?)</form>', self.response.text
        ):
            for attributes, label in re.findall(r"(?s)<button(.*?)>(.*?)</button>", form):
                if name in words(label) and 'type="button"' not in attributes:
                    fields = re.findall(r'<input[^>]* name="(\w+)" value="(.*?)"', form)
                    fields += re.findall(r'(?s)<textarea name="(\w+)".*?>(.*?)</textarea>', form)
                    fields += re.findall(r'name="(\w+)" value="(.*?)"', attributes)
                    return self.send(
                        html.unescape(action), **{k: html.unescape(v) for k, v in fields} | typed
                    )
        raise AssertionError(f"{self.path} has no button {name}.")

    def send(self, action, **fields):
        headers = {"Referer": self.path, "HX-Request": "true"}
        answer = self.client.post(action, data=fields, headers=headers)
        return self.open(answer.headers["location"]) if answer.is_redirect else words(answer.text)


@contextmanager
def scanning(server):
    """A scan that hangs until the block ends."""
    begun, may_end = Event(), Event()

    def hang(*_):
        begun.set()
        may_end.wait(60)

    thread = Thread(target=Tasks(server.maintenance).run, args=("scan",), kwargs={"progress": hang})
    thread.start()
    try:
        assert begun.wait(60)
        yield
    finally:
        may_end.set()
        thread.join()
