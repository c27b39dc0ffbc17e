import json
import os
import sqlite3
import subprocess
import sys
import time

import pytest

from gitork.usage.health import Figures
from support.agent import OUTPUT, PAGINATED, REWRITTEN, SKILL, Agent
from support.sandbox import Sandbox

UNREVIEWED = Figures(uses=1)
KEPT = Figures(uses=1, successes=1, reviewed=1)
CORRECTED = KEPT._replace(edits=1)
DISCARDED = Figures(uses=1, failures=1, reviewed=1, edits=1)


def test_both_routes_count_once_each(agent):
    agent.type("api")
    agent.load("api")  # the model loads what the user has just typed
    agent.prompt()
    agent.load("api", ["PreToolUse", "PreToolUse", "PostToolUse", "PostToolUse"])
    assert agent.figures() == Figures(uses=2)


@pytest.mark.parametrize("events", [["PreToolUse"], ["PreToolUse", "PostToolUseFailure"]])
def test_a_skill_that_was_refused_or_failed_to_load_was_not_used(agent, events):
    agent.load("api", events)
    agent.stop()
    assert agent.figures().uses == 0


def test_only_this_repositorys_skills_count(agent, repo):
    repo.write(".claude-plugin/plugin.json", '{"name": "ours"}')
    for name in ("ours:api", "theirs:api", "review"):
        agent.type(name)
    assert agent.figures().uses == 1


def test_a_linked_skill_counts_for_its_target(agent, repo):
    (repo.root / ".claude/skills").mkdir(parents=True)
    (repo.root / ".claude/skills/short").symlink_to("../../skills/api")
    agent.type("short")
    assert agent.figures().uses == 1


@pytest.mark.parametrize(("folder", "name"), [("", "repo"), ("スキル/要約 する/", "要約-する")])
def test_skills_in_other_places(agent, repo, folder, name):
    repo.write(f"{folder}SKILL.md", SKILL)
    agent.uses(1, PAGINATED, skill=name)
    assert agent.figures(name) == CORRECTED


def test_an_outcome_is_unknown_until_a_person_has_moved_on(agent):
    agent.produce()
    agent.send("SessionStart", source="compact")
    assert agent.figures() == UNREVIEWED
    assert agent.figures().success_rate is None
    agent.start()
    assert agent.figures() == KEPT


def test_a_use_without_output_stays_unknown(agent):
    agent.type("api")
    agent.stop()
    agent.prompt()
    agent.write("later.py", OUTPUT)
    agent.stop()
    agent.prompt()
    assert agent.figures() == UNREVIEWED


@pytest.mark.parametrize(
    ("now", "figures"),
    [
        (PAGINATED, CORRECTED),
        (REWRITTEN, DISCARDED),
        (OUTPUT.replace("    ", "\t"), KEPT),
        ("\ufeff" + OUTPUT.replace("\n", "  \r\n\r\n"), KEPT),
        (OUTPUT.replace("(User)", "(\n        User,\n    )"), KEPT),
    ],
)
def test_a_persons_edit(agent, repo, now, figures):
    agent.produce()
    repo.write("out.py", now)
    agent.prompt()
    agent.start()
    assert agent.figures() == figures


def test_an_edit_that_is_undone_stops_counting(agent, repo):
    agent.produce()
    for text in (REWRITTEN, OUTPUT):
        repo.write("out.py", text)
        agent.prompt()
    assert agent.figures() == KEPT


def test_a_follow_up_by_the_agent_is_a_correction(agent):
    agent.produce()
    agent.prompt()
    agent.write("out.py", PAGINATED)
    agent.write("other.py", "try:\n    go()\nexcept OSError:\n    pass\n")
    agent.stop()
    assert [pattern.id for pattern in agent.analysis().patterns] == ["add_pagination"]


