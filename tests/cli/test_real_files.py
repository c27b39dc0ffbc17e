"""Skills, holdouts, settings, names and locales as people have them."""

import json
import re

import pytest

from support.decisions import decide
from support.practice import practice_cases
from support.skills import (
    CASES,
    HOLDOUT,
    SKILL,
    add_skill,
    edit,
    fact_cases,
    inside,
    jsonl,
    lose,
    seal_new,
    skill_text,
    win,
)
from support.team import Team

FACTS = "".join(f"fact-{number}.\n" for number in range(CASES))
# The fewest runs that let an edit win, for tests whose subject is not the bake-off.
ONE_CASE, NO_NOISE_TEST = fact_cases()[-1:], ("--evidence", "margin")
PLAIN = "---\nname: notes\nversion: 1.2.0\n---\nBODY"

# The file, the version that it is adopted as, and what a promotion replaces in it.
BUMPED = ("1.2.0", "1.3.0")
SHAPES = {
    "no version": ("---\nname: notes\n---\nBODY", "1.0.0", None),
    "no frontmatter": ("BODY", "1.0.0", None),
    "quoted": (PLAIN.replace("1.2.0", '"1.2.0"'), "1.2.0", BUMPED),
    "under metadata": ('---\nmetadata:\n  version: "1.0"\n---\nBODY', "1.0.0", ("1.0", "1.1.0")),
    "bare 1.10": (PLAIN.replace("1.2.0", "1.10"), "1.10.0", ("1.10", "1.11.0")),
    "another name": (PLAIN.replace("notes", "議事 録/要約"), "1.2.0", BUMPED),
    "a rule and no final newline": (PLAIN + "\n---\nversion: 9\n---\nend", "1.2.0", BUMPED),
    "a lost fence": ("---\nname: notes\nBODY", "1.0.0", None),
    "a bare colon": (PLAIN.replace("name: notes", "description: Use when: asked"), "1.2.0", BUMPED),
    "a key named content": (PLAIN.replace("name:", "content:"), "1.2.0", BUMPED),
    "BOM and CRLF": ("\ufeff" + PLAIN.replace("\n", "\r\n"), "1.2.0", BUMPED),
    "300 KB": (PLAIN + "\n" + "長い説明。\n" * 19_000, "1.2.0", BUMPED),
}
SAVED = {
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "no final newline": str.rstrip,
}
UNCOERCED = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.slow
@pytest.mark.parametrize(("text", "adopted", "bump"), SHAPES.values(), ids=SHAPES)
def test_a_skill_file_keeps_every_byte_but_its_version(repo, text, adopted, bump):
    add_skill(repo, cases=ONE_CASE)
    repo.write(SKILL, before := text.replace("BODY", "Nothing."))
    repo.commit()
    assert repo.json("seal", "notes", *NO_NOISE_TEST)["version"] == adopted
    repo.write(SKILL, after := text.replace("BODY", FACTS))
    repo.ork("promote", "notes")
    assert repo.read(SKILL) == (after.replace(*bump, 1) if bump else after)
    repo.ork("rollback", "notes", adopted, "--yes")
    assert (repo.read(SKILL), repo.status()) == (before, [])


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", ["", ".claude/skills/a", "plugins/p/skills/a", "skills/.curated/a", "src/x/y/a"]
)
def test_each_layout_passes_the_gate_with_its_binaries_and_without_a_nested_skill(repo, path):
    repo.write(inside(path, "scripts/run.sh"), "#!/bin/sh\n", 0o755)
    repo.write(inside(path, "assets/logo.png"), bytes(range(256)) * 4096)
    repo.write(inside(path, "assets/sample/SKILL.md"), "A sample.")
    nested = repo.write(inside(path, "inner/SKILL.md"), "Old.")
    name = seal_new(repo, path, cases=ONE_CASE, options=NO_NOISE_TEST)["skill"]
    before = repo.files()
    (repo.root / path / "scripts/run.sh").chmod(0o644)
    (repo.root / path / "assets/logo.png").unlink()
    assert win(repo, path=path)["promoted_to_version"] == "1.1.0"
    repo.write(nested, "New.")
    repo.ork("rollback", name, "1.0.0", "--yes")
    changed = {file for file, held in before.items() if repo.files()[file] != held}
    assert changed == {inside(path, "inner/SKILL.md"), inside(path, "evals/champion.json")}
    assert repo.json("verify")["skills"]["total"] == 2


