"""Names for the temporary files of atomic writes, and deletion of stale ones."""

import os
import re
import secrets
import socket
import time
import zlib
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import psutil

_TEMPORARY_NAME_REGEX = re.compile(
    r"\.sparse-life-(?:(?P<host>\w{8})-(?P<pid>\d{1,10})-)?\w{8}\.tmp"
)
_HOST_ID = f"{zlib.crc32(socket.gethostname().encode(errors='replace')):08x}"
_STALE_AGE_SECONDS = 24 * 3600  # Another host's PID cannot be checked, so age decides.
_CLEANUP_INTERVAL_SECONDS = 60


def create_temporary_path(directory: Path) -> Path:
    """Return a path in `directory` that contains the host id, the PID and a random token.

    Also delete stale temporary files there, at most once per `_CLEANUP_INTERVAL_SECONDS`.
    """
    _delete_stale_files(directory, int(time.time() // _CLEANUP_INTERVAL_SECONDS))
    return directory / f".sparse-life-{_HOST_ID}-{os.getpid()}-{secrets.token_hex(4)}.tmp"


@lru_cache(maxsize=64)
def _delete_stale_files(directory: Path, interval_index: int) -> None:
    """Delete the temporary files of killed processes. The cache runs this once per interval."""
    for path in directory.glob(".sparse-life-*.tmp"):
        with suppress(OSError, OverflowError):
            if name_match := _TEMPORARY_NAME_REGEX.fullmatch(path.name):
                is_expired = time.time() - path.stat().st_mtime > _STALE_AGE_SECONDS
                is_local_host = name_match["host"] == _HOST_ID
                if is_expired or (is_local_host and not psutil.pid_exists(int(name_match["pid"]))):
                    path.unlink()
