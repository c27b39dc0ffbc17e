"""Keeping gitork in the hooks of lefthook, which writes them afresh whenever its config changes.

gitork goes in as the `rc` of the local config: a script that each hook loads before anything else.
A job would not do. lefthook skips jobs when no file has changed, and runs them after another has
failed, so a push that a secret scanner refused would still send versions.
"""

import json
import re
from contextlib import suppress
from pathlib import Path

import yaml

from gitork.errors import FileError
from gitork.files import read_exact, replace_file
from gitork.repo.git import Repo
from gitork.setup.hook_files import HOOKS, Hook, block_for
from gitork.translation import tr

_SCRIPT = "lefthook.sh"  # in the repository's state folder
_RC = f'"$(git rev-parse --git-common-dir)/ork/{_SCRIPT}"'  # lefthook leaves it to the shell
_NOTE = "# `git ork init --undo` removes this line"
_ENTRIES = {
    ".yml": f"rc: '{_RC}' {_NOTE}\n",
    ".yaml": f"rc: '{_RC}' {_NOTE}\n",
    ".json": f'"rc": {json.dumps(_RC)},',
    ".jsonc": f'"rc": {json.dumps(_RC)},',
    ".toml": f"rc = '{_RC}' {_NOTE}\n",
}  # in the order in which lefthook looks for its files
_SET_ASIDE = "# gitork's rc loads this one: "

_RC_LINE = re.compile(r"(?:^|(?<=\ufeff))rc *[:=](.*)", re.MULTILINE)
_RC_IN_JSON = re.compile(r'"rc"\s*:\s*("(?:\\.|[^"\\])*")')
_LOADING = re.compile(r"^\[ -f (.+) \] && \. \1$", re.MULTILINE)
_OTHER_CONFIGS = re.compile(r"\b(extends|remotes)\b")
# What may come before a file's first key. Neither matches where a key cannot be added.
_OPENING = re.compile(r"\ufeff?(?:(?:#.*|---.*|\s*)\n)*+(?![ \t{])")
_OPENING_OF_JSON = re.compile(r'\ufeff?(?:\s|//.*)*\{(?=\s*["/])')


class Lefthook:
    """lefthook's configuration in one work tree."""

    def __init__(self, repo: Repo, root: Path) -> None:
        self._repo = repo
        self._script = repo.state_dir / _SCRIPT
        self._main = _config(root, "lefthook")
        # Beside a main config whose name starts with a dot, the local one's must too.
        dot = "." if self._main and self._main.name.startswith(".") else ""
        self.path = _config(root, "lefthook-local") or root / f"{dot}lefthook-local.yml"
        self._entry = _ENTRIES[self.path.suffix]

    @property
    def is_used(self) -> bool:
        return self._main is not None or self.path.exists()

    @property
    def is_installed(self) -> bool:
        return self._entry in _read(self.path)

    def is_up_to_date(self, hooks: list[Hook]) -> bool:
        return self.is_installed and _read(self._script) == self._wanted_script(hooks)

    def install(self, hooks: list[Hook]) -> None:
        config = self._with_ours(self._without_ours())
        replace_file(self._script, self._wanted_script(hooks))
        if not self.path.exists():
            replace_file(self._exclude, _ignoring(self.path) + _read(self._exclude))
        replace_file(self.path, config)

    def remove(self, hooks: list[Hook]) -> None:
        """Takes gitork out of the config, and out of the hooks that lefthook has made from it."""
        theirs = self._their_rc(hooks)
        line = f"{_loading(theirs)}\n" if theirs else ""
        for path in filter(_loads_ours, _beside(hooks)):
            replace_file(path, _read(path).replace(f"{_loading(_RC)}\n", line))
        self._script.unlink(missing_ok=True)
        if config := self._without_ours():
            replace_file(self.path, config)
            return
        self.path.unlink()
        replace_file(self._exclude, _read(self._exclude).replace(_ignoring(self.path), "", 1))

    @property
    def _exclude(self) -> Path:
        return self._repo.common_dir / "info" / "exclude"

    def _without_ours(self) -> str:
        return _read(self.path).replace(self._entry, "").replace(_SET_ASIDE, "")

    def _with_ours(self, config: str) -> str:
        if _is_json(self.path):
            opening = None if _RC_IN_JSON.search(config) else _OPENING_OF_JSON.match(config)
        else:
            opening = _OPENING.match(config)
        if not opening or "\r" in config.replace("\r\n", ""):
            fix = tr(
                "write it as lefthook-local.yml, one key a line, then run `git ork init` again"
            )
            raise FileError(str(self.path), None, tr("gitork cannot add its `rc` here"), fix)
        rest = _RC_LINE.sub(lambda line: _SET_ASIDE + line[0], config[opening.end() :])
        return opening[0] + self._entry + rest

    def _wanted_script(self, hooks: list[Hook]) -> str:
        lines = ["# Made by `git ork init`. The hooks of lefthook load it."]
        if theirs := self._their_rc(hooks):
            lines.append(_loading(theirs))
        lines.append("case ${0##*/} in")
        lines += [f"{name})\n{block_for(name).decode()};;" for name in HOOKS]
        return "\n".join([*lines, "esac\n"])

    def _their_rc(self, hooks: list[Hook]) -> str | None:
        """The `rc` that lefthook would use without ours. There is only one, so ours loads it."""
        local = _rc_in(self._without_ours(), self.path)
        if local or not self._main:
            return local
        main = _read(self._main)
        if (rc := _rc_in(main, self._main)) or not _OTHER_CONFIGS.search(main):
            return rc
        # One from a config that the main one takes in shows in the hooks that lefthook made.
        made = filter(_is_made_by_lefthook, _beside(hooks))
        loaded = (rc for path in [*made, self._script] for rc in _LOADING.findall(_read(path)))
        return next((rc for rc in loaded if rc != _RC), None)