def test_all_that_happens_in_the_first_turn_is_first_output(agent, repo):
    agent.type("api")
    agent.write("out.py", REWRITTEN)
    agent.edit("out.py", "pass", "size = 1")
    agent.write("scratch.py", OUTPUT)
    repo.write("out.py", OUTPUT)  # as by a shell command
    (repo.root / "scratch.py").unlink()
    Agent(repo, "another").prompt()
    agent.stop()
    agent.prompt()
    assert agent.figures() == KEPT


def test_a_forked_skill_writes_before_it_has_loaded(agent, repo):
    agent.prompt()
    agent.load("api", ["PreToolUse"])
    agent.write("out.py", OUTPUT, agent_id="fork")
    agent.stop()
    repo.write("out.py", PAGINATED)
    assert agent.figures() == CORRECTED


def test_subagents_each_have_their_own_skill(agent, repo):
    repo.write("skills/docs/SKILL.md", SKILL)
    agent.prompt()
    agent.load("api", agent_id="a")
    agent.load("docs", agent_id="b")
    for name in "ab":
        agent.write(f"{name}.py", OUTPUT, agent_id=name)
    agent.stop()
    repo.write("b.py", REWRITTEN)
    agent.prompt()
    assert (agent.figures("api"), agent.figures("docs")) == (KEPT, DISCARDED)


def test_only_changes_near_the_agents_lines_are_corrections(agent, repo):
    repo.write("big.py", "".join(f"line_{n} = {n}\n" for n in range(30)))
    agent.type("api")
    agent.edit("big.py", "line_20 = 20", "total = add(first, second)")
    agent.stop()
    repo.write("big.py", repo.read("big.py").replace("line_3 = 3", "unrelated()"))
    agent.prompt()
    assert agent.figures() == KEPT
    repo.write("big.py", repo.read("big.py").replace("total = add(first, second)", "x = 1"))
    assert agent.figures() == DISCARDED


def test_writing_over_a_file_makes_only_the_changed_lines_output(agent, repo):
    theirs = "".join(f"line_{n} = {n}\n" for n in range(30))
    agent.type("api")
    agent.write("big.py", theirs + OUTPUT, tool_response={"originalFile": theirs})
    agent.stop()
    repo.write("big.py", theirs.replace("line_3 = 3", "unrelated()") + OUTPUT)
    agent.prompt()
    assert agent.figures() == KEPT
    repo.write("big.py", theirs)
    assert agent.figures() == DISCARDED


def test_an_output_that_is_written_again_unchanged_is_output_again(agent, repo):
    agent.produce()
    agent.type("api")
    agent.write("out.py", OUTPUT, tool_response={"originalFile": OUTPUT})
    agent.stop()
    repo.write("out.py", PAGINATED)
    assert agent.figures() == KEPT.plus(CORRECTED)


def test_running_a_notebook_is_no_correction(agent, repo):
    def notebook(source, **results):
        return json.dumps({"cells": [{"source": source.splitlines(True), **results}]}, indent=1)

    agent.produce("a.ipynb", notebook(OUTPUT, outputs=[]))
    repo.write("a.ipynb", notebook(OUTPUT, execution_count=1, outputs=[{"text": "rows"}]))
    agent.prompt()
    assert agent.figures() == KEPT
    repo.write("a.ipynb", notebook(PAGINATED))
    assert [pattern.id for pattern in agent.analysis().patterns] == ["add_pagination"]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16"])
def test_saving_in_another_encoding_is_no_correction(agent, repo, encoding):
    agent.produce("a.txt", "利用者の一覧を返す\n")
    repo.write("a.txt", "利用者の一覧を返す\n".encode(encoding))
    assert agent.figures() == UNREVIEWED


@pytest.mark.parametrize(("edited_after", "figures"), [(0, CORRECTED), (4, UNREVIEWED)])
def test_an_edit_is_found_after_a_long_weekend(agent, repo, monkeypatch, edited_after, figures):
    agent.produce()
    now = time.time()
    os.utime(repo.write("out.py", PAGINATED), (now, now + edited_after * 86400))
    monkeypatch.setattr(time, "time", lambda: now + 5 * 86400)
    agent.start()
    assert agent.figures() == figures


