"""The CPU count and memory available to this process, within the limits of its Linux cgroups."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil


def get_cpu_count(root: Path = Path("/")) -> int:
    """Return the number of usable CPUs, at least 1. `root` is the root of the file system."""
    quotas = [
        *_read_limits(root, "", "cpu.max"),
        *_read_limits(root, "cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us"),
    ]
    cpu_counts = (quota // period for quota, period in quotas)
    return max(min([os.process_cpu_count() or 1, *cpu_counts]), 1)


def get_memory_bytes(root: Path = Path("/")) -> int:
    """Return the size of the usable memory. `root` is the root of the file system."""
    limits = [
        *_read_limits(root, "", "memory.max"),
        *_read_limits(root, "memory", "memory.limit_in_bytes"),
    ]
    return min([psutil.virtual_memory().total, *(limit for [limit] in limits)])


def _read_limits(root: Path, controller: str, *file_names: str) -> Iterator[list[int]]:
    """Yield the integers in `file_names`, for each cgroup of `controller` that sets a limit.

    A cgroup with no limit lacks the files, or has "max" (v2) or -1 (v1) in them.
    """
    for directory in _find_cgroup_directories(root, controller):
        with suppress(OSError, ValueError):
            fields = b" ".join((directory / name).read_bytes() for name in file_names).split()
            values = [int(field) for field in fields]
            if min(values) > 0:
                yield values


def _find_cgroup_directories(root: Path, controller: str) -> Iterator[Path]:
    """Yield the directories of this process's cgroup and of its ancestors.

    `controller` names a cgroup v1 controller, or is "" for the unified hierarchy of cgroup v2.
    """
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text("utf-8").splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                cgroup = PurePosixPath(path.lstrip("/"))
                for ancestor in cgroup, *cgroup.parents:
                    yield root / "sys/fs/cgroup" / controller / ancestor
