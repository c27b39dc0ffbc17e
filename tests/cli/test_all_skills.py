"""`--all` for `promote`, `compare` and `cases check`: what each takes, asks, and accounts for."""

import json
import os
import pty
import subprocess
from xml.etree import ElementTree

import pytest

from support.forked import forked_program
from support.many import CALLS, NAMES, add_skills, by_skill, edited_skills
from support.skills import calls_made, edit, skill_text

slow = pytest.mark.slow


@pytest.fixture
def many(prepared):
    return prepared(edited_skills)


@slow
def test_promote_accounts_for_every_sealed_skill(many):
    many.git("checkout", "skills/c")
    edit(many, 0, "skills/b", remark="No better.")
    many.write("skills/d/evals/holdout.jsonl", "tampered")
    done = many.ork("promote", "--all", code=3)
    tally = "sealed skills 5 = promoted 2 + rejected 1 + inconclusive 0 + failed 1 + unchanged 1"
    assert done.stdout.endswith(f"{tally}\n")
    assert "error: d: the seal of d is broken" in done.stderr


@slow
def test_a_dry_run_gives_one_total_and_a_list_of_plans(many, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")  # which nothing calls
    many.git("config", "ork.m.price", "1000/1000")
    dry_run = ("promote", "--all", "--dry-run", "--runner", "openai:m")
    done = many.ork(*dry_run, "--json")
    plans = json.loads(done.stdout)
    assert [plan["skill"] for plan in plans] == NAMES
    cost = sum(plan["calls"]["most"] * plan["cost_per_call"] for plan in plans)
    total = (
        "In all: 5 skills to run, with runner openai:m.\nIt needs 30 calls; one full pass is 30.\n"
        f"Estimated cost: one full pass ${cost:.2f}, all calls ${cost:.2f}.\n"
    )
    assert total in done.stderr
    assert total in many.ork(*dry_run).stdout


@slow
@pytest.mark.parametrize(
    "command", ["promote --all", "compare --all", "cases check --all --calibrate"]
)
def test_a_terminal_is_asked_once_for_the_total(many, command):
    def answering(answer):
        ours, theirs = pty.openpty()
        os.write(ours, answer)
        words, pipes = [forked_program(), *command.split()], {"stdin": theirs, "stderr": theirs}
        with subprocess.Popen(words, cwd=many.root, stdout=subprocess.PIPE, **pipes) as process:
            os.close(theirs)
            shown = b"".join(iter(lambda: _read(ours), b"")).decode()
            return shown, process.stdout.read().decode(), process.wait()

    shown, _, code = answering(b"n\n")
    assert (code, calls_made(), "In all: 5 skills" in shown) == (2, 0, True)
    shown, printed, code = answering(b"y\n")
    assert (code, shown.count("Go ahead?"), "5/5" in shown) == (0, 1, True)
    assert all(f"{name}: " in printed or f"{name} v1" in printed for name in NAMES)


def _read(terminal):
    try:
        return os.read(terminal, 4096)
    except OSError:  # the other end has closed
        return b""


@slow
def test_a_hook_sees_only_the_skill_whose_turn_it_is(many):
    hook = 'git diff --cached --name-only | cut -d/ -f2 | sort -u | xargs >> "$HOME/seen"'
    many.write(".git/hooks/pre-commit", f"#!/bin/sh\n{hook}\n", 0o755)
    many.ork("promote", "--all", "-j", 1)
    assert set(many.read(f"{os.environ['HOME']}/seen").splitlines()) == set(NAMES)


@slow
def test_compare_takes_each_edited_skill_with_practice_cases(many, tmp_path):
    many.git("checkout", "skills/b")
    (many.root / "skills/c/evals/evals.json").unlink()
    many.write("skills/d/evals/evals.json", "{broken")
    page, junit = tmp_path / "all.html", tmp_path / "all.xml"
    done = many.ork("compare", "--all", "--runs", 3, "--html", page, "--junit", junit, code=2)
    tally = (
        "skills 5 = better 2 + worse 0 + unclear 0 + same 0 + incomplete 0 + failed 1 + "
        "unchanged 1 + without practice cases 1"
    )
    assert done.stdout.endswith(f"{tally}\n")
    assert (calls_made(), len(many.json("log"))) == (2 * 3 * CALLS, len(NAMES))
    suites = {each.get("name"): each.get("errors") for each in ElementTree.parse(junit).getroot()}
    assert suites == {"a": "0", "e": "0", "d": "1"}
    for text in (tally, "try 2 of a", "try 2 of e", "d: no result", "+fact-2."):
        assert text in page.read_text()
    assert by_skill(many.json("compare", "--all", code=2), "delta") == {"a": 10, "e": 10}
    assert many.ork("compare", "--all", "--markdown", code=2).stdout.count("### ") == 3
    assert calls_made() == 2 * 3 * CALLS


@slow
def test_compare_takes_the_same_two_sides_for_all(many):
    many.git("checkout", "skills/b", "skills/c", "skills/d", "skills/e")
    add_skills(many, ["new"])

    def sides(*named):
        plans = many.json("compare", "--all", *named, "--dry-run")
        return {plan["skill"]: (plan["a"], plan["b"]) for plan in plans}

    assert sides("HEAD~", "HEAD") == {"a": ("HEAD~", "HEAD"), "new": ("no skill", "HEAD")}
    assert len(sides("none")) == len(sides("champion", "champion")) == 6
    assert list(sides("none", "--shard", "2/4")) == ["b", "new"]


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("compare", "name one skill, or pass --all"),
        ("compare --all a", "a is no side that every skill has"),
        ("compare --all skills/a", "no side that every skill has"),
        ("compare --all a HEAD none", "two sides at most"),
        ("compare --all --case p0", "--case"),
        ("compare a --shard 1/2", "--shard goes with --all"),
        ("cases check a --all", "name one skill, or pass --all"),
    ],
)
def test_what_cannot_apply_to_all_is_refused(many, words, complaint):
    assert complaint in many.ork(*words.split(), code=2).stderr


