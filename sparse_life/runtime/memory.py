"""The memory limit, and the accounting of the node store and the engines against it."""

import ctypes
import os
import re
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

from ..errors import ArgumentError, MemoryLimitError, ParseError, quote_text
from ..values.formatters import format_integer
from ..values.limits import MAX_MEMORY_MB, MIN_MEMORY_MB
from ..values.validation import IntegerLike, validate_integer
from .fork_safety import register_fork_lock
from .progress import run_checkpoint
from .system_resources import get_memory_bytes

MEGABYTE = 1 << 20
_MAX_DEFAULT_LIMIT_MB = 4096
DEFAULT_LIMIT_MB = max(
    min(get_memory_bytes() // MEGABYTE // 4, _MAX_DEFAULT_LIMIT_MB), MIN_MEMORY_MB
)

# Fractions of the limit. They sum to more than 1, and the store and the engines compete for the
# overlap.
_MAX_STORE_FRACTION = 0.78
# For all engines together. The remainder is for their cells as quadtrees.
_MAX_ENGINE_FRACTION = 0.6
# If only one thread has engines, they may use this fraction even if the store exceeds the
# remainder, because the store cannot always shrink.
_MIN_SINGLE_ENGINE_FRACTION = 0.35

# No thread waits for the memory of an engine that is idle for this long.
_IDLE_TIMEOUT_SECONDS = 2.0
_POLL_INTERVAL_SECONDS = 0.005

_malloc_trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if os.name == "posix" else None
_can_exceed_limit = ContextVar("can_exceed_limit", default=False)


class MemoryBudget:
    """The memory limit of this process, and the bytes in use by the store and the engines."""

    def __init__(self) -> None:
        self.limit_bytes = DEFAULT_LIMIT_MB * MEGABYTE
        self.store_bytes = 0
        self._pool_count = 0
        self.shrink_store: Callable[[], None] = lambda: None
        self.lock = threading.Lock()
        self.reservation_refs: set[weakref.ref[MemoryReservation]] = set()

    @property
    def reservations(self) -> list[MemoryReservation]:
        return [
            reservation
            for reference in self.reservation_refs.copy()
            if (reservation := reference())
        ]

    @property
    def used_bytes(self) -> int:
        return self.store_bytes + sum(
            reservation.reserved_bytes for reservation in self.reservations
        )

    @property
    def max_store_bytes(self) -> int:
        unreserved_bytes = self.limit_bytes - sum(
            reservation.reserved_bytes for reservation in self.reservations
        )
        min_bytes = int(self.limit_bytes * (1 - _MAX_ENGINE_FRACTION))
        max_fraction = 1 - _MIN_SINGLE_ENGINE_FRACTION if self._pool_count else _MAX_STORE_FRACTION
        return max(min(int(self.limit_bytes * max_fraction), unreserved_bytes), min_bytes)

    @contextmanager
    def reserve_engine_memory(self) -> Iterator[None]:
        """Within this context, lower `max_store_bytes` to leave memory for concurrent engines."""
        with self.lock:
            self._pool_count += 1
        try:
            yield
        finally:
            with self.lock:
                self._pool_count -= 1

    @property
    def max_engine_bytes(self) -> int:
        """The maximum total of all engines' reservations while the store is small."""
        return int(self.limit_bytes * _MAX_ENGINE_FRACTION)

    def trim_heap(self) -> None:
        """If `used_bytes` exceeds half the limit, make glibc return freed memory to the system."""
        if _malloc_trim and self.used_bytes > self.limit_bytes // 2:
            _malloc_trim(0)

    def create_limit_error(self, message_suffix: str = "") -> MemoryLimitError:
        limit_mb = self.limit_bytes // MEGABYTE
        return MemoryLimitError(
            f"the pattern does not fit in the memory limit of {limit_mb:,} MB{message_suffix}"
        )


memory_budget = MemoryBudget()
register_fork_lock(memory_budget.lock)


class MemoryReservation:
    """The working memory of one engine, which is released when this object is deallocated."""

    def __init__(self) -> None:
        self.reserved_bytes = 0
        self._is_waiting = False
        self.record_activity()
        memory_budget.reservation_refs.add(
            weakref.ref(self, memory_budget.reservation_refs.discard)
        )

    def record_activity(self) -> None:
        """Record that the calling thread is running the engine, so that other threads wait."""
        self._thread_id = threading.get_ident()
        self._last_activity_time = time.perf_counter()

    @property
    def available_bytes(self) -> int:
        """The maximum value that `reserved_bytes` could currently have."""
        other_reservations = [
            reservation
            for reservation in memory_budget.reservations
            if reservation.reserved_bytes and reservation is not self
        ]
        total_engine_bytes = min(
            memory_budget.max_engine_bytes, memory_budget.limit_bytes - memory_budget.store_bytes
        )
        is_only_thread = all(
            reservation._thread_id == self._thread_id for reservation in other_reservations
        )
        min_bytes = (
            int(memory_budget.limit_bytes * _MIN_SINGLE_ENGINE_FRACTION) if is_only_thread else 0
        )
        return max(
            total_engine_bytes
            - sum(reservation.reserved_bytes for reservation in other_reservations),
            min_bytes,
        )

    def reserve_bytes(self, min_bytes: int, requested_bytes: int) -> int:
        """Set `reserved_bytes` to a value from `min_bytes` to `requested_bytes`, and return it.

        If engines on other threads hold the memory, block until they release it. If waiting cannot
        free enough, raise MemoryLimitError.
        """
        try:
            while not self._try_reserve_bytes(min_bytes, requested_bytes):
                run_checkpoint()
                time.sleep(_POLL_INTERVAL_SECONDS)
        finally:
            self._is_waiting = False
            self.record_activity()
        memory_budget.trim_heap()
        return self.reserved_bytes

    def _try_reserve_bytes(self, min_bytes: int, requested_bytes: int) -> bool:
        with memory_budget.lock:
            other_reservations = [
                reservation for reservation in memory_budget.reservations if reservation is not self
            ]
            is_first_attempt = not self.reserved_bytes and not self._is_waiting
            must_queue = is_first_attempt and any(
                reservation._is_waiting for reservation in other_reservations
            )
            if (available_bytes := self.available_bytes) >= min_bytes and not must_queue:
                self.reserved_bytes = min(requested_bytes, available_bytes)
                return True
            may_become_available = min_bytes <= memory_budget.max_engine_bytes and any(
                reservation._is_active_on_other_thread() for reservation in other_reservations
            )
            if not (must_queue or may_become_available):
                self._is_waiting = False
                raise memory_budget.create_limit_error()
            self._is_waiting = True
            return False

    def _is_active_on_other_thread(self) -> bool:
        is_recent = time.perf_counter() - self._last_activity_time < _IDLE_TIMEOUT_SECONDS
        is_other_thread = self._thread_id != threading.get_ident()
        return bool(self.reserved_bytes) and is_recent and is_other_thread and not self._is_waiting


def suspend_memory_limit() -> AbstractContextManager[object]:
    """Within this context, allow the store to exceed the memory limit, as saving may require."""
    return _can_exceed_limit.set(True)


def can_exceed_limit() -> bool:
    return _can_exceed_limit.get()


def set_memory_limit(megabytes: IntegerLike) -> None:
    """Set the limit on the total memory of all engines in this process.

    The default is a quarter of the memory of the computer or its container, and at most 4,096 MB.
    With a lower limit, long jumps are slower but give the same cells. If current usage exceeds the
    new limit, cached results are released where possible.

    Args:
        megabytes: The limit in MB, at least 64.

    Raises:
        ArgumentError: `megabytes` is not an integer, or is out of range.
    """
    memory_budget.limit_bytes = validate_memory_limit(megabytes) * MEGABYTE
    if memory_budget.used_bytes > memory_budget.limit_bytes:
        memory_budget.shrink_store()


def validate_memory_limit(megabytes: IntegerLike) -> int:
    megabytes = validate_integer(megabytes, "the memory limit")
    if not MIN_MEMORY_MB <= megabytes <= MAX_MEMORY_MB:
        raise ArgumentError(
            f"the memory limit must be at least {MIN_MEMORY_MB} MB and at most"
            f" {MAX_MEMORY_MB:,} MB, got {format_integer(megabytes)}"
        )
    return megabytes


def parse_memory_limit(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,12}) *(mb|gb|)", text.strip().lower().replace(",", ""))
    if not match:
        raise ParseError(f"{quote_text(text)} is not an amount of memory such as 512 or 2 GB")
    return validate_memory_limit(int(match[1]) * (1024 if match[2] == "gb" else 1))
