"""Disks that are fast, full or read-only.

The last two are mounted in a private namespace, so that root meets them too.
"""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support.forked import JOIN_MOUNTS, forked_program
from support.sandbox import Sandbox

MEMORY_DISK = Path("/dev/shm")

_UNSHARE = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
_READ_ONLY = 'mount --bind .git .git; mount -o remount,ro,bind .git; exec "$ORK" "$@"'
_FULL = """
disk=$1 copy=$2 free=$3; shift 3
mount -t tmpfs -o size=8m none "$disk"
cp -a . "$disk/repo"; cd "$disk/repo"; mkdir ../tmp
head -c "${free}k" /dev/zero >../held; cat /dev/zero >../filler 2>/dev/null || rm ../held
TMPDIR=$disk/tmp "$ORK" "$@" || status=$?
cp -a . "$copy"; exit ${status-0}
"""


def memory_disk_has_room():
    """Whether the tests can run there, where they wait for no disk. A container's seldom does."""
    if not os.access(MEMORY_DISK, os.W_OK):
        return False
    disk = os.statvfs(MEMORY_DISK)
    return disk.f_bavail * disk.f_frsize > 4 * 2**30 and not disk.f_flag & os.ST_NOEXEC


@functools.cache
def _can_mount():
    trial = [*_UNSHARE, "mount -t tmpfs none /mnt"]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0


def _in_namespace(repo, script, *words, code):
    if not _can_mount():
        pytest.skip("needs a mount namespace")
    environment = os.environ | {"ORK": str(forked_program()), JOIN_MOUNTS: "1"}
    return repo.run(*_UNSHARE, script, "sh", *words, code=code, env=environment)


def ork_read_only(repo, *arguments, code=0):
    return _in_namespace(repo, _READ_ONLY, *arguments, code=code)


def ork_on_full_disk(repo, free_kilobytes, *arguments):
    """Runs it in a copy. Gives the result, and that copy back on a disk with room."""
    disk, copy = repo.root.with_name("disk"), repo.root.with_name(f"full{free_kilobytes}")
    disk.mkdir(exist_ok=True)
    done = _in_namespace(repo, _FULL, disk, copy, free_kilobytes, *arguments, code=None)
    return done, Sandbox(copy)
