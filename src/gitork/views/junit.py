"""Results as JUnit XML: a suite for each, and a test for each case."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from gitork.bakeoff.requirements import unmet_requirements
from gitork.bakeoff.transcripts import Transcript
from gitork.text import printable
from gitork.views.sheet import Sheet, case_cells, requirement_cells

_NO_CHARACTERS = re.compile("[\ufffe\uffff]")  # XML has no way to write these
_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_OF_TONE = {"bad": "failure", "open": "error"}


def junit(sheets: Iterable[Sheet]) -> str:
    root = Element("testsuites", name="gitork")
    for sheet in sheets:
        suite = SubElement(root, "testsuite", name=sheet.skill)
        name = "verdict" if sheet.is_ruling else "comparison"
        _test(suite, name, _OF_TONE.get(sheet.tone), f"{sheet.title}. {sheet.reason}".strip())
        for case in sheet.cases:
            _test(suite, f"case {case.id}", *_outcome(sheet, case))
        for number, fault in enumerate(sheet.skipped, 1):
            _test(suite, f"skipped case {number}", "skipped", fault)
        _count(suite)
    _count(root)
    indent(root)
    text = _NO_CHARACTERS.sub("\ufffd", printable(tostring(root, encoding="unicode")))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _outcome(sheet: Sheet, case: Transcript) -> tuple[str | None, str]:
    """A lower score fails only where the whole did, or noise alone would turn CI red."""
    if case.gain is None:
        return ("error", case.failure) if case.failure else ("skipped", "not run")
    _, old, new, gain = case_cells(case)
    lines = [f"{old} -> {new} ({gain})"]
    for _, title, a, b, why in map(requirement_cells, unmet_requirements([case])):
        lines.append(f"requirement {title}: met {a} -> {b}. {why}".strip())
    return "failure" if case.gain < 0 and sheet.tone == "bad" else None, "\n".join(lines)


def _test(suite: Element, name: str, outcome: str | None, message: str) -> None:
    test = SubElement(suite, "testcase", classname=suite.attrib["name"], name=name)
    if outcome:
        SubElement(test, outcome, message=message)
    else:
        SubElement(test, "system-out").text = message


def _count(element: Element) -> None:
    element.set("tests", str(len(element.findall(".//testcase"))))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(len(element.findall(f".//{tag}"))))
