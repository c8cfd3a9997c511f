"""Detects whether a document's file has changed since the document last read or wrote it.

Files are compared by content digest, so a new timestamp alone is not a change.
"""

import hashlib
import stat
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_DIGEST_CACHE_SIZE = 256


class FileStatus(Enum):
    UNCHANGED = "unchanged"
    CHANGED = "changed"
    DELETED = "deleted"
    UNKNOWN = "unknown"  # The file is unreadable, or no digest was recorded for it.

    @property
    def is_outdated(self) -> bool:
        """True if the file is known to differ from what the document last read or wrote."""
        return self in (FileStatus.CHANGED, FileStatus.DELETED)


class FileCheck(NamedTuple):
    """The result of comparing the file at `path` with `expected_digest`."""

    path: Path
    expected_digest: str | None
    actual_digest: str | None
    status: FileStatus


def compute_digest(path: Path) -> str:
    """Return the hexadecimal SHA-256 digest of the file at `path`. Raise OSError on failure."""
    if not stat.S_ISREG(path.stat().st_mode):  # Opening a FIFO would block.
        raise OSError(f"{path.name} is not a regular file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_digest(path: Path) -> str | None:
    """Return the digest of the file at `path`, or None if it cannot be read."""
    return check_file(path, None).actual_digest


def check_file(path: Path, expected_digest: str | None, *, use_cache: bool = False) -> FileCheck:
    """Compare the file at `path` with `expected_digest`.

    With `use_cache`, the file is hashed only if its metadata has changed. That can miss a write
    within the file system's timestamp resolution, so it must not be used before overwriting.
    """
    try:
        digest = (
            _get_cached_digest(path, _read_metadata(path)) if use_cache else compute_digest(path)
        )
    except FileNotFoundError, NotADirectoryError:
        return FileCheck(path, expected_digest, None, FileStatus.DELETED)
    except OSError:
        return FileCheck(path, expected_digest, None, FileStatus.UNKNOWN)
    if expected_digest is None:
        return FileCheck(path, expected_digest, digest, FileStatus.UNKNOWN)
    status = FileStatus.UNCHANGED if digest == expected_digest else FileStatus.CHANGED
    return FileCheck(path, expected_digest, digest, status)


def _read_metadata(path: Path) -> tuple[int, ...]:
    metadata = path.stat()
    return metadata.st_ino, metadata.st_size, metadata.st_mtime_ns, metadata.st_ctime_ns


@lru_cache(maxsize=_DIGEST_CACHE_SIZE)
def _get_cached_digest(path: Path, metadata: tuple[int, ...]) -> str:
    """Return the digest of `path`. `metadata` is used only as part of the cache key."""
    return compute_digest(path)
