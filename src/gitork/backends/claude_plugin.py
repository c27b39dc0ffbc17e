"""An export as a Claude Code plugin that holds one skill and nothing else.

The plugin is the skill's own folder. The context around it stays readable at its usual paths, but
lies outside the plugin, so it can never load as a hook, an agent or a skill of the same name.
"""

import json
import os
from pathlib import Path, PurePosixPath

from gitork.backends.protocol import CallFailed, Export, Failure, File

NAME = "skill"
# An empty list switches off the folder that Claude Code would otherwise load.
MANIFEST = json.dumps(
    {
        "name": NAME,
        "skills": ["./"],
        "agents": [],
        "commands": [],
        "outputStyles": [],
        "workflows": [],
    }
)
_MANIFEST_PATH = ".claude-plugin/plugin.json"


def plugin_files(export: Export) -> list[File]:
    folder = PurePosixPath(export.folder)
    manifest = File(str(folder / _MANIFEST_PATH), MANIFEST.encode())

    def is_displaced(file: File) -> bool:
        # No manifest can switch off a plugin's skills/ folder.
        path = PurePosixPath(file.path)
        is_nested_skill = path.name == "SKILL.md" and path.parent.parent == folder / "skills"
        return is_nested_skill or file.path == manifest.path

    return [*(file for file in export.files if not is_displaced(file)), manifest]


def expand_plugin_root(export: Export, written_to: Path) -> None:
    """Left to itself, Claude Code would expand the variable to our plugin, not the author's."""
    skill_file = written_to / export.folder / "SKILL.md"
    if not skill_file.is_file():
        raise CallFailed(Failure.NOT_LOADED, "the skill has no SKILL.md")
    root = os.fsencode(written_to / plugin_root(export))
    skill_file.write_bytes(skill_file.read_bytes().replace(b"${CLAUDE_PLUGIN_ROOT}", root))


def plugin_root(export: Export) -> PurePosixPath:
    """The nearest folder with a manifest, else the one that holds `skills/`, else the top."""
    folder = PurePosixPath(export.folder)
    paths = {file.path for file in export.files}
    declared = [root for root in (folder, *folder.parents) if str(root / _MANIFEST_PATH) in paths]
    implied = [parent.parent for parent in folder.parents if parent.name == "skills"]
    return next(iter(declared + implied), PurePosixPath())
