"""Which recurring corrections are suggested, and in what words."""

import json

import pytest

from gitork.evolution.evolve import SkillEditor
from gitork.ledger.records import Rejection
from gitork.repo.git import Repo
from gitork.skills.publish import Change, publish
from support.agent import OUTPUT
from support.drafter import DRAFTER, also_drafts, questions_asked

SENTENCES = ["Thank our @@ today.", "Most @@ agree.", "We wrote to @@ again.", "@@ pay late."]
JAPANESE = ["@@の件です。", "先日@@へ伺った。", "明日は@@に送る。", "@@から届いた。"]


def replace(agent, ending, lines, old, new):
    """One use for each line, and five at least."""
    for use in range(max(len(lines), 5)):
        path, line = f"out/{use}.{ending}", lines[use % len(lines)] + "\n"
        agent.produce(path, OUTPUT + line.replace("@@", old))
        agent.repo.write(path, OUTPUT + line.replace("@@", new))
    agent.prompt()


def instructions(agent):
    return [suggestion.instruction for suggestion in agent.analysis().suggestions]


@pytest.mark.parametrize(
    ("ending", "lines", "old", "new"),
    [
        ("py", ["page = @@.get(url)"], "requests", "httpx"),
        ("py", ["@@ = load()"], "userId", "user_id"),
        ("py", ["get(url, timeout=@@)"], "5", "30"),
        ("py", ["send(@@)", "save(row, @@)", "load(@@, key)"], "conn", "session"),
        ("yml", ["@@: red"], "color", "colour"),
        ("sh", ["@@ install", "@@ run build", "@@ test"], "npm", "pnpm"),
        ("md", SENTENCES, "customers", "clients"),
        ("md", JAPANESE, "御社", "貴社"),
    ],
)
def test_a_name_or_a_term_is_suggested(agent, ending, lines, old, new):
    replace(agent, ending, lines, old, new)
    assert instructions(agent) == [f"Write `{new}` instead of `{old}`."]


@pytest.mark.parametrize(
    ("ending", "lines"),
    [
        ("md", ["Open the site with @@ and look."]),
        ("md", [f"Open db{n} with @@ {n} times." for n in range(5)]),
        ("md", [*SENTENCES, "The password is @@ for now."]),
        ("md", [*JAPANESE, "合言葉は@@です。"]),
        ("md", ["Site one: @@", "Type `@@` there.", 'It is "@@" now.', "| admin | @@ | yes |"]),
        ("md", ["Run redis-cli -a @@ ping", "Run sshpass -p @@ ssh", "Run zip -P @@ all"]),
        ("py", ['send("@@")', 'save(row, "@@")', "load(key)  # or @@ here", "a = @@", "b: @@"]),
        ("sh", ["echo @@ | one", "two auth @@ now", "three with @@ too"]),
        ("yml", ["one: @@", "two: @@", "three: a @@ b"]),
    ],
)
def test_a_word_that_may_be_a_password_is_withheld(agent, ending, lines):
    replace(agent, ending, lines, "example", "marmalade")
    analysis = agent.analysis()
    assert [(each.id, each.status) for each in analysis.patterns] == [("withheld-1", "withheld")]
    assert "marmalade" not in json.dumps(analysis.as_json())


@pytest.mark.parametrize(
    ("lines", "old", "new", "sent"),
    [
        (SENTENCES, "endpoint", "marmalade", "Write `⟦term 1⟧` instead of `endpoint`."),
        (JAPANESE, "林檎", "翡翠", "Write `⟦term 2⟧` instead of `⟦term 1⟧`."),
    ],
)
def test_a_term_reaches_no_drafter_unless_the_skill_has_it(
    agent, repo, monkeypatch, lines, old, new, sent
):
    """A password that is a plain word can pass for one."""
    replace(agent, "md", lines, old, new)
    editor = SkillEditor(Repo(repo.root), "api")
    assert editor.evidence() == []
    also_drafts(monkeypatch, ("", sent))
    draft = repo.json("evolve", "api", "--draft", editor.suggestions[0].id, "--drafter", DRAFTER)
    asked = json.loads(questions_asked())["message"]
    assert (sent in asked, new in asked) == (True, False)
    assert f"+Write `{new}` instead of `{old}`." in draft["diff"]


@pytest.mark.slow
def test_what_is_withheld_is_counted_and_its_file_is_named(agent, repo):
    agent.uses(5, f"# Copyright Example\n{OUTPUT}")
    said = repo.ork("analyze", "api").stdout
    assert "withheld-1: the same text is added\n  in out/" in said
    assert "5 of 5" in said
    assert "Copyright" not in said
    assert repo.json("evolve", "api") == []


def test_a_secret_that_gives_way_to_a_lookup_is_suggested_by_its_shape(agent):
    replace(agent, "py", ["password = @@"], '"walrus"', 'os.environ["DB_PASS"]')
    assert instructions(agent) == ['Include a line like `password = os.environ["…"]`.']


def test_a_lookup_that_gives_way_to_a_secret_suggests_nothing(agent):
    replace(agent, "py", ["password = @@"], 'os.environ["DB_PASS"]', '"walrus"')
    assert instructions(agent) == []


def test_a_rejection_holds_for_the_same_line_with_another_value(agent, repo):
    agent.uses(5, OUTPUT + 'audit("walrus")\n')
    repo.ork("evolve", "api", "--reject", agent.analysis().suggestions[0].id)
    agent.uses(12, OUTPUT + 'audit("quince")\n')
    assert [each.status for each in agent.analysis().patterns] == ["rejected"]


@pytest.mark.parametrize(
    ("before", "after", "first_id"),
    [
        ("", 'audit("users", 5000)\n', "add-17122519"),
        ("", "# Copyright Example\n", "add-89b434bd"),
        ("page = requests.get(url)\n", "page = httpx.get(url)\n", "replace-e02522a0"),
        ('mode = "fast"\n', "mode = choose(mode)\n", "replace-f8171052"),
    ],
)
def test_what_was_rejected_under_the_first_release_stays_rejected(
    agent, repo, before, after, first_id
):
    """The ids are those that 0.1.0 gave, from the whole text."""
    agent.uses(5, OUTPUT + after, OUTPUT + before)
    skill = agent.analysis().skill
    record = Rejection(skill=skill.name, path=skill.path, suggestion=first_id, covers=[first_id])
    publish(Repo(repo.root), lambda _: [Change(record, skill)])
    assert [each.status for each in agent.analysis().patterns] == ["rejected"]
