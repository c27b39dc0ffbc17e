"""The parts of a record's text: its frontmatter, title, labelled values and sections."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

from gitork.protocols.forms import field_key, without_comments
from gitork.protocols.language import language_of_words
from gitork.reading.markdown import Section, prose, sections
from gitork.translation import Language

Span = tuple[int, int]

_ALIASES = {
    "DECISIONOUTCOME": "DECISION",
    "決定": "DECISION",
    "ステータス": "STATUS",
    "状態": "STATUS",
    "日付": "DATE",
}
# What ADR templates call our fields. In a DEC record, such a heading is a field of its own.
_ADR_NAMES = {
    "TITLE": "タイトル|題名",
    "STATUS": "STATE|CURRENTSTATUS|DECISIONSTATUS|状况|状态",
    "DATE": "DECISIONDATE|DATEDECIDED|(DATE)?CREATED|決定日|作成日",
    "DECIDEDBY": "DECIDERS?|DECISIONMAKERS?|決定者|意思決定者",
    "PROJECT": "プロジェクト",
    "QUESTION": "論点",
    "ASSUMPTIONS": "前提(条件)?",
    "REVERSIBILITY": "可逆性",
    "REVISITTRIGGER": "見直しの条件",
    "AUTHOR": "AUTHORS|作成者|著者",
    "CONTEXT": "CONTEXT.*|BACKGROUND|PROBLEM(STATEMENT)?|背景.*|コンテキスト.*|文脈|状況",
    "OPTIONS": "(CONSIDERED)?(OPTIONS|ALTERNATIVES)(CONSIDERED)?|(検討した)?(選択肢|代替案)",
    "DECISION": "DECISIONS|決定(事項|内容|結果)",
    "WHY": "RATIONALE|JUSTIFICATION|(決定)?(理由|根拠)",
    "TRADEOFF": "(NEGATIVE)?CONSEQUENCES|TRADEOFFS|IMPLICATIONS|結果|影響"
    "|結果と影響|帰結|トレードオフ",
    "RELATED": "LINKS|MOREINFORMATION|RELATED.*|REFERENCES|関連.*|リンク|参考.*",
    "METADATA": "メタ(情報|データ)|基本情報",
}
_MAIN_FIELDS = ("STATUS", "CONTEXT", "DECISION")

# `reading.frontmatter` would load YAML in every commit hook, and take a record's sections for
# frontmatter where rules of `---` stand above and below them.
_FRONTMATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(?P<keys>(?:(?!## ).*\n)*?)---[ \t]*(?:\r?\n|\Z)")
_UNDERLINED = re.compile(r"^\ufeff?(\w.*?)[ \t]*\r?\n(={3,}|-{3,})[ \t]*\r?$\n?", re.MULTILINE)
# At the start of a line, or after another label on it.
_LABEL = re.compile(
    r"(?:^\ufeff?[-*+> \t]*|(?<=\S)[ \t]++(?:[|·•][ \t]+|(?=\*\*)))[*_]*"
    r"(?P<name>[^\W\d_][\w -]{0,24}?)[*_]*[ \t]*[:：](?!//)(?:\*\*|__|\*(?=\s))?[ \t\u3000]*",
    re.MULTILINE,
)
_AFTER_VALUE = re.compile(r"(?:<!--.*-->|<br ?/?>|\\)\Z")
_GOES_ON = re.compile(r"(?:\A[>|]?-?|\bby|,)\s*\Z")
_CELL = re.compile(r"(?<=\|)[ \t]*+((?:[ \t]*+(?:\\.|[^|\\\s]|\u3000))*+)[ \t]*+(?=\|)")
TABLE_RULE = re.compile(r"\|[-:| \t]*-[-:| \t]*\r?$")


class Label(NamedTuple):
    """A named value above a record's sections: `Status: Accepted`, or a cell of a table."""

    name: str
    start: int  # of the value, without its quotes
    end: int
    lines: Span | None  # those that it has to itself

    @property
    def key(self) -> str:
        return adr_key(self.name)


def key_of(heading: str) -> str:
    return _ALIASES.get(key := field_key(heading), key)


@lru_cache(maxsize=1024)
def adr_key(heading: str) -> str:
    """The field that an ADR's heading or label stands for."""
    key = key_of(without_comments(heading))
    return next((name for name, theirs in _ADR_NAMES.items() if re.fullmatch(theirs, key)), key)


