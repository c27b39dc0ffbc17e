"""Many skills on one pool of calls and one budget, mostly through `promote --all`."""

import gc
import json
import os
import signal
import threading
from collections import Counter
from pathlib import Path

import pytest
from click.testing import CliRunner

from gitork.backends.protocol import Export
from gitork.bakeoff.back_off import PATIENCE_SECONDS
from gitork.bakeoff.line import Line, Place
from gitork.bakeoff.pool import run_alone, run_together
from gitork.cli.main import ork
from gitork.errors import OrkError
from gitork.gate.on_disk import SkillOnDisk
from gitork.ledger.read import Ledger
from gitork.repo.git import Repo
from gitork.skills.repo_state import RepoState
from support.clock import SkippingClock
from support.many import CALLS, NAMES, add_skills, by_skill, edited_skills, skill_of
from support.servers import HttpError, OpenAIServer
from support.skills import before_each_run, calls_made, edit, wait_until

slow = pytest.mark.slow
ALL = ("promote", "--all", "--runner", "openai:m")
WINS = dict.fromkeys(NAMES, "promoted")


@pytest.fixture
def many(prepared):
    return prepared(edited_skills)


@pytest.fixture
def server(monkeypatch):
    with OpenAIServer(lambda request: request.system) as running:
        monkeypatch.setenv("OPENAI_BASE_URL", running.environment["OPENAI_BASE_URL"])
        yield running


def in_this_process(repo, monkeypatch, *arguments):
    """For a test that changes the clock, or looks at memory."""
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return CliRunner().invoke(ork, [*map(str, arguments), "--json"], catch_exceptions=False)


def first_prompt(repo, name):
    """The seal shuffles the cases."""
    return SkillOnDisk(RepoState(Repo(repo.root)), name).holdout().cases[0].prompt


def test_an_error_ends_only_its_own_work():
    def work(number):
        yield from ()
        if number == 2:
            raise OrkError("two")
        return number

    ended = {}
    assert run_together([1, 2, 3], work, ended.__setitem__) is False
    assert (ended[1], ended[2].message, ended[3]) == (1, "two", 3)
    assert run_alone(work(1)) == 1
    with pytest.raises(OrkError, match="two"):
        run_alone(work(2))


def test_near_the_end_a_first_pass_goes_before_an_earlier_skills_second():
    line = Line()
    earlier, later = line.places = [Place(line), Place(line)]
    earlier.pass_size = later.pass_size = 6

    earlier.is_waiting = True
    assert (later.has_turn(8, trials_started=0), earlier.has_turn(8, 6)) == (False, True)
    line.near_the_end()
    assert (earlier.has_turn(8, trials_started=6), later.has_turn(8, 0)) == (False, True)
    assert (later.has_turn(8, trials_started=6), earlier.has_turn(8, 6)) == (False, True)


@slow
def test_skills_share_the_calls_in_flight_and_pairs_start_whole(many, server):
    full = threading.Barrier(10, timeout=60)  # more than one skill has, and a third of all

    def once_ten_are_in_flight(request):
        full.wait()
        return request.system

    server.script = once_ten_are_in_flight
    verdicts = many.json(*ALL, "-j", 10)
    assert list(by_skill(verdicts).items()) == list(WINS.items())
    for start in range(0, 30, 10):
        prompts = Counter(request.prompt for request in server.requests[start : start + 10])
        assert set(prompts.values()) == {2}
    assert (many.status(), len(many.tags())) == ([], 10)
    assert many.git("log", "--format=%s", "-5").count("v1.1.0") == 5
    many.ork("verify")


@slow
def test_calls_go_on_while_a_win_is_committed(many, server):
    hook = 'touch "$HOME/committing"; until [ -e "$HOME/go" ]; do sleep 0.02; done'
    many.write(".git/hooks/commit-msg", f"#!/bin/sh\n{hook}\n", 0o755)
    home, b_has_begun = Path(os.environ["HOME"]), threading.Event()

    def b_waits_for_the_commit_of_a(request):
        if skill_of(request.prompt) == "a":
            assert b_has_begun.wait(60)
        elif skill_of(request.prompt) == "b":
            b_has_begun.set()
            wait_until((home / "committing").exists)
            if sum(skill_of(each.prompt) == "b" for each in server.requests) == CALLS:
                (home / "go").touch()
        return request.system

    server.script = b_waits_for_the_commit_of_a
    many.git("restore", "skills/c", "skills/d", "skills/e")
    assert by_skill(many.json(*ALL, "-j", 8)) == dict.fromkeys("ab", "promoted")


