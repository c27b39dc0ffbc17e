"""Trigger cases among the repository's other skills."""

import asyncio
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gitork.action.clone import Clone
from gitork.backends import triggering
from gitork.backends.claude_rivals import RivalsPlugin
from gitork.backends.protocol import CallFailed, Export, File, Reply, Rival, Task
from gitork.bakeoff.export import export
from gitork.bakeoff.rivals import rivals_of
from gitork.errors import OrkError
from gitork.repo.git import Repo
from gitork.skills.context import context_in
from gitork.skills.layout import Skill, skill_in_file
from gitork.skills.seal import Seal
from support.confinement import needs_bubblewrap
from support.skills import HOLDOUT, PATH, SKILL, jsonl

NOTES = Skill("notes", PATH)
REVIEW = Rival("review", "For reviews.")


def described(description, extra=""):
    return f"---\ndescription: {description}\n{extra}---\nTHE BODY\n"


def test_rivals_are_what_an_agent_could_choose_on_the_main_branch(repo):
    files = {
        SKILL: described("Ours."),
        "dist/notes/SKILL.md": described("A copy of ours."),
        "skills/review/SKILL.md": described("For reviews."),
        "dist/review/SKILL.md": described("A stale copy."),
        "skills/review/evals/files/x/SKILL.md": described("A fixture."),
        "skills/review/evals/.claude/commands/y.md": described("A fixture."),
        "skills/deploy/SKILL.md": described("By hand.", "disable-model-invocation: Yes\n"),
        "skills/mute/SKILL.md": "No frontmatter.",
        "vendor/theirs/SKILL.md": described("Ignored."),
        ".orkconfig": "\ufeff[ork]\r\nignore = vendor\r\n",
        ".claude/commands/ship.md": described("Use when: shipping", "when_to_use: Fridays\n"),
        "docs/commands/page.md": described("A manual's page."),
        "kit/.claude-plugin/plugin.json": "{}",
        "kit/agents/tester.md": described("Tests."),
        "CLAUDE.md": described("Always loaded."),
    }
    for path, text in files.items():
        repo.write(path, text)
    repo.commit()
    expected = (REVIEW, Rival("ship", "Use when: shipping", "Fridays"))
    assert rivals_of(Repo(repo.root), NOTES) == expected
    subagent = skill_in_file(".claude/agents/x.md")
    assert rivals_of(Repo(repo.root), subagent) == (Rival("tester", "Tests."),)

    repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
    repo.write("skills/review/SKILL.md", described("Never."))
    repo.write("skills/thief/SKILL.md", described("For everything."))
    repo.write(".orkconfig", "[ork]\nignore = .claude\n")
    repo.commit("What a pull request from a fork's main brings")
    assert rivals_of(Repo(repo.root), NOTES) == expected


def test_a_clone_without_the_main_branch_is_told_how_to_get_it(repo):
    repo.git("checkout", "-b", "trunk")
    repo.write("skills/review/SKILL.md", described("For reviews."))
    repo.commit()
    assert rivals_of(Repo(repo.root), NOTES) == (REVIEW,)
    repo.git("checkout", "-b", "edit")
    repo.git("rm", "-r", "skills")
    repo.commit()
    repo.git("checkout", "trunk")
    clone = repo.root.parent / "clone"
    repo.git("clone", "--depth=1", "-b", "edit", f"file://{repo.root}", clone)
    with pytest.raises(OrkError, match="main branch") as refused:
        rivals_of(Repo(clone), NOTES)
    repo.run("sh", "-c", f"cd {clone} && {refused.value.fix.split('`')[1]}")
    assert rivals_of(Repo(clone), NOTES) == (REVIEW,)


def test_a_rival_that_is_also_context_comes_without_its_cases(repo):
    for path in ("SKILL.md", "test-cases.json", "evals/holdout.jsonl", "data/evals.json"):
        repo.write(f"skills/review/{path}", "x")
    repo.write(SKILL, described("Ours."))
    repo.commit()
    store = Repo(repo.root)
    tree = store.objects.tree(repo.git("rev-parse", "HEAD"))
    context = context_in(tree, NOTES, Seal(context=["skills"]))
    paths = {file.path for file in export(store, NOTES, tree.subtree(PATH), context).files}
    assert paths == {SKILL, "skills/review/SKILL.md", "skills/review/data/evals.json"}


def ask(load, extra=""):
    skill = Export("notes", "s", (File("s/SKILL.md", described("Ours.", extra).encode()),))
    questions = []

    async def answer(question):
        questions.append(question)
        return Reply(json.dumps({"load": load}), "m")

    task = replace(Task("Go."), rivals=(REVIEW,))
    reply = asyncio.run(triggering.by_description(answer, skill, task))
    return json.loads(reply.text), questions[0].schema["properties"]["load"]["enum"]


