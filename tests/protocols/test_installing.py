import pytest

from support.decisions import TABLE, decide, findings, handwritten
from support.skills import add_skill

FILES = ["CLAUDE.md", TABLE, "protocols/DECISION-TEMPLATE.md", "protocols/HANDOFF.md"]


@pytest.mark.slow
def test_it_adds_four_files_once_and_nothing_for_skills(repo):
    add_skill(repo)
    repo.commit()
    assert repo.ork("init", "--protocols").stderr == ""
    assert (repo.status(), repo.tags()) == ([f"?? {path}" for path in FILES], [])
    for step in ("learn queue", "learn similar", "learn bump", "list --search", "ork tally"):
        assert step in repo.read("CLAUDE.md")
    before = repo.files()
    assert not any(step["changed"] for step in repo.json("init", "--protocols"))
    assert repo.files() == before
    repo.commit()
    decide(repo, "First")
    assert findings(repo, code=0) == []


def test_it_keeps_what_the_team_has(repo):
    repo.write("protocols/HANDOFF.md", "Ours.\n")
    repo.write("AGENTS.md", "# Rules\r\nNo final newline")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    repo.write("decisions/DEC-0001-a.md", handwritten(1))
    repo.ork("init", "--protocols")
    assert repo.read("protocols/HANDOFF.md") == "Ours.\n"
    agents = repo.read("AGENTS.md")
    assert agents.startswith("# Rules\r\nNo final newline\r\n\r\n<!-- ork:protocols -->\r\n")
    assert agents.count("<!-- ork:protocols -->") == 1
    assert (repo.root / "CLAUDE.md").is_symlink()
    assert findings(repo, code=0) == []


def test_the_language_is_stored_and_used(repo, memory):
    repo.ork("init", "--protocols", "--lang", "ja")
    assert repo.git("config", "--file", ".orkconfig", "ork.lang") == "ja"
    assert "作業プロトコル" in repo.read("CLAUDE.md")
    assert (
        repo.ork("learn", "list", "--memory-dir", memory).stdout
        == "走査 0 = 対象 0 + 対象外 0 + 解析不能 0\n"
    )
    decide(repo, "最初の決定")
    assert "| ID | 日付 | 状態 | 要約 |\n|---|---|---|---|\n| [DEC-0001]" in repo.read(TABLE)
