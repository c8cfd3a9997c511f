"""Logging of failures and cancellations. Nothing is output unless the program adds a handler."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from ..errors import SparseLifeError, escape_unprintable
from .progress import CancelledError

package_logger = logging.getLogger("sparse_life")
package_logger.addHandler(logging.NullHandler())

_EXPECTED_ERRORS = SparseLifeError, OSError, MemoryError
_MAX_MESSAGE_LENGTH = 2000


def get_logger(module_name: str) -> logging.Logger:
    """Return a descendant of `package_logger`, whose NullHandler keeps warnings off stderr."""
    return logging.getLogger(module_name)


def format_error_message(error: BaseException) -> str:
    """Return a user-facing message for `error`."""
    if isinstance(error, SparseLifeError | OSError):
        return str(error)
    if isinstance(error, CancelledError):
        return "it was cancelled"
    if isinstance(error, MemoryError):
        return "the computer is out of memory"
    return f"an internal error in Sparse Life ({error!r})"


def log_error(
    logger: logging.Logger, label: str, error: BaseException, *, is_frequent: bool = False
) -> None:
    """Log that the operation `label` raised `error`.

    A cancellation is logged at INFO and an expected failure at WARNING, or both at DEBUG if
    `is_frequent`. An internal error is always logged at ERROR, with its traceback.
    """
    label = escape_unprintable(label)
    message = escape_unprintable(format_error_message(error)[:_MAX_MESSAGE_LENGTH])
    if isinstance(error, CancelledError):
        logger.log(logging.DEBUG if is_frequent else logging.INFO, "%s: %s", label, message)
    elif isinstance(error, _EXPECTED_ERRORS):
        logger.log(logging.DEBUG if is_frequent else logging.WARNING, "%s: %s", label, message)
    else:
        logger.error("%s: %s", label, message, exc_info=error)


@contextmanager
def suppress_and_log(logger: logging.Logger, label: str) -> Iterator[None]:
    """Suppress a SparseLifeError or an OSError, and log it as a failure of `label`."""
    try:
        yield
    except (SparseLifeError, OSError) as error:
        log_error(logger, label, error)
