"""`help` and `completion`."""

import os
import shutil
from pathlib import Path

import click

from gitork.shipped import shipped


@click.command("help")
@click.argument("command", nargs=-1)
@click.option(
    "--install-man", is_flag=True, help="Put the man page where `git ork --help` finds it."
)
@click.pass_context
def help_command(ctx: click.Context, command: tuple[str, ...], install_man: bool) -> None:
    """Show a command's help.

    git turns `git ork --help` into a man page lookup. pip and pipx install that page; after any
    other installer, run this with --install-man.
    """
    if install_man:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
        (folder := data / "man" / "man1").mkdir(parents=True, exist_ok=True)
        click.echo(f"Wrote {shutil.copyfile(shipped('share/git-ork.1'), folder / 'git-ork.1')}")
        return
    shown = ctx.find_root()
    for name in command:
        found = (
            shown.command.get_command(shown, name)
            if isinstance(shown.command, click.Group)
            else None
        )
        if not found:
            raise click.UsageError(f"there is no command {' '.join(command)}")
        shown = click.Context(found, parent=shown, info_name=name)
    click.echo(shown.get_help())


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion_command(shell: str) -> None:
    """Print the script that completes commands, skills and versions after `git ork`.

    \b
    ~/.bashrc:                   eval "$(git ork completion bash)"
    ~/.zshrc, after compinit:    eval "$(git ork completion zsh)"
    ~/.config/fish/config.fish:  git ork completion fish | source
    """
    click.echo(shipped(f"share/completions/git-ork.{shell}").read_text(), nl=False)