def test_built_copies_links_and_repeated_names(repo):
    add_skill(repo, "src/skills/notes")
    repo.write("plugins/p/skills/notes/SKILL.md", repo.read("src/skills/notes/SKILL.md"))
    repo.write("other/notes/SKILL.md", "Another skill.")
    (repo.root / "link").symlink_to("src/skills/notes")
    (repo.root / "dangling").symlink_to("gone")
    repo.commit()
    repo.ork("init", "--ignore-copies")
    assert [skill["path"] for skill in repo.json("list")] == ["other/notes", "src/skills/notes"]
    refusal = repo.ork("seal", "notes", code=2).stderr
    assert "other/notes" in refusal and "src/skills/notes" in refusal
    assert repo.json("seal", "link", "--name", "mine")["path"] == "src/skills/notes"


@pytest.mark.slow
@pytest.mark.parametrize("saved", SAVED.values(), ids=SAVED)
def test_a_holdout_and_the_settings_read_as_the_clean_files_do(repo, saved):
    add_skill(repo)
    repo.write(HOLDOUT, saved(jsonl(fact_cases())))
    repo.write("出力 先/copy/SKILL.md", "")
    repo.write(".orkconfig", saved("[ORK]\n  Lang = JA\n  ignore = 出力 先/\n"))
    repo.commit()
    repo.ork("seal", "notes", *NO_NOISE_TEST)
    verdict = win(repo)
    assert (verdict["holdout_n"], verdict["delta"]) == (CASES, pytest.approx(100 / 12, abs=0.01))
    assert "母数: 1 = 封印済み 1" in repo.ork("list").stdout


@pytest.mark.parametrize("encoding", ["utf-16", "shift_jis"])
@pytest.mark.parametrize("file", [HOLDOUT, ".orkconfig"])
def test_another_encoding_is_named_as_the_cause(repo, file, encoding):
    add_skill(repo)
    repo.commit()
    text = repo.read(HOLDOUT) if file == HOLDOUT else "[ork]\nignore = ask\n"
    repo.write(file, text.replace("ask", "質問").encode(encoding))
    assert f"{file}:" in (refusal := repo.ork("seal", "notes", code=2).stderr)
    assert "UTF-8" in refusal