@slow
def test_a_check_accounts_for_skills_with_and_without_cases(many):
    holdout = "skills/b/evals/holdout.jsonl"
    many.write(holdout, many.read(holdout).replace("ask 1", "ask 0"))
    many.write("skills/bare/SKILL.md", skill_text(0))
    tally = "skills 6 = ok 4 + with problems 1 + incomplete 0 + failed 0 + without a holdout 1"
    assert many.ork("cases", "check", "--all", code=1).stdout.endswith(f"{tally}\n")
    (many.root / "skills/e/evals/holdout.jsonl").unlink()
    assert "error: e: " in many.ork("cases", "check", "--all", code=2).stderr
    assert many.json("cases", "check", "--all", "--shard", "1/6") == [
        many.json("cases", "check", "a")
    ]
    assert calls_made() == 0


@slow
def test_calibrations_are_whole_for_as_far_as_the_budget_goes(many):
    done = many.ork("cases", "check", "--all", "--calibrate", "--max-calls", 20, "--json", code=4)
    found = by_skill(json.loads(done.stdout), "calibration")
    assert {name: each["no_skill_score"] for name, each in found.items()} == {
        "a": 0,
        "b": 0,
        "c": None,
    }
    assert "ok 2 + with problems 0 + incomplete 1" in done.stderr
    assert "not tried 2" in done.stderr


def test_a_repository_without_skills_has_nothing_to_do(repo):
    repo.commit()
    for command in ("promote", "compare", "cases check"):
        assert repo.json(*command.split(), "--all") == []


@pytest.mark.parametrize("command", ["compare a", "compare --all", "promote a"])
def test_a_dry_run_prints_only_the_format_that_was_asked_for(many, command):
    done = many.ork(*command.split(), "--dry-run", "--junit")
    assert ElementTree.fromstring(done.stdout).get("tests") == "0"
    assert "It needs" in done.stderr


def test_a_stray_secret_is_named_for_its_own_skill_alone(many):
    many.write("skills/b/.env", "TOKEN=invented\n")
    lines = many.ork("promote", "--all", "--dry-run").stderr.splitlines()
    [note] = [line for line in lines if "is left out" in line]
    assert note.startswith("note: b: skills/b/.env ")
