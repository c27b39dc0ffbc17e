"""A subagent, a command or standing instructions, through every command."""

import pytest

from support.skills import CASES, fact_cases, jsonl, seal_new, skill_text

RUNNER = "command:cat $ORK_SKILL_FILE"


def seal_file(repo, path):
    repo.write(path, skill_text(2, "1.0.0"))
    repo.write(f".ork/{path}/evals/holdout.jsonl", jsonl(fact_cases()))
    repo.git("config", "ork.runner", RUNNER)
    repo.commit()
    return repo.json("seal", path)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "name"), [(".claude/agents/レビュー.md", "レビュー"), ("CLAUDE.md", "CLAUDE")]
)
def test_a_file_is_sealed_promoted_verified_and_rolled_back(repo, path, name):
    repo.git("config", "core.quotePath", "false")
    neighbour = path.replace(name, "other")
    repo.write(neighbour, "one")
    assert seal_file(repo, path)["skill"] == name
    repo.write(neighbour, "two")
    repo.write(path, skill_text(0, "1.0.0"))
    lost = repo.json("promote", name, code=1)
    repo.write(path, skill_text(CASES, "1.0.0"))
    assert [(s["name"], s["path"], s["edited"]) for s in repo.json("list")] == [(name, path, True)]
    assert repo.json("diff", name)["files"] == [{"path": path, "status": "M"}]
    assert repo.json("promote", "--all")[0]["promoted_to_version"] == "1.1.0"
    assert (repo.read(path), repo.status()) == (skill_text(CASES, "1.1.0"), [f" M {neighbour}"])
    assert repo.git("ls-tree", "-rz", "--name-only", f"skill/{name}/v1.1.0") == f"{path}\0"
    assert "-fact-1." in repo.json("diff", name, "1.0.0", lost["id"])["patch"]
    repo.ork("verify")

    repo.write(path, "An edit with no verdict.")
    repo.commit()
    found = repo.ork("verify", code=1)
    assert f"{path}: differs" in found.stdout + found.stderr
    repo.ork("rollback", name, "1.0.0", "--yes")
    assert (repo.read(path), repo.status()) == (skill_text(2, "1.0.0"), [])
    repo.ork("verify")
    assert len(repo.json("history", name)) == 3
    repo.ork("retire", name, "-m", "Done")
    repo.ork("verify")


@pytest.mark.slow
def test_the_commit_hook_guards_its_seal_and_a_move_keeps_its_history(repo):
    seal_file(repo, "commands/a.md")
    repo.ork("init")
    repo.git("mv", "commands/a.md", "commands/b.md")
    repo.git("mv", ".ork/commands/a.md", ".ork/commands/b.md")
    repo.commit("Move it")
    repo.ork("verify")
    assert repo.json("list")[0]["name"] == "a"
    repo.write(".ork/commands/b.md/evals/holdout.jsonl", jsonl(fact_cases(3)))
    assert "changed after sealing" in repo.run("git", "commit", "-am", "Cheat", code=1).stderr


def test_a_file_without_cases_is_listed_once_it_has_a_version(repo):
    repo.write("AGENTS.md", "one")
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    first = repo.commit()
    repo.write("AGENTS.md", "two")
    repo.commit()
    assert repo.json("list") == []
    assert repo.json("release", "CLAUDE.md", "-m", "baseline")["skill"] == "AGENTS"
    assert [(s["path"], s["version"]) for s in repo.json("list")] == [("AGENTS.md", "1.0.0")]
    repo.write("AGENTS.md", "unsaved")
    assert "backed up" in repo.ork("rollback", "AGENTS", first, "--yes").stderr
    assert (repo.read("CLAUDE.md"), repo.status()) == ("one", [])
    assert ".ork/AGENTS.md/evals/holdout.jsonl" in repo.ork("seal", "AGENTS", code=2).stderr


@pytest.mark.slow
def test_what_cannot_be_graded_fairly_is_refused(repo):
    repo.write("skills/notes/agents/helper.md", "Part of it.")
    seal_new(repo)
    part = repo.ork("release", "skills/notes/agents/helper.md", "-m", "x", code=2)
    assert "part of the skill notes" in part.stderr

    seal_file(repo, "CLAUDE.md")
    repo.write("CLAUDE.md", skill_text(CASES))
    runner = f"command:sh -c 'cat {repo.root}/CLAUDE.md'"
    assert "$ORK_SKILL_FILE" in repo.ork("promote", "CLAUDE", "--runner", runner, code=2).stderr
    own = repo.json("promote", "CLAUDE", "--runner", "command:cat CLAUDE.md")
    assert own["champion_score"] < own["challenger_score"]
    repo.write(".ork/CLAUDE.md/evals/holdout.jsonl", '{"query": "a", "should_trigger": true}')
    assert "always loaded" in repo.ork("seal", "CLAUDE", "-m", "x", code=2).stderr
