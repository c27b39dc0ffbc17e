import pytest

from gitork.protocols.lessons.memory import load, memory_folders
from gitork.repo.git import Repo
from support.agent import Agent
from support.skills import SKILL


def remember(repo, description, folder=None):
    text = f"---\nname: private-name\ndescription: {description}\ntype: feedback\ncount: 3\n---\n"
    return repo.write((folder or memory_folders(Repo(repo.root))[0]) / "lesson.md", text)


def aim(repo, skill, *options):
    repo.ork("learn", "promote", "lesson", "--to", skill, *options)
    (suggestion,) = repo.json("evolve", skill, "--drafter=none", *options)
    return suggestion["id"]


@pytest.mark.slow
def test_a_win_promotes_the_lesson_to_the_tag(sealed):
    path = remember(sealed, " ".join(f"fact-{number}." for number in range(12)))
    assert sealed.json("evolve", "notes") == []
    name = aim(sealed, "notes")
    assert name in sealed.ork("report", "--json").stdout
    assert "is PROMOTED" in sealed.ork("evolve", "notes", "--apply", name).stdout
    assert (load(path).status, load(path).promoted_to) == ("PROMOTED", "skill/notes/v1.1.0")
    assert "fact-11." in sealed.read(SKILL)
    assert sealed.json("evolve", "notes") == []
    assert "private-name" not in sealed.git("log", "-p", "notes/ork")


@pytest.mark.slow
@pytest.mark.parametrize(("option", "code", "left"), [("--apply", 1, 1), ("--reject", 0, 0)])
def test_a_loss_or_a_rejection_leaves_the_lesson_due(sealed, option, code, left):
    path = remember(sealed, "Be brief.")
    sealed.ork("evolve", "notes", option, aim(sealed, "notes"), code=code)
    assert (load(path).is_due, load(path).stage, load(path).promoted_to) == (True, "DESIGN", "")
    assert len(sealed.json("evolve", "notes")) == left


def test_a_release_is_no_test(agent, repo, tmp_path):
    path, option = remember(repo, "Never run !`rm x` here", tmp_path / "m"), "--memory-dir=../m"
    done = repo.ork("evolve", "api", "--drafter=none", option, "--apply", aim(repo, "api", option))
    assert "--memory-dir ../m --done TEST" in done.stdout
    assert "Never run ! `rm x` here" in repo.read("skills/api/SKILL.md")
    assert load(path).is_due
    repo.ork("learn", "promote", "lesson", option, "--yes")
    assert load(path).promoted_to == "skill/api/v1.1.0"


def test_the_agent_is_shown_the_queue_when_it_starts(repo):
    assert Agent(repo).start() is None
    path = remember(repo, "Be brief.")
    told = Agent(repo).start()["hookSpecificOutput"]["additionalContext"]
    assert "- Systematize: private-name (count 3, lesson.md)" in told
    path.write_text(path.read_text().replace("count: 3", "count: 2"))
    assert Agent(repo).start() is None
