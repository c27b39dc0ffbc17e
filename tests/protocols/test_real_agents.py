import json

import pytest

from gitork.protocols.handoffs.papers import REPORT_FIELDS, Paper
from gitork.protocols.lessons.memory import memory_folders
from gitork.repo.git import Repo
from support.handoffs import BRIEF, REPORT
from support.real_claude import needs_real_claude, real_claude
from support.real_codex import needs_real_codex, real_codex
from support.sandbox import Sandbox
from support.servers import STRUCTURED_OUTPUT, HttpError, ToolUse


@pytest.fixture
def hand_off(repo, tmp_path):
    def run(*options, brief=BRIEF, code):
        (tmp_path / "work").mkdir(exist_ok=True)  # not a repository
        repo.write("brief.md", brief)
        return repo.ork(
            "handoff", "run", "--prompt-file=brief.md", "--cwd=../work", *options, code=code
        )

    return run


@needs_real_codex
@pytest.mark.parametrize(("status", "code"), [("DONE", 0), ("FAILED", 1), ("BLOCKED", 4)])
def test_codex_gets_the_brief_and_its_status_is_the_exit_code(repo, hand_off, status, code):
    with real_codex(lambda _: json.dumps(REPORT | {"STATUS": status})) as server:
        hand_off("--model=scripted-model", code=code)
    (request,) = server.requests
    assert request.body["input"][-1]["content"][0]["text"] == BRIEF
    assert request.body["text"]["format"]["schema"]["required"] == list(REPORT_FIELDS)
    assert request.model == "scripted-model" and "workspace-write" in json.dumps(request.body)
    assert Paper(repo.read("brief.report.md")).fields == REPORT | {"STATUS": status}


@needs_real_codex
def test_codex_with_no_report_a_free_form_brief_and_no_access(hand_off):
    with real_codex(lambda _: "All good!") as server:
        assert "STATUS is not" in hand_off(code=5).stderr
        assert hand_off("--read-only", brief="Look around.", code=0).stdout == "All good!\n"
        server.script = lambda _: HttpError(401)
        assert "401" in hand_off(code=5).stderr
        hand_off(brief="Look around.", code=1)


@needs_real_claude
@pytest.mark.parametrize("read_only", [False, True])
def test_claude_edits_unless_told_not_to_and_reports(repo, hand_off, tmp_path, read_only):
    def script(request):
        if request.tool_results:
            return ToolUse(STRUCTURED_OUTPUT, REPORT | {"STATUS": "PARTIAL"})
        return ToolUse("Write", {"file_path": str(tmp_path / "work/made.txt"), "content": "x"})

    with real_claude(script) as server:
        hand_off("--agent=claude", *["--read-only"] * read_only, code=3)
    assert BRIEF.strip() in server.requests[0].prompt
    assert (tmp_path / "work/made.txt").exists() != read_only
    assert Paper(repo.read("brief.report.md")).status == "PARTIAL"


@needs_real_claude
def test_claude_with_a_free_form_brief_and_no_access(hand_off):
    with real_claude(lambda _: "All good!") as server:
        assert hand_off("--agent=claude", brief="Look around.", code=0).stdout == "All good!\n"
        server.script = lambda _: HttpError(401, "authentication_error")
        assert "claude failed" in hand_off("--agent=claude", code=5).stderr


@needs_real_claude
@pytest.mark.parametrize(
    "name", ["日本語 app_😀.v2", "long/" * 45 + "app"], ids=["unicode", "long"]
)
def test_the_memory_folder_is_the_one_that_claude_uses(tmp_path, name):
    repo = Sandbox.create(tmp_path / name)
    with real_claude(lambda _: "Hello."):
        stream = repo.run(
            "claude", "-p", "--output-format=stream-json", "--verbose", input="Hi"
        ).stdout
    start = next(each for each in map(json.loads, stream.splitlines()) if "memory_paths" in each)
    assert str(memory_folders(Repo(repo.root))[0]) == start["memory_paths"]["auto"].rstrip("/")
