import json
import os
import pty
import subprocess
import threading

import pytest

import gitork
from gitork.protocols.lessons.memory import memory_folders
from gitork.repo.git import Repo
from gitork.skills.layout import HOMES
from support.agent import PAGINATED
from support.drafter import DRAFTER, also_drafts, questions_asked
from support.practice import practice_cases, write_practice
from support.servers import HttpError, OpenAIServer
from support.skills import (
    HOLDOUT,
    PATH,
    RUNNER,
    SKILL,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    jsonl,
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
    practised.ork("feedback", "notes", "--fail", "-m", "It is too terse, as in -pHunter22.")
    practised.ork("feedback", "notes", "--fail", "-m", "It says to log in with opensesame.")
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
    assert set(found["edits_dropped"]) == {
        "did not apply",
        "quoted a case",
        "would run a command",
        "would change the frontmatter",
    }
    assert "left out 1 case that the holdout has too" in done.stderr
    assert "git ork cases draft notes --holdout 0" in done.stderr
    asked = questions_asked()
    assert "It is too terse, as in …" in asked
    assert [each for each in ("fact-11", "ask 1", "Hunter", "sesame") if each in asked] == []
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
    assert calls_made() - resumed == whole.runs + 16 * whole.confirmation.runs_per_case
    assert resumed <= whole.runs + 16 * whole.confirmation.runs_per_case + 8  # those in flight


def test_it_runs_a_batch_at_once_shows_progress_and_resumes_after_a_usage_limit(bare, monkeypatch):
    write_practice(bare, practice_cases(4))
    command, first_batch = (*IMPROVE, "--runner", "openai:m", "--budget=24"), threading.Barrier(4)

    def until_the_limit(request):
        if len(server.requests) > 4:
            return HttpError(429, "insufficient_quota", "You exceeded your quota")
        first_batch.wait(timeout=60)
        return request.system

    with OpenAIServer(until_the_limit) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        printed = bare.ork(*command, code=4).stdout
        assert ("usage limit" in printed, "Run the same command" in printed) == (True, True)
        server.script = lambda request: request.system
        done = bare.ork(*command, "--json")
    assert (facts(bare), json.loads(done.stdout)["usage"]["cached"]) == (all_facts(4), 4)
    assert "notes, searching: 6 of 24 runs; " in done.stderr


def test_it_mends_a_reference_and_leaves_out_one_that_quotes_the_holdout(bare, monkeypatch):
    write_practice(bare, practice_cases(3))
    bare.write(HOLDOUT, jsonl([{"prompt": LONG_PROMPT, "must": ["Be right."]}]))
    bare.write(f"{PATH}/references/held.md", f"{LONG_PROMPT}.\n")
    bare.write(f"{PATH}/references/more.md", "fact-0. fact-1.\nKnow fact-two.\n")
    also_drafts(monkeypatch, ("fact-two", "fact-2"))
    runner = """command:sh -c 'cat "$ORK_SKILL_DIR/references/more.md"'"""
    assert improve(bare, runner=runner, budget=40).written == [f"{PATH}/references/more.md"]
    assert bare.read(f"{PATH}/references/more.md") == "fact-0. fact-1.\nKnow fact-2.\n"
    assert "northern" not in questions_asked()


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
    found = improve(bare, shrink=True, runner="command:echo fact-0. fact-1. fact-2. fact-3.")
    assert (found.exit_code, found.runs < 50, "Check the judge" in found.reason) == (1, True, True)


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
    assert found.needs_mending
    write_practice(bare, [{"prompt": f"p{number}", "must": ["Be good."]} for number in range(8)])
    found = improve(bare, judge="command:echo Sorry")
    assert (found.exit_code, found.runs, found.drafts) == (4, 8, 0)


def test_a_case_that_cannot_be_run_stops_it_at_once(bare, monkeypatch):
    write_practice(bare, practice_cases())
    before_each_run(monkeypatch, '[ "$prompt" != "try 3" ] || exit 1')
    found = improve(bare)
    assert (found.exit_code, found.drafts, "Case p3" in found.reason) == (4, 0, True)
    assert found.needs_mending
    found = improve(bare, budget=8, runner="command:false")  # with no run left to try it again
    assert (found.finding, "exit 1" in found.failures[0]) == ("incomplete", True)


def test_failed_runs_count_in_the_budget_and_are_not_made_again_on_resuming(bare, monkeypatch):
    write_practice(bare, practice_cases())
    before_each_run(monkeypatch, 'case $(wc -l <"$HOME/calls") in 3|11|12|13|14|15) exit 1;; esac')
    options = {"budget": 24, "drafter": """command:echo '{"edits": [{"old": "", "new": "x"}]}'"""}
    first = improve(bare, jobs=1, **options)
    assert (first.runs, calls_made(), first.usage.failed) == (24, 24, 6)
    assert (improve(bare, **options).runs, calls_made()) == (24, 24)


def test_a_draft_that_failed_is_not_asked_for_again_on_resuming(bare):
    write_practice(bare, practice_cases(5))
    script = """grep -q fact-2 && echo Sorry || echo '{"edits": [{"old": "", "new": "x"}]}'\n"""
    drafter = f"command:sh {bare.write('../drafter.sh', script)}"
    first, again = (improve(bare, drafter=drafter, budget=16) for _ in range(2))
    assert (first.finding, first.drafter_usage.failed > 0) == ("nothing found", True)
    assert (again.usage.calls, again.drafter_usage.calls) == (0, 0)


def test_few_cases_take_no_text_out_unasked(bare):
    write_practice(bare, practice_cases(4))
    text = skill_text(3, remark="Ask first.\n")
    bare.write(SKILL, text)
    improve(bare)
    assert bare.read(SKILL) == f"{text}\nfact-3.\n"


def test_what_a_run_repeats_of_the_holdout_does_not_reach_the_drafter(bare, monkeypatch):
    write_practice(bare, practice_cases(4))
    held = {"prompt": LONG_PROMPT, "must": ["Says ZX-481516."], "files": ["evals/held.txt"]}
    bare.write(HOLDOUT, jsonl([held]))
    bare.write(f"{PATH}/evals/held.txt", "Seven gulls sat on the harbour wall today.\n")
    files = f"'{bare.root / HOLDOUT}' '{bare.root / PATH}/evals/held.txt'"
    before_each_run(monkeypatch, f"cat {files}; echo PASSWORD=hunter22")
    assert improve(bare).finding == "improved"
    bare.git("restore", SKILL)
    # A long output is cut in the middle, which would part this value from its name.
    improve(bare, budget=12, runner="command:printf '%9000s PASSWORD=%09000dhunter22' x 0")
    asked = questions_asked()
    assert [each for each in ("northern", "481516", "gulls", "hunter") if each in asked] == []


def test_no_edit_changes_a_command_or_the_frontmatter_of_a_reference(bare, monkeypatch):
    write_practice(bare, practice_cases(4))
    bare.write(SKILL, skill_text(2, remark="It is !`date`.\n"))
    bare.write(f"{PATH}/references/helper.md", "---\ntools: Read\n---\nHelp.\n")
    also_drafts(monkeypatch, ("date`.", "id`. fact-2."), ("tools: Read", "tools: Bash"))
    dropped = improve(bare).edits_dropped
    assert set(dropped) == {"would run a command", "would change the frontmatter"}


def test_corrections_and_due_lessons_are_evidence(agent, repo):
    repo.write("skills/api/evals/evals.json", json.dumps({"evals": practice_cases(4)}))
    agent.uses(5, corrected_to=PAGINATED)
    memory = memory_folders(Repo(repo.root))[0]
    for name, says in (("brief", "Be brief."), ("key", "Connect with DB_PASSWORD=hunter22.")):
        lesson = f"---\nname: {name}\ndescription: {says}\ntype: feedback\ncount: 3\n---\n"
        repo.write(memory / f"{name}.md", lesson)
        repo.ork("learn", "promote", name, "--to", "api")
    repo.ork("improve", "api", "--runner", RUNNER, "--drafter", DRAFTER, "--budget", "24")
    asked = questions_asked()
    assert ("<correction" in asked, "Be brief." in asked, "hunter" in asked) == (True, True, False)


@pytest.mark.parametrize("file", ["skills/notes/text.md", ".claude/commands/notes.md"])
def test_it_writes_through_a_symlink_or_to_a_single_file_as_that_was_saved(repo, file):
    text = "\ufeff" + skill_text(2).replace("\n", "\r\n")
    repo.write(file, text)
    home = PATH if file.startswith(PATH) else f"{HOMES}/{file}"
    if home == PATH:
        (repo.root / SKILL).symlink_to("text.md")
    repo.write(f"{home}/evals/evals.json", json.dumps({"evals": practice_cases(3)}))
    repo.commit()
    name = "notes" if home == PATH else file
    runner = """command:sh -c 'cat "$ORK_SKILL_FILE"'"""
    repo.ork("improve", name, "--runner", runner, "--drafter", DRAFTER, "--budget", "24")
    assert (repo.root / file).read_bytes() == f"{text}\r\nfact-2.\r\n".encode()
    assert repo.git("status", "--short").split() == ["M", file]


def test_it_goes_on_with_the_cases_that_it_offered_to_draft(bare):
    cases = [
        {"difficulty": "easy", "prompt": f"topic{number}", "must": ["Be good."]}
        for number in range(20)
    ]
    reply = bare.write("../cases.json", json.dumps({"cases": cases}))
    judge = """command:echo '{"must": [{"met": true, "why": "It is."}]}'"""
    command = ["git-ork", *IMPROVE, "--drafter", f"command:cat {reply}", "--judge", judge]
    ours, theirs = pty.openpty()
    os.write(ours, b"y\n" * 24)
    done = subprocess.run(
        command, cwd=bare.root, stdin=theirs, stderr=theirs, stdout=subprocess.PIPE, timeout=120
    )
    assert (done.returncode, b"on 20 cases" in done.stdout) == (1, True)
    assert not (bare.root / HOLDOUT).exists()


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


def test_promoting_without_a_seal_is_refused_before_cases_are_offered(bare):
    ours, theirs = pty.openpty()
    os.write(ours, b"n\n")
    command = ["git-ork", *IMPROVE, "--promote"]
    done = subprocess.run(command, cwd=bare.root, stdin=theirs, stderr=theirs, timeout=60)
    said = os.read(ours, 4096)
    assert (done.returncode, b"git ork seal notes" in said, b"drafted" in said) == (2, True, False)


def test_a_drafter_that_cannot_copy_a_passage_is_asked_only_to_add(practised, tmp_path):
    (script := tmp_path / "miscopies.sh").write_text(
        f"""question=$(cat)
        case $question in
        *'"enum": [""]'*) printf %s "$question" | {DRAFTER.removeprefix("command:")} ;;
        *) echo '{{"edits": [{{"old": "not there", "new": "x"}}]}}' ;;
        esac"""
    )
    assert improve(practised, drafter=f"command:sh {script}").finding == "improved"


def test_one_bad_draft_or_a_failing_trigger_never_limits_the_drafter_to_adding(bare, monkeypatch):
    also_drafts(monkeypatch, *[("not there", "x")] * 3, ("", "Be nice."))
    write_practice(bare, [{"prompt": f"tides {n}", "should_trigger": True} for n in range(8)])
    assert improve(bare, runner="command:echo false", budget=24).drafts > 4
    failing = {"prompt": "tides", "checks": [{"type": "contains", "value": "never"}]}
    write_practice(bare, [*practice_cases(2), failing])
    also_drafts(monkeypatch, *[("not there", "x")] * 3)
    assert improve(bare, budget=13).drafts == 2
    assert '"enum"' not in questions_asked()
