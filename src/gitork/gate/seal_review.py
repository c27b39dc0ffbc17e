"""What would make a seal worthless or misleading, found before it is written."""

from gitork.backends.declarations import SHELL
from gitork.backends.protocol import Export
from gitork.bakeoff.permissions import tool_warnings
from gitork.cases.case_set import CaseSet
from gitork.cases.leaks import copy_of_holdout, find_leak, source_of
from gitork.errors import FileError
from gitork.gate.seal_options import export_under
from gitork.ledger.records import Record
from gitork.skills.layout import EVALS, Skill
from gitork.skills.seal import Seal
from gitork.skills.state import SkillState
from gitork.skills.versions import version_content
from gitork.text import shell_word, some


def review_grading(holdout: CaseSet, skill: Skill) -> list[str]:
    """Refuses a blocker that could never block, and warns of what will have no effect."""
    warnings = []
    if holdout.seal.rubric_file:
        used = {name for case in holdout.cases for name in holdout.rubric.dimensions_for(case)}
        for idle in (each for each in holdout.rubric.dimensions if each.name not in used):
            problem = f"no case is graded on {idle.name}"
            if idle.min_blocker is not None:
                fix = "give a case `must` or `expected_output`, or remove the dimension"
                path = skill.file(holdout.seal.rubric_file)
                raise FileError(path, None, f"{problem}, so its min_blocker cannot block", fix)
            warnings.append(problem)
        named = {name for case in holdout.cases for name in case.dimensions}
        if unknown := sorted(named - holdout.rubric.weights.keys()):
            warnings.append(
                f"cases name dimensions that the rubric lacks: {some(unknown)}. "
                "Each is graded on the others that it names."
            )
        parts = (holdout.rubric, *holdout.rubric.dimensions)
        if unused := sorted({key for part in parts for key in part.model_extra or ()}):
            warnings.append(
                f"grading ignores these keys of the rubric: {some(unused)}. "
                "The floors are --min-pass and each dimension's min_blocker."
            )
    warnings += tool_warnings(holdout)
    if holdout.unused_keys:
        warnings.append(f"grading ignores these keys: {some(sorted(holdout.unused_keys))}")
    return warnings


def review_exposure(state: SkillState, holdout: CaseSet, record: Record) -> list[str]:
    """What the champion and the context already hold, no bake-off will call a leak."""
    skill = state.skill
    exported = export_under(state, holdout.seal, version_content(state.repo, record))
    if copy := copy_of_holdout(holdout, exported) or source_of(holdout, exported):
        problem = "is a copy of the holdout that every run could read"
        raise FileError(copy, None, problem, f"delete it or move it under {EVALS}/, and commit")
    leak = find_leak(holdout, exported.files)
    warnings = [f"{leak.path} already holds a passage of case {leak.case_id}"] if leak else []
    return warnings + _review_scripts(skill, holdout.seal, exported)


def _review_scripts(skill: Skill, seal: Seal, exported: Export) -> list[str]:
    """A seal takes a shell only for the scripts that the skill's text names."""
    has_scripts = any(
        file.path.startswith(f"{exported.folder}/scripts/") for file in exported.files
    )
    if has_scripts and seal.gives_declared and SHELL not in seal.tools:
        tools = ",".join(sorted([*seal.tools, SHELL]))
        sealing = f"git ork seal {shell_word(skill.name)} --tools {tools} -m REASON"
        return [f"an agent cannot run the skill's scripts/; to give it a shell, run `{sealing}`"]
    return []
