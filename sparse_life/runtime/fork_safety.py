"""Fork safety for locks: `os.fork` copies a lock, but not the thread that holds it."""

import os
from typing import Any


def register_fork_lock(lock: Any) -> None:
    """Hold `lock` across every fork. Locks are acquired in reverse order of registration."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )
