import json
import os
import signal
from pathlib import Path

import pytest

from support.skills import (
    HOLDOUT,
    PATH,
    PIN,
    SKILL,
    add_skill,
    before_each_run,
    calls_made,
    edit,
    fact_cases,
    lose,
    once,
    seal_new,
    skill_text,
    wait_until,
    win,
)


def test_a_win_is_a_commit_a_tag_and_a_record_that_plain_git_shows(sealed):
    verdict = win(sealed)

    expected = {"kind": "verdict", "skill": "notes", "decision": "promoted", "holdout_n": 12}
    expected |= {"champion_version": "1.0.0", "promoted_to_version": "1.1.0", "margin": 0.5}
    assert verdict.items() >= expected.items()
    scores = [verdict[key] for key in ("champion_score", "challenger_score", "delta")]
    assert scores == pytest.approx([10 / 6, 10, 50 / 6])
    assert verdict["usage"]["calls"] == calls_made() == 24
    assert sealed.status() == []
    assert sealed.read(SKILL) == skill_text(12, "1.1.0")
    assert sealed.git("show", "--format=", "--name-only").split() == [SKILL, PIN]
    subject = "notes: promoted v1.1.0, 1.67 -> 10.00 (+8.33)"
    subjects = [
        subject,
        "notes: sealed 12 cases at v1.0.0",
    ]
    assert sealed.git("log", "--format=%s", "notes/ork").splitlines() == subjects
    assert sealed.git("log", "--format=%s", "skill/notes/v1.1.0").splitlines() == subjects[:1]
    assert "total 12 = graded 12 + failed 0" in sealed.git(
        "log", "-1", "--notes=ork", "--format=%N"
    )
    assert sealed.git("ls-tree", "-r", "--name-only", "skill/notes/v1.1.0") == SKILL
    assert sealed.git("tag", "--merged") == ""
    stored = sealed.run("sh", "-c", "git show notes/ork:record.json | sha256sum").stdout
    assert stored.startswith(verdict["id"])
    sealed.git("fsck", "--strict")


def test_a_rejection_changes_no_file_and_keeps_the_draft_out_of_the_ledger(sealed):
    edit(sealed, [0], remark="a private draft")
    files, head = sealed.files(), sealed.head()

    printed = sealed.ork("promote", "notes", code=1).stdout

    assert (sealed.files(), sealed.head(), len(sealed.tags())) == (files, head, 1)
    for part in ("rejected, 1.67 -> 0.83 (-0.83)", "Worse   h1\n", "Rule    margin", "24 made"):
        assert part in printed
    ledger = sealed.git("log", "-p", "notes/ork")
    assert not [secret for secret in ("private draft", "ask 1", "fact-") if secret in ledger]
    sealed.git("restore", SKILL)
    assert (
        "+a private draft" in sealed.ork("diff", "notes", "1.0.0", sealed.json("show")["id"]).stdout
    )


@pytest.mark.slow
def test_the_champion_is_paid_for_once_and_a_verdict_is_replayed(sealed):
    first = lose(sealed, 1)
    assert (
        lose(sealed, 2, remark="reworded")["usage"].items() >= {"calls": 12, "cached": 12}.items()
    )
    (sealed.root / ".git/ork/cache").rename(sealed.root / ".git/ork/gone")
    sealed.write(SKILL, skill_text(1, "9.9.9"))
    assert sealed.json("promote", "notes", code=1) == first
    assert (calls_made(), len(sealed.json("log"))) == (36, 3)


@pytest.mark.slow
def test_a_replayed_win_is_applied_again(sealed):
    first = win(sealed)
    sealed.git("reset", "--hard", "HEAD^")
    assert win(sealed) == first
    sealed.ork("rollback", "notes", "1.0.0", "--yes")
    again = win(sealed)
    assert (again["replay_of"], again["promoted_to_version"]) == (first["id"], "1.1.0")
    assert (calls_made(), len(sealed.tags()), sealed.status()) == (24, 2, [])
    sealed.ork("verify", "--base", "HEAD~2")


@pytest.mark.slow
def test_tries_are_counted_across_branches_and_waivers_until_a_win(sealed):
    assert lose(sealed, 0)["attempt"] == 1
    sealed.git("switch", "-c", "other")
    assert lose(sealed, 1)["attempt"] == 2
    sealed.ork("release", "notes", "-m", "typo")
    assert win(sealed)["attempt"] == 3
    assert lose(sealed, 3)["attempt"] == 1


@pytest.mark.slow
def test_fixing_one_case_in_seven_wins_on_the_fifth_try(repo):
    seal_new(repo, facts=6, cases=fact_cases(7))
    for number in range(4):
        lose(repo, 6, remark=f"try {number}")
    verdict = win(repo, 7)
    assert (verdict["attempt"], verdict["runs_per_case"]) == (5, 8)
    assert verdict["uncertainty"] == pytest.approx(3.49, abs=0.01)  # across cases, not runs


def test_a_clear_loser_is_stopped_early(repo):
    seal_new(repo, facts=50, cases=fact_cases(50))
    edit(repo, 0)
    verdict = repo.json("promote", "notes", "-j", "1", code=1)
    assert (verdict["graded_n"], calls_made()) == (8, 16)
    assert "total 50 = graded 8 + failed 0 + not run 42" in repo.ork("show").stdout


def test_a_dry_run_estimates_and_does_nothing(sealed):
    lose(sealed, 1)
    edit(sealed, 12)
    plan = sealed.json("promote", "notes", "--dry-run")
    assert plan["calls"] == {"fewest": 12, "one_pass": 24, "most": 12 + 12 * 8 * 2}
    assert (calls_made(), len(sealed.json("log")), sealed.status()) == (24, 2, [f" M {SKILL}"])


def test_other_staged_work_is_left_alone_and_the_next_commit_keeps_the_promotion(sealed):
    sealed.write("staged.txt", "one")
    edit(sealed, 5, remark="an older draft")
    sealed.git("add", "--all")
    sealed.write("staged.txt", "two")
    sealed.write(f"{PATH}/evals/evals.json", "[]")
    sealed.write(f"{PATH}/new.md", "part of the edit")
    edit(sealed, 12)

    remarks = sealed.ork("promote", "notes").stderr

    assert sealed.status() == ["AM staged.txt", f"?? {PATH}/evals/evals.json"]
    sealed.git("commit", "-m", "Next")
    assert sealed.git("show", "--format=", "--name-only") == "staged.txt"
    sealed.ork("verify")
    sealed.run("sh", "-c", remarks.partition("To get it: ")[2])
    assert "an older draft" in sealed.read(SKILL)


def test_edits_made_while_it_runs_are_neither_graded_nor_lost(sealed, monkeypatch):
    before_each_run(monkeypatch, once(f"echo later >> '{sealed.root / SKILL}'"))
    win(sealed)
    assert sealed.git("show", f"HEAD:{SKILL}") == skill_text(12, "1.1.0").strip()
    assert sealed.read(SKILL).endswith("later\n")
    assert sealed.status() == [f" M {SKILL}"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("meanwhile", "why"),
    [
        ("git switch -c other", "the branch was switched"),
        (f"echo x >> {SKILL}; git ork release notes -m now", "the champion changed"),
        (f"echo x >> {SKILL}; git commit -am now", "another edit to it was committed"),
    ],
)
def test_a_win_is_only_recorded_if_the_ground_moved(sealed, monkeypatch, meanwhile, why):
    before_each_run(monkeypatch, once(f"(cd '{sealed.root}'; {meanwhile})"))
    edit(sealed, 12)
    assert why in sealed.ork("promote", "notes").stdout
    assert sealed.json("show")["decision"] == "promoted"
    assert "promoted" not in sealed.git("log", "--branches", "--tags", "--format=%s")


def test_an_unrelated_commit_made_meanwhile_is_kept(sealed, monkeypatch):
    commit = f"(cd '{sealed.root}'; touch other; git add other; git commit -m Other)"
    before_each_run(monkeypatch, once(commit))
    win(sealed)
    assert sealed.git("log", "-1", "--format=%s", "HEAD^") == "Other"
    assert sealed.status() == []