@slow
@pytest.mark.parametrize(
    "limit", [("--max-calls", 2 * CALLS + 3), ("--max-cost", 2 * CALLS + 3.5)], ids=str
)
def test_a_budget_buys_whole_verdicts_for_the_first_skills(many, server, limit, tmp_path):
    many.git("config", "ork.m.price", "10000/0")  # a dollar a call
    done = many.ork(*ALL, *limit, "--json", "--junit", tmp_path / "out.xml", code=4)
    decisions = by_skill(json.loads(done.stdout))
    assert decisions == {"a": "promoted", "b": "promoted", "c": "inconclusive"}
    assert len(server.requests) == 2 * CALLS + 3
    assert "not tried: d, e: The budget of" in done.stderr
    assert "inconclusive 1 + failed 0 + unchanged 0 + not tried 2" in done.stderr
    assert (tmp_path / "out.xml").read_text().count("no result") == 2
    assert len(many.json("log")) == len(NAMES) + 3
    assert by_skill(many.json(*ALL)) == dict.fromkeys("cde", "promoted")
    assert len(server.requests) == len(NAMES) * CALLS + 1  # half a pair is made again


@slow
@pytest.mark.parametrize("limit", [("--max-calls", 1000), ("--max-cost", 1000)], ids=str)
def test_an_ample_budget_lets_skills_run_together(many, server, limit):
    many.git("config", "ork.m.price", "1/1")
    many.git("restore", "skills/d", "skills/e")
    c_has_begun = threading.Event()

    def b_waits_for_c(request):
        if skill_of(request.prompt) == "c":
            c_has_begun.set()
        assert skill_of(request.prompt) != "b" or c_has_begun.wait(60)
        return request.system

    server.script = b_waits_for_c
    assert by_skill(many.json(*ALL, *limit)) == dict.fromkeys("abc", "promoted")


@slow
def test_only_the_calling_thread_reads_the_ledger(many, server, monkeypatch):
    """It forgets the records for each skill that begins, which would crash any other reader."""
    readers, records = set(), Ledger.records

    def noting_the_thread(*arguments):
        readers.add(threading.current_thread())
        return records(*arguments)

    monkeypatch.setattr(Ledger, "records", noting_the_thread)
    in_this_process(many, monkeypatch, *ALL, "--shard", "1/5", "--max-calls", 1000)
    assert readers == {threading.current_thread()}


@slow
def test_a_spent_budget_still_applies_what_needs_no_call(many):
    many.ork("promote", "e")
    many.git("reset", "--quiet", "--hard", "HEAD~")
    for name in "ae":
        edit(many, 3, f"skills/{name}")
    verdicts = many.json("promote", "--all", "--max-calls", 0, code=4)
    assert (by_skill(verdicts), calls_made()) == ({"e": "promoted"}, CALLS)


@slow
@pytest.mark.parametrize("fault", [HttpError(400), HttpError(403), HttpError(500)], ids=str)
def test_skills_that_break_their_own_calls_stop_no_other(many, server, monkeypatch, fault):
    SkippingClock(monkeypatch)
    server.script = lambda request: fault if skill_of(request.prompt) in "ab" else request.system
    done = in_this_process(many, monkeypatch, *ALL)
    assert by_skill(json.loads(done.stdout)) == WINS | dict.fromkeys("ab", "inconclusive")
    assert (done.exit_code, "failed: b: h" in done.stderr) == (4, True)


@slow
def test_skills_whose_scripts_crash_stop_no_other(many, monkeypatch):
    before_each_run(monkeypatch, "case $prompt in *e) ;; *) exit 1;; esac")
    SkippingClock(monkeypatch)
    done = in_this_process(many, monkeypatch, "promote", "--all")
    decisions = dict.fromkeys("abcd", "inconclusive") | {"e": "promoted"}
    assert (done.exit_code, by_skill(json.loads(done.stdout))) == (4, decisions)


