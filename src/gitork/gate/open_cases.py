"""An open seal's holdout, which is a copy of the skill's practice cases."""

import json

from gitork.cases.case import read_cases
from gitork.cases.case_set import load_cases
from gitork.cases.practice import CaseList
from gitork.errors import FileError
from gitork.repo.objects import Tree
from gitork.skills.layout import HOLDOUT, PRACTICE
from gitork.skills.seal import Seal
from gitork.skills.state import SkillState
from gitork.text import decode, shell_word, some


def with_practice_cases(
    state: SkillState, working: Tree, seal: Seal, *, replacing: bool
) -> tuple[Tree, list[str]]:
    """The tree with new practice cases added to the holdout, and warnings of those left out.

    A case that was edited replaces its sealed copy only if `replacing`. None is ever dropped.
    """
    holdout_path, practice_path = state.skill.file(HOLDOUT), state.skill.file(PRACTICE)
    if (listed := working.read(practice_path)) is None:
        return working, []
    practice = CaseList.parse(listed, practice_path)
    read, faults = practice.read()
    load_cases(state.repo, working, state.skill, seal, read, practice_path)  # to name its own lines

    data = working.read(holdout_path) or b""
    held = {case.id: case for case in read_cases(data, holdout_path).cases} if data else {}
    if not (held or read.cases):
        raise faults[0] if faults else FileError(practice_path, None, "has no cases")
    before = decode(data, holdout_path).removesuffix("\n").split("\n") if data else []
    lines, edited, items = list(before), [], practice.items_by_id()
    for case in read.cases:
        line = json.dumps(items[case.id], ensure_ascii=False)
        if not (sealed := held.get(case.id)):
            lines.append(line)
        elif (sealed.fingerprint, sealed.must) == (case.fingerprint, case.must):
            continue
        elif replacing:
            lines[sealed.line - 1] = line
        else:
            edited.append(case.id)

    warnings = [f"left out {fault.message}" for fault in faults]
    if edited:
        warnings.append(
            f"these cases stay as they were sealed: {some(edited)}. To take the edits to them, as "
            f"a waiver, run `git ork seal {shell_word(state.skill.name)} -m REASON`"
        )
    if lines == before:
        return working, warnings
    entry = working.objects.add_file("".join(f"{line}\n" for line in lines).encode())
    return working.edited({holdout_path: entry}), warnings
