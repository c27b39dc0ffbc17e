"""Giving gitork's commit messages the form that a team's commit-msg hook asks for."""

import re
import textwrap

from gitork.errors import CommitRefused
from gitork.repo.git import Repo
from gitork.repo.settings import SHARED_FILE, shared_settings
from gitork.text import one_line, shell_word
from gitork.translation import tr

_SETTING = "ork.commitSubject"
_CONVENTIONAL = "chore({scope}): {summary}"
_LONGEST_LINE = 100  # commitlint's limit for the subject, the body and the trailers
_WRAPPED_WIDTH = 48  # leaves room for characters that commitlint counts twice


def subject_form(repo: Repo) -> str | None:
    form = one_line(shared_settings(repo).get(_SETTING.lower()) or "")
    if form and set(re.findall(r"\{(\w*)\}", form)) - {"scope"} != {"summary"}:
        raise CommitRefused(
            tr(
                "{setting} must hold {{summary}}, and may hold {{scope}}, but it is {form}",
                setting=_SETTING,
                form=form,
            ),
            tr("run `{command}`", command=command_to_set_form(repo)),
        )
    return form or None


def command_to_set_form(repo: Repo) -> str:
    return f"git config -f {shell_word(repo.as_typed(SHARED_FILE))} {_SETTING} '{_CONVENTIONAL}'"


def in_form(message: str, form: str, scope: str, *, keep_subject: bool = False) -> str:
    """The message with its subject in that form, and no line over the limit.

    `keep_subject` repeats the usual subject in the body, for those who search by it.
    """
    subject, *rest = message.removesuffix("\n").split("\n")
    summary = subject.removeprefix(f"{scope}: ").rstrip(".")
    words = {"{scope}": scope, "{summary}": summary[:1].lower() + summary[1:]}
    header = re.sub(r"\{(scope|summary)\}", lambda found: words[found[0]], form)
    body = ["", subject, *rest] if keep_subject else rest
    return "\n".join([_shortened(header), *map(_folded, body), ""])


def _shortened(line: str) -> str:
    if _length(line) <= _LONGEST_LINE:
        return line
    line = line[:_LONGEST_LINE]
    while _length(line) >= _LONGEST_LINE:
        line = line[:-1]
    return f"{line}…"


def _folded(line: str) -> str:
    """A trailer goes on in an indented line, as git reads it."""
    if _length(line) <= _LONGEST_LINE:
        return line
    indent = " " if re.match(r"[\w-]+: ", line) else ""
    width = 72 if _length(line) == len(line) else _WRAPPED_WIDTH
    return textwrap.fill(line, width, subsequent_indent=indent, break_on_hyphens=False)


def _length(line: str) -> int:
    """As JavaScript counts it."""
    return len(line.encode("utf-16-le", "surrogatepass")) // 2