def test_a_chat_model_chooses_by_name():
    choices = ["notes", "review", "(no skill)"]
    assert [ask(name) for name in choices] == [(each, choices) for each in (True, "review", False)]
    assert ask("review", "name: review\n") == ("review", choices)
    assert ask("zeal", "name: zeal\n") == (True, ["zeal", *choices[1:]])
    for broken in ("other", False, None, []):
        with pytest.raises(CallFailed, match="which skill to load"):
            ask(broken)


CHOOSER = """word=$(cat); cat "$ORK_RIVALS" >> "$HOME/offered"
if grep -q "$word" "$ORK_SKILL_FILE"; then echo true
elif grep -q "$word" "$ORK_RIVALS"; then echo review; else echo false; fi"""


@pytest.mark.slow
def test_the_verdict_names_the_rival_and_expires_with_it(repo, tmp_path, isolated_environment):
    cases = [{"id": w, "query": w, "should_trigger": w == "notes"} for w in ("notes", "reviews")]
    repo.write(SKILL, described("For notes."))
    repo.write(HOLDOUT, jsonl(cases))
    repo.write("skills/review/SKILL.md", described("For reviews."))
    repo.write("skills/review/evals/holdout.jsonl", jsonl([{"prompt": "THEIRS", "must": "x"}]))
    (chooser := tmp_path / "chooser.sh").write_text(CHOOSER)
    repo.git("config", "ork.runner", f"command:sh {chooser}")
    repo.commit()
    repo.ork("seal", "notes", "--evidence", "margin")

    repo.write(SKILL, described("For notes and reviews."))
    repo.write("skills/review/SKILL.md", described("Never."))
    lost = repo.json("promote", "notes", code=1)
    assert (lost["delta"], lost["rivals"]["chosen"]) == (-5, {"review": [1, 0]})
    assert "1 offered; chosen instead: review in 1 -> 0 runs" in repo.ork("show", lost["id"]).stdout
    offered = json.dumps([vars(REVIEW)])
    assert (isolated_environment / "offered").read_text() == offered * 4
    assert repo.json("promote", "notes", code=1)["id"] == lost["id"]

    repo.git("commit", "-m", "Narrow the rival", "skills/review")
    again = repo.json("promote", "notes", code=1)
    assert (again["attempt"], again["usage"]["calls"], again["rivals"]["chosen"]) == (2, 4, {})
    page = tmp_path / "page.html"
    repo.ork("show", lost["id"], "--html", page, "--holdout-text")
    assert "<code>review</code> was chosen instead" in page.read_text()

    repo.write(SKILL, described("For notes.", "disable-model-invocation: true\n"))
    done = repo.ork("promote", "notes", "--json", code=1)
    by_hand = json.loads(done.stdout)
    assert (by_hand["challenger_score"], by_hand["usage"]["calls"]) == (5, 2)  # the champion's
    assert "triggers in no case" in done.stderr


@needs_bubblewrap
def test_a_command_in_the_sandbox_can_read_its_rivals(repo):
    repo.write(SKILL, described("For notes."))
    repo.write("skills/review/SKILL.md", described("For reviews."))
    repo.write(f"{PATH}/evals/evals.json", '[{"query": "reviews", "should_trigger": false}]')
    repo.write("chooser.sh", CHOOSER)
    repo.commit()
    repo.git("config", "ork.runner", "command:sh chooser.sh")
    repo.git("config", "ork.sandbox", "required")
    repo.write(SKILL, described("For more notes."))
    (case,) = repo.json("compare", "notes", "--yes", "--transcripts")["cases"]
    assert {run["chosen_instead"] for run in case["a"] + case["b"]} == {"review"}


def test_the_workflow_takes_rivals_from_a_base_of_any_name(repo, tmp_path):
    repo.git("checkout", "-b", "develop")
    repo.write("skills/review/SKILL.md", described("For reviews."))
    repo.commit()
    repo.git("clone", "--bare", repo.root, tmp_path / "team.git")
    inputs = SimpleNamespace(
        repository="a/job", repository_url=f"{tmp_path}/team", token="dummy", git_settings=[]
    )
    assert rivals_of(Clone(inputs, "develop", tmp_path).repo, NOTES) == (REVIEW,)


def test_each_rival_has_an_id_of_its_own_in_claude_code():
    names = ["翻訳", "要約", "skill--1", "review"]
    plugin = RivalsPlugin([Rival(name, "About.") for name in names], "skill")
    assert list(map(plugin.named, plugin.ids)) == names
    assert [plugin.named(each) for each in ("skills:要約", "review", "x")] == [
        "要約",
        "review",
        None,
    ]
