"""Input past a limit is refused by name, by a process that is capped in memory and time."""

import json
import resource
import sys

import pytest

from support.skills import (
    HOLDOUT,
    PATH,
    SKILL,
    add_skill,
    before_each_run,
    edit,
    fact_cases,
    seal_new,
    skill_text,
)

MEGABYTE = 2**20
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP = "a: " + "[" * 200_000 + "]" * 200_000 + "\n"


def capped():
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (1024 * MEGABYTE,) * 2)


def refusal(repo, *arguments, code=2):
    return repo.run("git", "ork", *arguments, code=code, preexec_fn=capped).stderr


def nested_case(levels):
    return '{"prompt": "p", "must": "m", "expected": ' + "[" * levels + "]" * levels + "}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        (
            HOLDOUT,
            lambda: "\n" * (65 * MEGABYTE),
            "holdout.jsonl: is larger than the limit of 64 MB",
        ),
        (
            HOLDOUT,
            lambda: "\n" + json.dumps({"prompt": "p" * MEGABYTE}),
            ":2: is larger than the limit of 1 MB",
        ),
        (HOLDOUT, lambda: "{}\n" * 50_001, ":50001: has more than the limit of 50,000 cases"),
        (HOLDOUT, lambda: nested_case(101), ":1: is nested more deeply than the limit"),
        (HOLDOUT, lambda: nested_case(100_000), ":1: is nested more deeply than the limit"),
        (
            HOLDOUT,
            lambda: '{"id": ' + "9" * 9000 + "}",
            ":1: has a number with thousands of digits",
        ),
        (
            f"{PATH}/big.bin",
            lambda: bytes(129 * MEGABYTE),
            "big.bin: takes the files of one run past",
        ),
    ],
)
def test_sealing(repo, path, content, message):
    add_skill(repo)
    repo.write(path, content())
    repo.commit()
    assert message in refusal(repo, "seal", "notes")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LAUGHS, "counting its aliases"),
        ("a: &a [*a]\n", "counting its aliases"),
        (DEEP, " nest"),
    ],
    ids=["aliases", "a loop", "nesting"],
)
def test_yaml(sealed, text, message):
    assert message in refusal(sealed, "cases", "import", "notes", sealed.write("tests.yaml", text))
    sealed.write("memory/a.md", f"---\n{text}---\n")
    assert message in refusal(sealed, "learn", "list", "--memory-dir", "memory", code=0)
    sealed.write(SKILL, f"---\n{text}---\n")
    assert "no longer load" in refusal(sealed, "release", "notes", "-m", "odd")


@pytest.mark.slow
@pytest.mark.parametrize("script", ["yes", "head -c 5000000 /dev/zero | tr '\\0' a"])
def test_a_runners_output(repo, monkeypatch, script):
    seal_new(repo, cases=fact_cases(1))
    before_each_run(monkeypatch, script)
    edit(repo, 0)
    assert "failed: h0" in refusal(repo, "promote", "notes", "-j", 1, code=4)


@pytest.mark.slow
def test_a_slow_regex(repo):
    seal_new(
        repo,
        cases=[{"id": "h0", "prompt": "p", "checks": [{"type": "regex", "value": r"(a|aa)+\1$"}]}],
    )
    repo.write(SKILL, skill_text(0, remark="a" * 200 + "b"))
    assert "a regex check ran for more than" in refusal(repo, "promote", "notes", code=4)
