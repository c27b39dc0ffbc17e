"""A configuration's prompt templates, and what each asks once it is rendered."""

import csv
import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Unportable, listed, mapping
from gitork.authoring.sources.promptfoo.files import DATA, SCHEME, Files, is_code, is_reference
from gitork.authoring.sources.promptfoo.javascript import loaded, stringified
from gitork.authoring.sources.yaml_files import has_text_cut_short, parse_yaml
from gitork.errors import OrkError

_BARE_PATH = re.compile(
    r"[^\s{]+(\.(txt|md|j2|jsonl?|ya?ml|csv|[cm]?[jt]s|py|rb|sh)(:[\w.]+)?|/\*+(\.\*)?)"
)
_SERVICE = re.compile(r"(portkey|langfuse|helicone)://")
_SEPARATOR = re.compile(r"^[^\S\n]*---[^\S\n]*$", re.MULTILINE)


@dataclass(frozen=True)
class Prompt:
    """One template, or the reason that it cannot be had."""

    template: str = ""
    names: tuple[str, ...] = ()  # by which a test's `prompts` can pick it
    settings: tuple[str, ...] = ()  # the keys of its `config`, which are for the provider
    is_cut_short: bool = False  # by a YAML comment
    fault: str | None = None

    def is_picked_by(self, choice: str) -> bool:
        start = choice[:-1] if choice.endswith("*") else f"{choice}:"
        return any(name == choice or name.startswith(start) for name in self.names)


def read_prompts(written: Any, files: Files) -> list[Prompt]:
    if isinstance(written, Mapping):
        written = [{"raw": raw, "label": label} for raw, label in written.items()]
    prompts = []
    for item in listed(written):
        entry = item if isinstance(item, Mapping) else {"raw": item}
        raw = entry.get("raw") or entry.get("id")
        names = tuple(str(entry[key]) for key in ("label", "id") if entry.get(key))
        try:
            settings = tuple(mapping(entry.get("config"), "its config"))
            for text, label in _templates(raw, files):
                is_cut_short = text == raw and has_text_cut_short(raw)  # a path is no prose
                prompts.append(Prompt(text, names or (label,), settings, is_cut_short))
        except OrkError as error:
            prompts.append(Prompt(names=names, fault=f"its prompt: {error.message}"))
    return prompts


def request_in(rendered: str) -> str:
    """What the user says. promptfoo sends a list of messages, in JSON or YAML, as a chat."""
    messages = None
    if rendered.lstrip().startswith("- role:"):
        messages = parse_yaml(rendered, Path("the chat"))
    elif re.match(r'\s*\[\s*\{.*"role"', rendered, re.DOTALL):
        try:
            messages = json.loads(rendered)
        except (ValueError, RecursionError):
            raise Unportable("it is a chat whose JSON is broken") from None
    if not messages or not all(isinstance(each, dict) and "role" in each for each in messages):
        return rendered
    roles = [message["role"] for message in messages]
    if roles in (["system", "user"], ["developer", "user"]):
        raise Unportable("it has a system message; move that into the skill, and out of the chat")
    if roles != ["user"]:
        raise Unportable("it is a chat of several turns, and a case is one request")
    content = messages[0].get("content")
    if isinstance(content, list) and len(content) == 1 and isinstance(content[0], dict):
        content = content[0].get("text")
    if not isinstance(content, str):
        raise Unportable("its message is not plain text")
    return str(content)


def _templates(raw: object, files: Files) -> Iterator[tuple[str, str]]:
    """Each with the label that promptfoo gives it."""
    if not isinstance(raw, str):
        raise Unportable("it should be a text, or name a file")
    if _SERVICE.match(raw):
        raise Unportable(f"{raw} is kept by a service")
    if raw.startswith("exec:"):
        raise Unportable(f"{raw} is code")
    if not _is_a_path(raw, files):
        yield str(raw), str(raw)
        return
    if is_code(raw):
        raise Unportable(f"{raw.removeprefix(SCHEME)} is code")
    for reference in files.matches(raw):
        name = files.relative(reference)
        if not (templates := [each for each in _in_file(reference, files) if each.strip()]):
            raise Unportable(f"{name} is empty")
        yield from ((template, f"{name}: {template}") for template in templates)


def _is_a_path(raw: str, files: Files) -> bool:
    """Without `file://`, a prompt is a path if it looks like one, or if there is such a file."""
    if is_reference(raw) or _BARE_PATH.fullmatch(raw):
        return True
    if "\n" in raw or "{" in raw:
        return False
    try:
        return any(Path(each.removeprefix(SCHEME)).is_file() for each in files.matches(raw))
    except (OrkError, OSError):
        return False


def _in_file(reference: str, files: Files) -> list[str]:
    text, suffix = files.text(reference), Path(reference).suffix
    if suffix == ".txt":
        return [part.strip() for part in _SEPARATOR.split(text)]
    if suffix in (".md", ".j2"):
        return [text]
    if suffix == ".jsonl":
        return text.split("\n")
    if suffix == ".csv":
        return _in_sheet(text)
    if suffix not in DATA:
        raise Unportable(f"promptfoo reads no template from a file like {Path(reference).name}")
    try:
        document = files.content(reference)
    except OrkError:
        return [text]  # it may be JSON or YAML only once it is rendered
    return [stringified(loaded(files.written_out(document, document, with_files=True)))]


def _in_sheet(text: str) -> list[str]:
    if "," in text:
        with suppress(csv.Error):
            rows = csv.DictReader(io.StringIO(text), skipinitialspace=True, strict=True)
            return [(row.get("prompt") or "").strip() for row in rows]
        raise Unportable("its sheet's quotes do not pair up")
    lines = [line for line in text.split("\n") if line.strip()]
    return lines[1:] if lines and lines[0].strip().lower() == "prompt" else lines
