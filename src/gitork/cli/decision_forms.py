"""Getting a decision's fields: from options, from a file, or from the editor."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from gitork.cli.common import on_terminal, tell
from gitork.errors import OrkError
from gitork.files import plain, read_text
from gitork.protocols.decisions.decision_set import DecisionSet
from gitork.protocols.decisions.draft import DecisionDraft
from gitork.protocols.decisions.recording import form_for, form_to_edit
from gitork.protocols.forms import assigned
from gitork.repo.git import Repo, as_bytes
from gitork.text import decode, shell_word
from gitork.translation import tr


@contextmanager
def filled_draft(
    repo: Repo, title: str, assignments: Sequence[str], file: Path | None, supersedes: list[str]
) -> Iterator[DecisionDraft]:
    """Yields the draft of a decision.

    What was typed in the editor is kept until the block has ended well.
    """
    form = form_for(repo, DecisionSet.in_work_tree(repo), supersedes)
    values = assigned(assignments, form.settable)
    draft = DecisionDraft(title, values, supersedes)
    if file:
        text = (
            plain(decode(sys.stdin.buffer.read(), "stdin")) if str(file) == "-" else read_text(file)
        )
        written = form.read(text, supersedes)
        draft = replace(written, title=title, values={**written.values, **values})
    # Scripts set GIT_EDITOR. Any other editor would hang an agent, which has no terminal.
    scripted = not assignments and "GIT_EDITOR" in os.environ
    if file or not form.missing(draft) or not (on_terminal() or scripted):
        yield draft
        return
    offered = as_bytes(form_to_edit(repo, form, draft))
    repo.state_dir.mkdir(exist_ok=True)
    descriptor, name = tempfile.mkstemp(".md", "decision-", repo.state_dir)
    with os.fdopen(descriptor, "wb") as opened:
        opened.write(offered)
    path = Path(name)
    try:
        editor = repo.text("var", "GIT_EDITOR")
        if subprocess.call(["sh", "-c", f'{editor} "$@"', editor, name]):  # as git runs it
            raise OrkError(
                tr("the editor {editor} failed", editor=editor),
                tr("choose one with `git config core.editor`"),
            )
        typed = form.read(read_text(path), supersedes)
        yield draft if path.read_bytes() == offered else replace(typed, title=typed.title or title)
    except BaseException:
        if path.read_bytes() == offered:
            path.unlink()
        else:
            tell(
                tr(
                    "The draft is kept. Finish it and add --file {path}",
                    path=shell_word(os.path.relpath(path)),
                )
            )
        raise
    path.unlink()
