import time

import pytest

from gitork.repo.git import Repo
from gitork.skills.layout import Skill
from gitork.usage.by_hand import record_feedback
from gitork.usage.checkout import find_checkout
from gitork.usage.contents import content_on_disk
from gitork.usage.store import open_store
from support.agent import OUTPUT, PAGINATED, REWRITTEN
from support.english import english_in

OUTCOMES = [
    ("+" * 10, "--+-++++++", ["success"]),
    ("+" * 10, "--++++++++", []),  # 20 points, and not more
    ("+" * 10, "----", []),
    ("+" * 6, "--+++", []),
    ("+" * 6, "--+--", ["success"]),
    ("+" * 4, "-+" * 6, []),
    ("+" * 6, "-----", ["success", "failures"]),
    ("+---", "--", []),  # a run of failures does not cross versions
]


def rate(repo, outcomes):
    for outcome in outcomes:
        record_feedback(Repo(repo.root), "api", outcome == "+", "")


def kinds(agent):
    return [alert.kind for alert in agent.analysis().alerts]


def test_alerts_on_outcomes(agent, repo, new_version):
    with open_store(find_checkout(str(repo.root))) as store:
        contents = []
        for addition in ("", "More.\n"):
            new_version(addition)
            contents.append(content_on_disk(store, Skill("api", "skills/api")))
        for before, after, expected in OUTCOMES:
            with store.writing():
                store.run("DELETE FROM uses")
                for content, outcomes in zip(contents, (before, after), strict=True):
                    store.db.executemany(
                        "INSERT INTO uses (skill, content, at, outcome) VALUES ('api', ?, ?, ?)",
                        [(content, time.time(), outcome == "+") for outcome in outcomes],
                    )
            assert kinds(agent) == expected, (before, after)


def test_edits_up_by_half(agent, new_version):
    new_version()
    agent.uses(5, PAGINATED)
    new_version("More.\n")
    agent.uses(5, PAGINATED)
    agent.uses(4, "import db\n" + PAGINATED)
    assert kinds(agent) == []
    agent.uses(1, "import db\n" + PAGINATED)
    assert kinds(agent) == ["edits"]


def test_failures_of_a_first_version_have_nothing_to_roll_back_to(agent, repo):
    rate(repo, "-----")
    assert [alert.command for alert in agent.analysis().alerts] == ["git ork analyze api"]


@pytest.mark.slow
def test_an_alert_shows_everywhere_until_its_command_is_run(agent, repo, new_version):
    agent.uses(6)  # before there is any version
    new_version()
    new_version("Only this file differs.\n", "references/style.md")
    repo.git("pack-refs", "--all")
    agent.uses(5, REWRITTEN)
    command = "git ork rollback api 1.0.0"
    assert command in repo.ork("report", "--check", code=1).stdout
    assert command in repo.ork().stdout
    assert command in repo.ork("analyze", "api").stdout
    assert command in agent.start()["hookSpecificOutput"]["additionalContext"]
    repo.run(*command.split(), "--yes")
    assert agent.start() is None
    repo.ork("report", "--check")
    agent.uses(1)
    figures = {s["label"]: (s["uses"], s["success_rate"]) for s in repo.json("history", "api")}
    assert figures == {"1.0.0": (7, 1.0), "1.1.0": (5, 0.0)}


def test_uses_of_an_unreleased_edit_count_for_no_version(agent, repo, new_version):
    new_version()
    agent.uses(1)
    repo.write("skills/api/SKILL.md", "An experiment.\n")
    agent.uses(2, REWRITTEN, OUTPUT)
    assert [step["uses"] for step in repo.json("history", "api")] == [1]
    assert agent.figures().uses == 3


def test_checked_out_line_endings_do_not_hide_the_version(agent, repo, new_version):
    new_version()
    repo.git("config", "core.autocrlf", "true")
    repo.write("skills/api/SKILL.md", repo.read("skills/api/SKILL.md").replace("\n", "\r\n"))
    agent.uses(1)
    assert [step["uses"] for step in repo.json("history", "api")] == [1]


@pytest.mark.slow
def test_alerts_and_the_briefing_in_japanese(agent, repo, new_version):
    new_version()
    rate(repo, "+" * 6)
    new_version("More.\n")
    rate(repo, "-----")
    repo.write("memory/a.md", "---\nname: 合計\ntype: feedback\ncount: 3\n---\n")
    repo.write(".orkconfig", "[ork]\nlang = ja\n")
    briefing = agent.start()["systemMessage"]
    assert all(words in briefing for words in ("成功率", "すべて失敗", "仕組み化: 合計"))
    alerts = [line for line in repo.ork("report").stdout.splitlines() if "アラート: " in line]
    assert len(alerts) == 2
    assert english_in("\n".join([briefing, *alerts]).replace("api v", "")) == []
