"""Which of this machine's files and programs a sandbox shows."""

import os
import shutil
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

SYSTEM_FOLDERS = tuple(
    map(Path, ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store"])
)
_SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
_SETTINGS_FOLDER = Path("/etc")
# Anyone may read these, and yet they often hold a token.
_SETTINGS_WITH_TOKENS = (
    *("environment", "profile.d", "claude-code", "codex"),
    *("gitconfig", "npmrc", "pip.conf", "uv", "xdg/pip"),
)
_OTHER_SETTINGS_FOLDERS = (Path("/usr/etc"), Path("/usr/local/etc"))


@dataclass(frozen=True)
class View:
    """The system's folders and those that the user added, less the private places inside them."""

    added: tuple[Path, ...] = ()
    private: tuple[Path, ...] = ()  # by their real paths

    @property
    def fingerprint(self) -> list[str]:
        """In terms that another user may share."""
        return sorted({str(path).removeprefix(str(Path.home())) for path in self.added})

    @cached_property
    def shown(self) -> dict[Path, Path]:
        """Each place in the sandbox, with the real path of what it shows."""
        shown = {folder: folder.resolve() for folder in SYSTEM_FOLDERS if folder.is_dir()}
        for path in (*(shown[link] for link in self.links), *map(Path.resolve, self.added)):
            if not _lies_in(path, shown, self.private):
                shown[path] = path
        for path in self.added:  # by the name that it was given too, if that is a symlink's
            if not _lies_in(path, shown, self.private):
                shown[path] = path.resolve()
        return shown

    @property
    def links(self) -> list[Path]:
        """The places in `shown` that stay symlinks, as /bin is on most systems."""
        return [folder for folder in SYSTEM_FOLDERS if folder.is_dir() and folder.is_symlink()]

    @cached_property
    def masked(self) -> dict[Path, Path]:
        """The places in the sandbox that must be covered, each with its real path."""
        private = {*self.private, *_private_settings()}.difference(self.added)
        mounted = {place: real for place, real in self.shown.items() if place not in self.links}
        return {
            place / path.relative_to(real): path
            for path in private
            for place, real in mounted.items()
            if path.is_relative_to(real) and path.exists()
            if path == real or self._shows_place(path.parent)  # or it is covered already
        }

    @cached_property
    def search_path(self) -> str:
        """The user's PATH, without the folders that are hidden."""
        folders = [each for each in os.get_exec_path() if Path(each).is_absolute()]
        seen = [each for each in folders if self.shows(Path(each))]
        return os.pathsep.join(dict.fromkeys([*seen, *_SYSTEM_PATH]))

    def shows(self, path: Path) -> bool:
        return self._shows_place(path) and self._shows_place(path.resolve())

    def which(self, program: str) -> Path | None:
        """The program that this name or absolute path starts in the sandbox."""
        found = (shutil.which(program, path=each) for each in self.search_path.split(os.pathsep))
        return next((Path(each) for each in found if each and self.shows(Path(each))), None)

    def _shows_place(self, place: Path) -> bool:
        return _lies_in(place, self.shown, self.private)


def _lies_in(place: Path, shown: dict[Path, Path], private: tuple[Path, ...]) -> bool:
    """The nearest folder decides, so a toolchain shows inside HOME, and HOME hides inside /usr."""
    for folder in (place, *place.parents):
        if folder in private:
            return False
        if folder in shown:
            return True
    return False


def _private_settings() -> Iterator[Path]:
    """What only root, or only this user, may read in /etc. In a container, the user is root."""
    for settings in (_SETTINGS_FOLDER, *_OTHER_SETTINGS_FOLDERS):
        yield from ((settings / name).resolve() for name in _SETTINGS_WITH_TOKENS)
    for folder, folders, files in os.walk(_SETTINGS_FOLDER):
        for name in (*folders, *files):
            path = Path(folder, name)
            if os.access(path, os.R_OK) and not path.lstat().st_mode & stat.S_IROTH:
                yield path
                if name in folders:
                    folders.remove(name)
