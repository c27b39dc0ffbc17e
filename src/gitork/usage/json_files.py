"""Glancing at a JSON file that something else owns and validates."""

import json
from typing import Any


def peek(place: str, key: str) -> Any:
    """None if the file or the key is missing or unreadable."""
    try:
        with open(place, "rb") as file:
            return json.load(file).get(key)
    except (OSError, ValueError, AttributeError):
        return None
