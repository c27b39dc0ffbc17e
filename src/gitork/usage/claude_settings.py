"""The plugin's hooks in a repository's Claude Code settings, for those without the plugin."""

import json
import re
from typing import Any

from gitork.errors import FileError
from gitork.files import replace_file
from gitork.reading.json import parse_json
from gitork.reading.markdown import line_ending
from gitork.repo.git import Repo
from gitork.shipped import shipped
from gitork.text import decode
from gitork.translation import tr

SETTINGS = ".claude/settings.json"

_PLUGIN_HOOKS = "hooks/claude-code/hooks/hooks.json"
_BARE_COMMAND = "git ork hook"  # as 0.1.0 wrote it, which fails at every event without gitork
# Claude Code reports a hook that leaves its input unread, so `cat` takes it.
_COMMAND = f"command -v git-ork >/dev/null && {_BARE_COMMAND} || cat >/dev/null"
# The hook on Bash starts gitork only for a line that could reach a holdout.
_SHELL_COMMAND = re.compile(rf'event=\$\(cat\); case .* "\$event" \| {_BARE_COMMAND}; true')

Hooks = dict[str, list[dict[str, Any]]]  # an event -> its groups of hooks


def has_hooks(repo: Repo) -> bool:
    file = repo.root / SETTINGS
    if not (file.is_file() and _BARE_COMMAND.encode() in file.read_bytes()):
        return False  # so a broken file that is not ours to change stands in nobody's way
    hooks: Hooks = _read(repo)[1].get("hooks", {})
    return hooks != _without_ours(hooks)


def has_outdated_hooks(repo: Repo) -> bool:
    return has_hooks(repo) and bool(_outdated(_read(repo)[1]))


def lacks_shell_guard(repo: Repo) -> bool:
    """Whether our hooks guard the file tools, and not yet the shell."""
    if not has_hooks(repo):
        return False
    groups = _read(repo)[1]["hooks"].get("PreToolUse", [])
    ours = [group for group in groups if any(map(_is_ours, group.get("hooks", [])))]
    tools = {tool for group in ours for tool in str(group.get("matcher")).split("|")}
    return "Read" in tools and "Bash" not in tools


def update_hooks(repo: Repo) -> bool:
    """Gives our hooks today's command and guard, and leaves all else as the user has it.

    Returns whether that changed anything.
    """
    needs_guard = lacks_shell_guard(repo)
    if not (needs_guard or has_outdated_hooks(repo)):
        return False
    text, settings = _read(repo)
    if needs_guard:
        groups = _plugin_hooks()["PreToolUse"]
        settings["hooks"]["PreToolUse"] += [each for each in groups if each["matcher"] == "Bash"]
    for hook in _outdated(settings):
        hook["command"] = _COMMAND
    _write(repo, text, settings)
    return True


def add_hooks(repo: Repo) -> bool:
    """Puts our hooks in the settings. Returns whether that changed anything."""
    text, settings = _read(repo)
    hooks = settings.get("hooks", {})
    wanted = _plugin_hooks()
    if all(group in hooks.get(event, []) for event, groups in wanted.items() for group in groups):
        return False
    hooks = _without_ours(hooks)
    hooks |= {event: hooks.get(event, []) + groups for event, groups in wanted.items()}
    _write(repo, text, settings | {"hooks": hooks})
    return True


def remove_hooks(repo: Repo) -> bool:
    """Takes our hooks out of the settings. Returns whether that changed anything."""
    if not has_hooks(repo):
        return False
    text, settings = _read(repo)
    settings["hooks"] = _without_ours(settings["hooks"])
    if not settings["hooks"]:
        del settings["hooks"]
    if settings or (repo.root / SETTINGS).is_symlink():
        _write(repo, text, settings)
    else:
        (repo.root / SETTINGS).unlink()
    return True


def _plugin_hooks() -> Hooks:
    hooks: Hooks = json.loads(shipped(_PLUGIN_HOOKS).read_bytes())["hooks"]
    return hooks


def _outdated(settings: dict[str, Any]) -> list[dict[str, Any]]:
    groups = [group for groups in settings["hooks"].values() for group in groups]
    hooks = [hook for group in groups for hook in group.get("hooks", [])]
    return [hook for hook in hooks if hook.get("command") == _BARE_COMMAND]


def _is_ours(hook: dict[str, Any]) -> bool:
    command = str(hook.get("command"))
    return command in (_COMMAND, _BARE_COMMAND) or bool(_SHELL_COMMAND.fullmatch(command))


def _without_ours(hooks: Hooks) -> Hooks:
    remaining: Hooks = {}
    for event, groups in hooks.items():
        kept = []
        for group in groups:
            theirs = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
            if theirs == group.get("hooks", []):
                kept.append(group)
            elif theirs:
                kept.append(group | {"hooks": theirs})
        if kept or not groups:
            remaining[event] = kept
    return remaining


def _read(repo: Repo) -> tuple[str, dict[str, Any]]:
    file = repo.root / SETTINGS
    text = decode(file.read_bytes(), SETTINGS) if file.exists() else ""
    settings = parse_json(text, SETTINGS) if text.strip() else {}
    try:
        _without_ours(settings.get("hooks", {}))
    except (AttributeError, TypeError):
        problem = tr("does not have the shape of Claude Code's settings")
        raise FileError(SETTINGS, None, problem, tr("mend it, then run this again")) from None
    return text, settings


def _write(repo: Repo, old_text: str, settings: dict[str, Any]) -> None:
    """Replaces the settings all at once, in the indentation and line endings that they had."""
    indent = match[1] if (match := re.search(r"\n([ \t]+)\S", old_text)) else "  "
    text = json.dumps(settings, indent=indent, ensure_ascii=False) + "\n"
    text = text.replace("\n", line_ending(old_text))
    replace_file(repo.root / SETTINGS, text.encode(errors="backslashreplace"))
