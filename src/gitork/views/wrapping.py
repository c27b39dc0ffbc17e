"""Messages that a terminal would otherwise break in mid-word. Nothing slow is imported."""

import os
import textwrap
from typing import TextIO

from gitork.text import printable


def fitted(text: str, stream: TextIO) -> str:
    """A line that holds a command stays whole, so that it can be pasted."""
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
