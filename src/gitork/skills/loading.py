"""Whether agents can load a skill, so that an edit which breaks that makes no version.

A bake-off cannot tell, since it hands the skill to the runner by name. Each agent here reads
frontmatter as the real one was seen to; tests/skills/test_loading.py holds them against each other.
"""

import re
from collections.abc import Callable
from contextlib import suppress

import yaml

from gitork.errors import FileError
from gitork.ledger.records import Record
from gitork.reading.frontmatter import parse, split
from gitork.reading.yaml import require_tame
from gitork.repo.objects import Tree
from gitork.size_limits import FRONTMATTER_CHARACTERS
from gitork.skills.content import declared_version, follow_links
from gitork.skills.layout import ENTRY, Skill
from gitork.skills.state import SkillState
from gitork.text import decode

_FIRST_LINE = 2  # of the YAML, after the opening ---
_LONGEST_NAME = 64

# When the YAML does not parse, each agent puts values like these in quotes and tries again.
_CLAUDE_QUOTES = re.compile(
    r"""^([A-Za-z_-]+:[ \t]+)(?!(?:".*"|'.*')$)(?=.*(?:[][{}*&#!|>%@`]|: ))\S.*""", re.MULTILINE
)
_CODEX_QUOTES = re.compile(
    r"""^([^:\n]+:[ \t]+)(?:\[(?![^][\n]*\]$)|[{@`]|[^\s"'|>#].*:[ \t]).*""", re.MULTILINE
)

Fields = dict[str, tuple[int, yaml.Node]]  # each top-level key's line and value


def require_still_loadable(state: SkillState, content: Tree) -> None:
    """Refuses content that an agent cannot load, if it can load the version in effect."""
    if not state.current:
        return
    skill, new = state.skill, _entry_text(content)
    for agent, load in _agents_for(skill).items():
        if (fault := _fault(load, new)) and not _fault(load, _text_of(state, state.current)):
            problem = f"{fault.problem}, so {agent} would no longer load this {skill.kind}"
            raise FileError(skill.file(ENTRY), fault.line, problem, fault.fix)


def frontmatter_warnings(skill: Skill, content: Tree) -> list[str]:
    """A first version is never refused, but its tools and its number may have gone unread."""
    data, load = _entry_text(content), _agents_for(skill).get("Claude Code")
    if load and (fault := _fault(load, data)):
        fault = _fault(_require_utf8, data) or fault
        effect = f"Claude Code cannot tell when to use this {skill.kind}"
    elif not declared_version(content) and (fault := _fault(_require_readable_version, data)):
        effect = "gitork neither reads nor writes its version"
    else:
        return []
    fix = f"; {fault.fix}" if fault.fix else ""
    return [FileError(skill.file(ENTRY), fault.line, f"{fault.problem}, so {effect}{fix}").message]


def _require_utf8(data: bytes) -> None:
    decode(data, ENTRY)


def _require_readable_version(data: bytes) -> None:
    """Agents forgive more than `Document` does, such as `argument-hint: [a] [b]`."""
    header = split(data.decode("utf-8", "surrogateescape"), ENTRY)
    has_version = re.search(r"(?m)^[ \t]*version:", header.source)
    if has_version and len(header.source) <= FRONTMATTER_CHARACTERS:
        parse(header, ENTRY, yaml.SafeLoader)


def _agents_for(skill: Skill) -> dict[str, Callable[[bytes], None]]:
    """Commands and standing instructions load whatever they start with."""
    if skill.kind == "skill":
        return {"Claude Code": _load_in_claude, "Codex": _load_in_codex}
    return {"Claude Code": _load_subagent} if skill.kind == "subagent" else {}


def _text_of(state: SkillState, record: Record) -> bytes:
    objects = state.repo.objects
    if record.content and objects.has(record.content):
        return _entry_text(objects.tree(record.content))
    return _entry_text(state.committed)


def _entry_text(content: Tree) -> bytes:
    return (content.read(follow_links(content, ENTRY) or ENTRY) or b"").replace(b"\r\n", b"\n")


def _fault(load: Callable[[bytes], None], data: bytes) -> FileError | None:
    try:
        load(data)
    except FileError as fault:
        return fault
    return None


def _load_in_claude(data: bytes) -> None:
    """Without a description it still lists the name, but the model cannot tell when to use it."""
    _require_text(_claude_fields(data), "description")