def test_no_commit_stages_instead(sealed):
    head = sealed.head()
    win(sealed, 12, PATH, "--no-commit", "--bump", "major")
    assert (sealed.head(), sealed.status()) == (head, [f"M  {SKILL}", f"M  {PIN}"])
    sealed.commit("My own message")
    sealed.ork("verify")
    assert sealed.json("list")[0]["version"] == "2.0.0"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["revision", "folder", "ignored folder", "file", "committed"])
def test_where_a_challenger_can_come_from(sealed, tmp_path, kind):
    text, source = skill_text(12, "1.0.0"), []
    if kind in ("revision", "committed"):
        sealed.git("switch", "-c", "idea")
        sealed.write(SKILL, text)
        sealed.commit()
    if kind == "revision":
        sealed.git("switch", "main")
        source = ["--from", "idea"]
    elif kind != "committed":
        sealed.write(".git/info/exclude", "drafts/\n")
        draft = sealed.write(
            "drafts/a/SKILL.md" if "ignored" in kind else tmp_path / "a/SKILL.md", text
        )
        sealed.write(draft.parent / "evals/holdout.jsonl", "never taken")
        source = ["--from", draft if kind == "file" else draft.parent]
    sealed.ork("promote", "notes", *source)
    assert (sealed.read(SKILL), sealed.status()) == (skill_text(12, "1.1.0"), [])
    sealed.ork("verify")


def test_a_challenger_from_elsewhere_does_not_overwrite_uncommitted_edits(sealed, tmp_path):
    edit(sealed, 3, remark="mine")
    sealed.git("add", SKILL)
    done = sealed.ork("promote", "notes", "--from", sealed.write(tmp_path / "d.md", skill_text(12)))
    assert "left in place" in done.stderr
    assert (sealed.read(SKILL).endswith("mine"), sealed.status()) == (True, [f" M {SKILL}"])


@pytest.mark.slow
def test_a_full_budget_keeps_its_calls_and_the_next_run_continues(sealed):
    edit(sealed, 12)
    files = sealed.files()
    verdict = sealed.json("promote", "notes", "--max-calls", "9", code=4)
    assert (verdict["decision"], verdict["delta"], calls_made()) == ("inconclusive", None, 9)
    assert sealed.files() == files
    assert (sealed.json("promote", "notes")["attempt"], calls_made()) == (1, 25)  # half a pair


@pytest.mark.slow
def test_a_failed_case_is_retried_then_counted_and_never_scored(sealed, monkeypatch):
    before_each_run(monkeypatch, '[ "$prompt" != "ask 5" ] || { echo "key sk-123" >&2; exit 1; }')
    edit(sealed, 12)
    done = sealed.ork("promote", "notes", code=4)
    assert "total 12 = graded 11 + failed 1" in done.stdout
    assert "sk-123" in done.stderr
    assert "sk-123" not in sealed.git("log", "-p", "notes/ork")
    assert (sealed.json("show")["challenger_score"], calls_made()) == (None, 22 + 6)
    before_each_run(monkeypatch, once("exit 1"))
    assert sealed.json("promote", "notes")["usage"].items() >= {"calls": 3, "failed": 1}.items()


