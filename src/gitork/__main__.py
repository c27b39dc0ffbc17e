"""The `git-ork` command."""

import gc
import os
import sys


def main() -> None:
    if sys.argv[1:] == ["hook"] and not os.isatty(0):
        _hook()
    from gitork.cli.main import ork

    ork(prog_name="git ork", complete_var="_GIT_ORK_COMPLETE")


def _hook() -> None:
    """An agent waits for this at every step, so it skips click and Python's own tidying up."""
    gc.disable()
    try:
        from gitork.evolution.collect.hook import answer

        print(answer(sys.stdin.buffer.read()), end="", flush=True)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
