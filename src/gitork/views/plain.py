"""Plain text for hooks and errors. Nothing slow is imported."""

import os
import textwrap
from typing import TextIO

from gitork.findings import Finding
from gitork.text import one_line, printable
from gitork.translation import term, tr


def fitted(text: str, stream: TextIO) -> str:
    """The text, wrapped to the width of the stream if that is a terminal.

    A line that holds a command stays whole, so that it can be pasted.
    """
    text = printable(text)
    if not (width := stream.isatty() and os.get_terminal_size(stream.fileno()).columns):
        return text
    wrapper = textwrap.TextWrapper(
        width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(
        line if "`" in line or "git ork" in line else wrapper.fill(line)
        for line in text.split("\n")
    )


def finding_lines(finding: Finding, label: str = "error") -> str:
    lines = [f"{term('labels', label)}: {one_line(finding.message)}"]
    if finding.fix:
        lines.append("  " + tr("fix: {fix}", fix=one_line(finding.fix)))
    return "\n".join(lines)
