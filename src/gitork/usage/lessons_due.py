"""The lesson queue for an agent's start. Reading YAML is too slow for that, so the text is kept."""

import os
from contextlib import suppress

from gitork.protocols.lessons.location import memory_files, memory_folder_at
from gitork.usage.checkout import Checkout, stamp_of

_CACHE = "lessons-due"


def lessons_due(checkout: Checkout) -> str:
    folder = memory_folder_at(checkout.root, checkout.common_dir)
    if not (files := memory_files(folder)):
        return ""
    # Taken before the scan, so that an edit made meanwhile is found the next time.
    sources, cache = _sources(checkout, files), checkout.state_file(_CACHE)
    with suppress(OSError), open(cache, "rb") as file:
        kept_for, _, text = file.read().partition(b"\0")
        if kept_for == sources:
            return text.decode(errors="replace")
    fresh = _scanned(checkout, folder)
    with suppress(OSError):  # a read-only clone is still told
        os.makedirs(os.path.dirname(cache), exist_ok=True)
        with open(draft := f"{cache}.{os.getpid()}", "wb") as output:
            output.write(sources + b"\0" + fresh.encode())
        os.replace(draft, cache)
    return fresh


def _sources(checkout: Checkout, files: list[str]) -> bytes:
    """What the text depends on: the memories, the language's settings, and this installation."""
    stamps = "".join(f"{place} {stamp_of(place)}\n" for place in [*files, __file__])
    return os.fsencode(stamps + checkout.settings_stamp())


def _scanned(checkout: Checkout, folder: str) -> str:
    from pathlib import Path

    from gitork.protocols.lessons.briefing import queue_briefing
    from gitork.repo.git import Repo

    return queue_briefing(Repo(Path(checkout.root)), Path(folder))
