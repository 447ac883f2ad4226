"""The server's log."""

import logging


class _Masking(logging.Formatter):
    """A traceback may quote a query's parameters."""

    def format(self, record: logging.LogRecord) -> str:
        from memtend.text.secrets import mask

        return mask(super().format(record))


def log_to_stderr() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Masking("%(asctime)s %(message)s"))
    logging.basicConfig(handlers=[handler])
