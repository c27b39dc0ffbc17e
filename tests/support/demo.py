"""The demo, which is played once for all the tests that look at it."""

import os
from pathlib import Path

from support.sandbox import Sandbox

FOLDER = "a new folder"


def played(repo):
    """By someone with no git settings. The demo's folder, `stdout` and `stderr` lie in `repo`."""
    settings = Path(os.environ["HOME"], ".gitconfig")
    aside = settings.rename(settings.with_name("aside"))
    done = Sandbox(repo.root.parent).ork("demo", f"{repo.root.name}/{FOLDER}")
    aside.rename(settings)
    repo.write("stdout", done.stdout)
    repo.write("stderr", done.stderr)
