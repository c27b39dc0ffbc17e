"""Shell completion. It runs on a key press, so it reads a table and loads no command."""

import json
from collections.abc import Callable
from contextlib import suppress
from io import FileIO
from typing import Any

import click
from click.shell_completion import shell_complete

from gitork.errors import OrkError
from gitork.ref_names import TAGS
from gitork.repo.git import Repo
from gitork.repo.refs import list_refs
from gitork.repo.settings import shared_settings
from gitork.shipped import shipped
from gitork.skills.layout import PIN, Skill, name_from
from gitork.skills.recognition import (
    IGNORE_SETTING,
    PATHSPECS,
    is_hidden,
    skill_folders,
    unpinned_name,
)

TABLE = shipped("share/completions/commands.json")

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def complete(instruction: str) -> int:
    top = _skeleton("git-ork", json.loads(TABLE.read_bytes()))
    return shell_complete(top, {}, "git-ork", "_GIT_ORK_COMPLETE", instruction)


class _Group(click.Group):
    """A group that builds a command from its row only when that command is asked for."""

    rows: dict[str, Any]

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self.rows)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _skeleton(cmd_name, self.rows[cmd_name]) if cmd_name in self.rows else None


def _skeleton(name: str, row: dict[str, Any]) -> click.Command:
    """A command with the real one's parameters, and nothing behind them."""
    parameters = list(map(_parameter, row["parameters"]))
    if "commands" not in row:
        return click.Command(name, params=parameters, short_help=row["summary"])
    group = _Group(name, params=parameters, short_help=row["summary"])
    group.rows = row["commands"]
    return group


def _parameter(row: dict[str, Any]) -> click.Parameter:
    kind = row.get("completes")
    options: dict[str, Any] = {"shell_complete": _COMPLETERS.get(kind or "")}
    if "choices" in row:
        options["type"] = click.Choice(row["choices"])
    elif kind == "path":
        options["type"] = click.Path()
    if "flags" in row:
        return click.Option(row["flags"], is_flag=row["is_switch"] or None, **options)
    return click.Argument([row["name"]], required=False, nargs=row["count"], **options)


def _from_repository(names: Callable[[Repo, click.Context], set[str]]) -> Completer:
    def complete(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
        with suppress(OrkError, OSError):
            return sorted(name for name in names(Repo(), ctx) if name.startswith(typed))
        return []

    return complete


def _names(repo: Repo) -> dict[str, str]:
    """What a user may type, and the name that it stands for. A folder may have been renamed."""
    root, common_dir = str(repo.root), str(repo.common_dir)
    ignored = shared_settings(repo).all(IGNORE_SETTING)
    names: dict[str, str] = {}
    # The index alone, since looking for untracked files walks the whole work tree.
    paths = set(repo.fields("ls-files", "-z", "--", *PATHSPECS))
    for folder in skill_folders(paths):
        pin = f"{folder}/{PIN}" if folder else PIN
        pinned = _pinned_name(f"{root}/{pin}") if pin in paths else None
        if pinned is not None or not is_hidden(Skill("", folder), root, ignored):
            name = name_from(pinned) if pinned else unpinned_name(folder, root, common_dir)
            names[name] = name
            if not folder.endswith(f"/{name}"):
                names.setdefault(unpinned_name(folder, root, common_dir), name)
    return names


def _pinned_name(place: str) -> str | None:
    """The name in a pin: None if there is no pin, and empty for a damaged one."""
    try:
        # For a thousand small files, pathlib and buffering would take longer than all the rest.
        with FileIO(place) as file:
            return str(json.loads(file.readall())["name"])
    except OSError:
        return None
    except (ValueError, LookupError, TypeError):
        return ""


def _versions(repo: Repo, ctx: click.Context) -> set[str]:
    skill = name_from(ctx.params.get("skill") or ctx.params.get("what") or "")
    tags = list_refs(repo, f"{TAGS}/{skill}/")
    if not tags and skill in (names := _names(repo)):
        tags = list_refs(repo, f"{TAGS}/{names[skill]}/")
    return {ref.rpartition("/v")[2] for ref in tags}


_COMPLETERS = {
    "skill": _from_repository(lambda repo, ctx: set(_names(repo))),
    "version": _from_repository(_versions),
    "remote": _from_repository(lambda repo, ctx: set(repo.text("remote").split())),
}
