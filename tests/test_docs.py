"""The manual's commands parse and run, and its links lead somewhere."""

import json
import re
import shlex
from pathlib import Path

import click
import pytest

from gitork.cli.main import ork
from support.practice import practice_cases
from support.sandbox import Sandbox
from support.servers import OpenAIServer
from support.skills import CASES, fact_cases, jsonl, skill_text

PROJECT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(PROJECT).as_posix().removeprefix("docs/"): page
    for pattern in (
        "*.md",
        "docs/*.md",
        "benchmarks/*.md",
        "hooks/**/*.md",
        "src/**/templates/*/*.md",
    )
    for page in sorted(PROJECT.glob(pattern))
}
SHOWN = re.compile(r"^ *(?:\$ )?(?:\w+=\S+ )?(git ork\b.*)|`(git ork\b[^`]*)`", re.MULTILINE)
STEP = re.compile(r"(\w+=\S+ )?(git|mkdir|\$EDITOR) ")
DEMO = re.compile(r"git ork demo *(#.*)?")
PLACEHOLDER = re.compile(r"\b(SKILL|FILE)\b(?!\.)")


def test_every_command_shown_has_real_names_and_options():
    shown = [
        (name, command)
        for name, page in PAGES.items()
        if name != "commands.md"  # made from the commands themselves
        for block, inline in SHOWN.findall(page.read_text("utf-8"))
        for command in re.findall(r"git ork\b([^;&|>#]*)", block or inline)
    ]
    assert len(shown) > 100
    assert [(name, line, fault) for name, line in shown if (fault := usage_fault(line))] == []
    assert usage_fault("promote x --nope") and usage_fault("decision nope")