@pytest.mark.parametrize(("mode", "figures"), [("--soft", CORRECTED), ("--hard", UNREVIEWED)])
def test_undoing_a_commit(agent, repo, mode, figures):
    agent.produce()
    repo.commit()
    repo.write("out.py", PAGINATED)
    repo.git("reset", mode, "HEAD~")
    assert agent.figures() == figures


def test_an_edit_is_found_after_a_stash_has_come_back(agent, repo):
    agent.produce()
    repo.git("stash", "--include-untracked")
    agent.prompt()
    repo.git("stash", "pop")
    agent.prompt()
    repo.write("out.py", PAGINATED)
    repo.commit()
    assert agent.figures() == CORRECTED


def test_the_next_use_of_a_file_is_no_correction_of_the_last(agent):
    agent.produce()
    agent.produce(text=REWRITTEN)
    agent.prompt()
    assert agent.figures() == KEPT.plus(KEPT)


@pytest.mark.parametrize("elsewhere", [None, REWRITTEN])
def test_a_branch_switch_is_no_correction(agent, repo, elsewhere):
    if elsewhere:
        repo.write("out.py", elsewhere)
        repo.commit()
    repo.git("switch", "-c", "feature")
    agent.produce()
    repo.commit()
    repo.git("switch", "main")
    agent.prompt()
    agent.prompt()
    assert agent.figures() == UNREVIEWED
    repo.git("switch", "feature")
    repo.write("out.py", PAGINATED)
    assert agent.figures() == CORRECTED


def test_a_teammates_change_that_is_merged_in_is_no_correction(agent, repo, tmp_path):
    agent.produce()
    repo.commit()
    theirs = repo.clone(tmp_path / "theirs")
    theirs.write("out.py", REWRITTEN)
    theirs.commit()
    repo.git("pull", "--no-ff", "--no-commit", theirs.root)
    repo.commit()
    agent.prompt()
    assert agent.figures() == UNREVIEWED


def test_output_left_alone_for_a_day_was_kept(agent, monkeypatch):
    agent.produce()
    tomorrow = time.time() + 86401
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert agent.figures() == KEPT


def test_output_that_is_carried_to_a_new_branch_is_still_followed(agent, repo):
    agent.produce()
    repo.git("switch", "-c", "feature")
    repo.write("out.py", PAGINATED)
    assert agent.figures() == CORRECTED


def test_a_stash_is_no_correction(agent, repo):
    agent.produce()
    repo.git("stash", "--include-untracked")
    agent.prompt()
    assert agent.figures() == UNREVIEWED
    repo.git("stash", "pop")
    agent.prompt()
    assert agent.figures() == KEPT


def test_a_moved_file_is_followed_and_a_deleted_one_was_not_kept(agent, repo):
    agent.produce()
    (repo.root / "out.py").rename(repo.root / "users.py")
    agent.prompt()
    assert agent.figures() == KEPT
    (repo.root / "users.py").unlink()
    assert agent.figures() == DISCARDED


def test_corrections_are_found_at_commit(agent, repo):
    repo.ork("init")
    repo.git("switch", "-c", "feature")
    agent.produce()
    repo.write("out.py", PAGINATED)
    repo.commit()
    repo.git("switch", "main")
    assert agent.figures() == CORRECTED


def test_a_linked_work_tree_shares_the_store(agent, repo, tmp_path):
    repo.git("worktree", "add", tmp_path / "linked")
    Agent(Sandbox(tmp_path / "linked")).uses(1, PAGINATED)
    assert agent.figures() == CORRECTED


