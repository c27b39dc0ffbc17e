"""Where a record says that it supersedes another, or is superseded: in a list, or a sentence."""

import posixpath
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple
from urllib.parse import unquote

from gitork.protocols.decisions.dates import ANY_DATE, without_dates
from gitork.protocols.decisions.layout import format_id, id_of

# A status is always about its own record. A list of links mostly is, and other text seldom.
Place = Literal["status", "list", "text"]

MARKDOWN_LINK = (
    r"\[(?P<label>(?:\\.|[^\[\]\\\n]|\[[^\[\]\n]*\])*)\]\((?P<url>(?:[^()\n]|\([^()\n]*\))*)\)"
)
_RECORD = (
    rf"(?:{MARKDOWN_LINK}"
    r"|(?P<file>(?:[\w.-]{0,40}/){0,8}(?:(?:DEC|ADR)[-_]?)?\d{1,8}(?:[-_][\w.-]{0,250})?\.md"
    r"|(?:(?:DEC|ADR)[-_]?)?\d{1,8}(?:-\d\d-\d\d)?[-_](?!\d\d-)[^\W\d][\w-]{0,250})"
    r"|(?:(?P<prefix>DEC|ADR)s?[-_ ]?)?#?(?P<number>\d{1,6})(?!\d|-\d\d-))"
)
# A list ends at the first word that is no record, as in `none (but see DEC-0001)`.
_TARGET = re.compile(rf"(?:[\s,、;&/·\"'`*\[\]-]|and\b|と|\([^()]*\))*?{_RECORD}", re.IGNORECASE)
NAMES_A_RECORD = re.compile(r"(?:DEC|ADR)[-_ ]?\d|\]\([^()]*\d[^()]*\.md", re.IGNORECASE)
_REPLACED = "(?:置き?換え?|差し替え|上書き|廃止)"
_VERB = re.compile(
    r"(?<![a-z])(?:super[sc]ed(?:es|ing)|replaces|obsoletes"
    r"|(?P<backward>super[sc]eded|replaced|obsoleted)"
    rf"(?P<by>(?:[ _-]in[ _-]part| \w+ly| (?:on |in |\()?{ANY_DATE}\)?)*\**[\s_-]by)?)"
    r"(?![a-z])(?P<colon>[* \t]*:)?[*: \t]*"
    rf"|{_REPLACED}(?:(?P<successor>先)|元)\**:[* \t]*",
    re.IGNORECASE,
)
_IN_JAPANESE = re.compile(
    rf"{_RECORD}\s*(?:(?P<backward>によ(?:り|って)|で|に)|の?(?:一部)?を)\s*(?:一部|部分的に)?"
    # The verb ends its clause. `DEC-0001 を置き換える案は見送り` supersedes nothing.
    rf"(?:{_REPLACED}|supersede)(?:され|られ|す|し)?(?:る|た|ます|ました|済み?)?(?:ものである)?(?!\w)",
    re.IGNORECASE,
)
_BY_THIS = re.compile(
    rf"{_RECORD}[ (,:—–-]+(?:(?:is |now )*(?:super[sc]eded|replaced)"
    r" by this (?:ADR|decision|record)"
    rf"|(?:は ?)?(?:本|この) ?(?:ADR|決定) ?(?:によ(?:り|って)|で)"
    rf"{_REPLACED}(?:る|済み?)?)(?!\w|'s)",
    re.IGNORECASE,
)
_CLAUSE_START = r"[.!?](?=\s)|[;。(—–|,:]| - |\n\s*\n|\n\s*[-*+>] "
_PARTIAL = re.compile(
    r"(?<![a-z])(?:part(?:ial|ially|ly)|in[ _-]part|parts? of|largely|mostly)(?![a-z])|一部|部分",
    re.IGNORECASE,
)
_PART_AFTER = re.compile(r"['’]s\b|[\s(,*]*(?:§|sections?\b|only\b)", re.IGNORECASE)
_SCOPE_AFTER = re.compile(r"\s(?:for|where|regarding|with respect|as to)\b", re.IGNORECASE)
# `supersedes the decision in ADR-1` is about all of it, and `the naming rule of ADR-1` is not.
_BEFORE_TARGET = re.compile(
    r"(?P<whole>(?:(?:and \w+s|the|our|earlier|previous|original|decisions?|record|made|in|of|see)"
    r"\b[ ,]*)+)(?=[`*]*(?:\[|DEC|ADR))"
    r"|(?:[\w§'-]+ ){1,8}?(?:of|in|from) (?=[`*]*(?:\[|DEC|ADR))",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\b(?:not|never|nor|nothing|would|will|may|might|could|should|if|once|when|until|be)\b"
    r"|n't|\[ ]"
)
_HEDGE_AFTER = re.compile(r",? (?:in spirit|if|once|when|unless)\b", re.IGNORECASE)
_ITSELF = re.compile(r"\bthis\b(?! \w+ (?:of|in|from)\b)")
_MOST_STATEMENTS = 200  # each is read with its line, so more could take minutes
_SAYS_NO_SUBJECT = re.compile(
    r"\b(?:this|it|adr|decision|record|document|is|was|has|been|now|later|then|since|and|but|also"
    r"|hereby|therefore|\w+ly|in|on|as|of|part|status|accepted|approved|active|deprecated|obsolete"
    r"|rejected|amends|extends|revises)\b|\[x]|[\W\d_]"
)


