"""`history` and `diff`."""

import sys

import click

from gitork.cli.common import (
    json_option,
    print_json,
    with_records,
)
from gitork.evolution.figures import version_figures
from gitork.skills.diff import compared_trees
from gitork.skills.history import history
from gitork.views.figures import show_version_figures
from gitork.views.records import show_history


@click.command("history")
@click.argument("skill")
@json_option
def history_command(skill: str, as_json: bool) -> None:
    """List SKILL's versions and how each came about, newest first."""
    repo, steps = with_records(lambda repo: (repo, history(repo, skill)))
    figures = version_figures(repo, steps)
    if as_json:
        print_json([step.as_json() | figures[step.label].as_json() for step in steps])
    else:
        show_history(skill, steps)
        show_version_figures(figures)


@click.command("diff")
@click.argument("skill")
@click.argument("old", required=False)
@click.argument("new", required=False)
@click.option("--stat", is_flag=True, help="Only how much each file changed.")
@json_option
def diff_command(skill: str, old: str | None, new: str | None, stat: bool, as_json: bool) -> None:
    """Show how SKILL's content differs between OLD and NEW.

    Each is a version, a revision, a path or a record. They default to the current version and
    the work tree.
    """
    repo, trees = with_records(lambda repo: (repo, compared_trees(repo, skill, old, new)))
    if as_json:
        print_json(trees.as_json(repo))
    else:
        options = ["--stat"] if stat else []
        sys.exit(repo.show("diff", *options, trees.old.id, trees.new.id))
