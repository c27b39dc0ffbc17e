"""Rivals as a second Claude Code plugin. Each is only its name and description."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from gitork.backends.claude_plugin import MANIFEST_PATH
from gitork.backends.protocol import File, Kind, Rival
from gitork.backends.scratch import write_files
from gitork.backends.triggering import RIVAL_BODY

_PLUGIN = "skills"  # the model sees it, so it is much like that of the skill under test
_PLAIN_NAME = re.compile(r"(?!skill--)[A-Za-z0-9_-]+")


class RivalsPlugin:
    """The rivals of one skill, under the ids that Claude Code gives them."""

    def __init__(self, rivals: Sequence[Rival], kind: Kind) -> None:
        self._are_subagents = kind == "subagent"
        # A skill's id is its folder's name in ASCII, in which two Japanese names would be one.
        self._by_id = {
            rival.name
            if self._are_subagents or _PLAIN_NAME.fullmatch(rival.name)
            else f"skill--{number}": rival
            for number, rival in enumerate(rivals, 1)
        }

    @property
    def ids(self) -> list[str]:
        return [f"{_PLUGIN}:{name}" for name in self._by_id]

    def install(self, folder: Path) -> list[str]:
        """Writes the plugin, and gives the flags that load it."""
        if not self._by_id:
            return []
        files = {MANIFEST_PATH: json.dumps({"name": _PLUGIN})}
        for name, rival in self._by_id.items():
            path = f"agents/{name}.md" if self._are_subagents else f"skills/{name}/SKILL.md"
            lines = [f"{key}: {_as_yaml(value)}" for key, value in vars(rival).items() if value]
            files[path] = "\n".join(["---", *lines, "---", RIVAL_BODY, ""])
        write_files(folder, [File(path, text.encode()) for path, text in files.items()])
        return [f"--plugin-dir={folder}"]

    def named(self, wanted: str) -> str | None:
        """The rival that a tool call asks for, by its id or its name, with the prefix or not."""
        name = wanted.removeprefix(f"{_PLUGIN}:")
        by_name = {rival.name: rival for rival in self._by_id.values()}
        rival = self._by_id.get(name) or by_name.get(name)
        return rival.name if rival else None


def _as_yaml(text: str) -> str:
    """Claude Code ends the frontmatter at any `---`, even one inside quotes."""
    return json.dumps(text, ensure_ascii=False).replace("---", r"--\x2d")