class Link(NamedTuple):
    """One record's mention of another that it supersedes, or that supersedes it."""

    id: str
    path: str | None  # as written; it tells apart two records with one number
    backward: bool  # names the successor
    partial: bool  # the older record stays in force


class Claim(NamedTuple):
    """One statement of supersession. `Partly superseded` is one that names no record."""

    backward: bool
    partial: bool
    targets: list[tuple[str, str | None]]  # ids, with paths


def links_in(text: str, usual_prefix: str, place: Place = "list") -> list[Link]:
    """The links in a part of a record. A bare number gets the `usual_prefix`."""
    return [
        Link(found, path, claim.backward, claim.partial)
        for claim in claims_in(text, usual_prefix, place)
        for found, path in claim.targets
    ]


def claims_in(text: str, usual_prefix: str, place: Place) -> Iterator[Claim]:
    text = re.sub(r"~~.*?~~", "", unicodedata.normalize("NFKC", text).replace("\r", ""))
    if not re.search(r"super[sc]ed|replace|obsolet|[換替書廃]", text.lower()):
        return
    # A link's label is another record's title, whose words say nothing about this one.
    own_words = re.sub(MARKDOWN_LINK, _masked, text)
    verbs = list(islice(_VERB.finditer(own_words), _MOST_STATEMENTS))
    starts = [_clause_start(own_words, verb.start(), place) for verb in verbs]
    for number, verb in enumerate(verbs):
        later = [start for start in starts[number + 1 :] if start > verb.end()]
        reading = _Statement(text, own_words, verb, starts[number], min(later, default=len(text)))
        if claim := reading.claim(usual_prefix, place):
            yield claim
    for found in _BY_THIS.finditer(text) if re.search("by this|本|この", text) else ():
        before = own_words[_clause_start(own_words, found.start(), place) : found.start()]
        if not _HEDGE.search(before.lower()) and (
            target := _target(found, usual_prefix, bare=False)
        ):
            yield Claim(False, bool(re.search(r"\b(?:of|in|from) $", before)), [target])
    for found in () if text.isascii() else _IN_JAPANESE.finditer(text):
        before = re.split(r"[。\n]", own_words[: found.start()])[-1]
        about_itself = bool(re.search(r"(?:本|この) ?(?:ADR|決定|記録)", before))
        speaks_of_another = NAMES_A_RECORD.search(before) or (place == "text" and not about_itself)
        if not speaks_of_another and (target := _target(found, usual_prefix, bare=False)):
            after = re.match(r"[^。\n]*", own_words[found.start() :])
            partial = bool(_PARTIAL.search(before + (after[0] if after else "")))
            yield Claim(bool(found["backward"]), partial, [target])


def _masked(link: re.Match[str]) -> str:
    return ("ADR0" if NAMES_A_RECORD.search(link[0]) else "").ljust(len(link[0]), "0")


def _clause_start(text: str, position: int, place: Place) -> int:
    marks = _CLAUSE_START if place == "text" else rf"{_CLAUSE_START}|\n"
    found = re.compile(marks).finditer(text, max(position - 300, 0), position)
    return max((each.end() for each in found), default=max(position - 300, 0))


