"""Which language a team has chosen, and which one its own words are in."""

import re
import subprocess

from gitork.errors import OrkError
from gitork.repo.git import Repo, as_text
from gitork.repo.settings import shared_settings
from gitork.translation import LANGUAGE_SETTING, Language, language_named


def language_of(repo: Repo | None) -> Language:
    if repo:
        chosen = shared_settings(repo).get(LANGUAGE_SETTING)
    else:
        asked = subprocess.run(
            ["git", "config", LANGUAGE_SETTING], capture_output=True, check=False
        )
        chosen = as_text(asked.stdout).strip()
    if language := language_named(chosen or ""):
        return language
    raise OrkError(f"ork.lang is {chosen}", "set it to en or ja, in .orkconfig or git config")


def language_of_words(words: str) -> Language:
    """The language of a heading or a status, which its first letter tells."""
    return "ja" if re.match(r"[\W\d_]*[\u3040-\u30ff\u3400-\u9fff]", words) else "en"
