"""The labelled corrections to Japanese prose in fixtures/, and what is suggested for them."""

import re
from pathlib import Path
from typing import NamedTuple

from gitork.evolution.answers import Answers
from gitork.evolution.seen import Seen
from gitork.evolution.settings import Thresholds
from gitork.usage.corrections import Correction

FOLDER = Path(__file__).parents[2] / "fixtures/corrections"
EDIT = re.compile(r"\[(.*?)>(.*?)\]")


class Kind(NamedTuple):
    """One correction in several sentences, and the whole phrases that would be right for it."""

    right: list[str]
    sentences: list[str]

    def seen(self, answers=None):
        seen = Seen([], answers or Answers())
        for use, sentence in enumerate(self.sentences):
            marked = sentence.replace("@", f"[{self.right[0]}]") if self.right else sentence
            change = Correction([EDIT.sub(r"\1", marked)], [EDIT.sub(r"\2", marked)])
            seen.add(use, "mail.md", [change], discarded=False)
        return seen

    def quoted(self, frequency=0):
        """The replacements that a report would quote, of those that are this frequent."""
        seen = self.seen()
        return [
            f"{part.old}>{part.new}"
            for group in seen.recurring_groups()
            for part in group
            if seen.quoted(part) and len(seen.by_part[part]) >= frequency * len(self.sentences)
        ]

    def is_found(self):
        return any(each in self.right for each in self.quoted(Thresholds().min_frequency))

    def unlisted(self):
        """What is quoted at any frequency, and is not among the right phrases."""
        return [each for each in self.quoted() if each not in self.right]


def kinds_in(name):
    blocks = (block.rstrip().split("\n") for block in (FOLDER / name).read_text().split("\n=")[1:])
    return [Kind(heading.split(), sentences) for heading, *sentences in blocks]
