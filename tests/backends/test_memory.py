"""How many agents fit, read from a made-up /proc and /sys."""

import pytest

from gitork.backends.memory import agents_that_fit
from gitork.size_limits import MEGABYTE

TEN = 10 * 2 * 140 * MEGABYTE  # half of it holds ten agents
V2 = {"proc/self/cgroup": "0::/ci/job\n", "sys/fs/cgroup/ci/job/memory.current": 0}


@pytest.mark.parametrize(
    ("files", "agents"),
    [
        ({}, 32),
        ({"proc/meminfo": f"MemTotal: 99999999 kB\nMemAvailable:   {TEN // 1024 + 1} kB\n"}, 10),
        (V2 | {"sys/fs/cgroup/ci/job/memory.max": "max\n"}, 32),
        (V2 | {"sys/fs/cgroup/ci/job/memory.max": TEN}, 10),
        (V2 | {"sys/fs/cgroup/ci/job/memory.max": 1}, 1),
        (
            V2
            | {
                "sys/fs/cgroup/ci/memory.max": 2 * TEN,
                "sys/fs/cgroup/ci/memory.current": 2 * TEN,
                "sys/fs/cgroup/ci/memory.stat": f"active_file 7\ninactive_file {TEN}\n",
            },
            10,
        ),
        (
            {
                "proc/self/cgroup": "4:memory:/docker/1\n1:cpu,cpuacct:/\n0::/\n",
                "sys/fs/cgroup/memory/memory.limit_in_bytes": 2 * TEN,
                "sys/fs/cgroup/memory/memory.usage_in_bytes": TEN,
            },
            10,
        ),
    ],
    ids=["ample", "machine", "no limit", "limit", "tiny", "parent with cache", "v1 container"],
)
def test_agents_get_half_of_what_is_free_under_every_limit(tmp_path, files, agents):
    for path, text in ({"proc/meminfo": "MemAvailable: 99999999 kB\n"} | files).items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(str(text))
    assert agents_that_fit(tmp_path) == agents


def test_a_machine_without_proc_runs_some(tmp_path):
    assert 1 <= agents_that_fit(tmp_path) <= 32
