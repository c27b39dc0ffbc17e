"""The folders of `claude plugin eval`: a case.yaml, a prompt.md with graders/*.md, or both."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gitork.authoring.candidate import Candidate, listed, mapping
from gitork.authoring.sources.plugin_files import markdown_in
from gitork.authoring.sources.plugin_graders import add_grader
from gitork.authoring.sources.plugin_history import add_history
from gitork.authoring.sources.plugin_mocks import add_mocks
from gitork.authoring.sources.references import Reach
from gitork.authoring.sources.yaml_files import CUT_SHORT, has_text_cut_short, parse_yaml

CASE_FILES = ("case.yaml", "prompt.md")

_READ = (
    "schema_version",
    "name",
    "prompt",
    "graders",
    "execution",
    "context",
    "add_dirs",
    "history_file",
)
_LABELS = ("description", "tags", "expected_outcome")  # for people; no grader sees them
_SETS_THE_SCENE = {
    "scaffold_script": "attach what it starts from under `files`",
    "append_system_prompt": "move that into the prompt or the skill",
    "env": "a run gets no variables from its case",
}


def read_plugin_evals(folder: Path, skill_name: str, reach: Reach) -> list[Candidate]:
    found = []
    for case in sorted({file.parent for name in CASE_FILES for file in folder.rglob(name)}):
        found.append(candidate := Candidate(case, None))
        with candidate.reading():
            settings = _settings(case, reach)
            _fill(candidate, settings, skill_name)
            add_mocks(candidate, folder, reach)
            if path := str(settings.get("history_file") or ""):
                with candidate.reading("its history_file"):
                    add_history(candidate, reach.read(case / CASE_FILES[0], path), path)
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
        source = Path(candidate.file.name, str(folder)).as_posix()  # "." has no name
        candidate.add("files", {"from": source, "to": str(folder)})
    for grader in settings["graders"]:
        add_grader(candidate, grader, skill_name)
    if candidate.fields.get("should_trigger") is False and candidate.is_run:
        candidate.leave_out("its other graders are for a run without the skill, and runs load it")
    if has_text_cut_short([settings.get("prompt"), settings["graders"]]):
        candidate.lose(CUT_SHORT)
    candidate.lose_keys("the setting", settings, (*_READ, *_LABELS, *_SETS_THE_SCENE))


def _markdown(file: Path, folder: Path, reach: Reach) -> tuple[dict[str, Any], str]:
    return markdown_in(reach.read(folder / CASE_FILES[0], str(file.relative_to(folder))), file)