def usage_fault(line):
    command, words = ork, shlex.split(re.sub(r"[][]", "", line))
    while isinstance(command, click.Group) and words and not words[0].startswith("-"):
        if not (command := command.get_command(click.Context(command), words.pop(0))):
            return "no such command"
    context = click.Context(command, help_option_names=["-h", "--help"])
    try:
        _, extra, _ = command.make_parser(context).parse_args(words)
    except click.UsageError as error:
        return error.format_message()
    return extra


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_no_link_is_dead(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = target.partition("#")
        file = page.parent / path if path else page
        assert file.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_readme_lists_every_page():
    readme = PAGES["README.md"].read_text("utf-8")
    assert [p.name for p in PROJECT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []


# Writes what a person would: cases, or a better skill.
EDITOR = """#!/bin/sh
case $1 in
*.jsonl) cp "$HOME/cases" "$1" ;;
*evals.json) cp "$HOME/more-cases" "$1"; echo fact-12. >>"$HOME/facts" ;;
*SKILL.md | *agents/* | shared/*) cat "$HOME/facts" >>"$1" ;;
*COMMIT_EDITMSG) echo "Keep the champion" >"$1" ;;
esac
"""
HOLDOUT = "cp ~/cases skills/commit/evals/holdout.jsonl"
SEALED = f"{HOLDOUT}; git ork seal commit"
EDIT = "$EDITOR skills/commit/SKILL.md"
RELEASED = "echo . >>skills/commit/SKILL.md; git ork release commit --bump minor -m more"
# What each page takes for granted, in shell. From a heading named here, a page starts afresh.
BEFORE = {
    "README.md": "mkdir shared; echo Be brief. >shared/style.md; git add .; git commit -m style",
    "quick-start.ja.md": "",
    "installing.md": "",
    "agent-runs.md": f"{HOLDOUT}; mv skills/commit skills/changelog; git add .; git commit -m mv;"
    "$EDITOR skills/changelog/SKILL.md",
    "backends.md": f"{SEALED}; {EDIT}; echo 'print(1)' >skills/commit/run.py",
    "compare.md": f"{SEALED}; {RELEASED}; {RELEASED}; {EDIT}",
    "compare.md#An agent loop": HOLDOUT,
    "gate.md": f"{SEALED}; sed -i.bak /^name:/d skills/commit/SKILL.md",
    "protocols.md": "",
    "protocols.md#Handoffs": "",
    "learning-from-use.md": "mkdir src skills/api; echo x | tee src/users.py skills/api/SKILL.md",
    "protocols.md#Lessons": "mkdir tests; echo 'assert 1' >tests/test_totals.py",
    "everyday-edits.md": f"{SEALED}; {EDIT}",
    "installing.md#Moving in from OrchestKit": "mkdir -p skills/api/versions/1.0.0;"
    "echo x | tee skills/api/SKILL.md skills/api/versions/1.0.0/SKILL.md;"
    "git add .; git commit -m snapshot",
    "recheck.md": SEALED,
    "verification.md": f"{SEALED}; {EDIT}",
    "gate.md#Single files": "mkdir -p .claude/agents;"
    "echo Review. | tee .claude/agents/reviewer.md CLAUDE.md; git add .; git commit -m agent;"
    "git config ork.runner 'command:cat $ORK_SKILL_FILE'",
    "teams.md": f"{SEALED}; git push; git switch -c topic; git push -u origin topic;"
    f"{EDIT}; git add .",
    "writing-cases.md": EDIT,
}
# These need an agent, or a brief that a person has filled in. tests/protocols runs them.
PARSED_ONLY = ("git ork handoff check", "git ork handoff run")


def text_of(name):
    """A page from its top, or from `#heading`, up to the next heading that starts afresh."""
    page, _, heading = name.partition("#")
    text = PAGES[page].read_text()
    if heading:
        text = text[text.index(f"\n## {heading}\n") :]
    for other in BEFORE:
        if other.startswith(f"{page}#") and other != name:
            text = text.partition(f"\n## {other.partition('#')[2]}\n")[0]
    return text


def steps_of(name):
    """The commands in a page's code blocks, apart from synopses and printed sessions."""
    blocks = re.findall(r"```sh\n(.*?)```|```.*?```|^    ([^\n]*)", text_of(name), re.M | re.S)
    lines = [line for fenced, indented in blocks for line in (fenced or indented).splitlines()]
    return [line for line in lines if STEP.match(line) and not PLACEHOLDER.search(line)]


def test_every_page_with_steps_is_run():
    pages = (page.name for page in PROJECT.glob("docs/*.md"))
    stepwise = [name for name in pages if "git ork" in "".join(steps_of(name))]
    assert set(stepwise) - set(BEFORE) <= {"commands.md"}


@pytest.fixture
def reader(repo, isolated_environment, monkeypatch):
    """With a committed skill, its practice cases, a lesson, an editor, a model and a remote."""
    home = Sandbox(isolated_environment)
    home.write("cases", jsonl(fact_cases()))
    home.write("more-cases", json.dumps({"evals": practice_cases(CASES + 1)}))
    home.write("facts", skill_text(CASES).rpartition("---\n")[2])
    monkeypatch.setenv("EDITOR", str(home.write("edit", EDITOR, 0o755)))
    memory = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', str(repo.root))}/memory"
    home.write(f"{memory}/check-totals.md", "---\ntype: feedback\ncount: 2\n---\nCheck the totals.")
    repo.write("skills/commit/SKILL.md", skill_text(2))
    repo.write("skills/commit/evals/evals.json", json.dumps({"evals": practice_cases(CASES)}))
    repo.commit()
    repo.git("config", "ork.runner", "command:find $ORK_SKILL_DIR -name SKILL.md -exec cat {} +")
    repo.git("remote", "add", "origin", Sandbox.create(home.root / "remote", "--bare").root)
    repo.git("push", "-u", "origin", "main")
    with OpenAIServer(lambda request: json.dumps(request.body)) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.environment["OPENAI_BASE_URL"])
        yield repo


@pytest.mark.slow
@pytest.mark.parametrize("name", BEFORE)
def test_a_page_can_be_followed(reader, name):
    reader.run("sh", "-ec", BEFORE[name])
    steps = steps_of(name)
    assert steps
    for step in steps:
        if step.startswith(PARSED_ONLY):
            continue
        if DEMO.fullmatch(step):
            continue  # tests/cli/test_demo.py plays it
        step = re.sub(r"^OPENAI_BASE_URL=\S+ ", "", step)
        step = re.sub(r"(--runner|--judge) (claude|codex|anthropic)\S*", r"\1 openai:m", step)
        if name == "backends.md" and "promote" in step:
            step = f"{step} --dry-run"  # they are alternatives, so none may use up the edit
        # With no terminal, options answer what would be asked.
        answered = step.replace("git ork rollback", "git ork rollback --yes")
        answered = re.sub(r"decision (new|supersede)", r"\g<0> --set WHY=Simple", answered)
        reader.run("sh", "-ec", answered)
