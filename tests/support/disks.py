"""Disks that are full or read-only, mounted in a private namespace so that root meets them too."""

import functools
import shutil
import subprocess

import pytest

from support.sandbox import Sandbox

_UNSHARE = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
_READ_ONLY = 'mount --bind .git .git; mount -o remount,ro,bind .git; exec git-ork "$@"'
_FULL = """
disk=$1 copy=$2 free=$3; shift 3
mount -t tmpfs -o size=8m none "$disk"
cp -a . "$disk/repo"; cd "$disk/repo"; mkdir ../tmp
head -c "${free}k" /dev/zero >../held; cat /dev/zero >../filler 2>/dev/null || rm ../held
TMPDIR=$disk/tmp git-ork "$@" || status=$?
cp -a . "$copy"; exit ${status-0}
"""


@functools.cache
def _can_mount():
    trial = [*_UNSHARE, "mount -t tmpfs none /mnt"]
    return shutil.which("unshare") and subprocess.run(trial, capture_output=True).returncode == 0


def _in_namespace(repo, script, *words, code):
    if not _can_mount():
        pytest.skip("needs a mount namespace")
    return repo.run(*_UNSHARE, script, "sh", *words, code=code)


def ork_read_only(repo, *arguments, code=0):
    return _in_namespace(repo, _READ_ONLY, *arguments, code=code)


def ork_on_full_disk(repo, free_kilobytes, *arguments):
    """Runs it in a copy. Gives the result, and that copy back on a disk with room."""
    disk, copy = repo.root.with_name("disk"), repo.root.with_name(f"full{free_kilobytes}")
    disk.mkdir(exist_ok=True)
    done = _in_namespace(repo, _FULL, disk, copy, free_kilobytes, *arguments, code=None)
    return done, Sandbox(copy)
