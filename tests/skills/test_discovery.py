import pytest

from gitork.repo.git import Repo
from gitork.skills.layout import Skill, name_from
from gitork.skills.standings import standings
from gitork.skills.summaries import summaries
from support.many import add_skills
from support.skills import PATH, edit, lose
from support.team import release


def test_skills_are_found_in_every_layout_and_samples_are_not(repo):
    skills = {
        ".agents/skills/a": "---\nname: other\n---\n",
        "plugins/p/skills/b": "\ufeff---\ndescription: Use when: asked\n---\n",
        "skills/.curated/c": "---\nno closing fence",
        "src/x/y/日本語": "",
        "src/x/y/日本語/inner": b"\xff\xfe",
    }
    for path, text in skills.items():
        repo.write(f"{path}/SKILL.md", text)
    for path in (
        ".agents/skills/a/evals/one",
        ".agents/skills/a/assets/two",
        "built/d",
        "ignored/e",
    ):
        repo.write(f"{path}/SKILL.md", "")
    repo.write(".gitignore", "ignored/\n")
    repo.write(".orkconfig", "\ufeff[ork]\r\n\tignore = built/\r\n")
    (repo.root / "dangling").symlink_to("nowhere")
    (repo.root / "alias").symlink_to("plugins/p/skills/b")
    assert [skill["path"] for skill in repo.json("list")] == list(skills)
    repo.commit()
    assert [skill["name"] for skill in repo.json("list")] == ["a", "b", "c", "日本語", "inner"]
    assert repo.json("release", "alias", "-m", "by a symlink")["skill"] == "b"


@pytest.mark.parametrize(
    ("cwd", "wanted"),
    [
        ("", "skills/notes/"),
        ("", "skills/notes/SKILL.md"),
        ("skills/notes", "."),
        ("skills/notes/evals", ".."),
    ],
)
def test_a_path_works_wherever_a_name_does(sealed, cwd, wanted):
    assert sealed.json("history", wanted, cwd=cwd)[0]["skill"] == "notes"


def test_the_list_says_what_to_do_next(sealed):
    edit(sealed, 3)
    assert sealed.ork("list").stdout.endswith("Next: git ork promote notes\n")


@pytest.mark.parametrize(
    "folder", ["a b", "a.lock", "-x", ".x.", "a..b", "a@{b", "?*", "a\\b", "a\tb"]
)
def test_any_folder_gives_a_name_that_is_legal_in_a_tag(repo, folder):
    name = name_from(folder)
    repo.git("check-ref-format", f"refs/tags/skill/{name}/v1.0.0")
    assert name_from(name) == name
    assert not name.startswith("-")


@pytest.mark.slow
def test_what_is_remembered_of_skills_follows_every_change(sealed, monkeypatch):
    monkeypatch.setattr("gitork.repo.memo._WORTH_SAVING", 1)

    def listed():
        first, again = (summaries(Repo(sealed.root)) for _ in range(2))
        assert first == again
        return [(skill.name, skill.path, skill.version, skill.edited) for skill in again]

    assert listed() == [("notes", PATH, "1.0.0", False)]
    assert (sealed.root / ".git/ork/cache/summaries-v3.json").exists()
    edit(sealed, 12)
    assert listed() == [("notes", PATH, "1.0.0", True)]
    sealed.ork("promote", "notes")
    sealed.git("mv", PATH, "moved")
    sealed.commit()
    assert listed() == [("notes", "moved", "1.1.0", False)]
    sealed.write(".git/ork/cache/pinned-names-v1.json", "[damaged")
    sealed.ork("retire", "notes", "-m", "done")
    assert listed() == [("moved", "moved", None, False)]


@pytest.mark.slow
def test_the_contexts_of_many_skills_are_read_from_disk_once(repo, tmp_path, monkeypatch):
    repo.write("shared/rules.md", "Rules.\n")
    add_skills(repo, ["a", "b", "c"])
    repo.ork("seal", "--all", "--context", "shared")
    repo.write("shared/rules.md", "Other rules.\n")
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))
    assert [skill["edited"] for skill in repo.json("list")] == [True] * 3
    assert len(repo.json("release", "--all", "-m", "Why")) == 3
    assert trace.read_text().count("git diff-index") == 2 * 2  # for content, and for contexts


@pytest.mark.slow
def test_a_standing_is_worked_out_again_only_after_a_record_of_its_skill(sealed, monkeypatch):
    monkeypatch.setattr("gitork.repo.memo._WORTH_SAVING", 1)
    notes = Skill("notes", PATH)

    def standing():
        return standings(Repo(sealed.root), [notes])[notes]

    assert standing() == ("1.0.0", "seal", None)
    lose(sealed, 2, remark="A tie, which scores the champion too.")
    scored = standing()
    assert scored.score == pytest.approx(10 * 2 / 12, abs=0.01)
    sealed.write("skills/other/SKILL.md", "Other.")
    sealed.ork("release", "other", "-m", "Why")
    monkeypatch.delattr("gitork.skills.standings._standing")
    assert standing() == scored


@pytest.mark.slow
def test_a_standing_follows_content_that_arrives_after_its_record(team, monkeypatch):
    monkeypatch.setattr("gitork.repo.memo._WORTH_SAVING", 1)
    repo, tool = team.first, Skill("tool", "skills/tool")
    release(repo, "one", "why", name="tool")
    team.push()
    other = team.clone()
    edit(other, 5, tool.path)
    other.commit()
    release(repo, "two", "why", name="tool")
    repo.ork("sync")
    other.ork("sync")
    assert standings(Repo(other.root), [tool])[tool].version == "1.0.0"
    repo.git("push")
    other.git("fetch")
    assert standings(Repo(other.root), [tool])[tool].version == "1.0.1"
