"""Reading and replacing the text files that people keep."""

import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from gitork.errors import FileError
from gitork.size_limits import TEXT_FILE_BYTES, require_size
from gitork.text import decode
from gitork.translation import term

BOM = "\ufeff"


def exact_text(data: bytes, path: str) -> str:
    """Decodes text so that it encodes back to the same bytes: a byte order mark and CRLF stay."""
    text = decode(data, path)
    return BOM + text if data.startswith(BOM.encode()) else text


def read_bytes(path: Path) -> bytes:
    try:
        require_size(path.stat().st_size, TEXT_FILE_BYTES, str(path))
        return path.read_bytes()
    except OSError as error:
        reason = term("system", error.strerror or str(error))
        raise FileError(str(path), None, reason.lower()) from None


def read_exact(path: Path) -> str:
    return exact_text(read_bytes(path), str(path))


def read_text(path: Path) -> str:
    return plain(read_exact(path))


def plain(text: str) -> str:
    return text.removeprefix(BOM).replace("\r\n", "\n").replace("\r", "\n")


def replace_file(path: Path, text: str | bytes) -> None:
    """Writes all of the text or none of it. The file keeps its mode, and a link stays a link."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".ork-{uuid.uuid4().hex}~")  # litter, if a kill leaves it
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            file.write(text if isinstance(text, bytes) else text.encode(errors="surrogateescape"))
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
