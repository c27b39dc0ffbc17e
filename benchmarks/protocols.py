"""Times the protocols' commands on large inputs: the median of five runs, start-up included."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gitork.protocols.decisions.record import FIELDS

RECORDS, LINES = 1_000, 1_000_000
ORK = [sys.executable, "-m", "gitork"]

rng = random.Random(0)
WORDS = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(5_000)]


def prose(words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words))


def lay_out(root: Path) -> None:
    (root / "memory").mkdir()
    (root / "decisions").mkdir()
    for number in range(1, RECORDS + 1):
        (root / f"memory/m{number}.md").write_text(
            f"---\nname: m{number}\ndescription: {prose(10)}\nmetadata:\n  node_type: memory\n"
            f"  type: feedback\n  count: {number % 4 + 1}\n  originSessionId: {number}\n"
            f"  modified: 2027-01-02T07:04:29.140Z\n---\n{prose(150)}\n"
        )
        values = {name: prose(25) for name in FIELDS} | {
            "decision_id": f"DEC-{number:04}",
            "date": "2027-01-02",
            "status": "SUPERSEDED" if number % 4 == 1 else "ACTIVE",
            "REVERSIBILITY": "REVERSIBLE",
            "RELATED": f"- supersedes: DEC-{number - 1:04}" if number % 4 == 2 else "none",
        }
        body = "".join(f"\n## {name}\n{text}\n" for name, text in values.items())
        (root / f"decisions/DEC-{number:04}-x.md").write_text(f"# {prose(6)}\n{body}")
    names = [f"invoices/{number:07}.pdf\n" for number in range(LINES)]
    (root / "inputs").write_text("".join(names))
    rng.shuffle(names)
    (root / "ok").write_text("".join(names[1000:]))
    (root / "bad").write_text("".join(names[:1000]))


def timed(words: list[str], runs: int = 5, note: str = "") -> None:
    seconds = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run([*ORK, *words], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    print(f"{statistics.median(seconds):5.2f} s  {' '.join(words[:3])}{note}")


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
        lay_out(Path(scratch))
        for words in (
            ["git", "init", "--initial-branch=main"],
            ["git", "config", "user.name", "Benchmark"],
            ["git", "config", "user.email", "benchmark@example.com"],
            [*ORK, "decision", "check", "--fix"],
            ["git", "add", "decisions"],
            ["git", "commit", "-m", "Decide"],
        ):
            subprocess.run(words, check=True, capture_output=True)
        timed(["decision", "list"], 1, " (once, building the chain)")
        timed(["decision", "list"])
        timed(["decision", "list", "--search", prose(3)])
        timed(["decision", "check"])
        fields = [f"--set={name}=REVERSIBLE" for name in FIELDS[3:]]
        timed(["decision", "new", "Title", *fields])
        for words in (["list"], ["queue"], ["similar", prose(8)], ["bump", "m1"]):
            timed(["learn", *words, "--memory-dir=memory"])
        timed(["tally", "inputs", "--succeeded=ok", "--failed=bad"])


if __name__ == "__main__":
    main()
