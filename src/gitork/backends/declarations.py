"""What a skill's own text says that its runs need: tools, a shell, an agent or hooks."""

import os
import posixpath
import re
from dataclasses import dataclass

from gitork.backends.inline_skill import entry_file
from gitork.backends.protocol import (
    ASKING_TOOL,
    MCP_PREFIX,
    READING_TOOLS,
    CallFailed,
    Export,
    File,
)
from gitork.reading.frontmatter import Document

SHELL = "Bash"
# What a run may need besides tools, in the words that messages and verdicts use.
INLINE_SHELL, NETWORK, AN_AGENT = "inline shell", "the network", "the agent"
# The keys of frontmatter that no run honours, each with those words.
_KEYS_OF_ANY_KIND = {"hooks": "hooks"}
_KEYS_OF_AGENTS = _KEYS_OF_ANY_KIND | {"skills": "preloaded skills"}
IN_NO_RUN = tuple(_KEYS_OF_AGENTS.values())
BUILT_IN_AGENTS = ("claude", "Explore", "general-purpose", "Plan", "statusline-setup")

_RENAMED = {"MultiEdit": "Edit", "SlashCommand": "Skill", "Task": "Agent"}
# Claude Code no longer has these, or offers them only to a person at a terminal.
_NOT_IN_RUNS = (
    *("BashOutput", "KillBash", "KillShell", "LS", "NotebookRead", "TaskOutput"),
    *("EnterPlanMode", "ExitPlanMode", "TeamCreate", "TeamDelete", "TodoRead", "TodoWrite"),
)
_NEEDS_NO_SEAL = (*READING_TOOLS, *_NOT_IN_RUNS, ASKING_TOOL)  # a case scripts the answers
_NO_VALUE = ("", "{}", "[]", "null", "~")
_SCRIPT_SUFFIXES = (".bash", ".js", ".mjs", ".py", ".rb", ".sh")
_RULE = re.compile(r"\((?:[^()]|\([^()]*\))*\)")  # as in Bash(git add:*)
_TOOL = re.compile(r"mcp__[\w*.-]+|[A-Z][A-Za-z]*")
_INLINE_SHELL = re.compile(r"(?:^|\s)!`[^`]+`|```!", re.MULTILINE)


@dataclass(frozen=True)
class Declared:
    """What one side needs in order to run as it does for its users."""

    tools: tuple[str, ...] = ()  # whole tools, by today's names
    has_inline_shell: bool = False
    agent: str | None = None  # that it forks into, unless Claude Code brings that one
    agent_file: File | None = None  # if the export holds it
    beyond_runs: tuple[str, ...] = ()  # those of IN_NO_RUN that it or its agent has
    runs_scripts: bool = False  # whether `tools` has the shell only for those

    @property
    def sealable_tools(self) -> list[str]:
        """An MCP tool is given by a mock instead."""
        return [tool for tool in self.tools if not tool.startswith(MCP_PREFIX)]


def declared_by(export: Export) -> Declared:
    if export.kind == "instructions":
        return Declared()
    try:
        document = Document(entry_file(export).data)
    except CallFailed:  # it has no text, as a run will say
        return Declared()
    if export.kind == "subagent":
        tools = _whole_tools(values_of(document, "tools"))
        return Declared(tools, beyond_runs=tuple(_needs_in(document, _KEYS_OF_AGENTS)))
    written, beyond = values_of(document, "allowed-tools"), _needs_in(document, _KEYS_OF_ANY_KIND)
    has_inline_shell = bool(_INLINE_SHELL.search(document.text, document.body_start))
    if has_inline_shell:
        written.append(SHELL)
    agent = value_of(document, "agent") if value_of(document, "context") == "fork" else ""
    if not agent or agent in BUILT_IN_AGENTS:
        return Declared(_whole_tools(written), has_inline_shell, beyond_runs=tuple(beyond))
    if file := next((file for file in export.files if defines_agent(file, agent)), None):
        written += values_of(Document(file.data), "tools")
        beyond += _needs_in(Document(file.data), _KEYS_OF_AGENTS)
    return Declared(
        _whole_tools(written), has_inline_shell, agent, file, tuple(sorted(set(beyond)))
    )


def _needs_in(document: Document, keys: dict[str, str]) -> list[str]:
    """Those whose key has a value, which may be a mapping."""
    written = ((need, re.sub("#.*", "", _as_written(document, key))) for key, need in keys.items())
    return [need for need, value in written if value.strip() not in _NO_VALUE]


def names_a_script(export: Export) -> bool:
    """Whether its text names a program in its scripts/. Few such skills declare a shell."""
    scripts = posixpath.join(export.folder, "scripts/")
    names = [
        f"scripts/{file.path.removeprefix(scripts)}"
        for file in export.files
        if file.path.startswith(scripts)
        and (file.path.endswith(_SCRIPT_SUFFIXES) or file.data.startswith(b"#!"))
    ]
    entries = (file.data for file in export.files if file.path == export.entry_path)
    return any(os.fsencode(name) in entry for entry in entries for name in names)


def defines_agent(file: File, agent: str) -> bool:
    """A skill may name an agent with its plugin before it, as in `ork:reviewer`."""
    folder, name = posixpath.split(file.path)
    if "agents" not in folder.split("/") or not name.endswith(".md") or file.kind == "symlink":
        return False
    own_name = value_of(Document(file.data), "name") or name.removesuffix(".md")
    return own_name == agent.rpartition(":")[2]


def values_of(document: Document, key: str) -> list[str]:
    """Claude Code reads a key even if another line is no YAML, like `argument-hint: [a] [b]`."""
    if not (written := _as_written(document, key)):
        return document.items(key)
    alone = Document(f"---\n{key}:{written}\n---\n".encode(errors="surrogateescape"))
    return document.items(key) or alone.items(key) or [written.strip()]


def _as_written(document: Document, key: str) -> str:
    """All that follows the key's colon, up to the next key."""
    header = document.text[: document.body_start]
    lines = re.search(rf"^{key}[ \t]*:(.*(?:\n(?:[ \t#]|- ).*|\n\r?$)*)", header, re.M)
    return lines[1] if lines else ""


def value_of(document: Document, key: str) -> str:
    return " ".join(values_of(document, key))


def tool_names(written: list[str]) -> list[str]:
    """The tools in a list of them, or in a line with commas or spaces, without their rules."""
    words = re.findall(r"[^\s,\[\]\"']+", _RULE.sub(" ", " ".join(written)))
    return [_RENAMED.get(word, word) for word in words if _TOOL.fullmatch(word)]


def _whole_tools(written: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(tool_names(written)).difference(_NEEDS_NO_SEAL)))
