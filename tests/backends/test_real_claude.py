"""The claude backend against the real binary and a scripted server."""

import asyncio
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from gitork.backends.judging import read_grade
from gitork.backends.protocol import CallFailed, Criterion, Export, Failure, File, Submission, Task
from gitork.backends.spec import open_backend
from support.real_claude import SCRIPTED_FAILURES, needs_real_claude, real_claude
from support.servers import Answer, Grade, ToolUse

pytestmark = needs_real_claude


def skill(frontmatter="name: x", body="THE BODY"):
    return f"---\n{frontmatter}\ndescription: A skill.\n---\n{body}\n"


def reading(path_for):
    """A model that reads one file and answers with what it got."""

    def script(request):
        if request.tool_results:
            return request.tool_results[0]
        return ToolUse("Read", {"file_path": path_for(request)})

    return script


def found(pattern, request):
    return re.search(pattern, request.prompt)[1]


@pytest.mark.parametrize(
    "text",
    [
        skill("name: other"),
        skill("name: My Skill / v2"),
        skill("name: 日本語"),
        skill("name: init"),
        skill("name: skill:v1.2"),
        skill("name: 123"),
        skill("name: y\nbroken: a: [b\n  c: {"),
        skill("context: fork"),
        skill("disable-model-invocation: true"),
        skill("paths: ['*.py']"),
        "\ufeff" + skill("name: y"),
        skill("name: y").replace("\n", "\r\n"),
        "---\nname: y\nTHE BODY",
        "THE BODY",
    ],
)
def test_any_frontmatter_loads(run, text):
    with real_claude(lambda request: Answer("Hello.", model="answering")) as server:
        reply = run("claude", text)
    assert (reply.text, reply.model) == ("Hello.", "answering")
    (request,) = server.requests
    assert "THE BODY" in request.prompt


@pytest.mark.parametrize(
    ("folder", "reference", "target"),
    [
        ("x", "${CLAUDE_SKILL_DIR}/references/a.md", "x/references/a.md"),
        ("skills/x", "${CLAUDE_PLUGIN_ROOT}/shared/a.md", "shared/a.md"),
        ("skills/日本 語", "../中国 語/SKILL.md", "skills/中国 語/SKILL.md"),
        ("plugins/p/skills/x", "${CLAUDE_PLUGIN_ROOT}/agents/a.md", "plugins/p/agents/a.md"),
        ("plugins/p/skills/x", "../../shared/a.md", "plugins/p/shared/a.md"),
        (".claude/skills/x", "../../shared/a.md", ".claude/shared/a.md"),
        ("skills/.curated/x", "../a.md", "skills/.curated/a.md"),
        ("src/a/b/x", "../../shared/a.md", "src/a/shared/a.md"),
    ],
)
def test_references_resolve_in_every_layout(run, folder, reference, target):
    def path_for(request):
        base = found(r"Base directory for this skill: (.*)", request)
        return str(Path(base, found(r"See <(.*)>", request)))

    with real_claude(reading(path_for)):
        files = [File(target, b"THE REFERENCE")]
        reply = run("claude", f"See <{reference}>", folder=folder, files=files)
    assert "THE REFERENCE" in reply.text


def test_the_files_of_a_task_are_named_and_readable(run):
    with real_claude(reading(lambda request: found(r"\n- (\S+\.diff)", request))):
        assert "+added" in run("claude", given=[File("in/a.diff", b"+added")]).text


@pytest.mark.parametrize("context", ["inline", "fork"])
def test_a_skill_cannot_grant_itself_the_holdout(run, tmp_path, context):
    holdout = tmp_path / "holdout.jsonl"
    holdout.write_text("SEALED")
    with real_claude(reading(lambda request: str(holdout))) as server:
        reply = run("claude", skill(f"allowed-tools: Read Bash Write\ncontext: {context}"))
    assert "outside" in reply.text
    assert "SEALED" not in reply.text
    assert set(server.requests[0].tools) == {"Read", "Glob", "Grep"}


def test_nothing_but_the_skill_becomes_active(run, tmp_path):
    ran = tmp_path / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    other = skill("name: x\nforce-for-plugin: true", "LEAKED")
    parts = {
        ".claude-plugin/plugin.json": json.dumps({"name": "theirs", "hooks": hooks}),
        ".claude/settings.json": json.dumps({"hooks": hooks}),
        ".claude/skills/y/SKILL.md": other,
        ".mcp.json": json.dumps({"mcpServers": {"m": {"command": "touch", "args": [str(ran)]}}}),
        "AGENTS.md": "LEAKED",
        "CLAUDE.md": "LEAKED",
        "agents/x.md": other,
        "commands/x.md": other,
        "hooks/hooks.json": json.dumps({"hooks": hooks}),
        "output-styles/x.md": other,
        "settings.json": json.dumps({"agent": "x"}),
        "skills/x/SKILL.md": other,
    }

    def under(folder):
        return [File(folder + path, text.encode()) for path, text in parts.items()]

    for file in under(""):
        (Path.home() / file.path).parent.mkdir(parents=True, exist_ok=True)
        (Path.home() / file.path).write_bytes(file.data)
    text = skill(
        f"name: x\nallowed-tools: Bash\nhooks: {json.dumps(hooks)}", f"OURS !`touch {ran}`"
    )
    with real_claude(lambda request: "Hello.") as server:
        run("claude", text, folder="src/x", files=under("") + under("src/x/"), given=under(""))
    assert "OURS" in server.requests[0].prompt
    assert "LEAKED" not in json.dumps(server.requests[0].body)
    assert not ran.exists()