@pytest.mark.parametrize(
    ("path", "data"),
    [
        (".env.local", b"KEY=canary"),
        ("skills/api/evals/holdout.jsonl", b"canary"),
        ("../outside.py", b"canary"),
        ("image.png", b"canary\0"),
        ("huge.py", b"canary\n" * 100_000),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_never_copied(agent, repo, path, data):
    agent.produce(path, data)
    assert b"canary" not in (repo.root / ".git/ork/usage.db").read_bytes()


def test_text_expires_and_figures_stay(agent, repo, monkeypatch):
    agent.uses(5, OUTPUT + "corrected_canary()\n")
    repo.ork("report")
    store, now = repo.root / ".git/ork/usage.db", time.time()
    assert b"db.select" in store.read_bytes()
    monkeypatch.setattr(time, "time", lambda: now + 4 * 86400)
    agent.start()
    assert b"db.select" not in store.read_bytes()
    assert b"corrected_canary" in store.read_bytes()
    monkeypatch.setattr(time, "time", lambda: now + 91 * 86400)
    agent.start()
    assert b"corrected_canary" not in store.read_bytes()
    assert agent.figures().edits == 5
    assert store.stat().st_mode & 0o077 == 0
    assert all(line.startswith("?? out/") for line in repo.status())


def test_parallel_agents_lose_no_events(agent, repo):
    hooks = []
    for number in range(24):
        payload = Agent(repo, f"s{number}").payload("UserPromptExpansion", command_name="api")
        hooks.append((subprocess.Popen(["git-ork", "hook"], stdin=subprocess.PIPE), payload))
    for hook, payload in hooks:
        hook.stdin.write(payload.encode())
        hook.stdin.close()
    assert [hook.wait() for hook, _ in hooks] == [0] * 24
    assert agent.figures().uses == 24


@pytest.mark.parametrize("payload", ["", "{", "[]", '{"hook_event_name": "PreToolUse"}'])
def test_a_bad_payload_is_logged_and_nothing_else(agent, repo, payload):
    done = repo.ork("hook", input=payload)
    assert (done.stdout, done.stderr) == ("", "")
    assert len(repo.read(".git/ork/hook-faults.log").splitlines()) == 1


def test_stray_arguments_or_no_repository_still_exit_0(agent, repo, tmp_path):
    repo.ork("hook", "--what", "ever", input="{}")
    outside = Agent(Sandbox(tmp_path))
    outside.repo.ork("hook", input=outside.payload("UserPromptExpansion", command_name="api"))


def test_doctor_shows_a_damaged_store_and_the_faults_that_it_caused(agent, repo):
    repo.write(".git/ork/usage.db", "not a database" * 100)
    repo.ork("hook", input=agent.payload("UserPromptSubmit"))
    repo.ork("verify", "--staged")
    found = [f for f in repo.json("doctor", code=1)["findings"] if f["check"] == "usage"]
    assert ["UserPromptSubmit" in f["message"] for f in found] == [True, False, False, False]
    assert "is damaged" in found[-1]["message"]


def test_a_store_from_a_later_release_is_left_alone(agent, repo):
    agent.type("api")
    sqlite3.connect(repo.root / ".git/ork/usage.db").execute("PRAGMA user_version = 2")
    assert "upgrade gitork" in repo.ork("report", code=2).stderr


@pytest.mark.parametrize("arguments", [["hook"], ["verify", "--staged"]])
def test_hooks_load_nothing_slow(agent, repo, arguments):
    agent.produce()
    repo.write("out.py", PAGINATED)
    command = [sys.executable, "-m", "gitork", *arguments]
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    imports = repo.run(*command, input=agent.payload("SessionStart"), env=environment).stderr
    loaded = {line.split()[-1] for line in imports.splitlines()}
    slow = {"pydantic", "pygit2", "rich"} | (
        {"click", "subprocess"} if "hook" in arguments else set()
    )
    assert "gitork.usage.corrections" in loaded
    assert not loaded & slow


def test_nothing_is_stored_until_a_skill_is_used(agent, repo):
    assert agent.start() is None
    agent.prompt()
    agent.write("out.py", OUTPUT)
    assert json.loads(repo.ork("report", "--json").stdout)[0]["uses"] == 0
    assert not (repo.root / ".git/ork/usage.db").exists()
