"""A skill with `model:` in its frontmatter, on a stand-in for Claude Code that obeys it."""

from pathlib import Path

import pytest

from support.skills import SKILL, add_skill, fact_cases, skill_text

pytestmark = pytest.mark.slow

# It answers with the skill's facts, as the model that the skill names or else as opus.
STAND_IN = r"""#!/bin/sh
case "$*" in
--version) exec echo 2.1.0 ;;
*"auth status") exit ;;
*--input-format*)
    grep -q initialize &&
        echo '{"type":"control_response","response":{"response":{"commands":[{"name":"skill:x"}]}}}'
    exit ;;
esac
for word; do case $word in --plugin-dir=*) skill=${word#*=}/SKILL.md ;; esac; done
grep -q '^/skill:x' && family=$(sed -n 's/^model: //p' "$skill")
facts=$(grep fact- "$skill" | tr '\n' ' ')
cat <<END
{"type":"system","subtype":"init","slash_commands":["skill:x"]}
{"type":"assistant","message":{"model":"claude-${family:-opus}-${RELEASE:-5}","content":"$facts"}}
{"type":"result","subtype":"success","is_error":false}
END
"""


def write(repo, facts, model):
    line = f"model: {model}\n" if model else ""
    repo.write(SKILL, skill_text(facts, "1.0.0").replace("name:", f"{line}name:"))


def sealed_with(repo, model, *options, more_cases=()):
    (Path.home() / "bin/claude").write_text(STAND_IN)
    add_skill(repo, cases=[*fact_cases(6), *more_cases])
    write(repo, 1, model)
    repo.git("config", "ork.runner", "claude")
    repo.commit()
    repo.ork("seal", "notes", *options)


@pytest.mark.parametrize(
    ("champion", "challenger", "models"),
    [
        (None, "haiku", ["claude-opus-5", "claude-haiku-5"]),
        ("haiku", None, ["claude-opus-5", "claude-haiku-5"]),
        ("sonnet", "haiku", ["claude-haiku-5", "claude-sonnet-5"]),
        ("haiku", "haiku", ["claude-haiku-5"]),
    ],
)
def test_each_side_runs_on_its_own_model(repo, champion, challenger, models):
    sealed_with(repo, champion)
    write(repo, 6, challenger)
    assert "`model:` chooses haiku" in repo.ork("promote", "notes", "--dry-run").stdout
    won = repo.json("promote", "notes")
    assert (won["runner"]["models"], won["challenger_score"]) == (models, 10)
    repo.ork("verify")


def test_a_trigger_case_is_answered_by_the_runners_own_model(repo):
    sealed_with(repo, "haiku", more_cases=[{"prompt": "rename it", "should_trigger": False}])
    write(repo, 6, "haiku")
    assert repo.json("promote", "notes")["runner"]["models"] == ["claude-opus-5", "claude-haiku-5"]


def test_a_stopped_bake_off_goes_on_as_the_same_try_and_is_replayed(repo):
    sealed_with(repo, None)
    write(repo, 3, None)
    repo.ork("promote", "notes", code=None)  # so that the ledger expects opus
    write(repo, 6, "haiku")
    repo.ork("promote", "notes")
    write(repo, 2, "sonnet")
    repo.ork("promote", "notes", "--max-calls", 4, "-j", 1, code=4)
    lost = repo.json("promote", "notes", code=1)
    assert (lost["attempt"], lost["usage"]["cached"] >= 4) == (1, True)
    assert lost["runner"]["models"] == ["claude-haiku-5", "claude-sonnet-5"]
    assert repo.json("promote", "notes", code=1)["id"] == lost["id"]


def test_cached_runs_stop_counting_when_the_name_has_moved(repo, monkeypatch):
    sealed_with(repo, "haiku")
    write(repo, 6, "haiku")
    repo.ork("promote", "notes", "--max-calls", 4, "-j", 1, code=4)
    monkeypatch.setenv("RELEASE", "6")
    won = repo.json("promote", "notes")
    assert won["runner"]["models"] == ["claude-haiku-6"]
    assert won["usage"]["calls"] >= 12 * won["runs_per_case"]


def test_a_required_model_still_holds(repo):
    sealed_with(repo, None, "--runner-model", "opus")
    write(repo, 6, "haiku")
    assert "`model: haiku`" in repo.ork("promote", "notes", code=2).stderr
    write(repo, 6, "unheard-of")
    assert "the skill's `model:` chose" in repo.json("promote", "notes", code=4)["reason"]
    write(repo, 6, "opus")
    assert repo.json("promote", "notes")["runner"]["models"] == ["claude-opus-5"]
    repo.ork("verify")