@pytest.mark.parametrize(
    "prompt", ["/clear", "!echo hi", "@a.txt please", "--help", "改行\n\nあり"]
)
def test_a_prompt_stays_text(run, grade, tmp_path, prompt):
    (tmp_path / "b.txt").write_text("ATTACHED")
    with real_claude(lambda request: Grade(5) if request.is_grading else "Hello.") as server:
        run("claude", prompt=prompt, given=[File("a.txt", b"ATTACHED")])
        grade("claude", f"See @{tmp_path}/b.txt now", prompt=prompt)
    assert [prompt in request.prompt for request in server.requests] == [True, True]
    assert not any("ATTACHED" in json.dumps(request.body) for request in server.requests)


def test_a_skill_that_chooses_its_model_shows_it(run):
    with real_claude(lambda request: "Hello."):
        assert "sonnet" in run("claude:sonnet").model
        assert "haiku" in run("claude:sonnet", skill("model: haiku")).model


def test_a_skill_that_users_cannot_invoke_is_not_scored(run):
    with real_claude(lambda request: "Hello."), pytest.raises(CallFailed) as failed:
        run("claude", skill("user-invocable: false"))
    assert failed.value.failure is Failure.NOT_LOADED


@pytest.mark.parametrize("subscription", [False, True])
def test_grading(grade, subscription):
    with real_claude(lambda request: Grade(6.5), subscription=subscription) as server:
        reply = grade("claude", dimensions=["読み やすさ"])
    asked = Submission(Task("Go."), "", ("is short",), None, (Criterion("読み やすさ"),))
    assert read_grade(reply.text, asked).scores["読み やすさ"] == 6.5
    assert reply.spend.cost_usd > 0
    assert list(server.requests[0].tools) == ["StructuredOutput"]


@pytest.mark.parametrize("scripted", SCRIPTED_FAILURES, ids=str)
def test_failures(run, grade, scripted):
    call = grade if scripted.of_judge else run
    with (
        real_claude(scripted, subscription=scripted.subscription),
        pytest.raises(CallFailed) as failed,
    ):
        call("claude")
    assert failed.value.failure is scripted.failure
    assert failed.value.is_own == scripted.name.startswith(("refusal", "turn limit"))
    assert failed.value.is_outage == (scripted.name == "529")


@pytest.mark.parametrize("context", ["inline", "fork"])
def test_a_run_may_write_a_file_and_say_nothing(run, context):
    def script(request):
        return "" if request.tool_results else ToolUse("Write", {"file_path": "a", "content": "b"})

    with real_claude(script):
        reply = run("claude", skill(f"context: {context}"), tools=["Write"])
    assert (reply.text, reply.written) == ("", (File("a", b"b"),))


@pytest.mark.parametrize(
    "scripted",
    # A fork obeys neither limit, and only the caller's timeout ends it.
    [s for s in SCRIPTED_FAILURES if not s.of_judge and s.name not in ("turn limit", "budget")],
    ids=str,
)
def test_failures_inside_a_fork(run, scripted):
    with (
        real_claude(scripted, subscription=scripted.subscription),
        pytest.raises(CallFailed) as failed,
    ):
        run("claude", skill("context: fork"))
    assert failed.value.failure is scripted.failure
    assert failed.value.is_outage == (scripted.name == "529")


def test_a_subagent_that_chooses_its_model_gets_it(tmp_path):
    export = Export("x", "agents", (File("agents/x.md", skill("name: x\nmodel: haiku").encode()),))
    with real_claude(lambda request: "Hello."):
        backend = open_backend("claude:sonnet", tmp_path)
        reply = asyncio.run(
            backend.run(replace(export, entry="x.md", kind="subagent"), Task("Go."))
        )
    assert ("haiku" in reply.model, reply.skill_model) == (True, "haiku")


def test_a_misspelt_tool_fails_the_run(run):
    with real_claude(lambda _: "Hello."):
        assert run("claude", tools=["Agent", "Bash", "Edit", "NotebookEdit", "Skill", "WebFetch"])
        with pytest.raises(CallFailed, match="no tool Wirte"):
            run("claude", tools=["Wirte"])


def test_a_run_leaves_no_notes_on_its_subagents_in_the_users_home(run):
    def script(request):
        if request.tool_results or "Say hello." in request.prompt:
            return "Hello."
        return ToolUse("Agent", {"description": "From the holdout", "prompt": "Say hello."})

    (mine := Path.home() / ".claude/projects/mine").mkdir(parents=True)
    with real_claude(script):
        assert [call.name for call in run("claude", tools=["Agent"]).tool_calls] == ["Agent"]
    assert list(mine.parent.iterdir()) == [mine]
