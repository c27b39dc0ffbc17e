import json

import pytest

FILE = ".claude/settings.json"
THEIRS = {
    "permissions": {"allow": ["Bash(make:*)"]},
    "language": "日本語",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]},
}


def test_other_settings_survive_init_and_undo_to_the_byte(agent, repo):
    text = (json.dumps(THEIRS, indent=4, ensure_ascii=False) + "\n").replace("\n", "\r\n")
    repo.write(FILE, text)
    repo.ork("init", "--claude")
    once = repo.read(FILE)
    stop = json.loads(once)["hooks"]["Stop"]
    assert [group["hooks"][0]["command"] for group in stop] == ["say done", "git ork hook"]
    repo.ork("init", "--claude")
    assert repo.read(FILE) == once
    repo.ork("init", "--undo")
    assert repo.read(FILE) == text


def test_plain_init_only_offers_and_undo_leaves_no_file(agent, repo):
    assert "--claude" in repo.ork("init").stderr
    assert repo.status() == []
    repo.ork("init", "--claude")
    assert "--claude" not in repo.ork("init").stderr
    repo.ork("init", "--undo")
    assert repo.status() == []


@pytest.mark.parametrize("text", ['{"a": 1,}', "[]", '{"hooks": {"Stop": "x"}}'])
def test_a_broken_file_is_named_and_left_alone(agent, repo, text):
    repo.write(FILE, text)
    repo.ork("init")
    assert FILE in repo.ork("init", "--claude", code=2).stderr
    assert repo.read(FILE) == text