def _load_subagent(data: bytes) -> None:
    fields = _claude_fields(data)
    _require_text(fields, "name")
    _require_text(fields, "description")


def _claude_fields(data: bytes) -> Fields:
    text = data.decode("utf-8-sig", "replace")
    source = _between_fences(text, opening=r"---[ \t]*\n", closing=r"---")
    source = yaml.reader.Reader.NON_PRINTABLE.sub("_", source)
    with suppress(FileError):
        return _fields(_pairs(source))
    without_tabs = re.sub(r"(?m)^\t+", lambda tabs: tabs[0].expandtabs(2), source)
    return _fields(_pairs(_CLAUDE_QUOTES.sub(r"\1'_'", without_tabs)))


def _load_in_codex(data: bytes) -> None:
    if data.startswith("\ufeff".encode()):
        fix = "save it as UTF-8 without one"
        raise FileError(ENTRY, 1, "the file starts with a byte order mark", fix)
    fence = r"[ \t]*---[ \t]*"
    source = _between_fences(decode(data, ENTRY), opening=rf"{fence}\n", closing=rf"(?m)^{fence}$")
    try:
        _require_codex_fields(source)
    except FileError:
        _require_codex_fields(_CODEX_QUOTES.sub(r"\1'_'", source))


def _require_codex_fields(source: str) -> None:
    pairs = _pairs(source)
    for key in ("name", "description", "metadata"):
        if repeats := [line for name, line, _ in pairs if name == key][1:]:
            raise FileError(ENTRY, repeats[0], f"{key} is given twice", "delete one")
    fields = _fields(pairs)
    _require_text(fields, "description")
    if "name" in fields and len(_text(fields, "name")) > _LONGEST_NAME:
        problem = f"the name is longer than {_LONGEST_NAME} characters"
        raise FileError(ENTRY, fields["name"][0], problem, "shorten it")
    if "metadata" in fields:
        line, value = fields["metadata"]
        if value.value != "" and not isinstance(value, yaml.MappingNode):
            fix = "put indented `key: value` lines under it"
            raise FileError(ENTRY, line, "metadata is not a mapping", fix)


def _between_fences(text: str, *, opening: str, closing: str) -> str:
    if not (start := re.match(opening, text)):
        fix = "start it with a line of ---, the name and the description, and another line of ---"
        raise FileError(ENTRY, 1, "the file does not start with frontmatter", fix)
    if not (end := re.search(closing, text[start.end() :])):
        fix = "end it with a line of only ---"
        raise FileError(ENTRY, 1, "the frontmatter has no closing ---", fix)
    return end.string[: end.start()]


def _pairs(source: str) -> list[tuple[str, int, yaml.Node]]:
    """The top-level keys, each with its line and its value."""
    if control := yaml.reader.Reader.NON_PRINTABLE.search(source):
        line = _FIRST_LINE + source.count("\n", 0, control.start())
        raise FileError(ENTRY, line, "the frontmatter has a control character", "delete it")
    require_tame(source, ENTRY, _FIRST_LINE)
    try:
        root = yaml.compose(source, Loader=yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        # A scanner notices an open quote or a missing colon only lines after where it began.
        began = error.context_mark if isinstance(error, yaml.scanner.ScannerError) else None
        mark = began or error.problem_mark
        raise FileError(
            ENTRY,
            _FIRST_LINE + mark.line if mark else 1,
            f"the frontmatter is not YAML ({error.problem})",
            "write it as `key: value` lines, with quotes around a value that has punctuation",
        ) from None
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    return [(str(key.value), _FIRST_LINE + key.start_mark.line, value) for key, value in pairs]


def _fields(pairs: list[tuple[str, int, yaml.Node]]) -> Fields:
    return {key: (line, value) for key, line, value in pairs}


def _text(fields: Fields, key: str) -> str:
    line, value = fields[key]
    if not isinstance(value, yaml.ScalarNode):
        raise FileError(ENTRY, line, f"the {key} is not text", "put it in quotes")
    return "" if value.tag.endswith(":null") else str(value.value).strip()


def _require_text(fields: Fields, key: str) -> None:
    if key not in fields:
        raise FileError(ENTRY, 1, f"the frontmatter has no {key}", f"add a line `{key}: ...`")
    if not _text(fields, key):
        raise FileError(ENTRY, fields[key][0], f"the {key} is empty", "write one")
