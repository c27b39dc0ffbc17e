"""Writes what is derived from the commands' own help: `make reference`.

That is the command reference, the man page and the table for shell completion. A test fails while
any of them is stale.
"""

import json
from collections import Counter
from pathlib import Path

import click

from gitork.cli.main import COMMANDS, ork

PROJECT = Path(__file__).parents[1]
FEWEST_THAT_SHARE = 3  # commands, for an option that the reference describes only once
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


def options_of(ctx):
    """Each as its flags and its help, by its long name."""
    options = (each for each in ctx.command.params if isinstance(each, click.Option))
    return {each.opts[-1]: row for each in options if (row := each.get_help_record(ctx))}


def section(ctx, shared):
    """A command's help, in which the shared options are only named."""
    text, options = ctx.make_formatter(), options_of(ctx)
    ctx.command.format_usage(ctx, text)
    ctx.command.format_help_text(ctx, text)
    if own := [row for row in options.values() if row not in shared]:
        text.write_paragraph()
        with text.indentation():
            text.write_dl(own)
    named = ", ".join(f"`{name}`" for name, row in options.items() if row in shared)
    also = f"\nShared options: {named}\n" if named else ""
    return f"## {ctx.command_path}\n\n```text\n{text.getvalue()}```\n{also}"


def reference():
    commands = [ctx for ctx in walk(root()) if not isinstance(ctx.command, click.Group)]
    uses = Counter(row for ctx in commands for row in options_of(ctx).values())
    shared = [row for row, number in uses.items() if number >= FEWEST_THAT_SHARE]
    listed = root().make_formatter()
    listed.write_dl(shared)
    return "\n".join(
        [
            "# Commands\n\nMade from `git ork COMMAND -h` by `make reference`.\n",
            f"```text\n{root().get_help()}\n```\n",
            "## Shared options\n\nEach command below names those that it takes.\n",
            f"```text\n{listed.getvalue()}```\n",
            *(section(ctx, shared) for ctx in commands),
        ]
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