class _Statement:
    """A verb of supersession, with the words around it."""

    def __init__(
        self, text: str, own_words: str, verb: re.Match[str], start: int, limit: int
    ) -> None:
        self._text, self._own_words, self._verb, self._limit = text, own_words, verb, limit
        self._subject = without_dates(own_words[start : verb.start()]).lower()
        self._line_before = own_words[own_words.rfind("\n", 0, verb.start()) + 1 : verb.start()]

    def claim(self, usual_prefix: str, place: Place) -> Claim | None:
        verb, subject = self._verb, self._subject
        backward = bool(verb["backward"] or verb["successor"])
        if _HEDGE.search(subject) or (verb["backward"] and not verb["by"] and place != "status"):
            return None
        has_subject = bool(_SAYS_NO_SUBJECT.sub("", subject))
        opens_line = not re.sub(r"(?i)status|part\w*|[\W\d_]", "", self._line_before)
        if not self._is_about_its_record(place, opens_line, has_subject and not backward):
            return None
        position, is_part = verb.end(), False
        if not verb["colon"] and (between := _BEFORE_TARGET.match(self._text, position)):
            position, is_part = between.end(), not between["whole"]
        elif verb["backward"] and not verb["by"]:  # `Superseded (see ADR-0005)`
            position = _past(rf"(?i)(?:[ (→>.,、—–-]|{ANY_DATE})*(?:see:? )?", self._text, position)
        # `This supersedes 3 drafts` names no record.
        bare = bool(verb["colon"]) or (opens_line and verb[0].lower().startswith("super"))
        targets, end = self._targets(position, usual_prefix, bare=bare and place != "text")
        if not verb["colon"] and _HEDGE_AFTER.match(self._text, end):
            return None
        if not targets and not (verb["backward"] or "").lower().startswith("super"):
            return None
        # In a list, a remark anywhere on the line is about the link.
        stop = r"[^\n]*" if opens_line and place != "text" else r"(?:(?![.;]\s)[^\n。])*"
        rest = self._own_words[verb.start() : min(_past(stop, self._own_words, end), self._limit)]
        is_part = is_part or bool(_PARTIAL.search(f"{subject} {rest}"))
        is_part = is_part or bool(targets and _PART_AFTER.match(self._text, end))
        is_part = is_part or bool(place == "text" and _SCOPE_AFTER.match(self._text, end))
        return Claim(backward, is_part or (backward and has_subject), targets)

    def _is_about_its_record(self, place: Place, opens_line: bool, has_actor: bool) -> bool:
        if NAMES_A_RECORD.search(self._subject) and not re.search(r"super[sc]ede", self._subject):
            return bool(re.search(r"\band\W*$", self._subject)) and place == "status"
        if place == "status":
            return True
        if _ITSELF.search(self._subject):
            return not has_actor
        if _SAYS_NO_SUBJECT.sub("", self._subject):
            return False
        if place == "text":
            return opens_line and self._verb[0][0].isupper() and "it" not in self._subject.split()
        return not NAMES_A_RECORD.search(re.split(r"[.;]\s", self._line_before)[-1])

    def _targets(
        self, position: int, usual_prefix: str, *, bare: bool
    ) -> tuple[list[tuple[str, str | None]], int]:
        """The records that are named from here on, and where the last one ends."""
        text, targets = self._text, []
        line_end = _past(r".*", text, position)
        is_bullet = bool(re.match(r"\s*[-*+] ", self._line_before))
        if text[position:line_end].strip() or (is_bullet and re.match(r"\s*\n\S", text[position:])):
            # A list may go on below, with one id a line or after a comma.
            more = r"(?:\n[ \t]*- *(?:[A-Z]{3}-)?\d+[ \t]*(?=\n|\Z)|(?:(?<=,)|(?<= and))\n.*)*"
            spans = [(position, _past(more, text, line_end))]
        else:
            below = _past(r"\n?(?:\n[ \t]*[-*+] .*)+|\n.*|", text, line_end)
            spans = [each.span() for each in re.compile(r".+").finditer(text, line_end, below)]
        for start, stop in spans:
            if not _TARGET.match(text, start, stop):
                break
            position = start
            while found := _TARGET.match(text, position, stop):
                position = found.end()
                if target := _target(found, usual_prefix, bare=bare):
                    targets.append(target)
        return targets, position


def _past(pattern: str, text: str, position: int) -> int:
    found = re.compile(pattern).match(text, position)
    return found.end() if found else position


def _target(
    found: re.Match[str], usual_prefix: str, *, bare: bool
) -> tuple[str, str | None] | None:
    if number := found["number"]:
        is_id = bare or found["prefix"] or (number.startswith("0") and len(number) > 2)
        return (format_id(found["prefix"] or usual_prefix, number), None) if is_id else None
    written = found["file"] or re.sub(r"^<|>$| \".*", "", found["url"]).partition("#")[0]
    path = unquote(written).rstrip("/")
    path += "" if path.lower().endswith(".md") else ".md"
    # An address elsewhere, such as an issue's, may end in a number too.
    if (named := id_of(path)) and ("://" not in path or written.endswith(".md")):
        is_bare = posixpath.basename(path)[0].isdigit() and named.startswith("ADR-")
        if is_bare and found["file"] and not written.endswith(".md"):
            if not (bare or written.startswith("0")):
                return None
            named = format_id(usual_prefix, named.partition("-")[2])
        return named, path
    label = re.match(r"(?i)(?:DEC|ADR)[-_ ]?\d{1,6}(?!\d)|0\d{2,5}(?!\d)", found["label"] or "")
    return (named, None) if label and (named := id_of(f"{label[0].replace(' ', '-')}.md")) else None