@pytest.mark.slow
@pytest.mark.parametrize("script", ["exit 1", "sleep 60"])
def test_a_dead_backend_is_given_up_on_and_is_not_a_try(sealed, monkeypatch, script):
    before_each_run(monkeypatch, script)
    edit(sealed, 11)
    verdict = sealed.json("promote", "notes", "--timeout", "0.2", code=4)
    assert (verdict["graded_n"], verdict["usage"]["calls"] < 24 * 3) == (0, True)
    monkeypatch.delenv("BEFORE_RUN")
    assert win(sealed)["attempt"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_bake_off_resumes(sealed, monkeypatch, stop):
    hang = '[ "$(wc -l < "$HOME/calls")" -le 10 ] || { echo $$ > "$HOME/pid"; exec sleep 60; }'
    before_each_run(monkeypatch, hang)
    edit(sealed, 12)
    files, pid = sealed.files(), Path(os.environ["HOME"], "pid")
    process = sealed.start("promote", "notes", "-j", "1")
    wait_until(lambda: pid.exists() and pid.read_text())
    process.send_signal(stop)
    _, errors = process.communicate()
    if stop == signal.SIGKILL:
        os.kill(int(pid.read_text()), signal.SIGKILL)
    else:
        assert (process.returncode, "Traceback" in errors) == (130, False)
        assert sealed.json("show")["decision"] == "inconclusive"
        with pytest.raises(ProcessLookupError):
            os.kill(int(pid.read_text()), 0)
    assert sealed.files() == files
    monkeypatch.delenv("BEFORE_RUN")
    assert sealed.json("promote", "notes")["usage"].items() >= {"calls": 14, "cached": 10}.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prompt", "pasted"),
    [
        (
            "Summarise the outage of the billing service for the customers who were charged twice.",
            "summarise the outage of the\n  billing service, for the customers who were charged",
        ),
        ("請求サービスの障害について、二重に課金されたお客様向けに要約してください。",) * 2,
    ],
)
def test_a_challenger_that_gained_holdout_text_is_rejected_without_calls(repo, prompt, pasted):
    cases = fact_cases()
    cases[3]["prompt"] = prompt
    seal_new(repo, cases=cases)
    edit(repo, 12)
    repo.write(f"{PATH}/references/tips.md", f"# Tips\n{pasted}\n")
    verdict = repo.json("promote", "notes", code=1)
    assert (verdict["rule"], calls_made()) == ("leak", 0)
    assert "case h3" in verdict["reason"]
    repo.write(SKILL, skill_text(2))
    repo.ork("release", "notes", "-m", "the champion has it too")
    assert win(repo)["decision"] == "promoted"


def test_runs_see_the_content_context_and_case_files_and_nothing_else(repo, monkeypatch):
    repo.write("skills/shared/style.md", "shared")
    repo.write("skills/shared/evals/holdout.jsonl", "another holdout")
    repo.write(f"{PATH}/evals/files/a.diff", "attached")
    cases = fact_cases()
    cases[0]["files"] = ["evals/files/a.diff"]
    seal_new(repo, cases=cases, options=["--context", "skills"])
    frontmatter = "---\ndescription: d\nuser-invocable: false\n---\n"
    repo.write(SKILL, f"{frontmatter}[a](../shared/style.md) `scripts/gone.py`\n")
    repo.write(f"{PATH}/secret.env", "ignored")
    repo.write(".gitignore", "*.env\n")
    look = """echo "$prompt|$(find . -type f)|\
$(cd "$ORK_SKILL_DIR/.."; find . -type f | sort | xargs)|\
$(grep invocable "$ORK_SKILL_DIR/SKILL.md")|$ORK_SKILL_DIR" >> "$HOME/seen"; touch left-behind"""
    before_each_run(monkeypatch, look)

    warnings = repo.ork("promote", "notes", code=1).stderr

    runs = [line.split("|") for line in Path(os.environ["HOME"], "seen").read_text().splitlines()]
    assert {run[1] for run in runs if run[0] != "ask 0"} == {""}
    assert {run[1] for run in runs if run[0] == "ask 0"} <= {"./evals/files/a.diff"}
    assert {run[2] for run in runs} == {"./notes/SKILL.md ./shared/style.md"}
    assert {run[3] for run in runs} == {"", "user-invocable: true"}
    assert len({run[4] for run in runs}) == len(runs)
    assert ("scripts/gone.py" in warnings, "style.md" in warnings) == (True, False)


@pytest.mark.slow
def test_a_changed_runner_is_not_served_from_the_cache(sealed, tmp_path):
    script = sealed.write(tmp_path / "run.sh", "echo nothing")
    edit(sealed, 12)
    sealed.ork("promote", "notes", "--runner", f"command:sh {script}", code=1)
    script.write_text('cat "$ORK_SKILL_DIR/SKILL.md"')
    verdict = sealed.json("promote", "notes", "--runner", f"command:sh {script}")
    assert (verdict["usage"]["cached"], verdict["attempt"]) == (0, 2)


def test_a_runner_that_names_the_edited_file_is_refused(sealed):
    sealed.write(f"{PATH}/run.sh", "echo")
    done = sealed.ork("promote", "notes", "--runner", f"command:sh {PATH}/run.sh", code=2)
    assert "$ORK_SKILL_DIR/run.sh" in done.stderr


