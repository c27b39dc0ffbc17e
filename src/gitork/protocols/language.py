"""The language of templates and tallies."""

from gitork.errors import OrkError
from gitork.repo.git import Repo
from gitork.repo.settings import shared_settings
from gitork.tally import Language


def language_of(repo: Repo | None) -> Language:
    chosen = (shared_settings(repo).get("ork.lang") if repo else None) or "en"
    match chosen.lower():
        case "en":
            return "en"
        case "ja":
            return "ja"
    raise OrkError(f"ork.lang is {chosen}", "set it to en or ja, in .orkconfig or git config")
