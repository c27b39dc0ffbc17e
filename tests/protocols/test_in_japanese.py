"""Walks through the protocols with `ork.lang = ja`. The inputs are Japanese too."""

import pytest

from support.decisions import FIELDS, replace_in
from support.english import english_in
from support.handoffs import REPORT, report_text


@pytest.fixture
def say(repo):
    """Runs a command, and requires that it says something, with no English word in it."""
    repo.git("config", "ork.lang", "ja")

    def run(words, *more, code=0):
        done = repo.ork(*words.split(), *more, code=code)
        printed = done.stdout + done.stderr
        assert printed.strip()
        assert english_in(printed) == []
        return printed

    return run


def test_the_detector_finds_a_mixed_line():
    assert len(english_in("error: 題名が空です\n表 (count 3)\n`git add a` を実行 a/b.md")) == 2


@pytest.mark.slow
def test_decisions(repo, say):
    repo.git("config", "--unset", "ork.lang")
    say("init --protocols --ci --lang ja")
    repo.commit()
    say("decision list")
    say("decision new 表", code=2)
    say("decision new 表 --set WHI=あ", code=2)
    say("decision new 表 --set WHY=あ --set date=昨日", code=2)
    say("decision new 表 --set WHY=速い")
    whole = [f"--set={name}=あ" for name in FIELDS if name != "REVERSIBILITY"]
    say("decision supersede 1 図", *whole)
    say("decision supersede 1 絵 --set WHY=あ", code=2)
    for words in ("list", "list --search 表", "list --search 犬", "log", "check"):
        say(f"decision {words}")
    for words in ("show 9", "log -p", "renumber", "amend -m 誤字", "check --base 無", "無"):
        say(f"decision {words}", code=2)
    for words in ("new", "list -n 0", "list --無", "list --lang 無", "new 表 -F 無", "list -n"):
        say(f"decision {words}", code=2)
    first = "decisions/DEC-0001-表.md"
    replace_in(repo, first, "速い", "早い")
    repo.git("add", ".")
    blocked = repo.run("git", "commit", "-m", "編集", code=1).stderr
    assert "対処: " in blocked
    assert english_in(blocked) == []
    repo.git("commit", "--no-verify", "-m", "編集")
    assert "不合格: " in say("verify", code=1)
    say("decision amend -m password=Zx81kQ0aa", code=2)
    say("decision amend -m 誤字")
    repo.write("decisions/DEC-0002-別.md", "# 別\n\n## status\n検討\n\n## RELATED\nsupersedes: 7\n")
    repo.write("decisions/DEC-0005-壊.md", "表".encode("cp932"))
    say("decision check", code=1)
    say("decision check --fix", code=1)
    say("decision renumber --no-commit")
    assert "の番号を DEC-0006 に変更しました" in repo.read("decisions/DEC-0006-別.md")
    assert english_in(repo.read("decisions/README.md")) == []
    hook = repo.write(".git/hooks/commit-msg", "#!/bin/sh\nexit 1\n", 0o755)
    say("decision new 絵 --set WHY=あ", code=2)
    hook.unlink()
    assert repo.git("log", "-1", "--format=%s") == "Amend DEC-0001"
    assert "error" in repo.ork("decision", "check", "--lang=en", code=1).stdout


@pytest.mark.slow
def test_lessons(repo, say, remember):
    say("learn list")
    folder = repo.root / "memory"
    remember("合計", "合計を確かめる", folder=folder, count=2)
    remember("壊", folder=folder, count="多")
    repo.write("memory/開.md", "---\nname: 開\n")
    for words in ("bump 合計 --dry", "bump 合計 --critical", "similar 合計", "similar 犬", "list"):
        say(f"learn {words}")
    say("learn bump 無", code=2)
    say("learn promote 合計", code=2)
    say("learn promote 合計 --to 無", code=2)
    say("learn promote 合計 --to 規則.md")
    for words in ("", "--done TEST", "--done IMPLEMENT"):
        say(f"learn promote 合計 {words}", code=2)
    repo.write("規則.md", "合計を確かめる。\n")
    say("learn promote 合計 --yes")
    say("learn promote 合計 --yes", code=2)
    say("learn bump 合計")
    say("learn promote 合計 --to 規則.md", code=2)
    assert "再発" in say("learn queue --out 列.md")
    assert english_in(repo.read("列.md")) == []
    say("learn queue --out 規則.md/列.md", code=2)


@pytest.mark.slow
def test_handoffs_and_tallies(repo, say, remember, isolated_environment):
    remember("請求書", "請求書の合計を確かめる", folder=repo.root / "memory")
    say("handoff new 請求書をすべて変換する --set TASK_ID=T-1 -o 依頼.md")
    say("handoff new 請求書 -o 依頼.md", code=2)
    say("handoff new 請求書 --set BATCH=多分", code=2)
    say("handoff check 依頼.md")
    say("handoff check 無.md", code=2)
    fields = dict.fromkeys(REPORT, "合計を確かめる") | {"STATUS": "DONE"}
    repo.write("依頼.report.md", report_text(**fields | {"RESULT": "母数: 3 = 成功 1 + 失敗 1"}))
    say("handoff check 依頼.report.md --batch")
    agent = isolated_environment / "bin/codex"
    agent.write_text('#!/bin/sh\necho \'{"TASK_ID": "T-1", "STATUS": "DONE"}\'\n')
    agent.chmod(0o755)
    assert "# 報告" in say("handoff run --prompt-file 依頼.md --cwd .", code=5)
    say("handoff run --prompt-file 依頼.md --cwd . --strict", code=2)
    agent.write_text("#!/bin/sh\nexit 3\n")
    say("handoff run --prompt-file 依頼.md --cwd .", code=5)
    repo.write("入力", "あ\nあ\nい\nう\n")
    repo.write("成", "あ\nい\nえ\n")
    repo.write("失", "い\n")
    say("tally 入力 --succeeded 成 --failed 失", code=1)


def test_the_users_own_setting_holds_outside_a_repository(repo):
    repo.git("config", "--global", "ork.lang", "ja")
    names = repo.write("../入力", "あ\n")
    assert "母数: 1" in repo.ork("tally", names, "--succeeded", names, cwd="..").stdout


def test_a_gates_error_stays_wholly_english(repo):
    repo.git("config", "ork.lang", "ja")
    assert repo.ork("promote", "notes", code=2).stderr.isascii()
