import pytest

from support.skills import SKILL, edit, skill_text, win


@pytest.mark.slow
def test_skills_without_cases_get_versions_history_and_rollback(repo):
    repo.write("skills/a/SKILL.md", skill_text(1, "0.3"))
    repo.write(".claude/skills/my skill/SKILL.md", "no frontmatter")
    head = repo.commit()

    printed = repo.ork("release", "--all", "-m", "baseline").stdout

    assert printed.endswith("total 2 = released 2 + failed 0 + skipped 0\n")
    assert (repo.tags(), repo.head()) == (["skill/a/v0.3.0", "skill/my-skill/v1.0.0"], head)
    edit(repo, 2, "skills/a")
    assert [each["version"] for each in repo.json("release", "--all", "-m", "more")] == ["0.3.1"]
    assert (repo.read("skills/a/SKILL.md"), repo.status()) == (skill_text(2, "0.3.1"), [])
    repo.ork("rollback", "a", "0.3.0", "--yes")
    assert repo.read("skills/a/SKILL.md") == skill_text(1, "0.3")
    steps = [(each["kind"], each["version"], each["current"]) for each in repo.json("history", "a")]
    assert steps == [
        ("rollback", "0.3.0", True),
        ("release", "0.3.1", False),
        ("release", "0.3.0", False),
    ]
    assert "has not changed" in repo.ork("release", "my skill", "-m", "again", code=2).stderr


def test_built_copies_are_skipped_and_true_namesakes_are_named(repo):
    for path, text in {"src/skills/a": "a", "plugins/p/a": "a", "x/b": "one", "y/b": "two"}.items():
        repo.write(f"{path}/SKILL.md", text)
    repo.commit()
    printed = repo.ork("release", "--all", "-m", "baseline", code=1).stdout
    assert "total 4 = released 1 + failed 2 + skipped 1" in printed
    assert repo.json("show")["path"] == "src/skills/a"
    repo.ork("release", "x/b", "-m", "this one")
    assert "belongs to x/b" in repo.ork("release", "y/b", "-m", "that one", code=2).stderr


@pytest.mark.slow
def test_on_a_sealed_skill_it_is_a_waiver_that_history_marks(sealed):
    edit(sealed, 2, remark="typo fixed")
    assert sealed.json("release", "notes", "-m", "typo")["waiver"]
    assert "[waiver] typo" in sealed.ork("history", "notes").stdout
    assert win(sealed)["champion_version"] == "1.0.1"


def test_a_reason_stays_text(sealed):
    reason = f"[bold]x[/] \x1b[2J\n\nOrk-Skill: other\nOrk-Record: {'0' * 64}"
    edit(sealed, 3)
    record = sealed.json("release", "notes", "-m", reason)
    trailers = sealed.git("log", "-1", "--format=%(trailers:only)", "notes/ork").splitlines()
    assert trailers == ["Ork-Skill: notes", f"Ork-Record: {record['id']}"]
    printed = sealed.ork("show").stdout
    assert ("[bold]x[/]" in printed, "\x1b" in printed) == (True, False)


@pytest.mark.slow
def test_diff_shows_the_edit_or_two_versions_and_never_the_evals(sealed):
    win(sealed)
    assert sealed.ork("diff", "notes").stdout == ""
    assert sealed.json("diff", "notes", "1.0.0", "1.1.0")["files"] == [
        {"path": SKILL, "status": "M"}
    ]
    edit(sealed, 11)
    assert "-fact-11." in sealed.ork("diff", "notes").stdout


@pytest.mark.slow
def test_show_finds_a_record_by_id_version_or_tag(sealed):
    first, verdict = sealed.json("show"), win(sealed)
    assert sealed.json("show", first["id"][:8]) == sealed.json("show", "notes", "1.0.0") == first
    assert sealed.json("show", "skill/notes/v1.1.0") == sealed.json("show", "notes") == verdict
    assert sealed.json("log") == [verdict, first]
