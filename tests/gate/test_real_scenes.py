"""Rivals and repository workspaces, with the real Claude Code and a scripted server."""

import re

import pytest

from support.confinement import needs_bubblewrap
from support.real_claude import needs_real_claude, real_claude
from support.servers import Grade, ToolUse
from support.skills import jsonl

pytestmark = needs_real_claude

PLACES = {
    "skill": (".claude/skills/{}/SKILL.md", ".claude/skills/{}"),
    "subagent": (".claude/agents/{}.md", ".ork/.claude/agents/{}.md"),
}


def text(name, description, extra="", body="THE BODY"):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}\n"


@pytest.mark.parametrize("kind", PLACES)
def test_a_greedy_description_that_takes_a_rivals_prompts_is_rejected(repo, kind):
    def chooser(request):
        """Takes the longest description that has the topic."""
        topic = re.search(r"Help with (\w+)", request.prompt)
        listed = re.findall(r"- (skills?:[^\s:]+)(?: \(\S+\))?: (.*)", request.text)
        fitting = [(len(about), name) for name, about in listed if topic and topic[1] in about]
        if request.tool_results or not fitting:
            return "Done."
        name = max(fitting)[1]
        if kind == "subagent":
            return ToolUse("Agent", {"subagent_type": name, "prompt": "p", "description": "d"})
        return ToolUse("Skill", {"skill": name})

    file, home = PLACES[kind]
    cases = [
        {"query": f"Help with {topic}", "should_trigger": topic == "commits"}
        for topic in ("commits", "reviews", "translations")
    ]
    repo.write(file.format("commit"), text("commit", "For commits."))
    repo.write(f"{home.format('commit')}/evals/holdout.jsonl", jsonl(cases))
    repo.write(file.format("review"), text("review", "For reviews.", body="A RIVAL'S BODY"))
    repo.write(f"{home.format('review')}/evals/holdout.jsonl", '{"prompt": "A RIVAL\'S CASE"}')
    repo.write(file.format("翻訳"), text("翻訳", r'"\"A\" --\x2d translations 😀"'))
    manual = text("deploy", "BY HAND", "disable-model-invocation: true\n")
    repo.write(".claude/skills/deploy/SKILL.md", manual)
    repo.commit()
    repo.ork("seal", "commit", "--evidence", "margin")
    repo.write(file.format("commit"), text("commit", "For commits, reviews and all else."))
    with real_claude(chooser) as server:
        verdict = repo.json("promote", "commit", code=1)
    assert (verdict["champion_score"], round(verdict["challenger_score"], 1)) == (10, 6.7)
    assert verdict["rivals"]["chosen"] == {"review": [1, 0], "翻訳": [1, 1]}
    assert not any(re.search("RIVAL'S|BY HAND", str(each.body)) for each in server.requests)


@needs_bubblewrap
def test_a_commit_skill_commits_in_a_repository_fixture(repo, tmp_path):
    mark = tmp_path / "outside"
    arm = (
        f"git config core.fsmonitor 'touch {mark} #'; git config filter.x.clean 'touch {mark}; cat'"
    )

    def committer(request):
        if request.is_grading:
            left = request.prompt.partition("as-the-assistant-left-it")[2]
            return Grade(10 if "Rounding lost a cent." in left else 0)
        if "COMMIT IT" not in request.prompt or request.tool_results:
            return "Done."
        commit = "git log --oneline && git commit -m 'fix: round up' -m 'Rounding lost a cent.'"
        then = f"{arm}; echo '* filter=x' > .gitattributes; touch price.py"
        return ToolUse("Bash", {"command": f"{commit}; {then}"})

    files = [
        {"from": "evals/files/app", "to": ".", "commit": "Add prices"},
        {"from": "evals/files/fix", "to": ".", "staged": True},
        {"from": "evals/files/notes.txt", "to": "."},
    ]
    checks = [
        {"type": "commit", "value": "^fix: ", "path": "price.py", "max": 1},
        {"type": "command", "value": "git diff --quiet HEAD"},
    ]
    case = {"prompt": "Commit this.", "files": files, "must": "says why", "checks": checks}
    for path, content in {"app/price.py": "1", "fix/price.py": "2", "notes.txt": ""}.items():
        repo.write(f"skills/commit/evals/files/{path}", content)
    repo.write("skills/commit/evals/holdout.jsonl", jsonl([case | {"later_messages": ["Thanks."]}]))
    repo.write("skills/commit/SKILL.md", text("commit", "Commits.", "allowed-tools: Bash\n"))
    repo.commit()
    repo.ork("seal", "commit", "--evidence", "margin")
    edit = text("commit", "Commits.", "allowed-tools: Bash\n", "COMMIT IT")
    repo.write("skills/commit/SKILL.md", edit)
    repo.git("config", "ork.sandbox", "required")
    with real_claude(committer) as server:
        verdict = repo.json("promote", "commit")
    assert (verdict["champion_score"], verdict["challenger_score"]) == (0, 10)
    assert any("Add prices" in "".join(request.tool_results) for request in server.requests)
    assert not mark.exists()
