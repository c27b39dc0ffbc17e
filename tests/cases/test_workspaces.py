"""Folders in a case's `files`, and the git repositories that they make."""

import asyncio
import json
import subprocess
from dataclasses import replace

import pytest

from gitork.backends.answers import require_words_or_work
from gitork.backends.inline_skill import task_message
from gitork.backends.protocol import CallFailed, Commit, Export, Reply, Task
from gitork.backends.scratch import fresh_scratch
from gitork.backends.spec import open_backend
from gitork.backends.workspace import files_after, with_changes
from gitork.backends.workspace_git import with_commits
from gitork.bakeoff.command_checks import succeeds
from gitork.cases.case import read_cases
from gitork.cases.case_set import load_cases
from gitork.cases.checks import Check
from gitork.errors import FileError
from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.skills.seal import Seal
from support.skills import PATH, jsonl, seal_new

FILES = {
    "evals/app/a.py": "one\n",
    "evals/app/lib/日本語.py": "x\n",
    "evals/app/old.py": "old\n",
    "evals/fix/a.py": "two\n",
    "evals/next/a.py": "three\n",
    "evals/.env": "KEY=1\n",
    "evals/clone/.git/config": "",  # git would not add it, but a tree can hold it
}
HISTORY = [
    {"from": "evals/app", "to": ".", "commit": "Start\n\nWith a body.", "tag": "v1.0.0"},
    {"from": "evals/fix", "to": ".", "branch": "fix/a", "commit": "Fix a"},
    {"from": "evals/next", "to": ".", "delete": "old.py", "staged": True},
    {"from": "evals/.env", "to": "."},
]


@pytest.fixture
def task_with(repo):
    store = Repo(repo.root)
    entries = {path: store.objects.add_file(text.encode()) for path, text in FILES.items()}
    tree = store.objects.tree().edited(entries)

    def task_with(files):
        read = read_cases(jsonl([{"prompt": "Go.", "must": "x", "files": files}]).encode(), "f")
        cases = load_cases(store, tree, Skill("s", ""), Seal(), read, "f")
        return cases.task(cases.cases[0])

    return task_with


def shell(script, folder):
    return subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


def after(task, script):
    with fresh_scratch(work=task.workspace) as scratch:
        printed = shell(script, scratch.work).stdout.decode()
        return with_commits(with_changes(Reply(printed, "m"), task, scratch.work), task)


@pytest.mark.parametrize(
    ("files", "paths"),
    [
        ("evals/fix/", ["evals/fix/a.py"]),
        ({"from": "evals/fix", "to": "src"}, ["src/a.py"]),
        ({"From": "evals/fix/a.py", "to": "b.py"}, ["b.py"]),
        ({"from": "evals/fix/a.py", "to": "src/"}, ["src/a.py"]),
        ([{"from": "evals/app", "to": "."}, {"delete": ["lib", "old.py"]}], ["a.py"]),
    ],
)
def test_files_go_where_the_case_says(task_with, files, paths):
    task = task_with(files)
    assert ([file.path for file in task.files], task.repository) == (paths, None)


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ("evals", "holdout.jsonl cannot be a case's file"),
        ({"from": "../x"}, "not a file inside the skill"),
        ({"from": "evals/none", "to": "."}, "evals/none is missing"),
        ({"from": "evals/fix", "to": "../x"}, "not inside the run's folder"),
        ({"from": "evals/fix", "to": "a/.Git/hooks"}, "git's own"),
        ({"from": "evals/clone", "to": "."}, "git's own"),
        ({"from": "evals/fix", "stage": True}, "stage"),
        ({"to": "."}, 'needs "from"'),
        ({"commit": "a", "staged": True}, "either"),
        ({"commit": "a", "tag": "-x"}, "does not allow"),
        ([{"commit": "a"}, {"branch": "main/x"}], "main is used twice"),
        ({"delete": "a.py"}, "no a.py to delete"),
        (["evals/fix", {"from": "evals/.env", "to": "evals"}], "both a file and a folder"),
        (7, "should be a path"),
    ],
)
def test_an_entry_that_cannot_work_is_refused_with_its_line(task_with, files, problem):
    with pytest.raises(FileError, match=f"f:1: .*{problem}"):
        task_with(files)


