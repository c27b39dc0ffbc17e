"""The lesson queue for an agent's start. Reading YAML is too slow for that, so the text is kept."""

import os
from contextlib import suppress

from gitork.protocols.lessons.location import memory_files, memory_folders_at
from gitork.translation import speaking
from gitork.usage.checkout import Checkout, stamp_of

_CACHE = "lessons-due"


def lessons_due(checkout: Checkout) -> str:
    folders = memory_folders_at(checkout.root, checkout.common_dir)
    if not (files := memory_files(folders)):
        return ""
    # Taken before the scan, so that an edit made meanwhile is found the next time.
    sources = _sources(checkout, files)
    with suppress(OSError), open(checkout.state_file(_CACHE), "rb") as file:
        kept_for, _, text = os.fsdecode(file.read()).partition("\0")
        if kept_for == sources:
            return text
    return _scan_and_keep(checkout, folders, sources)


def _sources(checkout: Checkout, files: list[str]) -> str:
    """What the text depends on: the lessons, the language's settings, and this installation."""
    stamps = "".join(f"{place} {stamp_of(place)}\n" for place in [*files, __file__])
    return stamps + checkout.settings_stamp()


def _scan_and_keep(checkout: Checkout, folders: list[str], sources: str) -> str:
    from pathlib import Path

    from gitork.files import replace_file
    from gitork.protocols.lessons.counting import queue_briefing

    with speaking(checkout.language()):
        text = queue_briefing(*map(Path, folders))
    with suppress(OSError):  # a read-only clone is still told
        replace_file(Path(checkout.state_file(_CACHE)), f"{sources}\0{text}")
    return text
