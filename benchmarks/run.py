"""Every figure of docs/speed.md: `python benchmarks/run.py [SECTION...]`.

promptfoo and inspect are measured if they are on the PATH. promptfoo tries to reach the internet,
so run this in a network namespace that has only loopback.
"""

import os
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import adoption
import bake_offs
import everyday
import growth
import limits
import many_skills
import protocols

from support.forked import fork_server

SECTIONS = {
    "calls": bake_offs.calls,
    "peers": bake_offs.peers,
    "many": many_skills.many_skills,
    "commands": everyday.commands,
    "adoption": adoption.adoption,
    "appending": everyday.appending,
    "protocols": protocols.commands,
    "growth": growth.growth,
    "limits": limits.limits,
}
GIT_CONFIG = "[user]\nname = Benchmark\nemail = b@example.com\n[init]\ndefaultBranch = main\n"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, ".gitconfig").write_text(GIT_CONFIG + "[gc]\nauto = 0\n")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        os.environ.clear()  # no key of the user's reaches any tool
        os.environ.update(HOME=scratch, TMPDIR=scratch, PATH=path, LANG="C.UTF-8")
        tempfile.tempdir = scratch
        with fork_server():
            for wanted in sys.argv[1:] or SECTIONS:
                name, *parts = wanted.split(":")  # growth:cases measures only that input
                SECTIONS[name](*parts)
