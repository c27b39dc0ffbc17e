"""What a skill's own text says that its runs need: tools, inline shell and a named agent."""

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
BUILT_IN_AGENTS = ("claude", "Explore", "general-purpose", "Plan", "statusline-setup")

_RENAMED = {"MultiEdit": "Edit", "SlashCommand": "Skill", "Task": "Agent"}
# Claude Code no longer has these, or offers them only to a person at a terminal.
_NOT_IN_RUNS = (
    *("BashOutput", "KillBash", "KillShell", "LS", "NotebookRead", "TaskOutput"),
    *("EnterPlanMode", "ExitPlanMode", "TeamCreate", "TeamDelete", "TodoRead", "TodoWrite"),
)
_NEEDS_NO_SEAL = (*READING_TOOLS, *_NOT_IN_RUNS, ASKING_TOOL)  # a case scripts the answers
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
        return Declared(_whole_tools(values_of(document, "tools")))
    written = values_of(document, "allowed-tools")
    has_inline_shell = bool(_INLINE_SHELL.search(document.text, document.body_start))
    if has_inline_shell:
        written.append(SHELL)
    agent = value_of(document, "agent") if value_of(document, "context") == "fork" else ""
    if not agent or agent in BUILT_IN_AGENTS:
        return Declared(_whole_tools(written), has_inline_shell)
    if file := next((file for file in export.files if defines_agent(file, agent)), None):
        written += values_of(Document(file.data), "tools")
    return Declared(_whole_tools(written), has_inline_shell, agent, file)


def defines_agent(file: File, agent: str) -> bool:
    """A skill may name an agent with its plugin before it, as in `ork:reviewer`."""
    folder, name = posixpath.split(file.path)
    if "agents" not in folder.split("/") or not name.endswith(".md") or file.kind == "symlink":
        return False
    own_name = value_of(Document(file.data), "name") or name.removesuffix(".md")
    return own_name == agent.rpartition(":")[2]


def values_of(document: Document, key: str) -> list[str]:
    """Claude Code reads a key even if another line is no YAML, like `argument-hint: [a] [b]`."""
    header = document.text[: document.body_start]
    if not (lines := re.search(rf"^{key}[ \t]*:(.*(?:\n(?:[ \t#]|- ).*|\n\r?$)*)", header, re.M)):
        return document.items(key)
    alone = Document(f"---\n{lines[0]}\n---\n".encode(errors="surrogateescape"))
    return document.items(key) or alone.items(key) or [lines[1].strip()]


def value_of(document: Document, key: str) -> str:
    return " ".join(values_of(document, key))


def tool_names(written: list[str]) -> list[str]:
    """The tools in a list of them, or in a line with commas or spaces, without their rules."""
    words = re.findall(r"[^\s,\[\]\"']+", _RULE.sub(" ", " ".join(written)))
    return [_RENAMED.get(word, word) for word in words if _TOOL.fullmatch(word)]


def _whole_tools(written: list[str]) -> tuple[str, ...]:
    return tuple(sorted(set(tool_names(written)).difference(_NEEDS_NO_SEAL)))