def in_every_work_tree(repo: Repo) -> list[Lefthook]:
    """The work trees that use lefthook, this one last.

    They share their hooks, and lefthook writes those from the config of whichever it runs in.
    """
    listed = repo.fields("worktree", "list", "--porcelain", "-z")
    roots = [Path(line.partition(" ")[2]) for line in listed if line.startswith("worktree ")]
    others = [root for root in roots if root != repo.root]
    configs = (Lefthook(repo, root) for root in [*others, repo.root])
    return [config for config in configs if config.is_used]


def runs_through_lefthook(hook: Hook) -> bool:
    """Whether lefthook has written this hook since gitork was added to its config."""
    return _loads_ours(hook.path)


def _loads_ours(hook: Path) -> bool:
    return _is_made_by_lefthook(hook) and _loading(_RC) in _read(hook)


def _is_made_by_lefthook(hook: Path) -> bool:
    return hook.is_file() and b"call_lefthook" in hook.read_bytes()


def _beside(hooks: list[Hook]) -> list[Path]:
    """Every file in the folders of these hooks. lefthook puts its `rc` in all that it makes."""
    return sorted({path for hook in hooks for path in hook.path.parent.glob("*")})


def _config(root: Path, name: str) -> Path | None:
    places = (root / f"{start}{name}{end}" for end in _ENTRIES for start in ("", ".", ".config/"))
    return next((place for place in places if place.is_file()), None)


def _rc_in(config: str, path: Path) -> str | None:
    if not (found := (_RC_IN_JSON if _is_json(path) else _RC_LINE).search(config)):
        return None
    with suppress(yaml.YAMLError):  # YAML reads the strings of JSON and TOML too
        if isinstance(rc := yaml.safe_load(found[1]), str) and rc:
            return rc
    line = config.count("\n", 0, found.start()) + 1
    fix = tr("give its value on that line, then run `git ork init` again")
    raise FileError(str(path), line, tr("gitork cannot read this `rc`"), fix)


def _is_json(path: Path) -> bool:
    return path.suffix.startswith(".json")


def _loading(rc: str) -> str:
    return f"[ -f {rc} ] && . {rc}"


def _ignoring(config: Path) -> str:
    return f"# Made by `git ork init`:\n/{config.name}\n"


def _read(path: Path) -> str:
    return read_exact(path) if path.is_file() else ""
