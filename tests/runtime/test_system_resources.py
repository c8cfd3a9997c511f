"""CPU and memory limits, read from cgroup directories that the tests create."""

import os

import psutil
import pytest

from sparse_life.runtime.system_resources import get_cpu_count, get_memory_bytes


def write_cgroups(root, membership, files):
    contents = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (contents | {"proc/self/cgroup": membership}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{text}\n")


def make_v1_quota(directory, quota):
    return {f"{directory}/cpu.cfs_quota_us": quota, f"{directory}/cpu.cfs_period_us": 100_000}


@pytest.fixture(autouse=True)
def _set_cpu_count(monkeypatch):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)


def test_resources_are_unlimited_without_cgroups(tmp_path):
    assert get_cpu_count(tmp_path) == 64
    assert get_memory_bytes(tmp_path) == psutil.virtual_memory().total


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "350000 100000"}, 3),
        ("0::/", {"cpu.max": "50000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/", {"cpu.max": ""}, 64),
        ("0::/jobs/7", {"jobs/7/cpu.max": "400000 100000"}, 4),
        ("0::/jobs/7", {"jobs/cpu.max": "200000 100000", "jobs/7/cpu.max": "400000 100000"}, 2),
        ("0::/jobs/7", {"jobs/8/cpu.max": "200000 100000"}, 64),
        ("5:cpuset:/\n4:cpu,cpuacct:/jobs/7\n0::/", make_v1_quota("cpu/jobs", 500_000), 5),
        ("4:cpu,cpuacct:/docker/1", make_v1_quota("cpu", 200_000), 2),
        ("4:cpu,cpuacct:/", make_v1_quota("cpu", -1), 64),
    ],
)
def test_cpu_count_is_the_minimum_quota(tmp_path, membership, files, expected):
    write_cgroups(tmp_path, membership, files)
    assert get_cpu_count(tmp_path) == expected


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/", {"memory.max": "300000000"}),
        ("0::/jobs/7", {"jobs/memory.max": "300000000", "jobs/7/memory.max": "max"}),
        ("0::/jobs/7", {"jobs/memory.max": "400000000", "jobs/7/memory.max": "300000000"}),
        ("4:cpu,memory:/docker/1", {"memory/memory.limit_in_bytes": "300000000"}),
    ],
)
def test_memory_is_the_minimum_limit(tmp_path, membership, files):
    write_cgroups(tmp_path, membership, files)
    assert get_memory_bytes(tmp_path) == 300_000_000
