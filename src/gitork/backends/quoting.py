"""Putting files, and text that nobody vouches for, into a prompt."""

import json

from gitork.backends.protocol import File
from gitork.reading.json import digest


def text_of(file: File) -> str | None:
    """None for a binary file or a symlink."""
    if file.kind == "symlink" or b"\0" in file.data:
        return None
    try:
        return file.data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return None


def quoted(tag: str, text: str, attributes: str = "") -> str:
    """The text, unchanged, in a tag that it cannot close: the name ends in the text's own hash."""
    name = f"{tag}-{digest(text)[-16:]}"
    return f"<{name}{attributes}>\n{text}\n</{name}>"


def quoted_file(file: File, path: str) -> str:
    attributes = f" path={json.dumps(path, ensure_ascii=False)}"
    if file.kind == "symlink":
        return quoted("symlink", file.data.decode(errors="replace"), attributes)
    if (text := text_of(file)) is None:
        return f"<binary-file{attributes} />"
    return quoted("file", text, attributes)
