"""A record's status: where it stands in the text, and what its words mean."""

import re
import unicodedata
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from gitork.protocols.decisions.dates import read_date, without_dates
from gitork.protocols.decisions.layout import FOREIGN
from gitork.protocols.decisions.links import MARKDOWN_LINK, claims_in
from gitork.protocols.decisions.outline import Outline, Span, adr_key
from gitork.protocols.forms import value_start
from gitork.protocols.language import language_of_words
from gitork.reading.markdown import prose, sections
from gitork.translation import Language

ACTIVE, SUPERSEDED, DEPRECATED = "ACTIVE", "SUPERSEDED", "DEPRECATED"

_IN_FORCE = (
    "active|accepted|approved|adopted|agreed|decided|implemented|ratified|amended|final"
    "|(?:承認|採用|採択|決定|受理|合意|確定)(?:済み?|されました)?|有効|已接受"
)
_KNOWN = re.compile(
    rf"(?:(?P<active>{_IN_FORCE})|(?P<partly>(?:一部|部分的に)(?:置き?換え?|廃止)(?:済み?)?)"
    r"|(?P<superseded>置き?換え?(?:済み?|られた)?|replaced)"
    r"|proposed|proposal|draft|rejected|deprecated|withdrawn|obsolete"
    r"|(?:提案|却下|廃止|撤回)(?:中|済み?)?|下書き|非推奨)(?![^\W\d])",
    re.IGNORECASE,
)
_LINK_LINE = re.compile(r"(?i)\W*[\w ]{1,30}?[:：]? ?(?:\[.*\]\(|(?:DEC|ADR)[- ]?\d)")
# A line, with those that it wraps onto.
_STATEMENT = re.compile(
    r"^[ \t]*(?:(?:[-*+>]|\d+\.)[ \t]+(?:\[x\] )?)*(?P<words>[^\s\0].*"
    r"(?:(?:(?<=[,;a-z])|(?<=[,;a-z]\r))\n[ \t]*(?=[a-z\[(]|(?:DEC|ADR)\W?\d).+)*)",
    re.MULTILINE,
)
_SENTENCE = re.compile(
    rf"(?:{MARKDOWN_LINK}|\([^()]*\)|（[^（）]*）|(?!(?<!\d)\.\s|\.\s+[A-Z]|。|<!--).)*", re.DOTALL
)


class Status(NamedTuple):
    """What a status says."""

    word: str  # ACTIVE, SUPERSEDED, or any other in capitals
    is_partly_superseded: bool = False
    is_known: bool = True
    as_written: str = ""  # the team's own word for ACTIVE


@lru_cache(maxsize=4096)
def read_status(text: str) -> Status:
    text = re.sub(r"~~.*?~~", "", unicodedata.normalize("NFKC", text))
    if re.search(r"(?i)\w\s*[|/]\s*superseded", text):  # the choices that a template offers
        text = re.split(r"[|/]", text)[0]
    history = re.split(r"→|->", text)
    text = next((each for each in reversed(history) if _KNOWN.match(_bare(each))), text)
    claims = claims_in("→".join(history), FOREIGN, "status")
    ended = [claim.partial for claim in claims if claim.backward]
    if not all(ended):
        return Status(SUPERSEDED)
    words = _bare(text)
    known = _KNOWN.match(words)
    if known and known["superseded"]:
        return Status(SUPERSEDED)
    if known and not (known["active"] or known["partly"]):
        return Status(known[0].upper())
    if known or ended:
        written = known["active"] or "" if known else ""
        return Status(ACTIVE, bool(ended) or not written, as_written=written)
    clause = re.match(r"(?:(?! - )[\w '-])*", words)
    return Status(" ".join(clause[0].split()).upper() if clause else "", is_known=False)


def language_of_status(text: str) -> Language:
    """Tools parse only English statuses, so a team that writes Japanese ones has no such tool."""
    return language_of_words(_bare(re.sub(rf"{MARKDOWN_LINK}|(?i:DEC|ADR)\W?\d+", "", text)))


def _bare(text: str) -> str:
    """The words, without a date or any ornament before them."""
    text = without_dates(re.sub(MARKDOWN_LINK, r"\g<label>", re.sub(r"</?\w+[^<>]*>", "", text)))
    return re.sub(r"^(?::\w+:|[\W_])*", "", re.sub(r"(?<!\w)_+|_+(?!\w)|\*", "", text))


def status_spans(outline: Outline) -> list[Span]:
    """Each place that states the status: a section first, then labels and the frontmatter."""
    text, spans = outline.text, []
    # A smaller heading above the fields may be the status's too.
    above = [each for each in sections(text[: outline.head_end]) if each.level > 2]
    if section := next((s for s in outline.sections + above if adr_key(s.title) == "STATUS"), None):
        inline = value_start(text, section)
        stated = text[inline : section.body_start].rstrip()
        below = _statement(text, section.body_start, section.end)
        # With a value below, what the heading has may be the allowed values.
        if stated and not (below and re.search(r"\w\s*[|/,]\s*[^\W\d]", stated)):
            spans.append((inline, inline + len(stated)))
        if below and (not spans or read_status(text[slice(*below)]).is_known):
            spans.insert(0, below)
    labels = (label for label in reversed(outline.labels) if label.key == "STATUS")
    return spans + [
        (label.start, label.end)
        if outline.is_in_frontmatter(label.start)
        else _first_sentence(text, label.start, label.end)
        for label in labels
    ]


def _statement(text: str, start: int, end: int) -> Span | None:
    """The words of a section that give the status. The rest are links, remarks or history."""
    found = _STATEMENT.finditer(prose(text[start:end]))
    lines = [(start + each.start("words"), start + each.end("words")) for each in found]
    stated: dict[Span, Status] = {}
    for line in lines:
        label = re.match(r"(?i)[*_]*status[*_]*:[*_]* *", text[slice(*line)])
        span = _first_sentence(text, line[0] + (label.end() if label else 0), line[1])
        words = text[slice(*span)]
        status = read_status(words)
        is_link = _LINK_LINE.match(words) and not status.is_known
        # Below the status, `Superseded only if ...` is a remark.
        is_plain = re.search(r"(?i)\bby\b|\d|\]\(", words) or re.fullmatch(r"\w+\W*", _bare(words))
        is_remark = stated and status.word == SUPERSEDED and not is_plain
        if status.word and not (is_link or is_remark) and not words.startswith("[ ]"):
            stated[span] = status
    known = [span for span, status in stated.items() if status.is_known]
    dates = {span: read_date(text[slice(*span)]) for span in known}
    if ended := [span for span in known if stated[span].word == SUPERSEDED]:
        return ended[0]
    if len(known) > 1 and all(dates.values()):
        return max(reversed(known), key=lambda span: dates[span] or date.min)
    first = next(iter(stated), None)
    # `On hold`, with a remark below that opens with a status word, is on hold.
    is_short = first and len(stated[first].word.split()) < 4 and ":" not in text[slice(*first)]
    return first if is_short or not known else known[0]


def _first_sentence(text: str, start: int, end: int) -> Span:
    found = _SENTENCE.match(text, start, end)
    return start, start + len(found[0].rstrip() if found else "")
