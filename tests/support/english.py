"""Finding English in text that should be Japanese."""

import re

# Commands, options, paths and keywords, which stay as they are.
VERBATIM = re.compile(
    r"`[^`]*`|git ork .*|<!--.*?-->|(?<![a-z])--?[a-z-]+|[\w.*+/:-]*[/._][\w.*+/-]*"
    r"|\b[0-9a-f]{12}\b|\b(?:date|project|count)(?=,| [がの])"
    r"|\b(?:git|gitork|Claude Code|Conventional Commits|codex|(?:pre|post)-[a-z-]+|commit-msg|en|ja"
    r"|GitHub|Actions|memory|rule|procedure|skill|hook|script|permission)\b",
    re.ASCII,
)


def english_in(text):
    return [line for line in text.splitlines() if re.search("[a-z]{2}", VERBATIM.sub("", line))]
