"""A drafter that a test scripts, as a `command` backend."""

import json
import os
import shlex
import sys
from pathlib import Path

from support.skills import PROGRAMS

DRAFTER = "command:" + shlex.join([sys.executable, "-S", str(PROGRAMS / "drafter.py")])


def also_drafts(monkeypatch, *edits):
    """Replacements that every draft has, besides the facts that were missed."""
    monkeypatch.setenv("ALSO_DRAFTS", json.dumps([{"old": old, "new": new} for old, new in edits]))


def questions_asked():
    log = Path(os.environ["HOME"], "questions")
    return log.read_text() if log.exists() else ""
