"""From the name by which an agent calls a subagent or a command to its file here."""

import os
import posixpath
import re

from gitork.skills.layout import EVALS, HOMES
from gitork.usage.checkout import Checkout

_NAME = re.compile(rb"^name:[ \t]*[\"']?(.*?)[\"']?[ \t]*\r?$", re.MULTILINE)
_FRONTMATTER_BYTES = 16_384


def files_called(checkout: Checkout, folder: str, name: str) -> list[str]:
    """Below any `folder`, which is agents or commands. Those with cases come first."""
    listing = ("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    files = [
        path
        for path in checkout.fields(*listing, "--", f":(glob)**/{folder}/**/*.md")
        if EVALS not in path.split("/") and os.path.isfile(checkout.file(path))
    ]
    if folder == "agents":  # a subagent goes by its frontmatter
        files = [path for path in files if (_declared_name(checkout, path) or _stem(path)) == name]
    else:
        files = [path for path in files if _stem(path) == name]
    return sorted(files, key=lambda path: not os.path.isdir(checkout.file(f"{HOMES}/{path}")))


def _stem(path: str) -> str:
    return posixpath.basename(path).removesuffix(".md")


def _declared_name(checkout: Checkout, path: str) -> str | None:
    with open(checkout.file(path), "rb") as file:
        found = _NAME.search(file.read(_FRONTMATTER_BYTES).partition(b"\n---")[0])
    return found[1].decode(errors="replace") if found else None
