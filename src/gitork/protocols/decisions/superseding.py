"""Writing a supersession into the records, in the words of the ADR tools or of the team.

An ADR keeps its own language, whatever `ork.lang` says.
"""

import posixpath
import re
from dataclasses import replace
from urllib.parse import quote

from gitork.files import BOM
from gitork.protocols.decisions.layout import FOREIGN, id_of
from gitork.protocols.decisions.links import (
    MARKDOWN_LINK,
    NAMES_A_RECORD,
    Link,
    claims_in,
    links_in,
)
from gitork.protocols.decisions.outline import Label, Span, adr_key
from gitork.protocols.decisions.record import DecisionRecord
from gitork.protocols.decisions.status import SUPERSEDED, language_of_status
from gitork.reading.markdown import line_ending
from gitork.text import one_line
from gitork.translation import Language, speaking, term, tr


def phrase(link: str, language: Language, *, backward: bool, partial: bool) -> str:
    """A link line. A backward link names the successor."""
    with speaking(language):
        if backward and partial:
            return tr("Partly superseded by {link}", link=link)
        if backward:
            return tr("Superseded by {link}", link=link)
        if partial:
            return tr("Partly supersedes {link}", link=link)
        return tr("Supersedes {link}", link=link)


def link_to(record: DecisionRecord, folder: str, *, by_title: bool = False) -> str:
    """A Markdown link from a file in `folder`. adr-tools labels its links with the title."""
    is_numbered = by_title and re.match(r"\d+\. ", record.heading)
    label = re.sub(r"([\\\[\]|])", r"\\\1", record.heading) if is_numbered else record.id
    return f"[{label}]({as_address(posixpath.relpath(record.path, folder))})"


def as_address(path: str) -> str:
    return re.sub(r"[ ()|%#\"']", lambda mark: quote(mark[0]), path)


def superseded(old: DecisionRecord, new: DecisionRecord, *, partial: bool) -> DecisionRecord:
    """The old record, with its status replaced wherever it keeps one.

    After a partial supersession the status stays, and an ADR gains the link beside it.
    """
    if partial and old.is_own:
        return old
    if not (spans := old.status_spans):
        old, position = _with_place_for_status(old)
        spans = [(position, position)]
    if old.is_own:
        return _with_words(old, dict.fromkeys(spans, SUPERSEDED))
    # The link is written once. Tools read the rest, and some allow only a word there.
    label = next((each for each in old.outline.labels if each.key == "SUPERSEDEDBY"), None)
    if label and not partial and not any(link.backward for link in old.links):
        words = {(label.start, label.end): _successor(old, label, new)}
    else:
        words = {spans[0]: _status_words(old, spans[0], new, partial)}
    for span in (each for each in spans if each not in words and not partial):
        if NAMES_A_RECORD.search(old.text[slice(*span)]):  # its other links must stay
            words[span] = _status_words(old, span, new, partial)
        else:
            with speaking(_language_at(old, span)):
                words[span] = _in_the_case_of(old, span, tr("Superseded"))
    return _with_date_of(old, _with_words(old, words))


def _with_date_of(old: DecisionRecord, changed: DecisionRecord) -> DecisionRecord:
    """Gives the date a line of its own, if only the status had it, as in `Accepted 2024-01-05`."""
    if changed.date or not old.date:
        return changed
    text, outline, ending = changed.text, changed.outline, line_ending(changed.text)
    with speaking(outline.language):
        line = f"{term('adr', 'Date')}: {old.date}"
    if outline.frontmatter and not any(label.key == "DATE" for label in outline.labels):
        at, line = outline.frontmatter[1], f"date: {old.date}{ending}"
    elif outline.title:
        at, line = len(text[: outline.title.body_start].rstrip()), ending * 2 + line
    else:
        at, line = outline.body_start or int(text.startswith(BOM)), line + ending * 2
    return replace(changed, text=text[:at] + line + text[at:])


def _language_at(record: DecisionRecord, span: Span) -> Language:
    if status := record.text[slice(*span)]:
        return language_of_status(status)
    return "en" if record.outline.is_in_frontmatter(span[0]) else record.outline.language


