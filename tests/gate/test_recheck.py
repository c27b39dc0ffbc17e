import itertools
import json
import re
import shlex
import signal
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

import gitork
from gitork.gate.baselines import Measurements
from gitork.gate.recheck import PreparedRecheck
from gitork.ledger.records import CaseScores, OldRuns, Verdict
from gitork.repo.git import Repo
from gitork.rule.recheck import ALARM_BUDGET, LOOKS
from gitork.skills.layout import Skill
from gitork.skills.publish import Change, publish
from gitork.skills.repo_state import RepoState
from support.clock import SkippingClock
from support.rechecks import (
    RECHECK_CASES,
    graded_cases,
    model_forgets,
    scoring_eight,
    two_skills,
    with_a_baseline,
)
from support.servers import Answer, Grade, HttpError, OpenAIServer
from support.simulation import POLICY
from support.skills import (
    HOLDOUT,
    PATH,
    before_each_run,
    calls_made,
    edit,
    jsonl,
    lose,
    seal_new,
    wait_until,
    win,
)

pytestmark = pytest.mark.slow

FIRST_CALLS = 4 * RECHECK_CASES  # three runs of the champion, and one of no skill
LATER_CALLS = 2 * RECHECK_CASES


@pytest.fixture
def new(prepared):
    return prepared(scoring_eight)


@pytest.fixture
def measured(prepared):
    return prepared(with_a_baseline)


@pytest.fixture
def two(prepared):
    return prepared(two_skills)


@pytest.fixture
def model(monkeypatch):
    """It repeats the skill's facts, less those that `forgets` says for the model that answers."""

    def script(request):
        if request.is_grading:
            return Grade(met=["fact-7." in request.text])
        name = server.aliases.get(request.model, request.model)
        facts = re.findall(r"fact-\d\.", request.text)[server.forgets.get(name, 0) :]
        return Answer(" ".join(["Facts:", *facts]), model=name)

    with OpenAIServer(script) as server:
        server.aliases, server.forgets = {}, {}
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        yield server


def recheck(repo, *options, code=0):
    (record,) = repo.json("recheck", "notes", *options, code=code)
    return record


