import pytest

from support.skills import HOLDOUT, PATH, SKILL, edit, inside, seal_new, skill_text, win

BINARY = bytes(range(256)) + b"\r\n\0"


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["plain", "moved", "nested", "root"])
def test_rollback_restores_the_content_exactly_and_touches_nothing_else(repo, layout):
    path = {"root": "", "nested": "skills/outer/inner"}.get(layout, PATH)
    repo.write("skills/outer/SKILL.md", "outer")
    repo.write(inside(path, "run [1].sh"), "#!/bin/sh\r\n", 0o755)
    repo.write(inside(path, "assets/画像.bin"), BINARY)
    repo.write(inside(path, "becomes-a-folder"), "a file")
    (repo.root / path / "link").symlink_to("run [1].sh")
    name = seal_new(repo, path)["skill"]
    folder = repo.root / path
    content = {"SKILL.md", "run [1].sh", "assets/画像.bin", "becomes-a-folder", "link"}
    first = {file: repo.files()[inside(path, file)] for file in content}

    (folder / "run [1].sh").chmod(0o644)
    for file in ("assets/画像.bin", "link", "becomes-a-folder"):
        (folder / file).unlink()
    repo.write(inside(path, "becomes-a-folder/added.md"), "added later")
    win(repo, path=path)
    if layout == "moved":
        repo.git("mv", path, "elsewhere")
        path = "elsewhere"
    for other in ("child/SKILL.md", "evals/evals.json"):
        repo.write(inside(path, other), "not content")
    repo.write("README.md", "not content")
    repo.commit()
    repo.write("README.md", "staged")
    repo.git("add", "README.md")
    repo.write(inside(path, "child/SKILL.md"), "unstaged")
    expected = repo.files() | {inside(path, file): saved for file, saved in first.items()}
    del expected[inside(path, "becomes-a-folder/added.md")]

    repo.ork("rollback", name, "1.0.0", "--yes")

    pin, now = inside(path, "evals/champion.json"), repo.files()
    assert now.pop(pin) != expected.pop(pin)
    assert now == expected
    assert sorted(repo.status()) == [f" M {inside(path, 'child/SKILL.md')}", "M  README.md"]
    assert len(repo.tags()) == 2
    repo.ork("verify")


@pytest.mark.slow
def test_uncommitted_edits_come_back_with_the_printed_command(sealed):
    sealed.write(f"{PATH}/was-tracked.log", "old")
    sealed.write(f"{PATH}/deleted.md", "")
    sealed.ork("release", "notes", "-m", "with a log")
    (sealed.root / PATH / "was-tracked.log").unlink()
    win(sealed)
    sealed.write(".git/info/exclude", "*.log\n")
    mine = {f"{PATH}/was-tracked.log": "ignored now", f"{PATH}/new/idea.md": "new", SKILL: "edited"}
    for path, text in mine.items():
        sealed.write(path, text)

    (sealed.root / PATH / "deleted.md").unlink()

    remarks = sealed.ork("rollback", "notes", "v1.0.1", "--yes").stderr

    assert (sealed.status(), sealed.read(f"{PATH}/was-tracked.log")) == ([], "old")
    sealed.git("gc", "--prune=now")
    sealed.run("sh", "-c", remarks.splitlines()[-1], cwd="skills")
    assert {path: sealed.read(path) for path in mine} == mine
    assert (sealed.root / HOLDOUT).exists()
    assert not (sealed.root / PATH / "deleted.md").exists()


def test_a_deleted_skill_comes_back(repo):
    repo.write(SKILL, "text")
    repo.commit()
    repo.ork("release", "notes", "-m", "baseline")
    repo.git("rm", "-r", PATH)
    repo.commit()
    repo.ork("rollback", "notes", "1.0.0", "-y")
    assert (repo.read(SKILL), repo.status()) == ("text", [])


@pytest.mark.slow
@pytest.mark.parametrize("mark", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_overlook_is_still_seen(sealed, mark):
    sealed.git("update-index", mark, SKILL)
    win(sealed)
    sealed.git("update-index", mark, SKILL)
    edit(sealed, 3)
    assert "backed up" in sealed.ork("rollback", "notes", "1.0.0", "-y").stderr
    assert sealed.read(SKILL) == skill_text(2, "1.0.0")


def test_without_a_terminal_it_names_the_flag_that_answers(sealed):
    win(sealed)
    assert "--yes" in sealed.ork("rollback", "notes", "1.0.0", code=2).stderr
    assert len(sealed.json("log")) == 2


@pytest.mark.slow
def test_numbers_go_on_from_the_highest_and_a_version_names_the_one_it_beat(sealed):
    win(sealed)
    sealed.ork("rollback", "notes", "HEAD^", "--yes")
    sealed.git("tag", "-d", "skill/notes/v1.1.0")
    assert win(sealed, 11)["promoted_to_version"] == "1.2.0"
    first = sealed.json("show", "notes", "1.0.0")["id"]
    assert f"Ork-Replaces: {first}" in sealed.git("log", "skill/notes/v1.2.0")


def test_returning_to_content_that_never_was_a_version_is_a_waiver(sealed):
    edit(sealed, 0)
    ungated = sealed.commit()
    assert not sealed.json("rollback", "notes", "1.0.0", "--yes")["waiver"]
    record = sealed.json("rollback", "notes", ungated, "--yes")
    assert (record["waiver"], record["version"]) == (True, "1.0.1")
    assert sealed.read(SKILL) == skill_text(0, "1.0.0")


def test_an_unknown_version_lists_the_known_ones(sealed):
    assert "its versions are 1.0.0" in sealed.ork("rollback", "notes", "3.0.0", "-y", code=2).stderr
    assert "already at v1.0.0" in sealed.ork("rollback", "notes", "1.0.0", "-y", code=2).stderr
