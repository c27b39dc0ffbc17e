"""Two skills of one name are counted apart, and a copy or a move splits nothing."""

import pytest

from gitork.evolution.analysis import report
from gitork.repo.git import Repo
from gitork.usage.by_hand import record_feedback, record_use
from support.agent import OUTPUT, PAGINATED, SKILL

OURS, THEIRS = "skills/api", "other/api"


def use(repo, skill, times):
    for number in range(times):
        path = f"out/{skill}/{number}.py"
        record_use(Repo(repo.root), skill, [str(repo.write(path, OUTPUT))])
        repo.write(path, PAGINATED)


def rows(repo):
    return {
        each.called: (each.figures.uses, each.figures.failures, len(each.suggestions))
        for each in report(Repo(repo.root))
    }


@pytest.mark.slow
def test_namesakes_have_their_own_uses_feedback_answers_and_alerts(agent, repo, new_version):
    new_version()
    repo.write(f"{THEIRS}/SKILL.md", SKILL + "Another.\n")
    repo.commit()
    use(repo, THEIRS, 5)
    use(repo, OURS, 1)
    for _ in range(5):
        record_feedback(Repo(repo.root), THEIRS, False, "")
    assert rows(repo) == {THEIRS: (5, 5, 1), OURS: (1, 0, 0)}
    for command in ("list", "report"):
        versions = {each["path"]: each["version"] for each in repo.json(command)}
        assert versions == {THEIRS: None, OURS: "1.0.0"}
    said = repo.ork("report").stdout
    assert "skills 2 = used 2" in said
    assert f"Next: git ork evolve {THEIRS}" in said
    briefing = agent.start()["hookSpecificOutput"]["additionalContext"]
    assert briefing.count("git ork") == 1
    assert f"git ork analyze {THEIRS}" in briefing

    repo.ork("evolve", THEIRS, "--reject", "add_pagination")
    use(repo, OURS, 5)
    assert rows(repo) == {THEIRS: (5, 5, 0), OURS: (6, 0, 1)}
    repo.ork("evolve", OURS, "--apply", "add_pagination")  # the rejection took no name from it


def test_uses_of_a_copy_and_of_an_earlier_folder_count_for_the_skill(agent, repo):
    repo.write("dist/skills/api/SKILL.md", SKILL)
    use(repo, "dist/skills/api", 2)
    assert rows(repo) == {"dist/skills/api": (0, 0, 0), OURS: (2, 0, 0)}
    repo.write(f"{OURS}/SKILL.md", SKILL + "Edited.\n")
    use(repo, OURS, 1)
    assert rows(repo)[OURS] == (3, 0, 0)
    repo.git("mv", "skills", "moved")
    (repo.root / "dist/skills/api/SKILL.md").unlink()
    assert rows(repo) == {"api": (3, 0, 0)}
