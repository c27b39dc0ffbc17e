"""Pins that git could not join, and which side of each must be kept.

Neither side's version was tested against the other. The one that the team already shares stays the
champion, so that the other text has to beat it.
"""

import re
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from gitork.audit.pins import steps_since
from gitork.audit.taking_pins import command_to_finish, command_to_take, typed
from gitork.errors import FileError
from gitork.findings import Finding
from gitork.ledger.read import Ledger, fetched_tips
from gitork.repo.git import Repo, as_text
from gitork.repo.main_branch import MainBranch, short_name
from gitork.repo.refs import resolve
from gitork.repo.worktree import operation_in_progress
from gitork.skills.layout import ENTRY, PIN, PIN_PATHSPEC, Skill, folder_of
from gitork.skills.pin import CONFLICT_MARK, Pin, parse_pin
from gitork.skills.pin_history import pin_changes
from gitork.text import shell_word

# After a rename, git adds `:PATH` to a label.
_HUNK = (
    rb"^<{SIZE} [^\n]*\n(?P<ours>.*?)(?:^\|{SIZE}(?!\|).*?)?^={SIZE}\r?\n"
    rb"(?P<theirs>.*?)^>{SIZE} (?P<label>[^:\r\n]*)[^\n]*\n"
)
_MERGED, _BASE = "0", "1"  # stages in the index; ours and theirs follow


class _Conflict(NamedTuple):
    """The pins that compete for one skill."""

    paths: list[str]  # more than one if a side moved the folder
    sides: list[Pin]
    their_label: str | None = None  # in conflict markers that were staged or committed


class _Source(NamedTuple):
    """A commit that has a pin, and the skill's place in it."""

    commit: str
    skill: Skill


def pin_conflicts(repo: Repo) -> list[Finding]:
    """Findings for pins that are unmerged, or that hold conflict markers."""
    conflicts = _unmerged(repo) + _with_markers(repo)
    chooser = _Chooser(repo)
    return [_finding(repo, conflict, chooser) for conflict in conflicts if conflict.sides]


def with_conflicts_explained(repo: Repo, findings: list[Finding]) -> list[Finding]:
    """These findings and the conflicts. One about a pin's markers gets the conflict's fix."""
    conflicts = {each.path: each for each in pin_conflicts(repo)}
    explained = [
        each._replace(fix=conflicts.pop(each.path).fix) if each.path in conflicts else each
        for each in findings
    ]
    return explained + list(conflicts.values())


def _unmerged(repo: Repo) -> list[_Conflict]:
    if not repo.fields("ls-files", "-z", "--unmerged", "--", PIN_PATHSPEC):
        return []
    entries, bases = [], []
    for line in repo.fields("ls-files", "-z", "--stage", "--", PIN_PATHSPEC):
        details, _, path = line.partition("\t")
        _, blob, stage = details.split()
        # Where a rename meets another change, git stages a pin that it has tried to merge already.
        for pin in _sides(repo.objects.blob(blob), path):
            if stage == _BASE:
                bases.append((path, pin))
            else:
                entries.append((path, stage, pin))
    # Where both sides moved a folder, its old place is unmerged too, though neither has it.
    vacated = [(path, pin) for path, pin in bases if all(path != at for at, _, _ in entries)]
    conflicts: list[_Conflict] = []
    for path, stage, pin in entries:
        if stage != _MERGED and not any(path in each.paths for each in conflicts):
            rivals = [
                (at, other) for at, _, other in entries if at == path or other.name == pin.name
            ]
            paths = list(dict.fromkeys(at for at, _ in rivals))
            paths += [at for at, old in vacated if old.name == pin.name]
            conflicts.append(_Conflict(paths, [other for _, other in rivals]))
    return conflicts


def _with_markers(repo: Repo) -> list[_Conflict]:
    options = ("--cached", "--threads=1", "-lzE", "--no-color")
    found = repo.attempt("grep", *options, "-e", CONFLICT_MARK, "--", PIN_PATHSPEC).stdout
    conflicts = []
    for path in as_text(found).split("\0")[:-1]:
        data = repo.run("cat-file", "blob", f":{_MERGED}:{path}")
        hunk, sides = _outer_hunk(data), _sides(data, path)
        if hunk and len(sides) > 1:
            conflicts.append(_Conflict([path], sides, as_text(hunk["label"])))
        else:
            conflicts.append(_Conflict([path], _sides_from_history(repo, data, path), ""))
    return conflicts


def _sides_from_history(repo: Repo, data: bytes, path: str) -> list[Pin]:
    """For markers that were half removed: the pins whose records are left, or the last one here."""

    def pins_of(*revisions: str) -> list[tuple[Skill, Pin]]:
        changes = pin_changes(repo, "--ignore-missing", *revisions)
        return [found for change in changes for found in change.after.values()]

    named = [pin for _, pin in pins_of("--all", "MERGE_HEAD") if pin.record.encode() in data]
    return named or [pin for skill, pin in pins_of("HEAD") if skill.file(PIN) == path][:1]


def _sides(data: bytes, path: str) -> list[Pin]:
    """The pin that this text is, or each one that its conflict markers hold, ours first."""
    if hunk := _outer_hunk(data):
        texts = (hunk.re.sub(side, data) for side in (rb"\g<ours>", rb"\g<theirs>"))
        return [pin for text in texts for pin in _sides(text, path)]
    with suppress(FileError):
        return [parse_pin(data, path)]
    return []


