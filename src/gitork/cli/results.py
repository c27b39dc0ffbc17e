"""Reporting a change that a command made."""

from gitork.cli.common import print_json, tell
from gitork.skills.publish import Published
from gitork.views.changes import show_change


def report_change(published: Published, as_json: bool) -> None:
    if as_json:
        print_json(published.records[0].as_json())
    else:
        show_change(published)
    for remark in published.remarks:
        tell(remark)
