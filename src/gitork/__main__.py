"""The `git-ork` command."""

import atexit
import gc
import os
import sys


def main() -> None:
    """Runs the hook, completion or a command, and imports only what that one needs."""
    if sys.getfilesystemencoding() != "utf-8":
        # Paths, arguments and output are UTF-8 whatever the locale, and only a restart sets all.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if sys.argv[1:] == ["hook"] and not os.isatty(0):
        _hook()
    # Most commands are over before a collection could free anything.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if instruction := os.environ.get("_GIT_ORK_COMPLETE"):
        from gitork.cli.completion import complete

        sys.exit(complete(instruction))
    from gitork.cli.main import ork

    ork(prog_name="git ork")


def _hook() -> None:
    """Answers an agent's event and exits.

    An agent waits for this at every step, so it skips click and Python's own tidying up.
    """
    gc.disable()
    try:
        from gitork.usage.hook import answer

        print(answer(sys.stdin.buffer.read()), end="", flush=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
