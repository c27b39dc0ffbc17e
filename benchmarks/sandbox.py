"""What the sandbox adds to a command, as Claude Code's shell starts it. Run it in a repository."""

import statistics
import time

from measure import heading, once, row

from gitork.backends.claude_settings import UserSettings
from gitork.backends.claude_shell import ConfinedShell
from gitork.backends.scratch import fresh_scratch
from gitork.bakeoff.sandboxes import Sandboxes
from gitork.errors import OrkError
from gitork.repo.git import Repo

ROUNDS = 200


def main():
    start = time.perf_counter()
    sandbox = Sandboxes(Repo()).proven(has_network=False)
    proof = time.perf_counter() - start
    if isinstance(sandbox, OrkError):
        raise SystemExit(sandbox.message)
    with fresh_scratch() as scratch:
        start = time.perf_counter()
        shell = ConfinedShell.set_up(sandbox, scratch, UserSettings(scratch.root, {}, {}, {}, {}))
        setting_up = time.perf_counter() - start
        shells = (shell.variables["CLAUDE_CODE_SHELL"], "bash")
        pairs = [
            [once([each, "-c", "true"], scratch.work).seconds for each in shells]
            for _ in range(ROUNDS)
        ]
    added = [confined - plain for confined, plain in pairs]
    heading("The sandbox adds", "ms")
    row("To a command, median", f"{statistics.median(added) * 1000:.0f}")
    row("To a command, 95th percentile", f"{statistics.quantiles(added, n=20)[-1] * 1000:.0f}")
    row("To a run, to set it up", f"{setting_up * 1000:.0f}")
    row("To a bake-off, to prove it", f"{proof * 1000:.0f}")


if __name__ == "__main__":
    main()
