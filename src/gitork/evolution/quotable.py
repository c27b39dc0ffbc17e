"""What may be said of a recurring part: the words of a replacement, or the shape of a line."""

import re

from gitork.evolution.code_shapes import HIDDEN
from gitork.evolution.quotable_phrases import is_quotable_phrase
from gitork.evolution.recurring import Part, is_import
from gitork.evolution.shapes import Sighting, shape_of
from gitork.evolution.stock_words import is_stock_phrase
from gitork.evolution.terms import are_terms, whole_words
from gitork.text import one_line, words
from gitork.usage.corrections import Correction

_CALL = re.compile(r"\w!?[(\[]")


def quotable(part: Part, sightings: list[Sighting]) -> Part | None:
    """The part without its values, or None if nothing worth saying is left of it.

    Its id is a hash of what is left, so that the ledger cannot confirm a guess at a value.
    """
    if part.phrase:
        return part if is_quotable_phrase(part.phrase, sightings) else None
    if part.kind == "replace":
        is_quotable = _is_in_a_shape(part, sightings) or are_terms(part.old, part.new, sightings)
        return part if is_quotable else None
    if not all(_shape_tells(part, seen) for seen in sightings):
        return None
    # The line is taken alone, since its id must not depend on the lines around it.
    (shape,) = shape_of(sightings[0].path, Correction([], [part.old + part.new])).added
    if not _is_worth_saying(shape):
        return None
    return Part("add", "", shape) if part.kind == "add" else Part("drop", shape, "")


def terms_of(part: Part, sightings: list[Sighting]) -> list[str]:
    """The words of a quotable part that no shape keeps. A password could pass for one."""
    if part.kind != "replace" or _is_in_a_shape(part, sightings):
        return []
    return [text for text in (part.old, part.new) if words(text) and not is_stock_phrase(text)]


def _is_in_a_shape(part: Part, sightings: list[Sighting]) -> bool:
    return any(_is_in_shape(part, seen.shape) for seen in sightings)


def _is_in_shape(part: Part, shape: Correction) -> bool:
    return all(
        HIDDEN not in text and any(re.search(whole_words(text), one_line(line)) for line in lines)
        for text, lines in ((part.old, shape.removed), (part.new, shape.added))
    )


def _shape_tells(part: Part, seen: Sighting) -> bool:
    """Whether the shape of this correction shows what happened to the part's line."""
    removed, added = ([one_line(line) for line in lines] for lines in seen.shape)
    if part.kind == "add":
        shape = added[[one_line(line) for line in seen.change.added].index(part.new)]
        return _is_worth_saying(shape) and shape not in removed
    shape = removed[[one_line(line) for line in seen.change.removed].index(part.old)]
    # To leave a line out is bad advice when what should take its place cannot be said.
    return _is_worth_saying(shape) and shape not in added and all(map(_is_worth_saying, added))


def _is_worth_saying(shape: str) -> bool:
    """A call or an import still says something without its values. `KEY = …` does not."""
    code = re.sub(rf" (?:#|//) {HIDDEN}$", "", shape)
    return HIDDEN not in code or _CALL.search(code) is not None or is_import(Part("add", "", code))
