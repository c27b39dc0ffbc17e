"""The sandbox on Linux: bubblewrap around each command, with only what it needs mounted."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from gitork.backends.protocol import CallFailed, Failure, Spend
from gitork.backends.sandbox.offline import says_offline
from gitork.backends.sandbox.toolchains import missed_program
from gitork.backends.sandbox.view import SYSTEM_FOLDERS, View
from gitork.backends.scratch import Scratch, fresh_scratch
from gitork.errors import OrkError
from gitork.text import one_line

# Started by root, bubblewrap would leave a command the right to unmount what covers a secret.
_FLAGS = ("--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session")
_KEPT_VARIABLES = ("LANG", "LC_ALL", "TZ")
_PROXY_VARIABLES = ("ALL_PROXY", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")
_NAME_SERVERS = Path("/etc/resolv.conf")  # often a symlink into /run
_GIT_CONFIG = "[user]\n\tname = User\n\temail = user@example.com\n"
_TMP = Path("/tmp")
_SPARE_HOME = Path("/home/user")
_PROOF_SECONDS = 60
# Each command is logged as it is asked for, and again from inside, so a failed start shows.
_LAUNCHER = """\
#!/bin/sh
echo asked >>{log}
exec {words} /bin/sh -c 'echo entered >&9 && exec "$@" 9>&-' sh "$@" 9>>{log}
"""
_PROOF = """\
test -e "$1" && echo 'it shows files outside it'
true >"$2/file" && echo 'it lets the skill be changed'
true >file || echo 'its workspace is read-only'
test "$ORK_OUTSIDE" && echo 'it passes on the environment'
test "$(readlink /proc/self/ns/net)" = "$3" && echo 'it leaves the network on'
echo proven
"""


class _Mount(NamedTuple):
    place: Path
    option: str
    source: Path | None = None


@dataclass(frozen=True)
class Sandbox:
    """What confined commands may read and reach. They write only to their own call's folders."""

    program: Path
    view: View
    has_network: bool = False

    @classmethod
    def proven(cls, view: View, *, has_network: bool) -> Self:
        """One that has just been seen to confine a command. Raises OrkError if none does."""
        if sys.platform == "darwin":
            raise OrkError("bubblewrap does not run on macOS", "work on Linux, as in a container")
        if not (program := shutil.which("bwrap")):
            fix = "install it, as with `sudo apt install bubblewrap`"
            raise OrkError("bubblewrap is not installed", fix)
        sandbox = cls(Path(program).absolute(), view, has_network)
        if fault := sandbox._fault():
            fix = "let it make user namespaces, which containers and Ubuntu's AppArmor may forbid"
            raise OrkError(f"bubblewrap does not work here ({one_line(fault)})", fix)
        return sandbox

    @property
    def fingerprint(self) -> list[object]:
        return ["bubblewrap", _FLAGS, {"network": self.has_network}, self.view.fingerprint]

    def showing(self, paths: Sequence[Path]) -> Self:
        return replace(self, view=replace(self.view, added=(*self.view.added, *paths)))

    def around(
        self,
        scratch: Scratch,
        variables: Mapping[str, str] = {},
        *,
        readable: Sequence[Path] = (),
        writable: Sequence[Path] = (),
        covered: Sequence[Path] = (),
        name: str = "launcher",
    ) -> "Launcher":
        """Sets it up for one call. `covered` folders lie in `writable` ones, and look empty."""
        own, home = scratch.root / "sandbox", _home()
        if not own.exists():  # once a command has run, any file in its HOME may be a symlink
            for folder in (own / "tmp", own / "home"):
                folder.mkdir(parents=True)
            (own / "home" / ".gitconfig").write_text(_GIT_CONFIG)
            (own / "empty").touch()
        for folder in (*writable, *covered):
            folder.mkdir(parents=True, exist_ok=True)
        mounts = [
            *self._machine_mounts(own / "empty"),
            _Mount(_TMP, "--bind", own / "tmp"),
            _Mount(home, "--bind", own / "home"),
            *(_Mount(path, "--ro-bind", path) for path in (scratch.export, *readable)),
            *(_Mount(folder, "--bind", folder) for folder in (scratch.work, *writable)),
            *(_Mount(folder, "--tmpfs") for folder in covered),
        ]
        environment = {**self._environment(), "HOME": str(home), **variables}
        words = [
            # With bubblewrap's own --clearenv, the variables would stay in /proc/1/environ.
            *("/usr/bin/env", "-i", *map("=".join, environment.items())),
            *(str(self.program), *_FLAGS, *(["--share-net"] if self.has_network else [])),
            *_mount_flags(mounts, home),
        ]
        launcher = Launcher(own / name, own / f"{name}.log", self)
        launcher.log.touch()
        script = _LAUNCHER.format(log=shlex.quote(str(launcher.log)), words=shlex.join(words))
        write_script(launcher.path, script)
        return launcher

    def _machine_mounts(self, empty_file: Path) -> list[_Mount]:
        mounts = [_Mount(place, "--ro-bind", real) for place, real in self.view.shown.items()]
        mounts += [_Mount(link, "--symlink", link.resolve()) for link in self.view.links]
        for place, real in self.view.masked.items():
            is_folder = real.is_dir()
            mounts.append(
                _Mount(place, "--tmpfs") if is_folder else _Mount(place, "--ro-bind", empty_file)
            )
        if self.has_network and not self.view.shows(_NAME_SERVERS):
            mounts.append(_Mount(_NAME_SERVERS.resolve(), "--ro-bind-try", _NAME_SERVERS.resolve()))
        return mounts

    def _environment(self) -> dict[str, str]:
        names = list(_KEPT_VARIABLES)
        if self.has_network:
            names += [*_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES)]
        kept = {name: os.environ[name] for name in names if name in os.environ}
        # Messages are in English, so that one about a missing program is recognised.
        return kept | {"PATH": self.view.search_path, "TMPDIR": str(_TMP), "LANGUAGE": "en"}

    def _fault(self) -> str | None:
        with fresh_scratch() as scratch:
            (outside := scratch.root / "outside").touch()
            network = "any" if self.has_network else os.path.realpath("/proc/self/ns/net")
            arguments = [str(outside), str(scratch.export), Path(network).name]
            try:
                done = subprocess.run(
                    [self.around(scratch).path, "/bin/sh", "-c", _PROOF, "sh", *arguments],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    encoding="utf-8",
                    errors="replace",
                    cwd=scratch.work,
                    env={"ORK_OUTSIDE": "1"},
                    timeout=_PROOF_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return str(error)
        if done.stdout == "proven\n":
            return None
        return done.stdout.partition("\n")[0] or done.stderr[-300:] or "it ran no command"


@dataclass(frozen=True)
class Launcher:
    """A script that runs its arguments in one call's sandbox, and the log that it keeps."""

    path: Path
    log: Path
    sandbox: Sandbox

    def require_sound(self, commands: int, output: str, spend: Spend | None = None) -> None:
        """Fails the call unless that many commands ran inside, and missed no hidden program."""
        entries = self.log.read_text().split()
        if entries.count("entered") < entries.count("asked"):
            problem = f"the sandbox did not start: {output[-300:]}"
        elif entries.count("entered") < commands:
            problem = "a command went around the sandbox"
        elif missed := missed_program(self.sandbox.view, output):
            problem = f"{missed.message}; {missed.fix}"
        else:
            return
        raise CallFailed(Failure.SANDBOX, problem, spend=spend)

    def missed_the_network(self, output: str) -> bool:
        """Whether the command that failed with this output did so for want of it."""
        return not self.sandbox.has_network and says_offline(output)


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o700)


