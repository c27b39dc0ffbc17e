"""Markdown forms: a fixed heading for each field, with its value below."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from gitork.errors import OrkError
from gitork.files import read_text
from gitork.reading.markdown import Section, as_section_body, sections
from gitork.translation import Language, tr

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
_INLINE_LABEL = re.compile(r"[^(（:：\n]*(?:[(（].*?[)）])?[:：][ \t\u3000]*")
_LIST_MARK = re.compile(r"(?:[-*+>・]|\d+[.)](?!\d)|\[[ x]?\]|\s)*")
_STAND_IN = re.compile(
    r"<[^<>]*>|\([^()]*\)|\{\{.*\}\}|\[[^\[\]]*\]|(todo|tbd|未定|未記入)\W*|[\W_]*"
)


def template(name: str, language: Language) -> str:
    return read_text(Path(__file__).parent / "templates" / language / name)


@lru_cache(maxsize=1024)
def field_key(heading: str) -> str:
    """The field that a heading names.

    `Trade-off`, `3. TRADE_OFF:` and `TRADE-OFF(what we give up)` are one field.
    """
    name = re.split(r"[(:/]", unicodedata.normalize("NFKC", heading))[0]
    return re.sub(r"^\d+|[\W_]", "", name.strip("*_ ")).upper()


def value_start(text: str, section: Section) -> int:
    """Where a section's value starts. `## STATUS: DONE` has it on the heading's line."""
    inline = _INLINE_LABEL.match(text, section.start, section.body_start)
    return inline.end() if inline else section.body_start


def without_comments(text: str) -> str:
    """The text without its HTML comments.

    Keeps the first line's indentation, which may be what makes it a code block.
    """
    return re.sub(r"\A\s*\n", "", _COMMENT.sub("", text) if "<!--" in text else text).rstrip()


def is_unfilled(value: str, templates: Iterable[str] = ()) -> bool:
    """Whether a value is empty, a stand-in such as TODO, or only a template's own lines."""
    boilerplate = {line for text in templates for line in _bare_lines(text)}
    lines = _bare_lines(without_comments(value))
    return all(line in boilerplate or _STAND_IN.fullmatch(line) for line in lines)


def _bare_lines(text: str) -> Iterable[str]:
    lines = unicodedata.normalize("NFKC", text).casefold().splitlines()
    return (_LIST_MARK.sub("", line, count=1).strip() for line in lines)


def filled(form: str, values: Mapping[str, str]) -> str:
    """The form with these fields' text replaced. A field that it lacks is added at the end."""
    left = {field_key(name): name for name in values}
    parts, position = [], 0
    for section in sections(form, deepest=2):
        if section.level == 2 and (name := left.pop(field_key(section.title), None)):
            parts += [form[position : section.body_start].rstrip("\n"), _body(values[name])]
            position = section.end
    parts.append(form[position:])
    added = "".join(f"## {name}{_body(values[name])}" for name in left.values())
    return ("".join(parts).rstrip("\n") + "\n\n" + added).strip("\n") + "\n"


def _body(value: str) -> str:
    return f"\n{as_section_body(value)}\n\n" if value else "\n\n"


def assigned(assignments: Iterable[str], names: Sequence[str]) -> dict[str, str]:
    """Reads `FIELD=TEXT` words. A field that is given again gains a line."""
    known, values = {field_key(name): name for name in names}, dict[str, str]()
    for assignment in assignments:
        given, equals, text = assignment.partition("=")
        if not equals:
            raise OrkError(
                tr("--set {assignment} has no =", assignment=assignment),
                tr("write --set FIELD=TEXT"),
            )
        if not (name := known.get(field_key(given))):
            near = difflib.get_close_matches(given.upper(), names, 1)
            fix = (
                tr("did you mean {name}?", name=near[0])
                if near
                else tr("the fields are {names}", names=", ".join(names))
            )
            raise OrkError(tr("there is no field {name} to set", name=given), fix)
        values[name] = f"{values.get(name, '')}\n{text.strip()}".lstrip("\n")
    return values
