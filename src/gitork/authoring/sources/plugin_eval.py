"""The folders of `claude plugin eval`: a case.yaml, a prompt.md with graders/*.md, or both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed, mapping
from gitork.authoring.sources.plugin_graders import add_grader
from gitork.authoring.sources.references import Reach
from gitork.authoring.sources.yaml_files import parse_yaml
from gitork.reading.frontmatter import split
from gitork.skills.layout import EVALS

CASE_FILES = ("case.yaml", "prompt.md")

_READ = ("schema_version", "name", "prompt", "graders", "execution", "context", "add_dirs")
_LABELS = ("description", "tags", "expected_outcome")  # for people; no grader sees them
_ATTACH = "attach what it starts from under `files`"
_SETS_THE_SCENE = {
    "scaffold_script": _ATTACH,
    "history_file": _ATTACH,
    "append_system_prompt": "move that into the prompt or the skill",
    "env": "a run gets no variables from its case",
}


def read_plugin_evals(folder: Path, skill_name: str, reach: Reach) -> list[Candidate]:
    found = []
    for case in sorted({file.parent for name in CASE_FILES for file in folder.rglob(name)}):
        found.append(candidate := Candidate(case, None))
        with candidate.reading():
            _fill(candidate, _settings(case, reach), skill_name)
            _require_no_mocks(candidate, folder)
    return found


def _settings(folder: Path, reach: Reach) -> dict[str, Any]:
    """Both files' keys in one flat mapping, the graders with them."""
    written, prompt = (folder / name for name in CASE_FILES)
    settings: dict[str, Any] = {}
    if written.is_file():
        settings |= mapping(parse_yaml(reach.read(written, written.name), written), written.name)
        for section in ("execution", "context"):
            settings |= mapping(settings.get(section), section)
    if prompt.is_file():
        header, body = _markdown(prompt, folder, reach)
        settings |= header
        if body:
            settings["prompt"] = body
    graders = [mapping(each, "a grader") for each in listed(settings.get("graders"))]
    for file in sorted(folder.glob("graders/*.md")):
        header, body = _markdown(file, folder, reach)
        if header:  # a file without one is a note
            key = "pattern" if header.get("type") == "regex" else "criteria"
            graders.append({key: body, **header} if body else header)
    return settings | {"graders": graders}


def _fill(candidate: Candidate, settings: Mapping[str, Any], skill_name: str) -> None:
    for key, advice in _SETS_THE_SCENE.items():
        if settings.get(key):
            candidate.leave_out(f"it needs its {key}; {advice}")
            return
    candidate.fields["id"] = settings.get("name") or candidate.file.resolve().name
    candidate.fields["prompt"] = settings.get("prompt") or ""
    candidate.fields |= {key: settings[key] for key in _LABELS if settings.get(key)}
    for folder in listed(settings.get("add_dirs")):
        candidate.add("files", {"from": f"{candidate.file.name}/{folder}", "to": str(folder)})
    for grader in settings["graders"]:
        add_grader(candidate, grader, skill_name)
    if candidate.fields.get("should_trigger") is False and _is_run(candidate):
        candidate.leave_out("its other graders are for a run without the skill, and runs load it")
    candidate.lose_keys("the setting", settings, (*_READ, *_LABELS, *_SETS_THE_SCENE))


def _require_no_mocks(candidate: Candidate, top: Path) -> None:
    """A case has its own mocks, and those of the folders above it, up to the suite's."""
    case, top = candidate.file.absolute(), top.absolute()
    suite = next((each for each in (top, *top.parents) if each.name == EVALS), top)
    if case == suite and suite.name != EVALS:
        suite = suite.parent
    folders = [each for each in (case, *case.parents) if each.is_relative_to(suite)]
    if any((each / "mocks").is_dir() for each in folders):
        if _is_run(candidate):
            candidate.leave_out("it runs against the tools in mocks/, which no runner has")
        else:
            candidate.lose("the tools in mocks/")


def _is_run(candidate: Candidate) -> bool:
    return "must" in candidate.fields or "checks" in candidate.fields


def _markdown(file: Path, folder: Path, reach: Reach) -> tuple[dict[str, Any], str]:
    text = reach.read(folder / CASE_FILES[0], str(file.relative_to(folder))).strip()
    header = split(text, str(file))
    settings = parse_yaml(header.source, file, header.first_line)
    return mapping(settings, f"the frontmatter of {file.name}"), text[header.body_start :].strip()
