"""The folders of `claude plugin eval`: a case.yaml, a prompt.md with graders/*.md, or both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, absence_of, listed
from gitork.authoring.sources.references import read_beside
from gitork.authoring.sources.yaml_files import parse_yaml
from gitork.errors import FileError
from gitork.reading.frontmatter import split

CASE_FILES = ("case.yaml", "prompt.md")

_REPLY = "last_message"
_SKILL_TOOL = "Skill"  # a run invokes the skill itself, so only a trigger case sees this tool
_READ = ("schema_version", "name", "prompt", "expected_outcome", "graders", "execution", "context")
_LABELS = ("description", "tags")
_SETS_THE_SCENE = ("scaffold_script", "history_file", "add_dirs")
_GRADER_KEYS = {
    "llm": ("criteria", "focus"),
    "regex": ("pattern", "flags", "match", "target"),
    "file_exists": ("path", "exists"),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
}


def read_plugin_evals(folder: Path) -> list[Candidate]:
    cases = {file.parent for name in CASE_FILES for file in folder.rglob(name)}
    return [_candidate(case) for case in sorted(cases)]


def _candidate(folder: Path) -> Candidate:
    candidate = Candidate(folder, None)
    try:
        _fill(candidate, _settings(folder))
    except FileError as error:
        candidate.fault = error.message
    return candidate


def _settings(folder: Path) -> dict[str, Any]:
    """Both files' keys in one flat mapping, the graders with them."""
    written, prompt = (folder / name for name in CASE_FILES)
    settings: dict[str, Any] = {}
    if written.is_file():
        settings = _mapping(parse_yaml(read_beside(written, written.name), written), written)
        for section in ("execution", "context"):
            settings |= _mapping(settings.get(section), written)
    if prompt.is_file():
        header, body = _markdown(prompt, folder)
        settings |= header | ({"prompt": body} if body else {})
    graders = [_mapping(each, written) for each in listed(settings.get("graders"))]
    for file in sorted(folder.glob("graders/*.md")):
        header, body = _markdown(file, folder)
        key = "pattern" if header.get("type") == "regex" else "criteria"
        graders.append({key: body, **header} if body else header)
    return settings | {"graders": graders}


def _fill(candidate: Candidate, settings: Mapping[str, Any]) -> None:
    if needed := [key for key in _SETS_THE_SCENE if settings.get(key)]:
        candidate.fault = f"it needs its {needed[0]}; attach what it starts from under `files`"
        return
    candidate.fields["id"] = settings.get("name") or candidate.file.resolve().name
    candidate.fields["prompt"] = settings.get("prompt") or ""
    if settings.get("expected_outcome"):
        candidate.fields["expected_output"] = settings["expected_outcome"]
    candidate.fields |= {key: settings[key] for key in _LABELS if settings.get(key)}
    for grader in settings["graders"]:
        _add_grader(candidate, grader)
    candidate.lose_keys("the setting", settings, (*_READ, *_LABELS, *_SETS_THE_SCENE))


def _add_grader(candidate: Candidate, grader: Mapping[str, Any]) -> None:
    kind = str(grader.get("type"))
    name, before = f"the grader {kind}", len(candidate.losses)
    if kind == "llm" and grader.get("focus", _REPLY) == _REPLY and grader.get("criteria"):
        candidate.add("must", str(grader["criteria"]).strip())
    elif kind == "regex":
        _add_regex(candidate, name, grader)
    elif kind == "tool_used" and grader.get("tool") == _SKILL_TOOL:
        _add_trigger(candidate, name, grader)
    elif kind in ("file_exists", "tool_used"):
        check = {key: grader.get(key) for key in ("type", *_GRADER_KEYS[kind])}
        counts = {
            key: int(check[key] or 0) for key in ("min", "max") if str(check.get(key)).isdecimal()
        }
        candidate.add_check(name, check | counts)
    elif kind == "tool_order":
        _add_order(candidate, name, grader)
    else:
        candidate.lose(f"{name} on anything but the reply" if kind == "llm" else name)
    if len(candidate.losses) == before:
        unweighted = ["weight"] * (str(grader.get("weight")) in ("1", "1.0"))
        understood = ("type", "name", *_GRADER_KEYS[kind], *unweighted)
        candidate.lose_keys("a grader's", grader, understood)


def _add_trigger(candidate: Candidate, name: str, grader: Mapping[str, Any]) -> None:
    """Graders that disagree are about different skills, and a trigger case offers only one."""
    wanted = str(grader.get("max")) != "0"
    if wanted and str(grader.get("min")) == "0":
        candidate.lose(f"{name} that only limits the calls of the Skill tool")
    elif candidate.fields.setdefault("should_trigger", wanted) != wanted:
        candidate.fault = "it wants one skill used and another not; keep the grader for this skill"


def _add_regex(candidate: Candidate, name: str, grader: Mapping[str, Any]) -> None:
    match, flags = grader.get("match", "contains"), str(grader.get("flags") or "")
    target = grader.get("target", _REPLY)
    path = (
        target.get("path")
        if isinstance(target, Mapping) and target.get("source") == "file"
        else None
    )
    if target != _REPLY and not path:
        candidate.lose(f"{name} on anything but the reply or a file")
    elif match not in ("contains", "not_contains"):
        candidate.lose(f"{name} that counts matches")
    else:
        pattern = str(grader.get("pattern") or "")
        if pattern and match == "not_contains":
            pattern = absence_of(pattern)
        inline = "".join(f"(?{flag})" for flag in "ms" if flag in flags)
        check = {
            "type": "regex",
            "value": pattern and inline + pattern,
            "ignore_case": "i" in flags,
        }
        in_file = {"type": "file_contains", "path": path, "regex": True} if path else {}
        candidate.add_check(name, check | in_file)


def _add_order(candidate: Candidate, name: str, grader: Mapping[str, Any]) -> None:
    ends = [grader.get(end) for end in ("before", "after")]
    tools = [end.get("tool") if isinstance(end, Mapping) and len(end) == 1 else end for end in ends]
    if _SKILL_TOOL in tools or not all(isinstance(tool, str) for tool in tools):
        candidate.lose(f"{name} on the Skill tool or on a tool's input")
    else:
        candidate.add_check(name, {"type": "tool_order", "before": tools[0], "after": tools[1]})


def _markdown(file: Path, folder: Path) -> tuple[dict[str, Any], str]:
    text = read_beside(folder / CASE_FILES[0], str(file.relative_to(folder))).strip()
    header = split(text, str(file))
    settings = parse_yaml(header.source, file, header.first_line)
    return _mapping(settings, file), text[header.body_start :].strip()


def _mapping(value: object, file: Path) -> dict[str, Any]:
    if value is not None and not isinstance(value, dict):
        raise FileError(str(file), None, f"{str(value)[:40]!r} should be keys with values")
    return dict(value or {})
