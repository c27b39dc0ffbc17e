import pytest

from support.hooks import blocks_a_broken_seal, setup_of, without_gitork
from support.skills import PIN, edit, win


@pytest.mark.slow
def test_init_can_run_twice_and_undo_removes_exactly_what_it_added(team):
    repo = team.first
    repo.git("config", "notes.displayRef", "refs/notes/ork*")
    before = setup_of(repo)
    repo.ork("init")
    after = setup_of(repo)
    assert not any(step["changed"] for step in repo.json("init"))
    assert setup_of(repo) == after
    assert blocks_a_broken_seal(repo)
    assert "Notes (ork)" in repo.git("log", "-1")
    repo.ork("doctor")
    repo.ork("init", "--undo")
    assert setup_of(repo) == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["shell", "python", "symlink", "hooksPath", "framework"])
def test_hooks_that_are_there_go_on_working(team, request, kind):
    if kind == "shell":
        request.getfixturevalue("real_starts")
    repo, folder = team.first, ".githooks" if kind == "hooksPath" else ".git/hooks"
    scripts = {
        "python": "#!/usr/bin/env python3\nopen('.git/ran', 'a').write('ran ' + open(0).read())\n",
    }
    script = scripts.get(kind, '#!/bin/sh\necho "ran $(cat)" >> .git/ran\nexit 0')
    for name in ("pre-commit", "pre-push"):
        if kind == "symlink":
            (repo.root / folder / name).symlink_to(repo.write("shared-hook", script, 0o755))
        else:
            repo.write(f"{folder}/{name}", script, 0o755)
    if kind == "hooksPath":
        repo.git("config", "core.hooksPath", folder)
    if kind == "framework":
        repo.write(".pre-commit-config.yaml", "repos: []\n")
        repo.commit()
        repo.run("pre-commit", "install", "-t", "pre-commit", "-t", "pre-push")
        (repo.root / ".git/ran").unlink()
    before = setup_of(repo)

    repo.ork("init")

    assert blocks_a_broken_seal(repo)
    repo.git("commit", "--allow-empty", "-m", "Fine")
    assert repo.read(".git/ran").startswith("ran ")
    win(repo)
    repo.git("push")
    assert "ran refs/heads/main" in repo.read(".git/ran")
    team.ci()
    repo.ork("init", "--undo")
    assert setup_of(repo)[:2] == before[:2]


def init_on_a_disk_that_fills(repo, blocks):
    repo.run("sh", "-c", f"ulimit -f {blocks}; git-ork init", code=2)


def test_a_full_disk_leaves_the_users_hook_whole(repo):
    script = "#!/bin/sh\n" + "# a long hook\n" * 1000
    repo.write(".git/hooks/pre-commit", script, 0o755)
    init_on_a_disk_that_fills(repo, 8)
    assert repo.read(".git/hooks/pre-commit") == script


def test_a_hook_that_is_set_aside_outlasts_a_full_disk_and_a_later_one(repo):
    first, later = ("#!/usr/bin/env python3\n" + line for line in ("exit(1)\n", "exit(2)\n"))
    repo.write(".git/hooks/pre-commit", first, 0o755)
    init_on_a_disk_that_fills(repo, 0)
    assert repo.read(".git/hooks/pre-commit") == first
    repo.ork("init")

    repo.write(".git/hooks/pre-commit", later, 0o755)  # as when a tool installs its own again
    assert "pre-commit.before-ork: " in repo.ork("init", code=2).stderr
    assert repo.read(".git/hooks/pre-commit.before-ork") == first
    (repo.root / ".git/hooks/pre-commit.before-ork").unlink()
    repo.ork("init")
    assert repo.read(".git/hooks/pre-commit.before-ork") == later


def test_the_hooks_work_where_git_ork_is_not_on_the_path(sealed, monkeypatch, real_starts):
    sealed.ork("init")
    without_gitork(monkeypatch)
    assert blocks_a_broken_seal(sealed)


