"""A skill's text with every edit that was proposed for it, so that any of them can be on or off."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest

from gitork.reading.frontmatter import frontmatter_of
from gitork.search.pieces import heading_level, pieces_of

Files = Mapping[str, str]  # the text of each, by its path in the skill


@dataclass(frozen=True, eq=False)
class Piece:
    """A piece of a file. Two with the same text are still two."""

    text: str
    is_original: bool = False


@dataclass(frozen=True, eq=False)
class Edit:
    """The smallest change that is tried by itself: it adds a piece, takes one out, or both."""

    path: str
    removes: tuple[Piece, ...] = ()
    adds: tuple[Piece, ...] = ()

    @property
    def wording(self) -> tuple[tuple[Piece, ...], str]:
        """Equal for two edits that say the same, wherever they put it."""
        return self.removes, self.new.strip()

    @property
    def old(self) -> str:
        """What it takes out of the skill as that was at the start."""
        return "".join(piece.text for piece in self.removes if piece.is_original).strip("\r\n")

    @property
    def new(self) -> str:
        return "".join(piece.text for piece in self.adds).strip("\r\n")


class EditedText:
    """Every piece that the skill has had or was offered, in the order that they would stand."""

    def __init__(self, files: Files) -> None:
        self._pieces = {
            path: [Piece(piece, is_original=True) for piece in pieces_of(text)]
            for path, text in files.items()
        }
        self._original = {piece for pieces in self._pieces.values() for piece in pieces}
        self._replaced: dict[Piece, tuple[Piece, ...]] = {}  # all that an added piece stands in for
        self._rewrites: list[Edit] = []

    def files(self, on: Iterable[Edit]) -> dict[str, str]:
        shown = self._shown(on)
        return {path: _joined(self._visible(path, shown)) for path in self._pieces}

    def compatible(self, edits: frozenset[Edit]) -> frozenset[Edit]:
        """Where two of them rewrite the same piece, the newer one."""
        return edits.difference(self._rewrites) | self.without_rivals(
            edit for edit in reversed(self._rewrites) if edit in edits
        )

    def without_rivals(self, edits: Iterable[Edit]) -> frozenset[Edit]:
        """Without each edit that rewrites a piece which an earlier one rewrites in another way."""
        chosen: list[Edit] = []
        rewrites: list[Piece] = []
        for edit in edits:
            if edit.removes and edit.adds:
                if any(self._are_rivals(edit.adds[-1], other) for other in rewrites):
                    continue
                rewrites.append(edit.adds[-1])
            chosen.append(edit)
        return frozenset(chosen)

    def that_matter(self, edits: Sequence[Edit]) -> list[Edit]:
        """Without those that a later one has undone or replaced."""
        left, files = list(edits), self.files(edits)
        for edit in edits:
            if self.files(others := [each for each in left if each is not edit]) == files:
                left = others
        return left

    def edits_towards(self, revised: Files, on: Iterable[Edit]) -> list[Edit]:
        """Splits a revision of the text, as it is with these edits, into edits of its own."""
        shown = self._shown(on)
        edits: list[Edit] = []
        for path, text in revised.items():
            old, new = self._visible(path, shown), pieces_of(text)
            words = [piece.text.strip() for piece in old], [piece.strip() for piece in new]
            for kind, start, end, first, last in SequenceMatcher(None, *words, False).get_opcodes():
                if kind != "equal":
                    added = [Piece(piece) for piece in new[first:last] if piece.strip()]
                    edits += self._split(
                        path, old[start - 1] if start else None, old[start:end], added
                    )
        return edits

    def removals(self, on: Iterable[Edit], most: int) -> list[Edit]:
        """An edit that takes out each original piece, or each few neighbours if there are many."""
        shown = self._shown(on) & self._original
        by_file = {
            path: [piece for piece in pieces if piece in shown and _is_removable(piece.text)]
            for path, pieces in self._pieces.items()
        }
        size = sum(map(len, by_file.values())) // (most + 1) + 1
        return [
            Edit(path, tuple(pieces[start : start + size]))
            for path, pieces in by_file.items()
            for start in range(0, len(pieces), size)
        ]

    def share_taken_out(self, removals: Iterable[Edit]) -> float:
        """Of the original text that can be."""
        removed = sum(len(piece.text) for edit in removals for piece in edit.removes)
        whole = sum(len(piece.text) for piece in self._original if _is_removable(piece.text))
        return removed / whole if whole else 0.0

    def _split(
        self, path: str, after: Piece | None, removed: Sequence[Piece], added: Sequence[Piece]
    ) -> Iterator[Edit]:
        pieces = self._pieces[path]
        heading: tuple[Piece, ...] = ()  # a new one comes with whatever is kept under it
        for old, new in zip_longest(removed, added):
            if new is None:
                yield Edit(path, (old,))
                continue
            after = old or after
            pieces.insert(pieces.index(after) + 1 if after else 0, new)
            after = new
            if old:
                self._replaced[new] = (*self._replaced.get(old, ()), old)
                self._rewrites.append(Edit(path, self._replaced[new], (new,)))
                yield self._rewrites[-1]
            elif heading_level(new.text) and new is not added[-1]:
                heading = (new,)
            else:
                yield Edit(path, (), (*heading, new))

    def _are_rivals(self, one: Piece, other: Piece) -> bool:
        ones, others = self._replaced[one], self._replaced[other]
        return ones[0] is others[0] and one not in others and other not in ones

    def _shown(self, on: Iterable[Edit]) -> set[Piece]:
        added: set[Piece] = set()
        removed: set[Piece] = set()
        for edit in on:
            added.update(edit.adds)
            removed.update(edit.removes)
        return (self._original | added) - removed

    def _visible(self, path: str, shown: set[Piece]) -> list[Piece]:
        pieces = self._pieces[path]
        return [
            piece
            for at, piece in enumerate(pieces)
            if piece in shown and not self._heads_nothing(pieces, at, shown)
        ]

    def _heads_nothing(self, pieces: list[Piece], at: int, shown: set[Piece]) -> bool:
        """Whether this is a heading whose whole section has been taken out."""
        if not (level := heading_level(pieces[at].text)):
            return False
        had_text = False
        for piece in pieces[at + 1 :]:
            if its_level := heading_level(piece.text):
                if its_level <= level and piece in shown:
                    break
            elif piece in shown:
                return False
            else:
                had_text = had_text or piece in self._original
        return had_text


def _is_removable(piece: str) -> bool:
    return bool(piece.strip()) and not heading_level(piece) and not frontmatter_of(piece)


def _joined(pieces: Sequence[Piece]) -> str:
    """A piece that once ended the file may lack its line end."""
    texts = [piece.text for piece in pieces]
    line_end = "\r\n" if texts and "\r\n" in texts[0] else "\n"
    ended = [text if text.endswith("\n") or not text else text + line_end for text in texts[:-1]]
    return "".join(ended + texts[-1:])
