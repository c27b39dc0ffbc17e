import json
import os
from pathlib import Path

import pytest

from gitork.backends.protocol import CallFailed, Failure, File
from gitork.backends.spec import open_backend


def write_program(path, body):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_runner_gets_the_prompt_the_skill_and_the_files(run, tmp_path):
    write_program(tmp_path / "run.sh", 'cat - "$ORK_SKILL_DIR/SKILL.md" in/a; find . -type f')
    reply = run("command:./run.sh", "skill,", prompt="質問,", given=[File("in/a", b"file,")])
    assert reply.text == "質問,skill,file,./in/a\n"
    assert reply.model == "command:run.sh"


@pytest.mark.parametrize("variable", ["$ORK_SKILL_DIR", "${ORK_SKILL_DIR}"])
def test_the_skill_can_bring_the_program(run, variable):
    script = File("skills/x/go", b'#!/bin/sh\ncat "$1"; echo "$2"', "executable")
    spec = f"command:{variable}/go {variable}/../../shared $ORK_SKILL_DIRS"
    assert run(spec, files=[script, File("shared", b"context ")]).text == (
        "context $ORK_SKILL_DIRS\n"
    )


def test_there_is_no_shell(run):
    long = "x" * 5000
    assert run(f"command:echo '$HOME' ';' * ~nobody- {long}").text == f"$HOME ; * ~nobody- {long}\n"


def test_files_on_the_command_line_are_found_from_the_base(run, tmp_path):
    (tmp_path / "a b").write_text("")
    spec = "command:echo 'a b' '--config=a b' missing ."
    assert run(spec).text == f"{tmp_path}/a b --config={tmp_path}/a b missing .\n"
    assert tmp_path / "a b" in open_backend(spec, tmp_path).named_files


def test_a_tracked_file_does_not_shadow_a_program(run, tmp_path):
    write_program(tmp_path / "cat", "echo shadowed")
    assert run("command:cat").text == "Go."


def test_each_run_is_fresh_and_blind_to_the_repository(run, tmp_path, monkeypatch):
    for name in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "PWD", "OLDPWD"):
        monkeypatch.setenv(name, str(tmp_path))
    assert str(tmp_path) not in run("command:env").text
    first, second = (run("command:pwd").text.strip() for _ in range(2))
    assert first != second
    assert not Path(first).parent.exists()


@pytest.mark.parametrize(
    ("body", "failure", "detail", "is_own"),
    [
        ("echo half; echo broke >&2; exit 3", Failure.ERROR, "exit 3: broke", True),
        ("ulimit -c 0; kill -SEGV $$", Failure.ERROR, "signal 11", True),
        ("exit 139", Failure.ERROR, "exit 139", True),
        ("exit 255", Failure.ERROR, "exit 255", True),
        ("echo half; kill -9 $$", Failure.ERROR, "signal 9", False),
        ("exit 137", Failure.ERROR, "exit 137", False),
        ("exit 124", Failure.ERROR, "exit 124", False),
        ("exit 75", Failure.ERROR, "exit 75", False),
        (r"printf '\377'", Failure.UNREADABLE, "UTF-8", False),
        ("echo '<think>Perhaps'", Failure.TRUNCATED, "think", False),
    ],
)
def test_failures(run, tmp_path, body, failure, detail, is_own):
    write_program(tmp_path / "run.sh", body)
    with pytest.raises(CallFailed, match=detail) as failed:
        run("command:./run.sh")
    assert (failed.value.failure, failed.value.is_own) == (failure, is_own)
    assert failed.value.is_outage == (body == "exit 75")


def test_a_program_missing_from_one_side_is_that_sides_failure(run):
    with pytest.raises(CallFailed, match="cannot run") as failed:
        run("command:$ORK_SKILL_DIR/gone")
    assert failed.value.is_own


def test_a_judges_crash_is_not_the_skills(grade):
    with pytest.raises(CallFailed) as failed:
        grade("command:false")
    assert not failed.value.is_own


def test_a_leading_think_block_is_no_part_of_the_output(run):
    assert run("command:cat", prompt="<think>Lima?</think>\n\nCusco").text == "Cusco"


def test_a_judge_gets_the_documented_json(grade):
    assert json.loads(grade("command:cat", "答え").text) == {
        "prompt": "Go.",
        "output": "答え",
        "must": ["is short"],
        "expected_output": None,
        "dimensions": [{"name": "quality", "description": "about quality"}],
    }


def test_a_judge_never_sees_the_skill(grade, monkeypatch):
    monkeypatch.setenv("ORK_SKILL_DIR", "inherited")
    assert "ORK_SKILL_DIR" not in grade("command:env").text
    with pytest.raises(CallFailed, match="never sees the skill"):
        grade("command:cat $ORK_SKILL_DIR/SKILL.md")


def test_the_fingerprint_follows_words_and_bytes_but_not_the_clone(tmp_path):
    def fingerprint(clone, program="a", data="a", words=""):
        write_program(tmp_path / clone / "run.sh", program)
        (tmp_path / clone / "data").write_text(data)
        return open_backend(f"command:./run.sh data {words}", tmp_path / clone).fingerprint

    assert fingerprint("one") == fingerprint("two")
    changes = [{}, {"program": "b"}, {"data": "b"}, {"words": "-v"}]
    assert len({fingerprint("one", **change) for change in changes}) == len(changes)


def test_a_huge_file_is_known_by_size_and_time(tmp_path):
    weights = tmp_path / "weights"
    weights.touch()
    os.truncate(weights, 2**30)
    before = open_backend("command:cat weights", tmp_path).fingerprint
    os.utime(weights, (1, 1))
    assert open_backend("command:cat weights", tmp_path).fingerprint != before
