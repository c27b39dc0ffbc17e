import pytest

from gitork.backends.declarations import declared_by, names_a_script
from gitork.backends.model_names import model_asked_for_by
from gitork.backends.protocol import Export, File


def export(front="", body="", kind="skill", files=()):
    entry = File("x/SKILL.md", f"---\n{front}\n---\n{body}".encode())
    return Export("x", "x", (entry, *files), kind=kind)


@pytest.mark.parametrize(
    ("written", "tools"),
    [
        ("Read, Grep, Glob", ""),
        ("Write Bash Read", "Bash Write"),
        ("Bash(git add:*), Bash(echo $(Date), Write), Edit(docs/**)", "Bash Edit"),
        ("Bash(git commit -m fix: x) Write", "Bash Write"),
        ("[Bash, 'Write']", "Bash Write"),
        ('\n  - "Bash(npm *)"\n  - WebFetch(domain:example.com)', "Bash WebFetch"),
        (">\n  Task, MultiEdit,\n  TodoWrite, AskUserQuestion", "Agent Edit"),
        ("mcp__db__query, mcp__my-docs__*", "mcp__db__query mcp__my-docs__*"),
        ("", ""),
        ("{a: b}", ""),
    ],
)
def test_tools_are_read_however_they_are_written(written, tools):
    assert declared_by(export(f"allowed-tools: {written}")).tools == tuple(tools.split())


def test_each_kind_declares_in_its_own_way():
    front = "allowed-tools: Write\ntools: Edit"
    kinds = ("skill", "command", "subagent", "instructions")
    declared = [declared_by(export(front, kind=kind)).tools for kind in kinds]
    assert declared == [("Write",), ("Write",), ("Edit",), ()]


@pytest.mark.parametrize(
    ("body", "needs_it"),
    [
        ("Status: !`git status`", True),
        ("```!\nls\n```", True),
        ("Use `!` or `println!` `x`", False),
    ],
)
def test_inline_shell_needs_a_shell(body, needs_it):
    declared = declared_by(export(body=body))
    assert (declared.has_inline_shell, "Bash" in declared.tools) == (needs_it, needs_it)


def test_a_fork_needs_its_agent_with_that_agents_tools_and_model():
    agent = File("agents/r.md", b"---\nname: reviewer\ntools: Bash\nmodel: haiku\n---\n")
    forking = export("context: fork\nagent: ork:reviewer", files=[agent])
    assert (declared_by(forking).agent_file, declared_by(forking).tools) == (agent, ("Bash",))
    assert model_asked_for_by(forking) == "haiku"
    for front in ("context: fork\nagent: Explore", "agent: reviewer"):
        assert declared_by(export(front)).agent is None


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "tools", ["Bash(git:*), Edit", "\n- Bash # Write\n\n- Edit", "[Bash] Edit"]
)
def test_a_line_that_is_no_yaml_hides_nothing(tools, ending):
    front = (
        f"argument-hint: [a] [b]\nallowed-tools: {tools}\nmodel: 'haiku'\ncontext: fork\nagent: r"
    )
    lenient = export(front.replace("\n", ending), "- Write")
    declared = declared_by(lenient)
    assert (declared.tools, declared.agent) == (("Bash", "Edit"), "r")
    assert model_asked_for_by(lenient) == "haiku"


@pytest.mark.parametrize(
    ("front", "kind", "needs"),
    [
        ("hooks:\n  Stop:\n    - hooks: [{type: command, command: x}]", "skill", ("hooks",)),
        ("argument-hint: [a] [b]\nhooks: {Stop: []}\nskills: [a]", "command", ("hooks",)),
        ("hooks: {} # none\nmetadata:\n  hooks: yes", "skill", ()),
        ("hooks:\nskills:\n- a", "subagent", ("preloaded skills",)),
        ("context: fork\nagent: r", "skill", ("hooks",)),
    ],
)
def test_what_no_run_honours_is_noticed(front, kind, needs):
    agent = File("agents/r.md", b"---\nhooks:\n  Stop: [x]\n---\n")
    assert declared_by(export(front, kind=kind, files=[agent])).beyond_runs == needs


def test_only_a_program_that_the_text_names_is_a_script_to_run():
    files = [File(f"x/scripts/{name}", b"") for name in ("a.py", "b.md")]
    files.append(File("x/scripts/c", b"#!/bin/sh"))
    bodies = ("Run ${CLAUDE_SKILL_DIR}/scripts/a.py", "`scripts/c`", "scripts/b.md", "scripts/d.py")
    found = [names_a_script(export(body=body, files=files)) for body in bodies]
    assert found == [True, True, False, False]
