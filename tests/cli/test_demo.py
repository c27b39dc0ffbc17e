import re
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from gitork.cli.main import ork
from support.demo import FOLDER, played
from support.sandbox import Sandbox

PROJECT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_demo_takes_a_skill_through_the_gate(prepared):
    printed = prepared(played)
    demo = Sandbox(printed.root / FOLDER)
    kinds = [record.get("decision", record["kind"]) for record in demo.json("log")]
    assert kinds == ["rollback", "promoted", "rejected", "seal"]
    assert "the seal of slug is broken" in printed.read("stderr")
    assert "Notes (ork):" in printed.read("stdout")
    assert "tighten: improved" in printed.read("stdout")
    left_out = re.findall(r'"(\w+)"', demo.read("skills/tighten/SKILL.md"))
    assert sorted(left_out) == ["actually", "basically", "really", "very"]
    assert demo.status() == []
    demo.ork("verify")


@pytest.mark.slow
def test_the_readme_shows_the_verdict_that_the_demo_prints(prepared):
    def masked(text):
        return re.sub(r"\b[0-9a-f]{7,12}\b|command:\S+", "", text)

    readme = (PROJECT / "README.md").read_text()
    shown = re.search(r"\$ git ork promote slug\n(.*?)```", readme, re.S)
    assert masked(shown[1]) in masked(prepared(played).read("stdout"))


def test_without_a_folder_the_demo_plays_in_a_new_temporary_one(monkeypatch):
    roots = []
    monkeypatch.setattr("gitork.cli.demo._Demo.play", lambda demo: roots.append(demo._root))
    assert CliRunner().invoke(ork, "demo").exit_code == 0
    assert [root.parent for root in roots] == [Path(tempfile.gettempdir()).resolve()]
    assert list(roots[0].iterdir()) == []


def test_the_demo_leaves_a_folder_with_files_alone(repo):
    repo.write("mine", "")
    assert "not an empty folder" in repo.ork("demo", ".", code=2).stderr


@pytest.mark.slow
def test_the_plain_git_commands_in_the_manual_work_on_the_demo(prepared):
    demo = Sandbox(prepared(played).root / FOLDER)
    page = (PROJECT / "docs/verification.md").read_text()
    commands = re.findall(r"\| `(git .*)` \|$", page, re.MULTILINE)
    printed = [
        demo.run("bash", "-o", "pipefail", "-c", c.replace("\\|", "|")).stdout for c in commands
    ]
    assert (len(printed) >= 9, all(printed)) == (True, True)
    hashes = [text.split()[0] for text in printed if text.endswith("  -\n")]
    records = demo.json("log")
    assert hashes == [records[0]["id"], records[-1]["holdout_hash"].removeprefix("sha256:")]
