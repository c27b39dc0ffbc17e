"""The `mocks/<server>/<tool>.md` files of `claude plugin eval`, as a case's mock tools."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitork.authoring.candidate import Candidate, Unportable, listed, mapping
from gitork.authoring.sources.plugin_files import markdown_in
from gitork.authoring.sources.references import Reach
from gitork.authoring.sources.yaml_files import with_numbers
from gitork.backends.protocol import MCP_PREFIX
from gitork.errors import FileError
from gitork.files import read_text
from gitork.reading.json import parse_json
from gitork.skills.layout import EVALS
from gitork.skills.plugins import PLUGIN

_MOCKS = "mocks"
_SCHEMAS = "_tools.json"  # a saved answer to `tools/list`
_WHOLE_SERVER = "_server.md"
_FIXTURE = re.compile(r"\{\{\s*file:((?:[^{}]|\{input\.[^{}]+\})+?)\s*\}\}")
_ARGUMENT = re.compile(r"\{input\.([^{}]+)\}")
_REFUSAL = {"result": "The arguments are not what this tool expects.", "error": True}
_PLAYED = "a model plays this server, and a mock tool's results are canned"


class _MockFile(NamedTuple):
    """A file in a server's folder."""

    holder: Path  # of the mocks/ folder
    server: str
    name: str

    @property
    def path(self) -> str:
        return f"{_MOCKS}/{self.server}/{self.name}"

    def read(self, reach: Reach) -> str:
        return reach.read(self.holder / _MOCKS, self.path)


def add_mocks(candidate: Candidate, top: Path, reach: Reach) -> None:
    """After the graders. A case has its own mocks, and those of the folders above it."""
    files = {
        (file.parent.name, file.name): _MockFile(holder, file.parent.name, file.name)
        for holder in _holders(candidate.file, top)
        for file in sorted(holder.glob(f"{_MOCKS}/[!.]*/[!.]*"))
    }
    for file in files.values():
        with candidate.reading(file.path):
            if file.name == _WHOLE_SERVER:
                _cannot_be_canned(candidate, file)
            elif file.name.endswith(".md"):
                described = _described(files.get((file.server, _SCHEMAS)), file.name[:-3], reach)
                _add_mock(candidate, file, described, reach)


def _holders(case: Path, top: Path) -> list[Path]:
    """From the suite's folder down to the case's."""
    case, top = case.absolute(), top.absolute()
    suite = next((each for each in (top, *top.parents) if each.name == EVALS), top)
    if case == suite and suite.name != EVALS:
        suite = suite.parent
    return [each for each in (case, *case.parents) if each.is_relative_to(suite)][::-1]


def _add_mock(
    candidate: Candidate, file: _MockFile, described: dict[str, Any], reach: Reach
) -> None:
    header, body = markdown_in(file.read(reach), file.holder / file.path)
    if header.get("type", "fixed") != "fixed":
        _cannot_be_canned(candidate, file)
        return
    name = f"{MCP_PREFIX}{_server_name(candidate, file)}__{file.name[:-3]}"
    results = list(_results(body, {}, file, reach))
    if header.get("error"):
        results = [result | {"error": True} for result in results]
    if expected := with_numbers(mapping(header.get("expect"), "its expect")):
        # Where both name an argument, the result's is the narrower, and the check has the other.
        results = [result | {"when": expected | result.get("when", {})} for result in results]
        results.append(_REFUSAL)
        if candidate.is_run:
            candidate.add_check(
                "its expect", {"type": "tool_input", "tool": name, "value": expected}
            )
            candidate.lose("the score of 0 for breaking a mock's expect, which fails a check here")
    candidate.fields.setdefault("mock_tools", {})[name] = described | {"results": results}
    candidate.lose_keys("a mock's", header, ("type", "error", "expect"))


def _cannot_be_canned(candidate: Candidate, file: _MockFile) -> None:
    if candidate.is_run:
        raise Unportable(_PLAYED)
    candidate.lose(f"the tools in {file.path}")


def _results(
    body: str, chosen: dict[str, str], file: _MockFile, reach: Reach
) -> Iterator[dict[str, Any]]:
    """The body with its fixtures in it: one result for each file that arguments could choose."""

    def filled(path: str) -> str:
        return _ARGUMENT.sub(lambda found: chosen.get(found[1], found[0]), path)

    def content(fixture: re.Match[str]) -> str:
        return file._replace(name=filled(fixture[1])).read(reach)

    open_paths = (path for path in map(filled, _FIXTURE.findall(body)) if _ARGUMENT.search(path))
    if path := next(open_paths, None):
        for choice in _choices(path, file, reach):
            yield from _results(body, chosen | choice, file, reach)
    else:
        when = {argument: [value] for argument, value in chosen.items()}
        yield ({"when": when} if when else {}) | {"result": _FIXTURE.sub(content, body)}


def _choices(path: str, file: _MockFile, reach: Reach) -> Iterator[dict[str, str]]:
    """The arguments that make this path name a file."""
    path = file._replace(name=path.removeprefix("./")).path
    parts = _ARGUMENT.split(path)
    pattern = re.compile("([^/]+)".join(map(re.escape, parts[::2])))
    for match in reach.matches(file.holder / _MOCKS, "*".join(parts[::2])):
        if found := pattern.fullmatch(match):
            yield dict(zip(parts[1::2], found.groups(), strict=True))


def _described(schemas: _MockFile | None, tool: str, reach: Reach) -> dict[str, Any]:
    saved = parse_json(schemas.read(reach), schemas.path) if schemas else []
    tools = saved.get("tools") if isinstance(saved, dict) else saved
    for each in (mapping(each, f"a tool in {_SCHEMAS}") for each in listed(tools)):
        if each.get("name") == tool:
            given = {
                "description": each.get("description"),
                "input_schema": each.get("inputSchema"),
            }
            return {key: value for key, value in given.items() if value}
    return {}


def _server_name(candidate: Candidate, file: _MockFile) -> str:
    """Claude Code puts a plugin's name before those of its own servers."""
    plugin, servers = _plugin_around(file.holder)
    if file.server in servers:
        return re.sub(r"[^\w-]", "_", f"plugin_{plugin}_{file.server}", flags=re.ASCII)
    # A suite that was copied out of its plugin may still say so in a grader.
    graders = json.dumps(candidate.fields.get("checks"))
    named = re.search(rf"{MCP_PREFIX}(plugin_[\w-]+?_{re.escape(file.server)})__", graders)
    return named[1] if named else file.server


def _plugin_around(folder: Path) -> tuple[str, set[str]]:
    """Its name, and those of the servers that it declares."""
    root = next((each for each in (folder, *folder.parents) if (each / PLUGIN).is_file()), None)
    if not root:
        return "", set()
    manifest = _object_in(root / PLUGIN)
    servers: set[str] = set()
    for source in (".mcp.json", *listed(manifest.get("mcpServers"))):
        declared = _object_in(root / source) if isinstance(source, str) else source
        declared = mapping(declared, "mcpServers")
        servers.update(mapping(declared.get("mcpServers", declared), "mcpServers"))
    return str(manifest.get("name") or root.name), servers


def _object_in(file: Path) -> dict[str, Any]:
    """Empty unless it is a JSON object: a plugin may also name an archive or an address."""
    with suppress(FileError, OSError, ValueError):
        if file.is_file() and isinstance(value := parse_json(read_text(file), str(file)), dict):
            return value
    return {}
