"""Input under a limit works, and input past one is refused by name, in capped memory and time."""

import json
import os
import sys
from unittest import mock

import pytest
from click.testing import CliRunner

from gitork.cases.case import read_cases
from gitork.cli.main import ork
from gitork.errors import FileError
from gitork.reading.frontmatter import Document
from support.clock import SkippingClock
from support.forked import LIMITS
from support.prose import prose
from support.servers import OpenAIServer
from support.skills import (
    HOLDOUT,
    PATH,
    SKILL,
    add_skill,
    before_each_run,
    edit,
    fact_cases,
    jsonl,
    seal_new,
    skill_text,
)

MEGABYTE = 2**20
LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
DEEP = "a: " + "[" * 200_000 + "]" * 200_000 + "\n"


@pytest.fixture(autouse=True)
def uncompressed(isolated_environment):
    """Compressing the large files would be most of what these tests cost."""
    with (isolated_environment / ".gitconfig").open("a") as settings:
        settings.write("[core]\n    compression = 0\n")


def capped_ork(repo, *arguments, code=0):
    memory = f"RLIMIT_DATA={1024 * MEGABYTE}" if sys.platform == "linux" else ""
    with mock.patch.dict(os.environ, {LIMITS: f"RLIMIT_CPU=30 {memory}"}):
        return repo.ork(*arguments, code=code)


def refusal(repo, *arguments, code=2):
    return capped_ork(repo, *arguments, code=code).stderr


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
        (HOLDOUT, lambda: "\n" * 1_000_001, "has more than the limit of 1,000,000 lines"),
        (SKILL, lambda: "\n" * (65 * MEGABYTE), "SKILL.md: is larger than the limit of 64 MB"),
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
def test_a_runner_whose_output_never_ends(repo, monkeypatch):
    seal_new(repo, cases=fact_cases(1))
    before_each_run(monkeypatch, "yes")
    edit(repo, 0)
    assert "failed: h0" in refusal(repo, "promote", "notes", "-j", 1, code=4)


@pytest.mark.slow
def test_a_runner_whose_output_is_too_long(repo, monkeypatch):
    seal_new(repo, cases=fact_cases(1))
    before_each_run(monkeypatch, "head -c 5000000 /dev/zero | tr '\\0' a")
    edit(repo, 0)
    monkeypatch.chdir(repo.root)
    monkeypatch.setattr("gitork.cli.spending._stop_in_order_on_signals", lambda: None)
    SkippingClock(monkeypatch)
    done = CliRunner().invoke(ork, "promote notes -j 1")
    assert (done.exit_code, "failed: h0" in done.stderr) == (4, True)
    assert "longer than the limit of 4,000,000 characters" in done.stderr


@pytest.mark.slow
def test_a_slow_regex(repo):
    seal_new(
        repo,
        cases=[{"id": "h0", "prompt": "p", "checks": [{"type": "regex", "value": r"(a|aa)+\1$"}]}],
    )
    repo.write(SKILL, skill_text(0, remark="a" * 200 + "b"))
    assert "a regex check ran for more than" in refusal(repo, "promote", "notes", code=4)


@pytest.mark.slow
def test_a_large_text_in_a_skill_is_searched_to_its_end(repo):
    prompt = prose(200, 2).decode()
    seal_new(repo, cases=[fact_cases(1)[0] | {"prompt": prompt}])
    text = prose(35 * MEGABYTE, 1)
    repo.write(f"{PATH}/reference.txt", text + b"\n" + prompt.encode())
    line = text.count(b"\n") + 2
    assert f"reference.txt:{line} has this" in capped_ork(repo, "promote", "notes", code=1).stderr


@pytest.mark.slow
def test_a_large_text_that_every_case_attaches(repo):
    add_skill(repo, cases=[case | {"files": ["evals/data.txt"]} for case in fact_cases(500)])
    repo.write(f"{PATH}/evals/data.txt", prose(20 * MEGABYTE, 1))
    repo.commit()
    assert (
        json.loads(capped_ork(repo, "cases", "check", "notes", "--json").stdout)["holdout_n"] == 500
    )


@pytest.mark.slow
def test_a_page_shows_the_start_of_a_long_patch(sealed):
    sealed.write(f"{PATH}/reference.txt", prose(3 * MEGABYTE, 1))
    sealed.ork("release", "notes", "-m", "A reference")
    page = sealed.ork("show", "notes", "--html", "-").stdout
    assert "The patch is cut here, at the limit of 2 MB." in page
    patch = sealed.json("diff", "notes", "1.0.0")["patch"]
    assert len(patch) > 3 * MEGABYTE


@pytest.mark.slow
def test_large_messages_go_one_at_a_time_and_larger_ones_not_at_all(repo, monkeypatch):
    seal_new(repo, cases=fact_cases(4))
    with OpenAIServer(lambda _: "Done.") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.environment["OPENAI_BASE_URL"])
        promote = ("promote", "notes", "--runner", "openai:m", "--yes")
        repo.write(f"{PATH}/reference.txt", "😀" + " " * (39 * MEGABYTE))
        capped_ork(repo, *promote, code=1)
        sent = len(server.requests)
        repo.write(f"{PATH}/reference.txt", " " * (41 * MEGABYTE))
        said = capped_ork(repo, *promote, code=4)
    assert "reference.txt takes one message past the limit of 40 MB" in said.stdout + said.stderr
    assert not any("reference.txt" in request.system for request in server.requests[sent:])


def test_a_huge_skill_file_keeps_its_body_when_its_version_changes():
    body = prose(2 * MEGABYTE, 1)
    document = Document(b"---\nversion: 1.0.0\n---\n" + body)
    changed = document.replaced([document.scalar("version")], "2.0.0")
    assert changed == b"---\nversion: 2.0.0\n---\n" + body


def test_the_checks_of_all_cases_count_together(monkeypatch):
    monkeypatch.setattr("gitork.cases.case.CHECKS", 2)
    with pytest.raises(FileError, match="h:3: has more than the limit of 2 checks"):
        read_cases(jsonl(fact_cases(3)).encode(), "h")
