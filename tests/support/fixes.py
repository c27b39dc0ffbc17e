"""Doing what a printed fix says."""

import re


def commands_in(fix):
    return re.findall(r"`(git [^`]+|mkdir [^`]+)`", fix)


def command_to_get_edits_back(said):
    return re.findall(r"To get them back:\n  (.*)", said)[-1]


def paste(repo, command, **options):
    """Into a shell whose editor accepts whatever git proposes."""
    return repo.run("env", "GIT_EDITOR=true", "sh", "-c", command, **options)


def only_fix(repo, *arguments, **options):
    (finding,) = repo.json(*arguments, code=None, **options)["findings"]
    return finding["fix"]