@pytest.mark.slow
def test_spaces_and_japanese_go_through_every_command(repo, monkeypatch, real_starts):
    repo.root = repo.root.rename(repo.root.with_name("作業 場"))
    for variable, value in UNCOERCED.items():
        monkeypatch.setenv(variable, value)
    path, name = "技 能/議事 録", "議事-録"
    add_skill(repo, path)
    repo.write(".orkconfig", "[ork]\nlang = ja\n")
    repo.write("練習 用.json", json.dumps(practice_cases()))
    repo.write("出力 結果.md", "結果\n")
    repo.write("記憶 場所/合計.md", "---\nname: 合計\ntype: feedback\n---\n合計を確かめる\n")
    repo.commit()

    def accounts(*arguments):
        lines = re.findall(r"\S+ \d+ = [^;\n]*", repo.ork(*arguments).stdout)
        assert lines and not re.search("[a-z]", "".join(lines)), (arguments, lines)

    accounts("cases", "import", path, "練習 用.json", "--holdout", "0")
    assert name in repo.ork("seal", path, "-m", "最初").stdout
    Team(repo)
    repo.ork("init", "--protocols", "--claude")
    edit(repo, CASES, path)
    repo.ork("cases", "check", name)
    accounts("compare", name, "--html", "比較 結果.html")
    assert repo.json("diff", name)["files"][0]["path"].endswith("SKILL.md")
    accounts("promote", "--all")
    edit(repo, CASES, path, "追記")
    accounts("release", "--all", "-m", "誤字の修正")
    assert "誤字の修正" in repo.ork("history", path).stdout
    repo.ork("rollback", name, "1.1.0", "--yes")
    repo.ork("use", name, "出力 結果.md")
    repo.ork("feedback", name, "--fail", "-m", "表が違う")
    assert "表が違う" in repo.ork("analyze", name).stdout
    repo.ork("evolve", name)
    repo.ork("learn", "bump", "記憶 場所/合計.md")
    repo.ork("handoff", "new", "請求書を変換する", "--out", "引き 継ぎ.md")
    assert "請求書を変換する" in repo.read("引き 継ぎ.md")
    decide(repo, "保存先を決める")
    accounts("tally", "出力 結果.md", "--succeeded", "出力 結果.md")
    accounts("show", name, "1.1.0", "--html", "判定 結果.html")
    for command in ("list", "report", "verify", "sync", "doctor", "decision list"):
        accounts(*command.split())
    # Only a real start sets Python up from the locale: first uncoerced, and then as is usual.
    assert "誤字の修正" in repo.run("git", "ork", "history", path).stdout
    monkeypatch.delenv("PYTHONUTF8")
    monkeypatch.delenv("PYTHONCOERCECLOCALE")
    repo.run("git", "ork", "retire", name, "-m", "終了")
    assert "終了" in (log := repo.ork("log", name).stdout)
    assert log.count(name) == 5
    assert f"skill/{name}/v1.1.0" in repo.tags()
    assert "total 12 = graded 12" in repo.git("log", "notes/ork")


def test_a_mistyped_language_fails_no_promotion(sealed):
    sealed.git("config", "ork.lang", "jp")
    edit(sealed, CASES)
    assert "total 12 = graded 12" in sealed.ork("promote", "notes").stdout


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["--all", "-f", ":(top)x", "[a]*", "a.lock", "HEAD"])
def test_a_folder_never_acts_as_an_option_or_a_pattern(repo, folder):
    repo.write("a/SKILL.md", "Mine.")
    add_skill(repo, folder, cases=ONE_CASE)
    repo.commit()
    repo.write("a/SKILL.md", "Edited.")
    name = repo.json("seal", f"./{folder}", *NO_NOISE_TEST)["skill"]
    edit(repo, CASES, folder)
    assert "+fact-11." in repo.ork("diff", name).stdout
    repo.ork("promote", name)
    repo.ork("rollback", name, "1.0.0", "--yes")
    repo.ork("verify")
    assert repo.read(f"{folder}/SKILL.md") == skill_text(2, "1.0.0")
    assert (repo.status(), len(repo.tags())) == ([" M a/SKILL.md"], 2)


@pytest.mark.slow
def test_a_reason_or_a_case_id_forges_no_trailer_and_steers_no_terminal(repo):
    forged = "# 理由 %s $(x) \x1b[2J[red]\n\nOrk-Skill: other\nOrk-Record: " + "0" * 64
    cases = fact_cases(2)
    cases[0]["id"] = "Ork-Skill: other"
    seal_new(repo, cases=cases, options=("-m", forged))
    lose(repo)
    repo.ork("release", "notes", "-m", forged)
    repo.ork("rollback", "notes", "1.0.0", "--yes", "-m", "Ork-Skill: other")
    repo.ork("retire", "notes", "-m", forged)
    messages = repo.git("log", "--all", "--format=%B") + repo.git("tag", "-n99")
    assert set(re.findall(r"^ *Ork-Skill: (.*)", messages, re.MULTILINE)) == {"notes"}
    shown = repo.ork("history", "notes").stdout + repo.ork("show").stdout
    assert "# 理由 %s $(x)" in shown and "[red]" in shown
    assert "\x1b" not in shown + messages
    assert [record["skill"] for record in repo.json("log")] == ["notes"] * 5
