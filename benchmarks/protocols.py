"""The protocols' commands on 1,000 memories, 1,000 decisions and a million inputs."""

import random
import tempfile
from pathlib import Path

from measure import heading, median, once, row

from gitork.protocols.decisions.record import FIELDS
from support.sandbox import Sandbox

RECORDS, LINES = 1_000, 1_000_000

rng = random.Random(0)
WORDS = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(5_000)]


def prose(words: int) -> str:
    return " ".join(rng.choices(WORDS, k=words))


def write_memories(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(1, count + 1):
        (folder / f"m{number}.md").write_text(
            f"---\nname: m{number}\ndescription: {prose(10)}\nmetadata:\n  node_type: memory\n"
            f"  type: feedback\n  count: {number % 4 + 1}\n  originSessionId: {number}\n"
            f"  modified: 2027-01-02T07:04:29.140Z\n---\n{prose(150)}\n"
        )


def lay_out(root: Path) -> None:
    write_memories(root / "memory", RECORDS)
    (root / "decisions").mkdir()
    for number in range(1, RECORDS + 1):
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


def commands() -> None:
    repo = Sandbox.create(Path(tempfile.mkdtemp(), "repo"))
    lay_out(repo.root)
    repo.ork("decision", "check", "--fix")
    repo.git("add", "decisions")
    repo.git("commit", "-m", "Decide")
    heading("1,000 decisions, 1,000 memories, a million inputs", "Seconds")

    def timed(title: str, *more: str, rounds: int = 5, note: str = "") -> None:
        cost = median(lambda: once(["git", "ork", *title.split(), *more], repo.root), rounds)
        row(f"`{title}`{note}", f"{cost.seconds:.2f}")

    timed("decision list", rounds=1, note=", building the chain")
    timed("decision list")
    timed("decision list --search", prose(3))
    timed("decision check")
    timed("decision new", "Title", *(f"--set={name}=REVERSIBLE" for name in FIELDS[3:]))
    for verb, *words in (["list"], ["queue"], ["similar", prose(8)], ["bump", "m1"]):
        timed(f"learn {verb}", *words, "--memory-dir=memory")
    timed("tally", "inputs", "--succeeded=ok", "--failed=bad")
