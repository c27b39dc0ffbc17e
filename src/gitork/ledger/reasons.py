"""Typed reasons, which are kept beside their records, so that a record can travel without one.

A reason is a blob, and its record holds the blob's id. Whichever ref brings the blob will do.
"""

import secrets

from gitork.repo.git import as_bytes, as_text
from gitork.repo.objects import Objects

_SALT = "\n\nOrk-Salt: "  # without one, the id would confirm a guess at the text


def store_reason(objects: Objects, reason: str) -> str:
    return objects.add_file(as_bytes(f"{reason}{_SALT}{secrets.token_hex(12)}\n")).id


def read_reason(objects: Objects, reason_id: str) -> str:
    """The text, which is empty if it has not reached this clone."""
    if not objects.has(reason_id):
        return ""
    return as_text(objects.blob(reason_id)).rpartition(_SALT)[0]
