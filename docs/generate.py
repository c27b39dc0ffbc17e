"""Writes what is derived from the commands' own help: `make reference`.

That is the command reference, the man page and the table for shell completion. A test fails while
any of them is stale.
"""

import json
from pathlib import Path

import click

from gitork.cli.main import COMMANDS, ork

PROJECT = Path(__file__).parents[1]
COMPLETES = {
    **dict.fromkeys(("skill", "skills", "what"), "skill"),
    **dict.fromkeys(("version", "target", "old", "new", "a", "b"), "version"),
    **dict.fromkeys(("source", "rubric", "context"), "path"),
    "remote": "remote",
}


def root():
    return click.Context(ork, info_name="git ork", terminal_width=80, **ork.context_settings)


def children(ctx):
    if not isinstance(ctx.command, click.Group):
        return []
    commands = (
        (name, ctx.command.get_command(ctx, name)) for name in ctx.command.list_commands(ctx)
    )
    return [
        click.Context(each, parent=ctx, info_name=name)
        for name, each in commands
        if not each.hidden
    ]


def walk(ctx):
    yield ctx
    for child in children(ctx):
        yield from walk(child)


def reference():
    pages = [f"## {ctx.command_path}\n\n```text\n{ctx.get_help()}\n```\n" for ctx in walk(root())]
    return "\n".join(
        ["# Commands\n\nMade from `git ork COMMAND -h` by `make reference`.\n", *pages]
    )


def man_page():
    lines = ['.TH GIT-ORK 1 "" gitork "gitork manual"', ".SH NAME"]
    lines.append(r"git-ork \- make each change to an agent skill earn its version")
    for ctx in walk(root()):
        title = f'.SS "{ctx.command_path}"' if ctx.parent else ".SH DESCRIPTION"
        text = ctx.get_help().replace("\\", r"\e").replace("-", r"\-").replace("`", r"\(ga")
        text = "".join(each if each.isascii() else rf"\[u{ord(each):04X}]" for each in text)
        lines += [title, ".nf", *(rf"\&{line}" for line in text.splitlines()), ".fi"]
        lines += [] if ctx.parent else [".SH COMMANDS"]
    return "\n".join(lines) + "\n"


def table_row(ctx):
    is_top = ctx.parent and not ctx.parent.parent
    summary = COMMANDS[ctx.info_name][1] if is_top else ctx.command.get_short_help_str()
    shown = [each for each in ctx.command.params if not getattr(each, "hidden", False)]
    row = {"summary": summary, "parameters": list(map(parameter_row, shown))}
    if below := children(ctx):
        row["commands"] = {child.info_name: table_row(child) for child in below}
    return row


def parameter_row(parameter):
    if isinstance(parameter, click.Option):
        row = {"flags": parameter.opts + parameter.secondary_opts, "is_switch": parameter.is_flag}
    else:
        row = {"name": parameter.name, "count": parameter.nargs}
    if isinstance(parameter.type, click.Choice):
        row["choices"] = list(parameter.type.choices)
    elif isinstance(parameter.type, click.Path | click.File):
        row["completes"] = "path"
    elif parameter.name in COMPLETES:
        row["completes"] = COMPLETES[parameter.name]
    return row


def derived_files():
    return {
        "docs/commands.md": reference(),
        "share/git-ork.1": man_page(),
        "share/completions/commands.json": json.dumps(table_row(root()), indent=1) + "\n",
    }


if __name__ == "__main__":
    for path, text in derived_files().items():
        (PROJECT / path).write_text(text, encoding="utf-8")
