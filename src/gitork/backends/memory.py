"""How many agents' programs this machine can run at once."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitork.size_limits import MEGABYTE

_MOST_AGENTS = 32
_AGENT_BYTES = 140 * MEGABYTE
_SHARE_FOR_AGENTS = 0.5  # the rest is for the programs that they start, and for the user's own
# For cgroups v2 (which names no controller) and v1: the folder, limit, use, and cache in that use.
_CGROUP_FILES = {
    "": ("", "memory.max", "memory.current", "inactive_file"),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def agents_that_fit(root: Path = Path("/")) -> int:
    free = min([_free_on_the_machine(root), *_free_in_cgroups(root)])
    return max(min(int(free * _SHARE_FOR_AGENTS / _AGENT_BYTES), _MOST_AGENTS), 1)


def _free_on_the_machine(root: Path) -> int:
    try:
        return _figure(root / "proc/meminfo", "MemAvailable:") * 1024
    except (OSError, ValueError):  # only Linux says what is free
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4


def _free_in_cgroups(root: Path) -> Iterator[int]:
    """Under each limit on this process's groups. In a container, /proc/meminfo is the host's."""
    lines = []
    with suppress(OSError):
        lines = (root / "proc/self/cgroup").read_text(errors="surrogateescape").splitlines()
    for _, controllers, path in (line.split(":", 2) for line in lines):
        for controller in _CGROUP_FILES.keys() & controllers.split(","):
            mount, limit, use, cache = _CGROUP_FILES[controller]
            group = Path(path.lstrip("/"))
            for folder in (
                root / "sys/fs/cgroup" / mount / each for each in (group, *group.parents)
            ):
                with suppress(OSError, ValueError):  # it is not mounted here, or its limit is "max"
                    free = int((folder / limit).read_text()) - int((folder / use).read_text())
                    yield free + _cache_in(folder, cache)


def _cache_in(folder: Path, name: str) -> int:
    """Memory that counts as used, and that the kernel gives up when it is needed."""
    try:
        return _figure(folder / "memory.stat", name)
    except (OSError, ValueError):
        return 0


def _figure(file: Path, name: str) -> int:
    if not (found := re.search(rf"^{name} +(\d+)", file.read_text(), re.MULTILINE)):
        raise ValueError(f"{file} has no {name}")
    return int(found[1])