def _with_words(record: DecisionRecord, words: dict[Span, str]) -> DecisionRecord:
    text = record.text
    for start, end in sorted(words, reverse=True):
        new = words[start, end]
        if record.outline.is_in_frontmatter(start) or start == end:
            new = _spaced(text, (start, end), new)
        text = text[:start] + new + text[end:]
    return replace(record, text=text)


def name_in_yaml(record: DecisionRecord) -> str:
    """What frontmatter calls a record: the id that its own gives it, or else its file."""
    stated = record.field("id")
    is_safe = re.fullmatch(r"[A-Za-z]+-?\d+", stated) and id_of(f"{stated}.md") == record.id
    return stated if is_safe else as_address(record.file_name)


def _successor(old: DecisionRecord, label: Label, new: DecisionRecord) -> str:
    """The value of a `superseded by` label."""
    if not old.outline.is_in_frontmatter(label.start):
        return link_to(new, old.folder)
    is_list = old.text[label.start : label.end].startswith("[")
    return f"[{name_in_yaml(new)}]" if is_list else name_in_yaml(new)


def _status_words(old: DecisionRecord, span: Span, new: DecisionRecord, partial: bool) -> str:
    (start, end), outline = span, old.outline
    was = old.text[start:end]
    has_paragraphs = start >= outline.head_end and any(
        each.body_start <= start <= each.end for each in outline.sections
    )
    link = link_to(new, old.folder, by_title=has_paragraphs)
    language = _language_at(old, span)
    statements = [phrase(link, language, backward=True, partial=partial)]
    if not partial:
        # The replaced words may be the only place that links the record to a third.
        statements += [_restated(each, language) for each in links_in(was, FOREIGN, "status")]
        statements += _other_links(was)
    else:
        statements.insert(0, was)
    if has_paragraphs:
        return (line_ending(old.text) * 2).join(filter(None, statements))
    first, *others = filter(None, statements)
    return "; ".join([_in_the_case_of(old, span, first), *map(_in_lower_case, others)])


def _in_the_case_of(record: DecisionRecord, span: Span, statement: str) -> str:
    letter = re.search(r"[A-Za-z]", record.text[slice(*span)])
    is_lower = letter[0].islower() if letter else record.outline.is_in_frontmatter(span[0])
    return _in_lower_case(statement) if is_lower else statement


def _other_links(status: str) -> list[str]:
    """The clauses of a status that link to a record in another way, as `amended by ADR-0004`."""
    clauses = [each[0] for each in re.finditer(rf"(?:{MARKDOWN_LINK}|[^;()—–（）])+", status)]
    words = (re.sub(r"^\W*\w+, ", "", one_line(each)) for each in clauses)
    return [
        each
        for each in words
        if NAMES_A_RECORD.search(each) and not any(claims_in(each, FOREIGN, "status"))
    ]


def _restated(link: Link, language: Language) -> str:
    named = f"[{link.id}]({as_address(link.path)})" if link.path else link.id
    return phrase(named, language, backward=link.backward, partial=link.partial)


def _in_lower_case(statement: str) -> str:
    return statement[:1].lower() + statement[1:]


def _spaced(text: str, span: Span, words: str) -> str:
    """The words, apart from a colon before them and a comment after them."""
    start, end = span
    before = " " if text[start - 1] in ":*" else ""
    return before + words + (" " if text[end : end + 1] in ("#", "<") else "")


def _with_place_for_status(record: DecisionRecord) -> tuple[DecisionRecord, int]:
    """Makes room where this kind of record keeps its status, and says where that is."""
    text, outline, after = record.text, record.outline, ""
    section = next((each for each in outline.sections if adr_key(each.title) == "STATUS"), None)
    with speaking(outline.language):
        label = f"- {term('adr', 'Status')}: "
    if section:
        at, before = len(text[: section.body_start].rstrip()), "\n" if record.is_own else "\n\n"
    elif record.is_own:
        at, before = len(text.rstrip()), "\n\n## status\n"
    elif outline.frontmatter:
        at, before, after = outline.frontmatter[1], "status: ", "\n"
    elif outline.title:
        at, before = len(text[: outline.title.body_start].rstrip()), f"\n\n{label}"
    else:
        at, before, after = int(text.startswith(BOM)), label, "\n\n"
    before, after = (each.replace("\n", line_ending(text)) for each in (before, after))
    return replace(record, text=text[:at] + before + after + text[at:]), at + len(before)