def _outer_hunk(data: bytes) -> re.Match[bytes] | None:
    """git makes its markers longer where they may end up inside others."""
    if not (marks := re.findall(CONFLICT_MARK.encode(), data, re.MULTILINE)):
        return None
    size = min(mark.count(b"<") for mark in marks)
    return re.search(_HUNK.replace(b"SIZE", b"%d" % size), data, re.MULTILINE | re.DOTALL)


def _finding(repo: Repo, conflict: _Conflict, chooser: "_Chooser") -> Finding:
    here = _folder_after_the_merge(repo, conflict)
    path = here.file(PIN)
    problem = "both sides changed the pin, and only one can name the champion"
    if len(conflict.sides) == 1 and conflict.their_label is None:
        problem = "one side changed the pin, and the other moved or removed it"
    if not (chosen := chooser.choose(conflict)):
        fix = "run `git ork verify --fetch`, which gets the history that tells the sides apart"
        return Finding("pin", f"{path}: {problem}", fix, path=path)
    pin, source, why = chosen
    take = command_to_take(repo, source.commit[:12], source.skill, here)
    if others := [other for other in conflict.paths if other != path]:
        take += f" && git rm -qf --ignore-unmatch -- {typed(repo, others)}"
    finish = command_to_finish(repo, pin.name)
    fix = (
        f"keep v{pin.version}, {why}, with `{take}`. Resolve any other conflict with the text that "
        f"you want to try, add it, and run `{finish}`. Then `git ork promote "
        f"{shell_word(pin.name)}` tests that text against the champion"
    )
    if any(side.seal != pin.seal for side in conflict.sides):
        fix += ". The other side's changes to the holdout must be made and sealed again"
    return Finding("pin", f"{path}: {problem}", fix, path=path)


def _folder_after_the_merge(repo: Repo, conflict: _Conflict) -> Skill:
    skills = [Skill("", folder_of(path, PIN) or "") for path in conflict.paths]
    merged = (each for each in skills if resolve(repo, f":{_MERGED}:{each.file(ENTRY)}"))
    present = (each for each in skills if (repo.root / each.file(ENTRY)).exists())
    return next(merged, None) or next(present, skills[0])


class _Chooser:
    """Decides which side stays. Who is "ours" to git says nothing: a pull and a rebase differ."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._history = cache(self._read_history)

    def choose(self, conflict: _Conflict) -> tuple[Pin, _Source, str] | None:
        """The pin to keep, where to get it, and why it is that one."""
        anywhere = self._history("--all", "--ignore-missing", "MERGE_HEAD", "FETCH_HEAD")
        for pin in conflict.sides:
            if pin.record in anywhere and self._follows_the_other(pin, conflict):
                return pin, anywhere[pin.record], "which was made on top of the other side's"
        for revision, owner in self._owners:
            history = self._history(revision)
            if held := [pin for pin in conflict.sides if pin.record in history]:
                pin = self._first_shared(held, conflict, list(history))
                return pin, history[pin.record], f"which {owner} has"
        left = (pin for pin in conflict.sides if pin.record in anywhere)
        return next(((pin, anywhere[pin.record], "the only one in reach") for pin in left), None)

    @cached_property
    def _owners(self) -> list[tuple[str, str]]:
        """Revisions and what to call them. The first that has one of the pins decides."""
        repo = self._repo
        upstream = repo.attempt("rev-parse", "--symbolic-full-name", "@{upstream}")
        own = [] if upstream.returncode else as_text(upstream.stdout).split()
        refs = [*self._main.copies, *own]
        if operation_in_progress(repo) == "cherry-pick":  # as onto a release, which is never merged
            refs = [*own, *refs]
        named = [(ref, short_name(ref)) for ref in refs]
        return [*named, ("--remotes", "a remote"), ("HEAD", "this branch")]

    @cached_property
    def _main(self) -> MainBranch:
        return MainBranch.read(self._repo)

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self._repo, fetched_tips(self._repo))

    def _follows_the_other(self, pin: Pin, conflict: _Conflict) -> bool:
        """As after a squash, when git no longer knows that one side grew out of the other."""
        return any(steps_since(self._ledger, pin.record, other) for other in conflict.sides)

    def _first_shared(self, held: list[Pin], conflict: _Conflict, newest_first: list[str]) -> Pin:
        if conflict.their_label is None:
            return min(held, key=lambda pin: newest_first.index(pin.record))
        # The markers were pushed, and both sides with them. A pull labels its side with a commit.
        was_pulled = re.fullmatch(r"[0-9a-f]{40}", conflict.their_label)
        is_main = conflict.their_label in map(short_name, self._main.copies)
        return held[-1] if was_pulled or is_main else held[0]

    def _read_history(self, *revisions: str) -> dict[str, _Source]:
        """Every pin that these revisions have had, by its record, newest first."""
        sources: dict[str, _Source] = {}
        for change in pin_changes(self._repo, *revisions):
            for skill, pin in change.after.values():
                sources.setdefault(pin.record, _Source(change.commit, skill))
        return sources