def clone_of(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.git("config", "ork.runner", repo.git("config", "ork.runner"))
    return clone


def on(*models):
    return [word for each in models for word in ("--runner", f"openai:{each}")]


def test_it_records_the_score_and_the_lift_and_changes_nothing_else(new):
    edit(new, 0)  # the champion is run, whatever the work tree holds
    new.write(HOLDOUT, "not even cases")
    before, calls = (new.head(), new.tags(), new.files(), new.status()), calls_made()
    record = recheck(new)
    assert (record["score"], record["no_skill_score"], record["lift"]) == (8, 0, 8)
    assert (record["trend"], record["is_needed"], record["last"]) == ("first", True, None)
    assert calls_made() - calls == record["usage"]["calls"] == FIRST_CALLS
    assert new.json("log")[0] == new.json("show", "notes") == record
    assert (new.head(), new.tags(), new.files(), new.status()) == before


def test_each_recheck_is_fresh(measured):
    first = measured.json("show")
    for _ in range(2):
        calls, last = calls_made(), measured.json("show")
        record = recheck(measured)
        assert calls_made() - calls == LATER_CALLS
        assert (record["trend"], record["last"]["delta"]) == ("steady", 0)
        assert (record["last"]["record"], record["baseline"]["record"]) == (last["id"], first["id"])


def test_a_fall_is_reported_until_it_is_accepted(measured, monkeypatch):
    model_forgets(monkeypatch, 2)
    printed = measured.ork("recheck", "--all", code=1).stdout
    assert re.search(r"notes +6\.00 +\+6\.00 +-2\.00  fell\n", printed)
    assert printed.endswith("skills 1 = held 0 + fell 1 + unclear 0 + unmeasured 0 + failed 0\n")
    lose(measured)  # which measures the champion at its lower score
    measured.git("restore", ".")
    again = recheck(measured, code=1)
    assert (again["last"]["delta"], again["baseline"]["delta"]) == (0, -2)

    show, accept = (shlex.split(each)[2:] for each in re.findall(r"git ork [^`\n]*", printed))
    assert "Worse     h0, h1" in measured.ork(*show).stdout
    assert measured.json(*accept)[0]["reason"] == "REASON"
    assert recheck(measured)["trend"] == "steady"
    model_forgets(monkeypatch, 3)
    assert recheck(measured, code=1)["baseline"]["delta"] == -1


@pytest.mark.parametrize(("edit_it", "facts"), [(win, 10), (lose, 0)])
def test_a_verdict_from_another_clone_is_a_baseline(new, tmp_path, monkeypatch, edit_it, facts):
    verdict = edit_it(new, facts)
    clone = clone_of(new, tmp_path)
    model_forgets(monkeypatch, 3)
    baseline = recheck(clone, code=1)["baseline"]
    assert (baseline["record"], baseline["delta"]) == (verdict["id"], -3)


def test_it_is_no_try_and_its_runs_screen_but_never_promote(measured):
    rejected = lose(measured)
    assert rejected["attempt"] == 1
    recheck(measured)
    won = win(measured, 10)
    assert (won["attempt"], won["old_runs"]) == (2, None)
    assert won["usage"]["calls"] >= 2 * RECHECK_CASES * won["runs_per_case"]


def test_it_refreshes_the_champions_old_runs(repo, monkeypatch):
    seal_new(repo, facts=8, cases=graded_cases(14))
    lose(repo, 1)
    model_forgets(monkeypatch, 2)
    recheck(repo, code=1)
    rejected = lose(repo, 0)
    assert rejected["old_runs"]
    assert rejected["champion_score"] == 6


def test_new_cases_keep_the_baseline_and_other_changes_do_not(measured, monkeypatch):
    measured.write(HOLDOUT, jsonl(graded_cases(8)))
    measured.ork("seal", "notes", "-m", "More")
    model_forgets(monkeypatch, 2)
    baseline = recheck(measured, code=1)["baseline"]
    assert (baseline["cases_n"], baseline["delta"]) == (RECHECK_CASES, -2)
    measured.write(HOLDOUT, measured.read(HOLDOUT).replace("ask", "request"))
    measured.ork("seal", "notes", "-m", "Other")
    assert recheck(measured)["trend"] == "first"


def test_a_later_verdict_on_more_cases_hides_no_fall(new, monkeypatch):
    before = lose(new)
    new.git("restore", ".")
    new.write(HOLDOUT, jsonl(graded_cases(7)))
    new.ork("seal", "notes", "-m", "More")
    model_forgets(monkeypatch, 2)
    assert lose(new, 1)["graded_n"] == 7
    assert recheck(new, code=1)["baseline"]["record"] == before["id"]


def test_a_no_worse_step_keeps_a_fall_and_a_waiver_starts_again(repo, monkeypatch):
    seal_new(repo, facts=[*range(8), 99], cases=graded_cases())
    recheck(repo)
    model_forgets(monkeypatch, 2)
    assert win(repo, 8, PATH, "--no-worse")["no_worse"]
    assert recheck(repo, code=1)["baseline"]["version"] == "1.0.0"
    edit(repo, 7)
    repo.ork("release", "notes", "-m", "Shorter")
    assert recheck(repo)["trend"] == "first"
    repo.ork("rollback", "notes", "1.0.0", "--yes", "-m", "Back")
    assert recheck(repo, code=1)["baseline"]["version"] == "1.0.0"


def test_the_champion_runs_in_its_own_context(repo, monkeypatch):
    repo.write("shared.md", "fact-8.\n")
    seal_new(repo, facts=7, cases=graded_cases(), options=["--context", "shared.md"])
    repo.write("shared.md", "An edit that no verdict backs.\n")
    repo.commit()
    before_each_run(monkeypatch, 'cat "$ORK_SKILL_DIR/../../shared.md"')
    record = recheck(repo)
    assert (record["score"], record["no_skill_score"]) == (8, 1)


@pytest.mark.parametrize(("has_judge", "trend"), [(True, "first"), (False, "steady")])
def test_a_judges_scores_under_rule_1_are_on_another_scale(new, tmp_path, has_judge, trend):
    verdict = lose(clone_of(new, tmp_path))
    old = verdict | {"id": "", "rule_version": 1, "judge": verdict["runner"] if has_judge else None}
    publish(Repo(new.root), lambda _: [Change(Verdict.model_validate(old), Skill("notes", PATH))])
    assert recheck(new)["trend"] == trend


def test_verdicts_are_pooled_and_no_run_counts_twice(new):
    lost, repo = Verdict.model_validate(lose(new)), Repo(new.root)
    days = itertools.count(1)

    def baseline_after(edit, runs, **values):
        sides = {"checks": runs}, {"checks": [7.9] * len(runs)}
        later = lost.with_values(
            id="",
            created_at=f"2100-01-{next(days):02}T00:00:00+00:00",
            graded_content=edit * 40,
            contest=f"{edit} {len(runs)}",
            cases=[CaseScores(case.id, *sides) for case in lost.cases],
            **values,
        )
        publish(repo, lambda _: [Change(later, Skill("notes", PATH))])
        policy = replace(POLICY, weights={"checks": 1})
        found = Measurements(RepoState(repo).skill("notes"), policy).precedents(lost.runner, None)
        assert found.held_to.record.id == lost.id
        return found.baseline.scores["h0"], found.baseline.may_be_lucky

    assert baseline_after("a", [9]) == ([8, 9], False)
    assert baseline_after("a", [9]) == ([8, 9], False)
    assert baseline_after("a", [9, 7]) == ([8, 9, 7], False)
    assert baseline_after("b", [7], old_runs=OldRuns(count=6, oldest=None)) == ([8, 9, 7], False)
    assert baseline_after("c", [2]) == ([8, 9, 7], True)


@pytest.mark.parametrize("is_replayed", [False, True])
def test_both_sides_of_a_no_worse_step_are_its_baseline(new, is_replayed):
    if is_replayed:  # as after a pull request
        win(new, [*range(8), 99], PATH, "--no-worse", "--record-only")
    step = Verdict.model_validate(win(new, [*range(8), 99], PATH, "--no-worse"))
    state, policy = RepoState(Repo(new.root)).skill("notes"), replace(POLICY, weights={"checks": 1})
    baseline = Measurements(state, policy).precedents(step.runner, None).baseline
    assert (baseline.scores["h0"], baseline.may_be_lucky) == ([8] * 2 * step.runs_per_case, False)


def test_each_model_has_its_own_baseline_and_a_new_one_takes_the_latest(new, model):
    model.aliases, model.forgets = {"big": "big-1"}, {"small": 3, "big-2": 1}
    recheck(new, *on("big"))
    printed = new.ork("recheck", "notes", *on("big", "small"), code=1).stdout
    assert re.search(r"big-1 +small\n", printed)
    assert re.search(r"notes +8\.00 +\+8\.00 +\+0\.00 +5\.00 +\+5\.00 +-3\.00  fell\n", printed)
    new.ork(*shlex.split(re.search(r"git ork (recheck.*)", printed)[1]))
    records = new.json("recheck", "notes", *on("big", "small"))
    assert [each["baseline"]["score"] for each in records] == [8, 5]

    model.aliases["big"] = "big-2"  # it is held to what answered to that name, not to the latest
    record = recheck(new, *on("big"), code=1)
    assert (record["runner"]["models"], record["baseline"]["delta"]) == (["big-2"], -1)

    win(new, 10, PATH, *on("big"))
    assert recheck(new, *on("small"))["trend"] == "first"


def test_a_seal_chooses_the_model_only_where_the_runner_names_none(repo, model):
    seal_new(repo, facts=8, cases=graded_cases(), options=["--runner-model", "old"])
    records = repo.json("recheck", "notes", "--runner", "openai", *on("new"))
    assert [each["runner"]["models"] for each in records] == [["old"], ["new"]]
    edit(repo, 10)
    assert "the seal requires old" in repo.ork("promote", "notes", *on("new"), code=4).stdout


def test_one_judge_grades_every_runner_and_no_words_are_kept(repo, model, tmp_path):
    cases = [{"id": f"h{n}", "prompt": f"PROMPT {n}", "must": ["REQUIRED"]} for n in range(6)]
    seal_new(repo, facts=8, cases=cases)
    recheck(repo, *on("big"))
    model.forgets["small"] = 8
    done = repo.ork(
        "recheck", "notes", *on("big", "small"), "--markdown", "--junit", tmp_path / "r.xml", code=1
    )
    assert {each.model for each in model.requests if each.is_grading} == {"big"}
    printed = repo.ork("recheck", "notes", *on("big", "small"), code=1).stdout
    assert "notes --runner openai:small --judge openai:big --accept" in printed
    texts = [
        printed + done.stdout + done.stderr + (tmp_path / "r.xml").read_text(),
        repo.git("log", "-p", "notes/ork"),
        repo.ork("report", "--html", "-").stdout,
        repo.ork("show", "--html", "-", "--holdout-text").stdout,
    ]
    assert not re.search("PROMPT|REQUIRED|Scripted|Facts:", "".join(texts))


def test_a_skill_without_a_clear_lift_is_named_and_fails_nothing(new, monkeypatch):
    before_each_run(
        monkeypatch, "echo fact-0. fact-1. fact-2. fact-3. fact-4. fact-5. fact-6. fact-7."
    )
    printed = new.ork("recheck", "notes").stdout
    assert re.search(r"notes +8\.00 +\+0\.00 +-  no lift\n", printed)
    assert "may no longer be needed" in printed
    assert "no earlier score" in printed
    assert "held 0 + fell 0 + unclear 1" in printed


def test_triggering_is_no_lift(repo, monkeypatch):
    cases = [case | {"should_trigger": True} for case in graded_cases()]
    seal_new(repo, cases=[*cases, {"id": "t", "prompt": "Notes?", "should_trigger": True}])
    triggers = 'grep -q fact "$ORK_SKILL_DIR/SKILL.md" && echo true || echo false'
    before_each_run(
        monkeypatch, f'[ -z "$ORK_TRIGGER" ] && echo fact-1. || {{ {triggers}; }}; exit'
    )
    record = recheck(repo)
    assert record["score"] > 5
    assert (record["lift"], record["is_needed"]) == (0, False)


def test_a_command_that_cannot_run_without_the_skill_has_no_lift(repo):
    repo.write(f"{PATH}/run.sh", "echo fact-1. fact-2.")
    scoring_eight(repo)
    done = repo.ork("recheck", "notes", "--runner", f"command:sh {PATH}/run.sh", "--json")
    (record,) = json.loads(done.stdout)
    assert (record["score"], record["lift"], record["is_needed"]) == (2, None, None)
    assert "failed:" not in done.stderr


def test_a_champions_own_failure_scores_zero(measured, monkeypatch):
    has_facts = 'grep -q fact "$ORK_SKILL_DIR/SKILL.md"'
    before_each_run(monkeypatch, f'[ "$prompt" = "ask 1" ] && {has_facts} && exit 1')
    SkippingClock(monkeypatch)
    assert gitork.recheck("notes", jobs=16, repo=measured.root)[0].trend == "fell"
    assert "Scored 0  h1\n" in measured.ork("show").stdout


def test_a_champion_that_was_broken_here_is_run_anew(measured, monkeypatch):
    before_each_run(monkeypatch, 'grep -q fact "$ORK_SKILL_DIR/SKILL.md" && exit 1')
    done = measured.ork("recheck", "notes", "-j", "16", code=4)
    assert "The champion fails most cases." in done.stdout
    assert "Run the same command" not in done.stderr
    before_each_run(monkeypatch, "")
    assert recheck(measured)["trend"] == "steady"


def test_a_stopped_recheck_continues_without_paying_twice(two):
    calls = calls_made()
    done, stopped = two.json("recheck", "--all", "--max-calls", FIRST_CALLS + 10, code=4)
    assert (done["skill"], stopped["kind"]) == ("notes", "unmeasured")
    assert [each["kind"] for each in two.json("log")].count("recheck") == 1
    assert two.json("recheck", "--all", "--dry-run")[0]["calls"]["most"] == 0
    same, finished = two.json("recheck", "--all")
    assert (same, finished["score"]) == (done, 7)
    assert calls_made() - calls == 2 * FIRST_CALLS
    two.json("recheck", "--all")
    assert calls_made() - calls == 2 * (FIRST_CALLS + LATER_CALLS)


@pytest.mark.parametrize("why", ["--fresh", "old", "damaged"])
def test_a_stopped_recheck_is_not_always_continued(measured, why):
    measured.ork("recheck", "notes", "--max-calls", 5, code=4)
    (start,) = (measured.root / ".git/ork/cache/rechecks").iterdir()
    if why != "--fresh":
        yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
        start.write_bytes(yesterday.encode() if why == "old" else b"\xff")
    options = [why] if why == "--fresh" else []
    assert recheck(measured, *options)["usage"]["calls"] == LATER_CALLS


def test_a_continued_recheck_knows_that_a_fall_was_accepted(measured, model):
    answer = model.script
    model.script = lambda request: HttpError(401) if request.model == "dead" else answer(request)
    model.forgets["big"] = 2
    command = ("recheck", "notes", *on("big", "dead"))
    measured.ork(*command, code=1)
    accepted = recheck(measured, *on("big"), "--accept", "-m", "It is weaker")
    assert measured.json(*command, code=4)[0] == accepted


def test_a_continued_recheck_does_not_take_the_runs_with_which_an_edit_won(new):
    new.ork("recheck", "notes", "--max-calls", 1, code=4)
    win(new, 10)
    assert recheck(new)["usage"]["cached"] == 0


def test_a_budget_in_dollars_buys_whole_results_whichever_runner_is_dear(two, model):
    two.git("config", "ork.cheap.price", "0.001/0")
    two.git("config", "ork.dear.price", "10000/0")  # a dollar a call
    options = (*on("cheap", "dear"), "--max-cost", FIRST_CALLS + 0.5, "-j", 64)
    for whole in ("notes", "other"):
        results = two.json("recheck", "--all", "--fresh", *options, code=4)
        assert [each["skill"] for each in results[1::2] if each["kind"] == "recheck"] == [whole]


def test_a_crash_in_one_skill_keeps_the_records_of_the_others(two, monkeypatch):
    run = PreparedRecheck.run

    def crashing_in_other(self, most_calls):
        result = yield from run(self, most_calls)
        if result.skill == "other":
            raise OSError("No space left on device")
        return result

    monkeypatch.setattr(PreparedRecheck, "run", crashing_in_other)
    with pytest.raises(OSError, match="No space"):
        gitork.recheck(repo=two.root, max_calls=2 * FIRST_CALLS)  # so one at a time
    assert two.json("show", "notes")["kind"] == "recheck"


def test_a_budget_that_always_runs_out_reaches_each_skill_in_turn(two):
    for _ in range(2):
        two.ork("recheck", "--all", "--fresh", "--max-calls", FIRST_CALLS, code=4)
    assert [each["skill"] for each in two.json("log", "-n", 2)] == ["other", "notes"]


def test_an_interrupt_keeps_the_skills_that_were_done(two, monkeypatch, isolated_environment):
    is_other = (
        '! grep -q fact-7 "$ORK_SKILL_DIR/SKILL.md" && grep -q fact-6 "$ORK_SKILL_DIR/SKILL.md"'
    )
    before_each_run(monkeypatch, f'{is_other} && touch "$HOME/waiting" && sleep 60')
    process = two.start("recheck", "--all", "--max-calls", 2 * FIRST_CALLS)  # so one at a time
    wait_until((isolated_environment / "waiting").exists)
    process.send_signal(signal.SIGINT)
    process.communicate()
    assert process.returncode == 130
    assert two.json("show")["skill"] == "notes"
    assert two.json("show")["kind"] == "recheck"


def test_a_dead_runner_leaves_the_others_measured(two, model, tmp_path):
    answer = model.script
    model.script = lambda request: HttpError(401) if request.model == "dead" else answer(request)
    options = (*on("dead", "big"), "--junit", tmp_path / "r.xml")
    results = two.json("recheck", "--all", *options, code=4)
    assert [each["kind"] for each in results] == ["unmeasured", "recheck"] * 2
    assert ElementTree.parse(tmp_path / "r.xml").getroot().get("errors") == "2"


def test_a_fall_decides_the_exit_code_and_shards_share_the_alarm_budget(two, monkeypatch):
    two.ork("recheck", "other")
    model_forgets(monkeypatch, 2)
    # A skill that was never measured takes no share.
    (alone,) = two.json("recheck", "--all", "--shard", "2/2", code=1)
    assert alone["p_needed"] == ALARM_BUDGET * dict(LOOKS)[3]
    model_forgets(monkeypatch, 0)
    two.ork("recheck", "notes")
    model_forgets(monkeypatch, 2)
    (shard,) = two.json("recheck", "--all", "--shard", "1/2", code=1)
    assert (shard["skill"], shard["p_needed"]) == ("notes", alone["p_needed"] / 2)
    two.write("skills/other/evals/holdout.jsonl", jsonl(graded_cases(2)))
    two.commit()
    assert "seal of other is broken" in two.ork("recheck", "other", code=3).stderr
    comment = two.ork("recheck", "--all", "--markdown", code=1).stdout
    assert "| notes | 6.00 | +6.00 | +0.00 | fell |" in comment
    assert "seal of other is broken" in comment


def test_all_records_enter_the_ledger_at_once(two):
    two.git("config", "core.logAllRefUpdates", "always")
    moves = len(two.git("reflog", "notes/ork").splitlines())
    assert len(two.json("recheck", "--all")) == 2
    assert len(two.git("reflog", "notes/ork").splitlines()) == moves + 1


def test_the_other_commands_take_its_records(team):
    repo, other = team.first, team.clone()
    history = repo.json("history", "notes")
    edit(repo, 9)
    repo.ork("promote", "notes", "--max-calls", 3, code=4)
    repo.git("restore", ".")
    record = recheck(repo)
    assert repo.json("history", "notes") == history
    assert "rechecked v1.0.0 on command:sh, 1.67" in repo.ork("log").stdout
    assert "bake-off of notes is unfinished" in repo.ork("doctor", code=1).stdout
    repo.ork("sync")
    other.ork("sync")
    assert other.json("show") == record
    other.ork("verify", "--base", "origin/main")


def test_only_a_typed_reason_is_kept_out_of_the_ledger(measured):
    assert recheck(measured, "--accept", "-m", "Our words")["reason"] == "Our words"
    ledger = measured.git("log", "-p", "--no-notes", "notes/ork")
    assert "There is no earlier score" in ledger
    assert "Our words" not in ledger


def test_a_baseline_that_no_allowed_signer_made_is_passed_over(measured, tmp_path):
    measured.git("config", "ork.allowedSigners", measured.write(tmp_path / "signers", ""))
    assert recheck(measured)["trend"] == "first"


def test_bad_input_makes_no_call(new):
    new.write("skills/plain/SKILL.md", "Plain")
    new.commit()
    calls = calls_made()
    for arguments, message in [
        ((), "name one skill, or pass --all"),
        (("notes", "--shard", "1/2"), "--shard goes with --all"),
        (("notes", "--accept"), "--accept and -m REASON go together"),
        (("notes", "-m", "Why"), "--accept and -m REASON go together"),
        (("notes", "--accept", "-m", "ghp_" + "a1B2" * 9), "seems to hold"),
        (("notes", "nope"), "there is no skill nope"),
        (("plain",), "plain has no sealed holdout"),
        (("notes", "--runner", "nope"), "there is no backend 'nope'"),
    ]:
        assert message in new.ork("recheck", *arguments, code=2).stderr
    assert calls_made() == calls


def test_from_python_and_a_fall_that_passes_is_over(measured, monkeypatch):
    model_forgets(monkeypatch, 2)
    (stopped,) = gitork.recheck(repo=measured.root, max_calls=1)
    assert isinstance(stopped, gitork.Unmeasured)
    (record,) = gitork.recheck("notes", repo=measured.root)
    assert (record.trend, record.baseline.delta) == ("fell", -2)
    assert gitork.log(limit=1, repo=measured.root)[0].id == record.id
    with pytest.raises(gitork.OrkError, match="no backend"):
        gitork.recheck(runners=["nope"], repo=measured.root)
    model_forgets(monkeypatch, 0)
    (record,) = gitork.recheck("notes", repo=measured.root)
    assert (record.trend, record.last.delta) == ("steady", 2)


def test_a_recheck_does_not_read_the_work_tree(new):
    edit(new, 0, remark="Never committed.\n")
    blob = new.git("hash-object", f"{PATH}/SKILL.md")
    new.ork("recheck", "--all", "--dry-run")
    new.git("cat-file", "-e", blob, code=1)
