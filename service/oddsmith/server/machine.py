"""What the machine, or the container, really allows."""

import os
import resource
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from pathlib import Path

SHARED_MEMORY = "/dev/shm"
_ENOUGH_FILES = 65_536


def allowed_cpus(root: Path = Path("/")) -> int:
    """The CPUs that this process may run on, or its control group's quota where that is less."""
    visible = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([visible, *map(ceil, _quotas(root))]))


def _quotas(root: Path) -> Iterator[float]:
    """The quota of each control group above this process, in CPUs, for cgroup v2 and v1."""
    groups = [Path()]
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            group = Path(path.lstrip("/"))
            groups += [group, *group.parents]
    for group in groups:
        new, old = root / "sys/fs/cgroup" / group, root / "sys/fs/cgroup/cpu" / group
        text = (
            _text(new / "cpu.max") or f"{_text(old / 'cpu.cfs_quota_us')} {_text(old / 'cpu.cfs_period_us')}"
        )
        quota, _, period = text.partition(" ")
        if quota.isdecimal() and period.isdecimal():
            yield int(quota) / int(period)


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def temporary_folder() -> str:
    """Where temporary files can go. On a read-only root, that may be shared memory alone."""
    try:
        return tempfile.gettempdir()
    except FileNotFoundError:
        if os.access(SHARED_MEMORY, os.W_OK):
            return SHARED_MEMORY
        raise


def allow_many_files() -> None:
    """Lift the customary soft limit of 1,024 open files, which is below the limit on connections."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _ENOUGH_FILES if hard == resource.RLIM_INFINITY else min(hard, _ENOUGH_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def limit_growth(more_bytes: int) -> None:
    """Make allocations fail once this process has grown by so much. Linux alone can enforce it."""
    if pages := _text(Path("/proc/self/statm")).split():
        most = int(pages[5]) * resource.getpagesize() + more_bytes
        with suppress(ValueError):  # a lower limit is in force already
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