@slow
@pytest.mark.parametrize("fault", [HttpError(401), HttpError(503)], ids=str)
def test_a_dead_backend_stops_them_all(many, server, monkeypatch, fault):
    clock = SkippingClock(monkeypatch)
    server.script = lambda _: fault
    done = in_this_process(many, monkeypatch, *ALL, "-j", 1)
    assert by_skill(json.loads(done.stdout)) == dict.fromkeys("abc", "inconclusive")
    assert (done.exit_code, "not tried: d, e: The runner" in done.stderr) == (4, True)
    assert {skill_of(request.prompt) for request in server.requests} == set("abc")
    assert clock.now <= PATIENCE_SECONDS + 20  # one wait for all of them


@slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_keeps_each_pair_and_records_each_try(many, monkeypatch, stop):
    answered = "|".join(["*a", *(f'"{first_prompt(many, name)}"' for name in "bc")])
    hang = f'case $prompt in {answered}) ;; *) echo $$ >> "$HOME/pids"; exec sleep 60;; esac'
    before_each_run(monkeypatch, hang)
    pids = Path(os.environ["HOME"], "pids")
    process = many.start(
        *("promote", "--all", "-j", 8, "--json"),
    )
    wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 8)
    wait_until(lambda: many.git("tag", "--list", "skill/a/v1.1.0"))
    wait_until(lambda: not (many.root / ".git/ork/journal.json").exists())
    process.send_signal(stop)
    output, errors = process.communicate()
    assert (process.returncode, "Traceback" in errors) == (130, False)
    assert by_skill(json.loads(output)).items() >= dict.fromkeys("bc", "inconclusive").items()
    assert "d, e: It was interrupted." in errors
    latest = {each["skill"]: each.get("decision") for each in reversed(many.json("log"))}
    assert [latest[name] for name in "abcd"] == ["promoted", "inconclusive", "inconclusive", None]
    for pid in pids.read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid), 0)
    monkeypatch.delenv("BEFORE_RUN")
    usage = by_skill(many.json("promote", "--all"), "usage")
    assert {name: each["cached"] for name, each in usage.items()} == {
        "b": 2,
        "c": 2,
        "d": 0,
        "e": 0,
    }


@slow
def test_only_a_few_skills_are_in_memory_at_once(repo, server, monkeypatch):
    names = [f"s{number}" for number in range(12)]
    add_skills(repo, names)
    held = []

    def counting_exports(request):
        if "try 0" in request.prompt:
            gc.collect()
            held.append(sum(type(each) is Export for each in gc.get_objects()))
        return request.system

    server.script = counting_exports
    arguments = ("compare", "--all", "none", "--runner", "openai:m", "-j", 1)
    gc.freeze()  # so that each count passes over the test run's own objects
    try:
        done = in_this_process(repo, monkeypatch, *arguments)
    finally:
        gc.unfreeze()
    assert len(json.loads(done.stdout)) == len(names)
    assert 0 < max(held) <= 2 * 4


@slow
def test_a_backend_is_opened_once_even_if_that_fails(many):
    home = Path(os.environ["HOME"])
    (home / "bin/claude").write_text('#!/bin/sh\necho "$@" >> "$HOME/asked"\nexit 1\n')
    done = many.ork("promote", "--all", "--runner", "claude", code=2)
    assert (home / "asked").read_text() == "--version\n"
    assert done.stderr.count("Claude Code does not work here") == 1
    assert "failed 5" in done.stdout


@slow
def test_two_commands_at_once_hold_each_contest_once(many):
    running = [many.start_forked("promote", "--all") for _ in range(2)]
    assert [(process.communicate()[1], process.returncode) for process in running] == [("", 0)] * 2
    assert (calls_made(), len(many.tags()), many.status()) == (len(NAMES) * CALLS, 10, [])
    many.ork("verify")


@slow
def test_skills_that_change_each_others_context_take_turns(many):
    for path in ("shared/one.md", "shared/two.md"):
        many.write(path, "Old.")
    many.git("add", "shared")
    many.git("commit", "-m", "Share")
    contexts = {"a": "skills/b", "c": "skills", "d": "shared/one.md", "e": "shared"}
    many.git("stash")
    for name, context in contexts.items():
        many.ork("seal", name, "--context", context, "-m", "It reads that")
    many.git("stash", "pop")
    for path in ("shared/one.md", "shared/two.md"):
        many.write(path, "New.")
    assert by_skill(many.json("promote", "--all", "-j", 32), "version") == dict.fromkeys(
        NAMES, "1.1.0"
    )
    assert (many.status(), calls_made()) == ([], len(NAMES) * CALLS)
