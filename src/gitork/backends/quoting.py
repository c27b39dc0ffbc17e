"""Putting files, and text that nobody vouches for, into a prompt."""

import codecs
import json
from collections.abc import Iterable, Sequence

from gitork.backends.protocol import CallFailed, Failure, File
from gitork.reading.json import digest
from gitork.size_limits import MEGABYTE, MESSAGE_BYTES


def is_text(file: File) -> bool:
    """False for a binary file or a symlink. It never holds much of a large file decoded."""
    if file.kind == "symlink" or b"\0" in file.data:
        return False
    pieces = (file.data[start : start + MEGABYTE] for start in range(0, len(file.data), MEGABYTE))
    try:
        for _ in codecs.iterdecode(pieces, "utf-8"):
            pass
    except UnicodeDecodeError:
        return False
    return True


def text_of(file: File) -> str | None:
    return file.data.decode("utf-8-sig") if is_text(file) else None


def text_bytes(files: Iterable[File]) -> int:
    return sum(len(file.data) for file in files if is_text(file))


def require_room_for(files: Sequence[File]) -> None:
    """Refuses files that no model could read in one message, before the message is built."""
    if text_bytes(files) > MESSAGE_BYTES:
        largest = max(filter(is_text, files), key=lambda file: len(file.data))
        limit = f"the limit of {MESSAGE_BYTES // MEGABYTE} MB"
        raise CallFailed(Failure.BAD_REQUEST, f"{largest.path} takes one message past {limit}")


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
