"""Removing what Claude Code keeps of a run in the user's HOME, which may quote a case."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

from gitork.backends.claude_settings import UserSettings
from gitork.backends.scratch import Scratch


@contextmanager
def leaving_no_traces(user: UserSettings, scratch: Scratch) -> Iterator[dict[str, str]]:
    """Gives the variables for a task list of the run's own.

    Afterwards it removes that list, and the notes on the run's subagents and long tool results.
    """
    task_list, project = str(uuid4()), re.sub("[^A-Za-z0-9]", "-", str(scratch.work))
    try:
        yield {"CLAUDE_CODE_TASK_LIST_ID": task_list}
    finally:
        for folder in (f"tasks/{task_list}", f"projects/{project}"):
            shutil.rmtree(user.path.parent / folder, ignore_errors=True)
