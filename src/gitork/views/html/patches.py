"""A patch as lines to colour."""

from collections.abc import Iterator
from typing import NamedTuple

_KINDS = {"+": "added", "-": "removed", "@": "hunk"}
_SAID_BY_THE_HEADING = ("index ", "--- ", "+++ ")


class Line(NamedTuple):
    """One line of a patch, and what kind of line it is."""

    kind: str
    text: str


def patch_lines(patch: str) -> Iterator[Line]:
    in_hunk = False
    for line in patch.split("\n") if patch else ():
        if line.startswith("diff --git "):
            in_hunk, paths = False, line.removeprefix("diff --git ")
            # No renames are detected, so the two paths are the same one.
            yield Line("file", paths[len(paths) // 2 + 1 :].replace("b/", "", 1))
        elif in_hunk := in_hunk or line.startswith("@@"):
            yield Line(_KINDS.get(line[:1], "same"), line.removesuffix("\r"))
        elif not line.startswith(_SAID_BY_THE_HEADING):
            yield Line("hunk", line)