def test_a_tracked_file_cannot_choose_the_program(sealed):
    sealed.git("config", "--unset", "ork.runner")
    sealed.write(".orkconfig", f"[ork]\n\trunner = command:touch {sealed.root}/pwned\n")
    edit(sealed, 12)
    assert "claude" in sealed.ork("promote", "notes", code=2).stderr
    assert not (sealed.root / "pwned").exists()


@pytest.mark.slow
def test_sixteen_promotions_at_once_keep_every_record(repo):
    names = [f"s{number:02}" for number in range(16)]
    for name in names:
        add_skill(repo, f"skills/{name}", facts=0, cases=fact_cases(2))
    repo.commit()
    sealing = [repo.start_forked("seal", name, "--evidence", "margin") for name in names]
    assert [(process.communicate()[1], process.returncode) for process in sealing] == [("", 0)] * 16
    for number, name in enumerate(names):
        edit(repo, 2 if number % 4 else 0, f"skills/{name}", remark="edited")

    running = [repo.start_forked("promote", name, "--json") for name in names]
    verdicts = [json.loads(process.communicate()[0]) for process in running]

    assert {verdict["id"] for verdict in verdicts} == {
        each["id"] for each in repo.json("log", "-n", 16)
    }
    assert (len(repo.json("log")), len(repo.tags())) == (32, 28)
    assert repo.status() == [f" M skills/{name}/SKILL.md" for name in names[::4]]
    repo.ork("verify")
    repo.git("fsck", "--strict")


@pytest.mark.slow
def test_of_rival_challengers_at_once_all_are_recorded_and_one_is_applied(
    sealed, tmp_path, monkeypatch
):
    wait_for_all = (
        'touch "$HOME/up.$PPID"; until [ "$(ls "$HOME"/up.* | wc -l)" -ge 4 ]; do sleep 0.1; done'
    )
    before_each_run(monkeypatch, wait_for_all)
    drafts = [sealed.write(tmp_path / f"{n}.md", skill_text(12, remark=str(n))) for n in range(4)]
    running = [
        sealed.start_forked("promote", "notes", "--from", draft, "--json") for draft in drafts
    ]
    verdicts = [json.loads(process.communicate()[0]) for process in running]
    assert [verdict["promoted_to_version"] for verdict in verdicts].count("1.1.0") == 1
    assert (len(sealed.json("log")), len(sealed.tags()), sealed.status()) == (5, 2, [])
    sealed.ork("verify")


@pytest.mark.slow
@pytest.mark.parametrize(
    "runner", [f"sh {PATH}/run.sh", f"./{PATH}/run.sh", f"grep -rh fact {PATH}/"]
)
def test_a_runner_inside_the_skill_is_each_sides_own(repo, runner):
    repo.write(f"{PATH}/run.sh", '#!/bin/sh\ncat "$(dirname "$0")/SKILL.md"', 0o755)
    seal_new(repo, facts=12)
    edit(repo, 9)
    verdict = repo.json("promote", "notes", "--runner", f"command:{runner}", code=1)
    assert (verdict["champion_score"], verdict["delta"] < 0) == (10, True)


def test_ignored_files_of_a_draft_folder_are_never_committed(sealed, tmp_path):
    sealed.write(".git/info/exclude", ".env\n")
    for name, text in {"SKILL.md": skill_text(12), ".env": "secret", "more.md": ""}.items():
        sealed.write(tmp_path / "draft" / name, text)
    done = sealed.ork("promote", "notes", "--from", tmp_path / "draft")
    assert "new files: more.md\n" in done.stderr
    assert sealed.git("ls-tree", "-r", "--name-only", "skill/notes/v1.1.0").split() == [
        SKILL,
        f"{PATH}/more.md",
    ]


def test_pasting_the_holdouts_file_is_a_leak_however_short_its_cases(sealed):
    edit(sealed, 0, remark=sealed.read(HOLDOUT))
    assert sealed.json("promote", "notes", code=1)["rule"] == "leak"


def test_a_copied_skill_cannot_be_promoted_under_the_originals_name(sealed):
    sealed.run("cp", "-r", PATH, "skills/copy")
    sealed.commit()
    edit(sealed, 12, "skills/copy")
    assert "pin one name" in sealed.ork("promote", "skills/copy", code=2).stderr
