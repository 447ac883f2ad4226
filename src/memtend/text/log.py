"""memtend's log. A message may quote a memory, and a traceback a query's parameters, so both are masked."""

import logging


def _mask(record: logging.LogRecord) -> bool:
    from memtend.text.masking import masked_error

    record.msg, record.args = masked_error(record.getMessage()), None
    if record.exc_info:
        record.exc_text = masked_error(logging.Formatter().formatException(record.exc_info))
        record.exc_info = None
    return True


# On the logger, so that it also covers the handlers of a program that uses memtend as a library.
log = logging.getLogger("memtend")
log.addFilter(_mask)


def log_to_stderr(*, verbose: bool = False) -> None:
    """For commands that keep running. The handler also masks what libraries log."""
    handler = logging.StreamHandler()
    handler.addFilter(_mask)
    logging.basicConfig(format="%(asctime)s %(message)s", handlers=[handler])
    if verbose:
        log.setLevel(logging.INFO)
