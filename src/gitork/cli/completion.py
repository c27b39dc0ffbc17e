"""Shell completion. It runs on a key press, so it reads a table and loads no command."""

import json
import posixpath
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
from gitork.shipped import shipped
from gitork.skills.layout import ENTRY, PIN, folder_of, name_from

TABLE = shipped("share/completions/commands.json")

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def complete(instruction: str) -> int:
    return shell_complete(_skeleton(), {}, "git-ork", "_GIT_ORK_COMPLETE", instruction)


def _skeleton(name: str = "git-ork", row: dict[str, Any] | None = None) -> click.Command:
    """Commands with the real ones' parameters, and nothing behind them."""
    row = row or json.loads(TABLE.read_bytes())
    parameters = list(map(_parameter, row["parameters"]))
    if "commands" not in row:
        return click.Command(name, params=parameters, short_help=row["summary"])
    commands = [_skeleton(*item) for item in row["commands"].items()]
    return click.Group(name, commands, params=parameters, short_help=row["summary"])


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


def _skills(repo: Repo, ctx: click.Context) -> set[str]:
    names = {}
    # The index alone, since looking for untracked files walks the whole work tree.
    paths = repo.fields("ls-files", "-z", "--", *(f":(glob)**/{name}" for name in (ENTRY, PIN)))
    for path in paths:
        if (folder := folder_of(path, PIN)) is not None:
            with suppress(OSError, ValueError, LookupError, TypeError):
                names[folder] = str(json.loads(_read(f"{repo.root}/{path}"))["name"])
        elif (folder := folder_of(path, ENTRY)) is not None:
            names.setdefault(folder, posixpath.basename(folder) or repo.root.name)
    return set(map(name_from, names.values()))


def _read(path: str) -> bytes:
    # For a thousand small files, pathlib and buffering would take longer than all the rest.
    with FileIO(path) as file:
        return file.readall()


def _versions(repo: Repo, ctx: click.Context) -> set[str]:
    skill = name_from(ctx.params.get("skill") or ctx.params.get("what") or "")
    return {ref.rpartition("/v")[2] for ref in list_refs(repo, f"{TAGS}/{skill}/")}


_COMPLETERS = {
    "skill": _from_repository(_skills),
    "version": _from_repository(_versions),
    "remote": _from_repository(lambda repo, ctx: set(repo.text("remote").split())),
}
