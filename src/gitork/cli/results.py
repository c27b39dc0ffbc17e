"""Reporting a change that a command made."""

import sys
from typing import NoReturn

from gitork.cli.common import print_json, tell
from gitork.skills.batch import Batch
from gitork.skills.publish import Published
from gitork.views.accounting import accounting_line
from gitork.views.changes import show_batch, show_change


def report_change(published: Published, as_json: bool) -> None:
    if as_json:
        print_json(published.records[0].as_json())
    else:
        show_change(published)
    for remark in published.remarks:
        tell(remark)


def report_erasure(published: Published, as_json: bool) -> None:
    """Each skill that had the content gets a record, and the named skill's comes first."""
    if as_json:
        named, *others = (record.as_json() for record in published.records)
        print_json(named | {"others": others})
    else:
        show_change(published)
    for remark in published.remarks:
        tell(remark)


def report_batch(batch: Batch, as_json: bool) -> NoReturn:
    """Exits 1 if any skill failed."""
    remarks = batch.published.remarks
    if as_json:
        print_json([record.as_json() for record in batch.published.records])
        left = [f"{skill.shown_path}: {why.message}" for skill, why in batch.next_steps.items()]
        remarks = [*remarks, *left, accounting_line(batch.tally)]
    else:
        show_batch(batch)
    for remark in remarks:
        tell(remark)
    sys.exit(1 if batch.failed else 0)
