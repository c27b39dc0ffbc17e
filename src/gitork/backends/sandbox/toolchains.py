"""Programs that the user has and the sandbox hides, and the setting that would show them."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from gitork.backends.sandbox.view import View
from gitork.errors import OrkError
from gitork.text import shell_word

_NOT_FOUND = re.compile(
    r"(?<=: )([\w.+-]+): (?:command )?not found|env: \W?([\w.+-]+)\W?: No such file"
    r"|No such file or directory: '([\w.+-]+)'"
)
# The system's interpreter stands in for a hidden one, until it lacks a package.
_NO_PACKAGE = {
    "No module named": ("python3", "python"),
    "Cannot find module": ("node",),
    "Cannot find package": ("node",),
    "cannot load such file": ("ruby",),
}
_NO_PYTHON_PACKAGE = re.compile(r"No module named \W*(\w+)")
_PROGRAM_FOLDERS = ("bin", "shims")
_MIXED_FOLDERS = (".cargo", ".local")  # which keep credentials or data beside their `bin`
_MOST_LINKS = 8


def require_program(view: View, program: str) -> Path:
    """The program as the sandbox finds it. It must be one that the user has."""
    if found := view.which(program):
        return found
    raise _hidden(view, program)


def missed_program(view: View, output: str) -> OrkError | None:
    """The error, if a command failed for want of something that only the sandbox lacks."""
    names = ["".join(groups) for groups in _NOT_FOUND.findall(output)]
    names += [name for sign, known in _NO_PACKAGE.items() if sign in output for name in known]
    for name in dict.fromkeys(names):
        if (theirs := shutil.which(name)) and not view.shows(Path(theirs).absolute()):
            return _hidden(view, name)
    for package in _NO_PYTHON_PACKAGE.findall(output):
        if folders := [each for each in _users_folders_with(package) if not view.shows(each)]:
            return _error(f"Python's package {package}", folders)
    return None


def _users_folders_with(package: str) -> Iterator[Path]:
    """Where `pip install --user` has put it."""
    for folder in Path.home().glob(".local/lib/python*/site-packages"):
        if (folder / package).is_dir() or any(folder.glob(f"{package}.*")):
            yield folder


def _hidden(view: View, name: str) -> OrkError:
    program = Path(shutil.which(name) or name).absolute()
    parts = (file for file in _files_that_run(program) if not view.shows(file))
    return _error(str(program), dict.fromkeys(_installation(view, file) for file in parts))


def _error(hidden: str, folders: Iterable[Path]) -> OrkError:
    commands = [f"git config --add ork.sandboxPath {shell_word(str(each))}" for each in folders]
    return OrkError(
        f"the sandbox hides {hidden}", f"to let runs read it, run `{' && '.join(commands)}`"
    )


def _files_that_run(program: Path) -> Iterator[Path]:
    """The program, and what each symlink or `#!` line leads on to."""
    for _ in range(_MOST_LINKS):
        if not program.is_file():
            return
        yield program
        if program.is_symlink():
            program = Path(os.path.normpath(program.parent.resolve() / program.readlink()))
            continue
        with program.open("rb") as file:
            if not (interpreter := re.match(rb"#! *(/\S+)", file.read(1024))):
                return
        program = Path(os.fsdecode(interpreter[1]))


def _installation(view: View, file: Path) -> Path:
    """The least that a program is likely to need, and never a whole private folder."""
    choices = [file.parent, file]
    if file.parent.name in _PROGRAM_FOLDERS and file.parent.parent.name not in _MIXED_FOLDERS:
        choices.insert(0, file.parent.parent)
    return next(
        (c for c in choices if not any(each.is_relative_to(c.resolve()) for each in view.private)),
        file,
    )
