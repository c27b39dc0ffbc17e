"""The graders of `claude plugin eval`, as checks, requirements and trigger cases."""

import re
from collections.abc import Mapping
from typing import Any

from gitork.authoring.candidate import Candidate, Unportable
from gitork.authoring.sources.patterns import from_javascript
from gitork.backends.protocol import Reply, Task, ToolCall
from gitork.cases.checks import Check

_REPLY = "last_message"
_SKILL_TOOL = "Skill"  # a run invokes the skill itself, so only a trigger case sees this tool
_KEYS = {
    "llm": ("criteria", "focus"),
    "regex": ("pattern", "flags", "match", "target"),
    "file_exists": ("path", "exists"),
    "tool_used": ("tool", "input_match", "min", "max"),
    "tool_order": ("before", "after"),
}
# In a check `*` crosses folders, so a glob means the same only where any depth will do.
_SAME_GLOB = re.compile(r"[^*?]*(\*\*/[^/]*|\*\*)?")


def add_grader(candidate: Candidate, grader: Mapping[str, Any], skill_name: str) -> None:
    kind = str(grader.get("type"))
    name = f"the grader {kind}"
    if kind not in _KEYS:
        candidate.leave_out(f"gitork has no check like {name}")
        return
    with candidate.reading(name):
        if kind == "llm":
            _add_requirement(candidate, grader)
        elif kind == "tool_used" and grader.get("tool") == _SKILL_TOOL:
            _add_trigger(candidate, grader, skill_name)
        else:
            candidate.add_check(name, _CHECKS[kind](grader))
    # The body of a grader that has no use for one is a comment.
    understood = ["type", "name", "arm", "criteria", *_KEYS[kind]]
    if str(grader.get("weight")) in ("1", "1.0"):
        understood.append("weight")
    candidate.lose_keys("a grader's", grader, understood)


def _add_requirement(candidate: Candidate, grader: Mapping[str, Any]) -> None:
    focus = grader.get("focus", _REPLY)
    if focus not in (_REPLY, "mock_calls", "trace"):
        raise Unportable("it judges something other than the reply or the tool calls")
    if not (criteria := str(grader.get("criteria") or "").strip()):
        raise Unportable("it has no criteria")
    candidate.add("must", criteria)
    if focus != _REPLY:
        candidate.fields["judge_sees_tools"] = True
    if focus == "trace":
        candidate.lose("the judge's sight of what tools gave back, mocks aside")


def _add_trigger(candidate: Candidate, grader: Mapping[str, Any], skill_name: str) -> None:
    """A trigger case offers one skill, and asks only whether it is chosen."""
    check = _tool_used(grader)
    is_wanted = check.get("max") != 0
    if not _names_the_skill(str(check.get("input_match", "")), skill_name):
        if is_wanted:
            raise Unportable(f"it is about another skill than {skill_name}, or about arguments")
        candidate.lose("a grader that forbids another skill, which no run is offered")
    elif is_wanted and (check.get("min", 1) != 1 or "max" in check):
        raise Unportable("it counts the calls of the Skill tool")
    elif is_wanted and "|" in str(grader.get("input_match") or ""):
        raise Unportable("it accepts any of several skills")
    elif candidate.fields.setdefault("should_trigger", is_wanted) != is_wanted:
        raise Unportable("one wants the skill used, and another does not")


def _names_the_skill(pattern: str, skill_name: str) -> bool:
    """By itself, or as part of any plugin that the pattern names."""
    if not pattern:
        return True
    plugins = {"plugin", *re.findall(r"([\w.-]+)\)?:", pattern.replace("\\", ""))}
    names = [skill_name, *(f"{plugin}:{skill_name}" for plugin in plugins)]
    calls = tuple(ToolCall.of(_SKILL_TOOL, {"skill": name}) for name in names)
    try:
        check = Check(type="tool_used", tool=_SKILL_TOOL, input_match=pattern)
    except ValueError:
        raise Unportable("its input_match is not a regular expression") from None
    return check.passes(Task(""), Reply("", "", tool_calls=calls))


def _tool_used(grader: Mapping[str, Any]) -> dict[str, object]:
    check: dict[str, object] = {"type": "tool_used", "tool": grader.get("tool")}
    if pattern := grader.get("input_match"):
        check["input_match"] = from_javascript(str(pattern))
    for key in ("min", "max"):
        if (count := grader.get(key)) is not None:
            check[key] = int(count) if re.fullmatch("[0-9]{1,9}", str(count)) else count
    return check


def _file_exists(grader: Mapping[str, Any]) -> dict[str, object]:
    if not _SAME_GLOB.fullmatch(path := str(grader.get("path") or "")):
        raise Unportable(f"a check's * crosses folders; write {path} with **/ if any depth will do")
    return {"type": "file_exists", "path": path, "exists": grader.get("exists")}


def _regex(grader: Mapping[str, Any]) -> dict[str, object]:
    match, flags = grader.get("match", "contains"), str(grader.get("flags") or "")
    if match not in ("contains", "not_contains", "count:0"):
        raise Unportable("it counts matches")
    if not (pattern := str(grader.get("pattern") or "")):
        raise Unportable("it has no pattern")
    value = from_javascript(pattern, flags, absent=match != "contains")
    check = {"type": "regex", "value": value, "ignore_case": "i" in flags}
    target = grader.get("target", _REPLY)
    if target == _REPLY:
        return check
    if not (isinstance(target, Mapping) and target.get("source") == "file"):
        advice = "; check calls with tool_used or tool_input" if target == "mock_calls" else ""
        raise Unportable(f"it looks at something other than the reply or a file{advice}")
    return check | {"type": "file_contains", "path": target.get("path"), "regex": True}


def _tool_order(grader: Mapping[str, Any]) -> dict[str, object]:
    ends = [grader.get(end) for end in ("before", "after")]
    tools = [end.get("tool") if isinstance(end, Mapping) and len(end) == 1 else end for end in ends]
    if _SKILL_TOOL in tools or not all(isinstance(tool, str) for tool in tools):
        raise Unportable("it is about the Skill tool or a tool's input")
    return {"type": "tool_order", "before": tools[0], "after": tools[1]}


_CHECKS = {
    "regex": _regex,
    "file_exists": _file_exists,
    "tool_used": _tool_used,
    "tool_order": _tool_order,
}
