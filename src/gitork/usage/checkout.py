"""A work tree, found and asked without the cost of `Repo`."""

import json
import os
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from gitork.repo.git import Repo
    from gitork.translation import Language

_SHARED_SETTINGS = ".orkconfig"


class Checkout(NamedTuple):
    """A work tree and its git folders, as plain paths. It is what hooks have for a `Repo`."""

    root: str
    git_dir: str
    common_dir: str

    def state_file(self, name: str) -> str:
        return os.path.join(self.common_dir, "ork", name)

    def file(self, path: str) -> str:
        return os.path.join(self.root, path)

    def relative(self, place: str) -> str | None:
        """Where a path really leads, if that is in the work tree."""
        parts = os.path.relpath(os.path.realpath(place), self.root).split(os.sep)
        if parts[0] == os.pardir or ".git" in parts:
            return None
        return "" if parts == [os.curdir] else "/".join(parts)

    def git(self, *arguments: str, stdin: str = "") -> str:
        """What git prints, whether or not it succeeds. `stdin` must fit in a pipe's buffer."""
        (source, feed), (answer, sink) = os.pipe(), os.pipe()
        os.write(feed, os.fsencode(stdin))
        os.close(feed)
        streams = [
            (os.POSIX_SPAWN_DUP2, source, 0),
            (os.POSIX_SPAWN_DUP2, sink, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0),
        ]
        words = ["git", "-C", self.root, "--no-optional-locks", *arguments]
        process = os.posix_spawnp("git", words, os.environ, file_actions=streams)
        os.close(source)
        os.close(sink)
        with open(answer, "rb") as output:
            printed = output.read()
        os.waitpid(process, 0)
        return os.fsdecode(printed)

    def fields(self, *arguments: str) -> list[str]:
        """The output of a command that was given `-z`."""
        return self.git(*arguments).split("\0")[:-1]

    def shared_setting(self, key: str) -> list[str]:
        """Every value of a key: the team's, then the user's own, as `shared_settings` has them."""
        query = ("-z", "--get-all", key)
        teams = []
        if os.path.isfile(self.file(_SHARED_SETTINGS)):
            teams = self.fields("config", "--no-includes", "--file", _SHARED_SETTINGS, *query)
        return teams + self.fields("config", *query)

    def language(self) -> "Language":
        """`ork.lang`. A hook has nobody to tell of a mistyped one."""
        from gitork.translation import LANGUAGE_SETTING, language_named  # few events need it

        return language_named("".join(self.shared_setting(LANGUAGE_SETTING)[-1:])) or "en"

    def settings_stamp(self) -> str:
        """Changes when one of the usual files of settings does, and costs no call of git."""
        places = [
            self.file(_SHARED_SETTINGS),
            os.path.join(self.common_dir, "config"),
            os.environ.get("GIT_CONFIG_GLOBAL") or os.path.expanduser("~/.gitconfig"),
            os.path.expanduser("~/.config/git/config"),
        ]
        return ",".join(map(stamp_of, places))


def checkout_of(repo: "Repo") -> Checkout:
    return Checkout(*(str(p.resolve()) for p in (repo.root, repo.git_dir, repo.common_dir)))


def find_checkout(start: str) -> Checkout | None:
    root = os.path.realpath(start)
    while not os.path.exists(git_dir := os.path.join(root, ".git")):
        if root == os.path.dirname(root):
            return None
        root = os.path.dirname(root)
    if os.path.isfile(git_dir):  # a linked work tree or a submodule
        git_dir = os.path.join(root, _first_line(git_dir).removeprefix("gitdir: "))
    common_dir = git_dir
    if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
        common_dir = os.path.join(git_dir, _first_line(pointer))
    return Checkout(root, os.path.realpath(git_dir), os.path.realpath(common_dir))


def stamp_of(place: str) -> str:
    """A string that changes whenever the file does. It is empty if there is no file."""
    try:
        status = os.stat(place)
    except OSError:
        return ""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def peek(place: str, key: str) -> Any:
    """One value of a JSON file that something else validates. None if it cannot be read."""
    try:
        with open(place, "rb") as file:
            return json.load(file).get(key)
    except (OSError, ValueError, AttributeError):
        return None


def _first_line(place: str) -> str:
    with open(place, "rb") as file:
        return os.fsdecode(file.readline().rstrip(b"\r\n"))
