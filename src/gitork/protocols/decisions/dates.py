"""Dates, as people write them in a record."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH, _DAY = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_DATES = (
    r"(?P<year>\d{4}) ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)",
    r"\b(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)\b",
    rf"\b{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    rf"\b{_DAY}[ -]{_MONTH}[ ,-]+(?P<year>\d{{4}})",
)
# Also those that name no one day.
_SPELLINGS = (*_DATES, r"\d\d?[-/.]\d\d?[-/.]\d{4}", rf"\b{_MONTH} \d{{4}}")
ANY_DATE = "(?:{})日?".format(re.sub(r"\?P<\w+>", "?:", "|".join(_SPELLINGS)))


def read_date(text: str) -> date | None:
    """The year comes first or the month is named: 01/02/2027 could be either of two days."""
    text = unicodedata.normalize("NFKC", text).lower()
    if found := next(filter(None, (re.search(spelling, text) for spelling in _DATES)), None):
        month = _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else found["month"]
        with suppress(ValueError):
            return date(int(found["year"]), int(month), int(found["day"]))
    return None


def without_dates(text: str) -> str:
    return re.sub(ANY_DATE, " ", text, flags=re.IGNORECASE) if re.search(r"\d", text) else text
