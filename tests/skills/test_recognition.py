"""`list`, completion and the agent's hook go by one rule for which skills exist."""

import os

import pytest

from gitork.usage.checkout import find_checkout
from gitork.usage.locate import locate, locate_file
from gitork.usage.store import open_store
from support.sandbox import Sandbox

FOLDERS = [
    ".",
    "src/skills/api",
    "dist/api",  # an ignored copy
    ".claude/skills/api",  # a copy that only this user ignores
    "dist/only-built",
    "src/skills/web",
    "out/web",  # a copy that nobody ignores
    "src/skills/api/examples/sample",
    "src/skills/api/versions/1.0.0",
    "src/skills/deleted",
]
REVIEWER = "---\nname: reviewer  # the strict one\n---\n"


def located(repo, called, kind=None):
    with open_store(find_checkout(str(repo.root))) as store:
        skill = locate_file(store, kind, called) if kind else locate(store, called)
    return skill and (skill.name, skill.shown_path)


@pytest.mark.slow
def test_all_three_agree_on_an_awkward_repository(sealed, tmp_path):
    for folder in FOLDERS:
        sealed.write(f"{folder}/SKILL.md", "Do it.")
    sealed.write(".claude/agents/strict.md", REVIEWER)
    sealed.write(".ork/.claude/agents/strict.md/evals/evals.json", "{}")
    sealed.write(".orkconfig", "[ork]\nignore = d*t\nignore = skills\n")  # notes is sealed
    sealed.git("config", "ork.ignore", "./.claude/skills")
    sealed.commit()
    sealed.git("worktree", "add", "-q", str(tmp_path / "linked"))
    repo = Sandbox(tmp_path / "linked")
    (repo.root / "src/skills/deleted/SKILL.md").unlink()
    sources = {
        ("repo", "."),
        ("api", "src/skills/api"),
        ("web", "src/skills/web"),
        ("notes", "skills/notes"),
        ("strict", ".claude/agents/strict.md"),
    }

    listed = {(skill["name"], skill["path"] or ".") for skill in repo.json("list")}
    assert listed == sources | {("web", "out/web")}

    asking = {"_GIT_ORK_COMPLETE": "bash_complete", "COMP_WORDS": "git-ork diff", "COMP_CWORD": "2"}
    offers = repo.run("git-ork", env=os.environ | asking).stdout.split()
    assert offers == sorted(f"plain,{name}" for name, _ in sources)

    called = ["repo", "linked", "notes", *map(os.path.basename, FOLDERS[1:])]
    found = {located(repo, name) for name in called} | {located(repo, "reviewer", "agents")}
    assert found == sources | {None}
    assert located(repo, "linked") is None


def test_a_copy_that_git_ignores_counts_for_its_source(repo):
    for folder in (".claude/skills/api", "src/skills/api"):
        repo.write(f"{folder}/SKILL.md", "")
    repo.write(".gitignore", ".claude/skills\n")
    repo.commit()
    assert [skill["path"] for skill in repo.json("list")] == ["src/skills/api"]
    assert located(repo, "api") == ("api", "src/skills/api")


def test_the_hook_follows_a_change_of_what_is_ignored_at_once(repo):
    for folder in ("a/api", "source/api"):
        repo.write(f"{folder}/SKILL.md", "")
    assert located(repo, "api") == ("api", "a/api")
    repo.write(".orkconfig", "[ork]\nignore = a\n")
    assert located(repo, "api") == ("api", "source/api")


@pytest.mark.parametrize(
    ("text", "called"),
    [
        ("---\r\nname: reviewer\r\n---\r\nNot the strict one.", "reviewer"),
        ("\ufeff---\ndescription: Use when: asked\nname: 'reviewer'\n---\n", "reviewer"),
        ("No frontmatter.\nname: reviewer\n", "strict"),
    ],
)
def test_a_subagent_counts_for_the_source_of_its_ignored_copy(repo, text, called):
    for folder in (".claude/agents", "src/agents"):
        repo.write(f"{folder}/strict.md", text)
    repo.git("config", "ork.ignore", ".claude")
    repo.commit()
    found = {name: located(repo, name, "agents") for name in ("reviewer", "strict")}
    assert found.pop(called) == ("strict", "src/agents/strict.md")
    assert list(found.values()) == [None]
    assert repo.json("release", "strict", "-m", "by its name")["skill"] == "strict"