class Outline:
    """Where the parts of a record lie. The numbers are offsets in its text."""

    def __init__(self, text: str, *, is_own: bool = False) -> None:
        """The fields of our own records are level-2 headings. An ADR's may be any."""
        self.text = text
        matter = _FRONTMATTER.match(text)
        self.frontmatter: Span | None = matter.span("keys") if matter else None
        self.body_start = matter.end() if matter else 0
        # A comment in the frontmatter is no heading.
        self._body = re.sub(r"[^\n]", " ", text[: self.body_start]) + text[self.body_start :]
        self.level, found = 2, list(sections(self._body, deepest=2))
        if not is_own and not any(each.level == 2 for each in found[1:]):
            found = self._other_headings(found)
        self.title = next((each for each in found if each.level == 1), None)
        if not (self.title or is_own) and found and re.match(r"ADR\W?\d|\d+\.", found[0].title):
            self.title = None if adr_key(found[0].title) in _MAIN_FIELDS else found[0]
        self.sections = [
            each for each in found if each.level == self.level and each is not self.title
        ]
        head = self.sections
        if head and adr_key(head[0].title) == "METADATA":
            head = head[1:]
        self.head_end = head[0].start if head else len(text)

    def _other_headings(self, found: list[Section]) -> list[Section]:
        """Sets `level`, the depth of the fields' headings, and returns those down to it."""
        if found and found[0].level == 2 and adr_key(found[0].title) in _MAIN_FIELDS:
            return found
        for each in sections(self._body):
            if adr_key(each.title) in _MAIN_FIELDS and each not in found[:1]:
                self.level = each.level
                return list(sections(self._body, deepest=each.level))
        if any(each.level == 2 for each in found):
            return found
        lines = list(_UNDERLINED.finditer(prose(self._body)))
        ends = [*(each.start() for each in lines[1:]), len(self._body)]
        return found + [
            Section(1 if each[2][0] == "=" else 2, each[1], each.start(), each.end(), end)
            for each, end in zip(lines, ends, strict=False)
        ]

    @property
    def language(self) -> Language:
        """That of most of its headings."""
        languages = [language_of_words(each.title) for each in self.sections]
        return "ja" if languages.count("ja") > languages.count("en") else "en"

    def is_in_frontmatter(self, position: int) -> bool:
        return position < self.body_start

    @cached_property
    def labels(self) -> list[Label]:
        head = prose(self.text[: self.head_end])
        lines = list(re.finditer(r".*\n|.+", head))
        labels = list(self._in_tables(lines))
        for number, line in enumerate(lines):
            if _LABEL.match(line[0]) and not (self.title and line.start() == self.title.start):
                labels += self._in_line(line, lines[number + 1 :])
        return sorted(labels, key=lambda label: label.start)

    def _in_line(self, line: re.Match[str], later: list[re.Match[str]]) -> Iterator[Label]:
        in_yaml = self.is_in_frontmatter(line.start())
        found = list(_LABEL.finditer(line.string, *line.span()))[: 1 if in_yaml else None]
        for label, following in pairwise(found):
            yield Label(label["name"], *self._value(label.end(), following.start()), None)
        start, end = found[-1].end(), line.end()
        for more in later:
            is_item = bool(re.match(r"\s*[-*+] ", more[0]))
            is_open = bool(_GOES_ON.search(self.text[start:end]))
            if is_item:
                belongs = in_yaml or (
                    not self.text[start : line.end()].strip() and more[0][0] == " "
                )
            else:
                belongs = (is_open or more[0][0] in " \t") and not re.match(r"#|\||---", more[0])
            if not (belongs and more[0].strip()) or (_LABEL.match(more[0]) and not is_item):
                break
            end = more.end()
        lines = (line.start(), end) if len(found) == 1 else None
        yield Label(found[-1]["name"], *self._value(start, end), lines)

    def _value(self, start: int, end: int) -> Span:
        value = self.text[start:end]
        if self.is_in_frontmatter(start):
            if quoted := re.match(r"(?s)\"((?:\\.|[^\"\\])*)\"|'((?:''|[^'])*)'", value):
                return start + 1, start + quoted.end() - 1
            value = re.sub(r"(^|\s)#.*\Z", "", value.rstrip())
        value = _AFTER_VALUE.sub("", value.rstrip()).rstrip()
        if value.count("**") % 2:  # the whole line is bold
            value = value.removesuffix("**")
        return start, start + len(value)

    def _in_tables(self, lines: list[re.Match[str]]) -> Iterator[Label]:
        """A table has either a row for each name, or a column."""
        rows = [
            (line, list(_CELL.finditer(line.string, *line.span())))
            for line in lines
            if line[0].startswith("|") and not TABLE_RULE.match(line[0])
        ]
        names = [cell[1].strip("*_:： ") for cell in rows[0][1]] if rows else []
        if len(rows) == 2 and len({"STATUS", "DATE", "DECIDEDBY"} & set(map(adr_key, names))) > 1:
            for name, cell in zip(names, rows[1][1], strict=False):
                yield Label(name, *cell.span(1), None)
            return
        for line, cells in rows:
            if len(cells) == 2:
                yield Label(cells[0][1].strip("*_:： "), *cells[1].span(1), line.span())