def test_init_offers_a_baseline_and_to_ignore_built_copies(repo):
    for path in ("src/skills/a", "src/skills/b", "plugins/p/skills/a", "plugins/p/skills/b"):
        repo.write(f"{path}/SKILL.md", path[-1])
    repo.commit()
    offers = repo.ork("init").stderr
    assert ("--baseline" in offers, "--ignore-copies" in offers, repo.tags()) == (True, True, [])
    repo.ork("init", "--baseline", "--ignore-copies")
    assert repo.git("config", "-f", ".orkconfig", "ork.ignore") == "plugins/p/skills"
    assert [(each["path"], each["version"]) for each in repo.json("list")] == [
        ("src/skills/a", "1.0.0"),
        ("src/skills/b", "1.0.0"),
    ]


def test_a_baseline_that_fails_for_a_skill_exits_1_and_the_rest_is_done(repo):
    for path in ("one/a", "two/a", "one/b"):
        repo.write(f"{path}/SKILL.md", path)
    repo.commit()
    done = repo.ork("init", "--baseline", "--claude", code=1)
    assert "released 1 + failed 2" in done.stdout
    assert "fix: release one by its path" in done.stderr
    assert (repo.root / ".claude/settings.json").exists()


def test_init_works_before_the_first_commit(repo):
    repo.ork("init")
    repo.write("README.md", "")
    repo.commit()
    repo.ork("doctor")


@pytest.mark.slow
def test_each_of_doctors_fixes_mends_its_finding(team):
    repo = team.first
    repo.git("config", "--add", "remote.origin.fetch", "+refs/notes/*:refs/notes/*")
    repo.git("tag", "-d", "skill/notes/v1.0.0")
    edit(repo, 12)
    repo.ork("promote", "notes", "--max-calls", 3, code=4)
    findings = repo.json("doctor", code=1)["findings"]
    assert {each["check"] for each in findings} == {
        "hooks",
        "refspecs",
        "ledger",
        "unfinished work",
    }
    for finding in reversed(findings):
        repo.run("sh", "-c", finding["fix"].split("`")[1])
    repo.ork("doctor")


def test_doctor_finds_a_missing_backend_and_a_staged_pin(sealed):
    win(sealed, 12, "skills/notes", "--no-commit")
    sealed.git("config", "ork.runner", "command:no-such-program")
    printed = sealed.ork("doctor", code=1).stdout
    assert "backend: the program 'no-such-program' was not found" in printed
    assert "staged but not committed" in printed
    assert f"M  {PIN}" in sealed.status()


@pytest.mark.slow
def test_doctor_finds_what_a_seal_asks_and_this_clone_lacks(sealed):
    def findings():
        found = sealed.json("doctor", code=1)["findings"]
        return [each["message"] for each in found if each["check"] == "backend"]

    sealed.ork("seal", "notes", "--tools", "WebFetch", "-m", "It writes files")
    assert findings() == ["notes: the seal gives runs WebFetch, which you have not allowed"]
    sealed.git("config", "ork.allowedTools", "WebFetch")
    assert findings() == []
    sealed.ork("seal", "notes", "--runner-model", "large", "-m", "One model")
    assert findings() == ["notes: the seal requires large as the runner, not a command"]


def test_a_hook_that_goes_by_its_own_name_still_knows_it(sealed):
    sealed.write(
        ".git/hooks/dispatch", '#!/bin/sh\nbasename "$0" > "$(dirname "$0")/../ran"\n', 0o755
    )
    (sealed.root / ".git/hooks/pre-commit").symlink_to("dispatch")
    sealed.ork("init")
    sealed.commit()
    assert sealed.read(".git/ran") == "pre-commit\n"


@pytest.mark.slow
def test_a_shared_hook_folder_is_cleared_by_its_last_user(team, tmp_path):
    team.first.git("config", "--global", "core.hooksPath", tmp_path / "hooks")
    other = team.clone()
    for repo in (team.first, other):
        repo.ork("init")
    team.first.ork("init", "--undo")
    assert blocks_a_broken_seal(other)
    other.ork("init", "--undo")
    assert list((tmp_path / "hooks").iterdir()) == []
