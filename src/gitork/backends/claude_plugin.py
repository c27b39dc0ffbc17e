"""An export as a Claude Code plugin that holds one skill and nothing else.

The plugin is the skill's own folder. The context around it stays readable at its usual paths, but
lies outside the plugin, so it can never load as a hook, an agent or a skill of the same name. A
subagent or a command gets a plugin of its own, and standing instructions load as a CLAUDE.md.
"""

import json
import os
from pathlib import Path, PurePosixPath

from gitork.backends.inline_skill import entry_file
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
MANIFEST_PATH = ".claude-plugin/plugin.json"
_FILE_PLUGIN = "plugin"  # beside the export of a single file, which is never in such a folder
_INSTRUCTIONS = "CLAUDE.md"


def plugin_files(export: Export) -> list[File]:
    if export.kind == "skill":
        return _skill_files(export)
    loaded = File(_loaded_path(export), entry_file(export).data)
    files = [*(file for file in export.files if file.path != loaded.path), loaded]
    manifest = File(f"{_FILE_PLUGIN}/{MANIFEST_PATH}", json.dumps({"name": NAME}).encode())
    return files if export.kind == "instructions" else [*files, manifest]


def install(export: Export, written_to: Path) -> list[str]:
    """Finishes the files on disk, and gives the flags that load them."""
    _expand_plugin_root(export, written_to)
    folder, readable = written_to / export.folder, f"--add-dir={written_to}"
    if export.kind == "instructions":
        return [f"--add-dir={folder}", readable]
    plugin = folder if export.kind == "skill" else written_to / _FILE_PLUGIN
    return [f"--plugin-dir={plugin}", readable]


def _loaded_path(export: Export) -> str:
    return {
        "skill": export.entry_path,
        "subagent": f"{_FILE_PLUGIN}/agents/{export.name}.md",
        "command": f"{_FILE_PLUGIN}/commands/{export.name}.md",
        "instructions": f"{export.folder}/{_INSTRUCTIONS}",
    }[export.kind]


def _skill_files(export: Export) -> list[File]:
    folder = PurePosixPath(export.folder)
    manifest = File(str(folder / MANIFEST_PATH), MANIFEST.encode())

    def is_displaced(file: File) -> bool:
        # No manifest can switch off a plugin's skills/ folder.
        path = PurePosixPath(file.path)
        is_nested_skill = path.name == "SKILL.md" and path.parent.parent == folder / "skills"
        return is_nested_skill or file.path == manifest.path

    return [*(file for file in export.files if not is_displaced(file)), manifest]


def _expand_plugin_root(export: Export, written_to: Path) -> None:
    """Left to itself, Claude Code would expand the variable to our plugin, not the author's."""
    skill_file = written_to / _loaded_path(export)
    if not skill_file.is_file():
        raise CallFailed(Failure.NOT_LOADED, "the skill has no SKILL.md")
    root = os.fsencode(written_to / plugin_root(export))
    skill_file.write_bytes(skill_file.read_bytes().replace(b"${CLAUDE_PLUGIN_ROOT}", root))


def plugin_root(export: Export) -> PurePosixPath:
    """The nearest folder with a manifest, else the one that holds `skills/`, else the top."""
    folder = PurePosixPath(export.folder)
    paths = {file.path for file in export.files}
    declared = [root for root in (folder, *folder.parents) if str(root / MANIFEST_PATH) in paths]
    homes = ("skills",) if export.kind == "skill" else ("agents", "commands")
    implied = [each.parent for each in (folder, *folder.parents) if each.name in homes]
    return next(iter(declared + implied), PurePosixPath())
