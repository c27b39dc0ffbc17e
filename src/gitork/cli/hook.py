"""`hook`. Agents reach it through `__main__`, which does not wait for click."""

import sys

import click

from gitork.cli.common import tell
from gitork.usage.hook import answer


@click.command("hook", context_settings={"ignore_unknown_options": True, "allow_extra_args": True})
def hook_command() -> None:
    """Take one Claude Code hook payload on stdin. It always exits 0 and never calls a model.

    The plugin runs it, as do the hooks from `git ork init --claude`. `git ork doctor` shows its
    faults.
    """
    if sys.stdin.isatty():
        tell("This is for Claude Code to run. To set that up: git ork init --claude")
    else:
        click.echo(answer(sys.stdin.buffer.read()), nl=False)
