"""What Claude Code may do in a call: its tools, its settings and its shell."""

import json
import shlex
from collections.abc import Sequence
from typing import Any

from gitork.backends.claude_settings import UserSettings
from gitork.backends.protocol import READING_TOOLS
from gitork.backends.scratch import Scratch

# Without --restricted, `allowed-tools: Read` lets a skill read any file, the holdout too.
ISOLATION = ("--restricted", "--setting-sources=")
SETTINGS = {
    "disableAllHooks": True,
    "disableBundledSkills": True,
    "disableSkillShellExecution": True,
}
_SHELL_SETUP_VARIABLE = "CLAUDE_ENV_FILE"  # names a script that runs before each Bash command


def settings_flag(users: dict[str, Any]) -> str:
    return f"--settings={json.dumps(users | SETTINGS)}"


def tool_flags(tools: Sequence[str]) -> list[str]:
    """A tool that `--tools` leaves out does not exist, whatever the skill's frontmatter says."""
    offered = ",".join(dict.fromkeys([*READING_TOOLS, *tools]))
    return [f"--tools={offered}", *([f"--allowedTools={','.join(tools)}"] if tools else [])]


def shell_setup(scratch: Scratch, user: UserSettings) -> dict[str, str]:
    """Keeps the settings' secrets from a run's shell, whose output is cached and graded."""
    if not (names := user.private_names):
        return {}
    lines = [f"unset {' '.join(names)}"]
    if theirs := scratch.environment(user.env).get(_SHELL_SETUP_VARIABLE):
        lines.insert(0, f". {shlex.quote(theirs)}")
    script = scratch.work.parent / "shell-setup.sh"
    script.write_text("\n".join(lines) + "\n")
    return {_SHELL_SETUP_VARIABLE: str(script)}
