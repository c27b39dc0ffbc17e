"""Tallying a batch: proof that every input of a batch ended somewhere."""

import random
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gitork.errors import FileError
from gitork.files import BOM, read_text
from gitork.tally import Tally
from gitork.translation import tr

OUTCOMES = ("succeeded", "failed", "excluded")
UNRECOGNIZED = "unrecognized"

_NUMBER = r"\d{1,15}(?:,\d{3})*"
_UNIT = r"(?:件|[a-z]+)?"
_EQUATION = re.compile(rf"(?:total|母数)\s*:?\s*({_NUMBER})\s*{_UNIT}\s*=(.*)")
_LABELS = {label: label for label in (*OUTCOMES, UNRECOGNIZED)}
_LABELS |= {"成功": "succeeded", "失敗": "failed", "除外": "excluded", "未認識": UNRECOGNIZED}
_LABELS |= {"success": "succeeded", "unrecognised": UNRECOGNIZED}


@dataclass(frozen=True)
class BatchTally:
    """A batch's tally, with the names of the inputs that it could not account for."""

    tally: Tally
    missing: list[str]  # inputs in no list
    conflicting: dict[str, list[str]]  # input -> the outcomes that claim it
    strays: dict[str, list[str]]  # the same, for names that are no input
    repeated: dict[str, list[str]]  # "inputs" or an outcome -> names that it gives twice
    inspect: str | None

    @property
    def is_complete(self) -> bool:
        return not (self.missing or self.conflicting or self.strays)


def tally_batch(inputs: Path, outcomes: Mapping[str, Sequence[Path]]) -> BatchTally:
    """Compares the list of inputs with the lists of each outcome.

    An input that two outcomes claim has no known outcome, so it counts as unrecognized.
    """
    lines = {"inputs": _names(inputs)}
    known = set(lines["inputs"])
    unquoted = {_unquoted(name): name for name in known if name[0] == '"'}

    def input_meant(line: str) -> str:
        name = line.partition("\t")[0].rstrip()  # a tab may set off a reason
        bare = _unquoted(name)
        return name if name in known else bare if bare in known else unquoted.get(bare, name)

    for outcome in OUTCOMES:
        names = (name for path in outcomes.get(outcome, ()) for name in _names(path))
        lines[outcome] = [n if n in known else input_meant(n) for n in names]
    sets = {outcome: set(lines[outcome]) for outcome in OUTCOMES}
    succeeded, failed, excluded = sets.values()
    twice = (succeeded & failed | succeeded & excluded | failed & excluded) & known
    strays = (succeeded - known) | (failed - known) | (excluded - known)
    missing = known.difference(succeeded, failed, excluded)
    doubtful = twice | strays
    parts = {outcome: len(names) - len(names & doubtful) for outcome, names in sets.items()}

    def claims(names: set[str]) -> dict[str, list[str]]:
        return {name: [each for each in OUTCOMES if name in sets[each]] for name in sorted(names)}

    successes = [name for name in lines["succeeded"] if name not in doubtful]
    return BatchTally(
        Tally(len(known), parts | {UNRECOGNIZED: len(missing) + len(twice)}),
        list(dict.fromkeys(name for name in lines["inputs"] if name in missing)) if missing else [],
        claims(twice),
        claims(strays),
        {
            source: [name for name, times in Counter(names).items() if times > 1]
            for source, names in lines.items()
            if len(names) > len(sets.get(source, known))
        },
        # Not the first, which whoever wrote the batch has seen; and no other on a second run.
        random.Random(len(known)).choice(successes) if successes else None,
    )


def _unquoted(name: str) -> str:
    """The name without the quotes around it.

    Spreadsheets quote a name that has a comma, and Windows every path that it copies.
    """
    return name[1:-1].replace('""', '"') if re.fullmatch(r'".+"', name) else name


def _names(path: Path) -> list[str]:
    # macOS and Linux spell one Japanese file name with different code points.
    text = unicodedata.normalize("NFC", read_text(path))
    text = text.replace(f"\n{BOM}", "\n")  # where two files were joined
    if "\0" in text:
        raise FileError(
            str(path), None, tr("has NUL bytes"), tr("save it as UTF-8, one name a line")
        )
    return list(filter(None, map(str.strip, text.split("\n"))))


def stated_tallies(text: str) -> list[Tally]:
    """The tallies written in a text, in either language, as they were claimed."""
    tallies = []
    bare = re.sub(r"[*`_]", "", unicodedata.normalize("NFKC", text).lower())
    for total, terms in _EQUATION.findall(bare):
        parts = Counter[str]()
        for term in terms.split("+"):
            if number := re.search(_NUMBER, term):
                label = next((_LABELS[word] for word in _LABELS if word in term), None)
                parts[label or term.replace(number[0], "").strip()] += _integer(number[0])
        if not parts.keys().isdisjoint(OUTCOMES):
            tallies.append(Tally(_integer(total), parts))
    return tallies


def _integer(digits: str) -> int:
    return int(digits.replace(",", ""))