def _home() -> Path:
    """An empty folder stands where HOME is, so that a toolchain added there finds its files."""
    home = Path.home().resolve()
    holds_the_system = any(folder.is_relative_to(home) for folder in SYSTEM_FOLDERS)
    return home if home.is_dir() and not holds_the_system else _SPARE_HOME


def _mount_flags(mounts: list[_Mount], home: Path) -> list[str]:
    """Outer places come first. Of two mounts at one place, the later one counts."""
    by_place = {mount.place: mount for mount in mounts}
    for place in list(by_place):
        # The folders on the way to a mount must not be a command's to change: it could leave a
        # symlink there, for the next start to follow. A mount point cannot be replaced.
        outer = next((by_place[each] for each in place.parents if each in by_place), None)
        if outer and outer.option == "--bind":
            first_step = outer.place / place.relative_to(outer.place).parts[0]
            by_place.setdefault(first_step, _Mount(first_step, "--tmpfs"))
    flags, read_only = ["--proc", "/proc", "--dev", "/dev"], []
    for place, option, source in sorted(by_place.values(), key=lambda mount: mount.place.parts):
        flags += [option, *([str(source)] if source else []), str(place)]
        if option == "--tmpfs" and place.parent != home:  # where programs keep their caches
            read_only += ["--remount-ro", str(place)]
    return [*flags, *read_only, "--remount-ro", "/"]