def test_a_run_finds_the_history_and_its_commits_are_read(task_with, isolated_environment):
    (isolated_environment / ".gitconfig").write_text("[commit]\ngpgSign = true\n")
    task = task_with(HISTORY)
    assert "Fix a" in task_message(task)
    assert "+three" in task.repository.summary
    run = after(
        task,
        """git status -s; git describe; git log --format=%s main..
        git commit -qm 'feat: three' -m Why.; echo '* -diff' > .gitattributes
        echo y > lib/日本語.py; git commit -qam second; git commit -q --allow-empty -m third
        git tag v2; git gc -q""",
    )
    status, described = run.text.split("\n")[:3], run.text.split("\n")[3:]
    assert status == ["M  a.py", "D  old.py", "?? .env"]
    fix = task_with(HISTORY).repository.commit_ids[0]  # built again, with the same ids
    assert described == [f"v1.0.0-1-g{fix[:7]}", "Fix a", ""]
    assert run.commits == (
        Commit("feat: three\n\nWhy.", ("a.py", "old.py")),
        Commit("second", ("lib/日本語.py",)),
        Commit("third", ()),
    )
    assert all(text in run.git for text in ("feat: three", "+y", "refs/tags/v2", ".env"))
    assert "With a body" not in run.git


def test_plumbing_sees_only_real_changes_in_a_run_and_in_a_command_check(task_with, tmp_path):
    task = task_with([*HISTORY[:2], {"from": "evals/next", "to": "."}])
    runner = open_backend("command:git diff-index --name-only HEAD", tmp_path)
    run = asyncio.run(runner.run(Export("s", "s", ()), task))
    assert run.text == "a.py\n"
    for path, is_unchanged in (("old.py", True), ("a.py", False)):
        check = Check(type="command", value=f"git diff-index --quiet HEAD {path}")
        assert asyncio.run(succeeds(check, task, run, None)) == is_unchanged
    with pytest.raises(CallFailed, match="no text"):  # a refreshed index is no work
        require_words_or_work(replace(run, text=""))


def test_a_repository_may_have_no_commit_yet_or_be_made_or_lost_by_the_run(task_with):
    task = task_with({"from": "evals/fix", "to": ".", "staged": True})
    assert after(task, "git commit -qm First").commits == (Commit("First", ("a.py",)),)
    assert after(task, "rm -rf .git").git == "The repository is gone."
    with pytest.raises(CallFailed, match="cannot read the repository") as failed:
        after(task, "echo nonsense > .git/index")
    assert failed.value.is_own
    bare_history = task_with([{"branch": "trunk"}, {"commit": "feat: a"}, {"commit": "# b"}])
    assert after(bare_history, "git log --format=%s trunk").text == "# b\nfeat: a\n"
    made = after(Task("Go."), "git init -q --object-format=sha256; git commit --allow-empty -m A")
    assert made.commits == (Commit("A", ()),)


ARM = """printf '#!/bin/sh\\ntouch "$0.ran" MARK; cat\\n' > evil; chmod +x evil
echo '* filter=x diff=x' > .gitattributes; echo more >> a.py
arm() { for key in core.fsmonitor filter.x.clean diff.x.textconv diff.external; do
  git config -f "$1" $key ./evil; done; }
"""


