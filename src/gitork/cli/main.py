"""The command group, and the one place where errors become messages and exit codes."""

import importlib
import os
import sys
from typing import Any

import click

from gitork.errors import INTERRUPTED, OrkError
from gitork.translation import (
    Language,
    choosing_with,
    chosen_language,
    speaking,
    spoken_language,
    term,
    tr,
)
from gitork.views.plain import fitted

# Command -> (module of gitork.cli, summary). Listing them here lets `-h` load no module.
SECTIONS = {
    "Gate a change": {
        "cases": ("cases", "Import, draft and check a skill's cases"),
        "compare": ("compare", "Try an edit on the practice cases, with no record"),
        "improve": ("improve", "Have edits drafted, and keep those that mend something"),
        "seal": ("seal", "Lock a skill's holdout and adopt its first version"),
        "promote": ("promote", "Make an edit a version if it beats the champion"),
        "recheck": ("recheck", "Find what a change of model broke or made needless"),
        "retire": ("seal", "Stop gating a skill"),
    },
    "Keep versions": {
        "release": ("versions", "Make a version without a bake-off"),
        "rollback": ("versions", "Return a skill to an earlier version"),
        "history": ("history", "List a skill's versions"),
        "diff": ("history", "Show what changed between versions"),
    },
    "Learn from use": {
        "report": ("usage", "Show how every skill is doing (the default)"),
        "analyze": ("usage", "Show what people keep changing in a skill's output"),
        "evolve": ("evolve", "Apply or reject a skill's suggestions"),
        "use": ("usage", "Count a use of a skill, and follow its output"),
        "feedback": ("usage", "Say whether a use went well"),
        "import": ("orchestkit", "Take over OrchestKit's versions, verdicts and usage"),
    },
    "Look around": {
        "list": ("records", "List the skills in this repository"),
        "log": ("records", "List records, newest first"),
        "show": ("records", "Show one record in full"),
        "help": ("help", "Show a command's help, or install the man page"),
        "completion": ("help", "Print the completion script for a shell"),
        "demo": ("demo", "Watch the gate at work in a scratch repository"),
    },
    "Work as a team": {
        "init": ("setup", "Install the hooks and git settings in this clone"),
        "sync": ("sync", "Exchange records and versions with a remote"),
        "doctor": ("setup", "Find what is amiss in this clone"),
        "verify": ("verify", "Check that nothing went around the gate"),
    },
    "Direct agents": {
        "decision": ("decisions", "Record, supersede and search decisions"),
        "learn": ("lessons", "Count repeated lessons and turn them into mechanisms"),
        "handoff": ("handoffs", "Write, check and run briefs for another agent"),
        "tally": ("tally", "Account for every input of a batch"),
    },
}
COMMANDS = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
COMMANDS["hook"] = ("hook", "Take an event from Claude Code")  # for agents, so `-h` leaves it out
_TRANSLATED = ("init", *SECTIONS["Direct agents"])


class OrkGroup(click.Group):
    """The top-level group. It loads a command's module only when that command is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"gitork.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0], COMMANDS, n=1)
            fix = tr("did you mean {name}?", name=close[0]) if close else "`git ork -h` lists them"
            raise OrkError(f"there is no command {args[0]}", fix)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, section in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), row[1]) for name, row in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except OrkError as error:
            _fail(error)
        except (KeyboardInterrupt, click.Abort):
            click.echo("\n" + tr("interrupted"), err=True)
            sys.exit(INTERRUPTED)
        except click.UsageError as error:
            if spoken_language() == "en" or isinstance(error, click.exceptions.NoArgsIsHelpError):
                raise
            from gitork.cli.usage_errors import reworded

            _fail(reworded(error))
        except (click.ClickException, click.exceptions.Exit, BrokenPipeError):
            raise
        except OSError as error:
            reason = term("system", error.strerror or str(error))
            _fail(OrkError(f"{error.filename}: {reason}" if error.filename else reason))
        except Exception as error:
            # Python's own exit code would be 1, which scripts read as "rejected".
            if os.environ.get("ORK_DEBUG"):
                raise
            message = tr(
                "a fault in gitork itself: {kind}: {error}", kind=type(error).__name__, error=error
            )
            _fail(OrkError(message, tr("run it again with ORK_DEBUG=1 and report the traceback")))


def _fail(error: OrkError) -> None:
    click.echo(fitted(tr("error: {message}", message=error.message), sys.stderr), err=True)
    if error.fix:
        click.echo(fitted(tr("fix: {fix}", fix=error.fix), sys.stderr), err=True)
    sys.exit(error.exit_code)


def _read_language() -> Language:
    """`ork.lang`. A fault in it fails no command, whose work may be done by now."""
    from gitork.cli.common import tell, with_fix
    from gitork.cli.protocol_options import repo_if_any
    from gitork.protocols.language import language_of

    try:
        repo = repo_if_any()
    except OrkError:
        return "en"  # a command that needs the repository says what is wrong with it
    try:
        return language_of(repo)
    except OrkError as error:
        tell(with_fix(tr("warning: {message}", message=error.message), error))
        return "en"


@click.group(
    cls=OrkGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="gitork", message="gitork %(version)s")
@click.pass_context
def ork(ctx: click.Context) -> None:
    """Make each change to an agent skill earn its version."""
    ctx.with_resource(choosing_with(_read_language))
    if ctx.invoked_subcommand in _TRANSLATED:
        ctx.with_resource(speaking(chosen_language()))
    if ctx.invoked_subcommand is None:
        ctx.invoke(ork.get_command(ctx, "report"))  # type: ignore[arg-type]
