import json
import os
import pty
import subprocess

import pytest

import gitork
from support.drafter import DRAFTER, also_drafts, questions_asked
from support.practice import practice_cases, write_practice
from support.skills import (
    PATH,
    SKILL,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    once,
    skill_text,
)

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]

IMPROVE = ("improve", "notes", "--drafter", DRAFTER, "--budget", "64")
LONG_PROMPT = "Tell me all that you know about the tides of the northern sea in winter"


def improve(repo, **options):
    return gitork.improve("notes", repo=repo.root, **{"drafter": DRAFTER, "budget": 64} | options)


def facts(repo, path=SKILL):
    return sorted(line for line in repo.read(path).splitlines() if line.startswith("fact-"))


def all_facts(count=8):
    return [f"fact-{number}." for number in range(count)]


def test_it_mends_a_skill_without_the_holdout_and_then_promotes(practised, monkeypatch):
    cases = practice_cases()
    cases[7]["prompt"] = LONG_PROMPT
    write_practice(practised, [*cases, fact_cases()[11] | {"prompt": "Ask  11!"}])
    edit(practised, 3)
    mine = practised.read(SKILL)
    practised.ork("use", "notes")
    practised.ork("feedback", "notes", "--fail", "-m", "It is too terse.")
    also_drafts(
        monkeypatch,
        ("", "Be nice."),
        ("not there", "x"),
        ("Knows things.", "Knows more."),
        ("", f"When asked to {LONG_PROMPT.lower()}, do so."),
        ("", "Today is !`date`."),
    )
    done = practised.ork(*IMPROVE, "--promote", "--json", "--html", "../r.html")
    found = json.loads(done.stdout)
    assert (found["finding"], found["verdict"]["decision"]) == ("improved", "promoted")
    assert (facts(practised), found["runs"] <= 64) == (all_facts(), True)
    assert sorted((e["new"], e["mended"]["case"]) for e in found["kept"]) == [
        (f"fact-{number}.", f"p{number}") for number in range(3, 8)
    ]
    assert set(found["edits_dropped"]) == {"did not apply", "quoted a case", "would run a command"}
    assert "left out 1 case that the holdout has too" in done.stderr
    assert "git ork cases draft notes --holdout 0" in done.stderr
    asked = questions_asked()
    assert ("It is too terse." in asked, "fact-11" in asked, "ask 1" in asked) == (
        True,
        False,
        False,
    )
    assert "expect less on new ones" in practised.read("../r.html")
    practised.run("sh", "-c", found["restore"])
    assert practised.read(SKILL) == mine


def test_it_resumes_where_a_limit_or_ctrl_c_stopped_it(practised, monkeypatch):
    before = practised.files()
    assert (
        "the same command to continue" in practised.ork(*IMPROVE, "--max-calls=20", code=4).stdout
    )
    before_each_run(monkeypatch, once("kill -INT $PPID; sleep 30"))
    assert practised.json(*IMPROVE, code=130)["finding"] == "incomplete"
    assert practised.files() == before
    printed = practised.ork(*IMPROVE).stdout
    assert "Mends case p7 (0/" in printed
    assert "git ork promote notes" in printed
    resumed = calls_made()
    practised.git("restore", SKILL)
    whole = improve(practised, fresh=True)
    assert facts(practised) == all_facts()
    assert resumed <= whole.runs + 16 * whole.confirmation.runs_per_case + 8  # those in flight


def test_a_gain_that_fresh_runs_do_not_show_changes_nothing(practised, monkeypatch):
    runs = improve(practised).runs
    practised.git("restore", SKILL)
    before = practised.files()
    for cache in (practised.root / ".git").glob("**/cache/v1/*"):
        cache.unlink()
    before_each_run(monkeypatch, f'[ $(wc -l <"$HOME/calls") -le {calls_made() + runs} ] || exit 0')
    printed = practised.ork(*IMPROVE, "--promote", code=1).stdout
    assert ("notes: not confirmed" in printed, practised.files()) == (True, before)
    assert [record["kind"] for record in practised.json("log")] == ["seal"]


def test_an_edit_made_meanwhile_is_not_overwritten(practised, monkeypatch):
    before_each_run(monkeypatch, once(f"echo Mine. >>'{practised.root / SKILL}'"))
    found = improve(practised)
    assert (found.finding, found.exit_code) == ("not written", 1)
    assert practised.read(SKILL).endswith("fact-1.\nMine.\n")
    practised.run("sh", "-c", found.restore)
    assert facts(practised) == all_facts()


def test_shrinking_needs_no_drafter_and_spares_other_files(bare):
    write_practice(bare, practice_cases(4))
    bare.write(SKILL, skill_text(2, remark="\n## Dead\n\nSee nothing.\n").replace("\n", "\r\n"))
    bare.write(f"{PATH}/references/more.md", "fact-2.\nDead too.\nfact-3.\n")
    bare.write(f"{PATH}/LICENSE.md", "Keep me.\n")
    runner = "command:find $ORK_SKILL_DIR -name *.md -exec cat {} +"
    printed = bare.ork("improve", "notes", "--shrink", "--runner", runner, "--markdown").stdout
    assert (bare.root / SKILL).read_bytes() == skill_text(2).replace("\n", "\r\n").encode()
    assert bare.read(f"{PATH}/references/more.md") == "fact-2.\nfact-3.\n"
    assert bare.read(f"{PATH}/LICENSE.md") == "Keep me.\n"
    assert "read what was taken out" in printed


def test_failing_triggers_open_the_description_and_nothing_else(bare, monkeypatch):
    cases = [{"prompt": f"tides {number}", "should_trigger": True} for number in range(8)]
    write_practice(bare, cases)
    also_drafts(monkeypatch, ("name: notes", "name: tides"), ("things.", "things about tides."))
    says = """grep -q "^description.*tides" "$ORK_SKILL_FILE" && echo true || echo false"""
    found = improve(bare, runner=f"command:sh -c '{says}'")
    assert found.finding == "improved", found
    assert bare.read(SKILL) == skill_text(2, "1.0.0").replace("things.", "things about tides.")


def test_a_broken_drafter_or_judge_stops_it_at_once(bare):
    write_practice(bare, practice_cases())
    found = improve(bare, drafter="command:echo Sorry")
    assert (found.exit_code, found.runs <= 8, "drafter" in found.reason) == (4, True, True)
    write_practice(bare, [{"prompt": f"p{number}", "must": ["Be good."]} for number in range(8)])
    found = improve(bare, judge="command:echo Sorry")
    assert (found.exit_code, found.runs, found.drafts) == (4, 8, 0)


def test_what_it_lacks_is_said_before_any_call(bare):
    assert "git ork cases draft notes" in bare.ork(*IMPROVE, code=2).stderr
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    subprocess.run(["git-ork", *IMPROVE], cwd=bare.root, stdin=theirs, stderr=theirs, timeout=60)
    assert b"Have 20 more drafted first?" in os.read(ours, 4096)
    write_practice(bare, practice_cases())
    assert "--drafter" in bare.ork("improve", "notes", code=2).stderr
    assert "git ork seal notes" in bare.ork(*IMPROVE, "--promote", code=2).stderr
    assert "at most 64 runs, and up to 128 more" in bare.ork(*IMPROVE, "--dry-run").stdout
    assert calls_made() == 0