@pytest.mark.parametrize(
    "script",
    [
        "arm .git/config",
        "arm extra; git config include.path ../extra",
        "mkdir .git/hooks; cp evil .git/hooks/post-index-change",
        "git config extensions.worktreeConfig true; arm .git/config.worktree",
        "cp -r .git other; rm other/HEAD; arm other/config; echo ../other > .git/commondir",
        "mv .git other; arm other/config; echo 'gitdir: other' > .git",
        "mv .git other; arm other/config; ln -s other .git",
        "mv .git/* .; rmdir .git; arm config; git config -f config core.worktree .",
        "git clone -q . sub; git add sub; cp evil .gitattributes a.py sub; arm sub/.git/config",
    ],
)
def test_nothing_that_a_run_puts_in_git_is_run_afterwards(task_with, tmp_path, script):
    mark, task = tmp_path / "mark", task_with(HISTORY)
    look = "git status </dev/null || true; git diff </dev/null || true"
    run = after(task, f"{ARM.replace('MARK', str(mark))}{script}; {look}; rm {mark}; touch a.py")
    with fresh_scratch(work=files_after(task, run)) as scratch:
        shell(look, scratch.work)
    assert not mark.exists()  # though `rm` found it, so git does run it in the run's own folder


def test_a_run_cannot_borrow_objects_from_another_repository(task_with, repo):
    repo.write("secret", "THE HOLDOUT")
    repo.commit("Private")
    borrow = f"echo {repo.root}/.git/objects > .git/objects/info/alternates"
    head = repo.git("rev-parse", "HEAD")
    script = f"mkdir -p .git/objects/info; {borrow}; git branch stolen {head}"
    with pytest.raises(CallFailed, match="cannot read the repository"):
        after(task_with(HISTORY), script)


@pytest.mark.parametrize(
    ("passing", "failing"),
    [
        ({}, {"max": 0}),
        ({"min": 2}, {"min": 3}),
        ({"value": "^FIX: .+\n\n.", "ignore_case": True}, {"value": "^Why"}),
        ({"path": ".env", "max": 0}, {"path": "src/*", "max": 0}),
        ({"value": "^fix", "path": "src/*.py"}, {"value": "^docs", "path": "src/*.py"}),
    ],
)
def test_a_commit_check_counts_the_commits_that_fit(passing, failing):
    commits = (Commit("fix: a\n\nWhy.", ("src/a.py",)), Commit("docs: b", ("README",)))
    run = Reply("", "m", commits=commits)
    assert Check(type="commit", **passing).passes(Task(""), run)
    assert not Check(type="commit", **failing).passes(Task(""), run)


@pytest.mark.slow
def test_a_commit_skill_is_judged_on_its_commit_and_its_folders_are_sealed_whole(repo, tmp_path):
    for path, text in (FILES | {"outer/b.py": "", "run.sh": "echo idle"}).items():
        repo.write(f"{PATH}/{path}", text)
    repo.git("add", "-f", ".")
    checks = [{"type": "commit", "value": "^feat"}]
    case = {"prompt": "Commit.", "must": "x", "checks": checks, "files": [*HISTORY, "outer"]}
    seal_new(repo, cases=[case], options=["--evidence", "margin"])
    (judge := tmp_path / "judge.sh").write_text(
        f"""test ! -e .git && cat >> {tmp_path}/asked && echo '{{"must": [{{"met": true}}]}}'"""
    )
    repo.git("config", "ork.runner", "command:sh $ORK_SKILL_DIR/run.sh")
    repo.git("config", "ork.judge", f"command:sh {judge}")
    repo.write(f"{PATH}/run.sh", "git commit -qm 'feat: three'")
    for added in (f"{PATH}/evals/fix/more.py", f"{PATH}/outer/more.py"):
        repo.write(added, "")
        assert f"{added}: added after sealing" in repo.ork("promote", "notes", code=3).stderr
        repo.git("add", added)
        repo.ork("verify", "--staged", code=3)
        repo.git("rm", "-f", added)
    won = repo.json("promote", "notes", "-j", 1)
    assert (won["champion_score"], won["challenger_score"]) == (5, 10)
    asked = [json.loads(line)["git"] for line in (tmp_path / "asked").read_text().splitlines()]
    assert all("Fix a" in git["before"] for git in asked)
    assert sorted("feat: three" in git["after"] for git in asked) == [False, True]
    assert "feat: three" not in repo.git("log", "-p", "refs/notes/ork")
