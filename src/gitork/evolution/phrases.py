"""Growing the characters that people changed in Japanese prose into whole phrases.

させていただきます and いたします differ in a few characters, which mean nothing alone. So the same
change is compared across sentences. It takes in the text that they all have around it, until it
reaches a sure edge of a word, or a possible one beyond which the sentences differ.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple, TypeVar

from gitork.evolution import japanese
from gitork.evolution.differences import Difference, common_start, differences
from gitork.evolution.endings import ending_at_start, is_present, is_te_form
from gitork.evolution.everyday_words import is_listed
from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA, MARK, Edge, has_japanese
from gitork.evolution.stock_words import is_stock_phrase

_PIECE = re.compile(rf"[^\W{KANJI}{KATAKANA}{HIRAGANA}]+|.")
# What two changes may have between them and still be one, as いた is in the example above.
_SMALL_GAP = re.compile(rf"\w{{1,2}}|[{HIRAGANA}]{{1,4}}")
_LONG_KANA_WORD = re.compile(f"[{HIRAGANA}]{{3,}}")  # no change of script shows its edges
_LONGEST_CHANGE = 24
_MOST_GROWTH = 16  # characters on each side
_CONTEXT = _MOST_GROWTH + 6  # an edge is judged by what lies beyond it
_LEAST_LIKENESS = 0.5
_FEWEST_FOR_COMPANION = 3  # different sentences
_SUFFIXES = (*"様殿氏", "当た", "当り")  # each starts a word, even straight after a noun
_COUNTING = ("ヶ", "ケ", "ヵ", "カ")  # one kanji after it is a word, as in ヶ月

_Item = TypeVar("_Item")


class Swap(NamedTuple):
    """A text and what took its place."""

    old: str
    new: str


class Edit(NamedTuple):
    """The characters that changed at one place in a line, and the text around them."""

    before: str
    old: str
    new: str
    after: str
    start: int  # in the old line
    room_before: int  # how far it may grow without reaching another edit
    room_after: int

    def grown(self, left: int, right: int) -> Swap:
        before = self.before[-left:] if left else ""
        after = self.after[:right]
        return Swap(before + self.old + after, before + self.new + after)

    def possible_keys(self) -> list[Swap]:
        """What a phrase that grows from it may be known by, whatever sentences it is found in.

        That is the change itself, with a neighbour if it is as slight as 御 to 貴.
        """
        if self.old and self.new and len(self.old + self.new) > 2:
            return [self.grown(0, 0)]
        return [self.grown(0, 1), self.grown(1, 0), self.grown(0, 0)]


class Phrase(NamedTuple):
    """A whole phrase that people replaced. Each other swap is a part of `whole`."""

    whole: Swap
    stem: Swap  # without an ending that differs between the sentences
    heart: Swap  # the change, with the rest of the kanji or katakana that it lies in
    key: Swap
    is_inflected: bool = False  # whether it was seen to be a verb, in more than one form


def edits_in(old_line: str, new_line: str) -> list[Edit]:
    """The changes to a line that touch Japanese letters or marks."""
    changes = _changes(old_line, new_line)
    gaps = [_edges_between(old_line, new_line, *pair) for pair in pairwise(changes)]
    edits = []
    for index, change in enumerate(changes):
        room_before = room_after = _MOST_GROWTH
        if index:
            room_before = change.old_start - min(gaps[index - 1])
        if index < len(gaps):
            room_after = max(gaps[index]) - change.old_end
        edit = Edit(
            old_line[: change.old_start][-_CONTEXT:],
            old_line[change.old_start : change.old_end],
            new_line[change.new_start : change.new_end],
            old_line[change.old_end :][:_CONTEXT],
            change.old_start,
            min(room_before, _MOST_GROWTH),
            min(room_after, _MOST_GROWTH),
        )
        edits.append(edit)
    return list(filter(_is_about_wording, edits))


def whole_phrases(edits: Iterable[Edit]) -> dict[Edit, Phrase]:
    """The phrase that each edit is a change to. An edit is left out if none can be told."""
    groups = grouped(dict.fromkeys(edits), lambda edit: (edit.old, edit.new))
    return {edit: phrase for group in groups for edit, phrase in _grow(group, 0, 0)}


def _changes(old_line: str, new_line: str) -> list[Difference]:
    old, new = _PIECE.findall(old_line), _PIECE.findall(new_line)
    old_at, new_at = ([0, *accumulate(map(len, pieces))] for pieces in (old, new))
    found = differences(old, new)
    changes: list[Difference] = []
    for a, b, c, d in found:
        change = Difference(old_at[a], old_at[b], new_at[c], new_at[d])
        if changes and _are_one_change(old_line, new_line, changes[-1], change):
            change = changes.pop()._replace(old_end=change.old_end, new_end=change.new_end)
        changes.append(change)
    # A new sentence matches the old one here and there by chance.
    kept = len(old) - sum(each.old_end - each.old_start for each in found)
    is_alike = 2 * kept >= _LEAST_LIKENESS * (len(old) + len(new))
    return changes if is_alike or len(changes) == 1 else []


def _are_one_change(old: str, new: str, first: Difference, second: Difference) -> bool:
    edges = _edges_between(old, new, first, second)
    if not edges:
        return True
    texts = [old[a:b] + new[c:d] for a, b, c, d in (first, second)]
    gap = old[first.old_end : second.old_start]
    changes_ending = re.match(f"[{HIRAGANA}]", texts[1])
    if texts[0] in ("お", "ご") and japanese.may_be_one_verb(gap) and changes_ending:
        return True  # as in 受け取って to お受け取り
    ends_in_particle = edges.get(second.old_start) is Edge.SURE and re.search(f"[{HIRAGANA}]$", gap)
    are_words = all(re.search(r"\w", text) for text in texts)
    return are_words and bool(_SMALL_GAP.fullmatch(gap)) and not ends_in_particle


def _edges_between(old: str, new: str, first: Difference, second: Difference) -> dict[int, Edge]:
    """The first and the last place in the old line, between two changes, where a word may end."""
    shift = first.new_end - first.old_end

    def edge(line: str, at: int) -> Edge:
        if re.fullmatch(f"[{KANJI}]{{2}}", line[at - 1 : at + 1]):
            return Edge.NO  # one sentence cannot tell
        return japanese.end_edge(line[:at][-_CONTEXT:], line[at:])

    places = range(first.old_end, second.old_start + 1)
    outermost: dict[int, Edge] = {}
    for inward in (places, places[::-1]):
        for at in inward:
            if found := min(edge(old, at), edge(new, at + shift)):
                outermost[at] = found
                break
    return outermost


def _is_about_wording(edit: Edit) -> bool:
    if max(len(edit.old), len(edit.new)) > _LONGEST_CHANGE:
        return False
    return has_japanese(edit.old + edit.new) or are_marks(edit.old, edit.new)


def are_marks(old: str, new: str) -> bool:
    return all(re.fullmatch(f"{MARK}{{1,3}}", text) for text in (old, new))


def _grow(edits: list[Edit], left: int, right: int) -> Iterator[tuple[Edit, Phrase]]:
    """Grows edits that are alike as far as `left` and `right` characters from the change."""
    edits = [edit for edit in edits if left <= edit.room_before and right <= edit.room_after]
    if not edits:
        return

    def previous(edit: Edit) -> str:
        return edit.before[::-1][left : left + 1]

    def following(edit: Edit) -> str:
        return edit.after[right : right + 1]

    starts = [_start_edge(edit, left, right) for edit in edits]
    ends = [_end_edge(edit, left, right) for edit in edits]
    if is_listed(old := edits[0].grown(left, right).old) and _LONG_KANA_WORD.fullmatch(old):
        starts, ends = ([max(edge, Edge.POSSIBLE) for edge in each] for each in (starts, ends))
    if not _is_settled(ends, len(set(map(following, edits))) > 1):
        for group in grouped(edits, following):
            yield from _grow(group, left, right + 1 if len(group) == len(edits) else right)
    elif not _is_settled(starts, len(set(map(previous, edits))) > 1):
        for group in grouped(edits, previous):
            yield from _grow(group, left + 1 if len(group) == len(edits) else left, right)
    elif (wider := _with_constant_companion(edits, left, right)) is not None:
        yield from wider.items()
    elif idiom := _with_constant_verb(edits, left, right):
        yield from ((edit, idiom) for edit in edits)
    elif (phrase := _phrase(edits[0], left, right)).whole.old:
        yield from ((edit, phrase) for edit in edits)


def _with_constant_companion(edits: list[Edit], left: int, right: int) -> dict[Edit, Phrase] | None:
    """The phrase with the noun that it was never seen without, or None if there is no such noun.

    To write 得る for 取る is right in 了承を取る, and wrong in 休みを取る.
    """
    swap = edits[0].grown(left, right)
    if len(edits) < _FEWEST_FOR_COMPANION or not swap.new or are_marks(*swap):
        return None
    before = "".join(common_start(edit.before[::-1][left:] for edit in edits))[::-1]
    after = "".join(common_start(edit.after[right:] for edit in edits))
    more_left, more_right = japanese.companions(before, swap.old, after)
    for step_left, step_right in ((more_left, 0), (0, more_right)):
        if step_left + step_right:
            wider = dict(_grow(edits, left + step_left, right + step_right))
            # Nothing is left if that noun was changed too.
            if len(wider) in (0, len(edits)) and len(set(wider.values())) <= 1:
                return wider
    return None


def _with_constant_verb(edits: list[Edit], left: int, right: int) -> Phrase | None:
    """The noun with the verb that always follows it. 言葉 for 口 is right only in 口を濁す."""
    swap = edits[0].grown(left, right)
    if len(edits) < _FEWEST_FOR_COMPANION or not all(swap):
        return None
    verbs = {japanese.verb_after(swap.old, edit.after[right:]) for edit in edits}
    if len(verbs) > 1 or not all(verbs):
        return None
    right += len(verbs.pop())
    if any(right > edit.room_after for edit in edits):
        return None
    by_ending = {_whole_ending(edit, right): edit for edit in edits}
    endings = sorted(filter(None, by_ending), key=lambda each: (not is_present(each), len(each)))
    if len(endings) < 2:  # 全て and 必ず only look like verbs
        return None
    edit = by_ending[endings[0]]
    return _phrase(edit, left, right + len(endings[0]))._replace(stem=edit.grown(left, right))


def _whole_ending(edit: Edit, right: int) -> str:
    """The ending that starts there, unless it is a piece of another word, as す is of すべき."""
    after = edit.after[right:]
    if japanese.starts_polite_verb(after) or after.startswith("すべ"):
        return ""
    ending = ending_at_start(after)
    return ending if _end_edge(edit, 0, right + len(ending)) > Edge.NO else ""


def _is_settled(edges: list[Edge], is_varied: bool) -> bool:
    if is_varied:
        return Edge.SURE in edges or _are_likely(edges)
    return min(edges) is Edge.SURE


def _are_likely(edges: list[Edge]) -> bool:
    """The rules miss some edges, and the other sentences speak for those."""
    return edges.count(Edge.NO) < len(edges) / 2


def _start_edge(edit: Edit, left: int, right: int) -> Edge:
    before, swap = edit.before[: len(edit.before) - left], edit.grown(left, right)
    if _cuts_off_one_kanji(before[-1:], [text[:2] for text in swap]):
        return Edge.NO
    if edit.old + edit.new == "目" and re.search(r"第\d*$", before):
        return Edge.NO  # 回 for 回目 is right in 第2回目, and wrong in 2回目
    if not swap.new and before.endswith("は") and is_stock_phrase(swap.old):
        return Edge.SURE  # a filler is a whole word, even if は is always before it
    follows_one_kanji = re.search(f"(?<![{KANJI}])[{KANJI}]$", before)
    texts = (
        list(swap) if follows_one_kanji else _most_telling(swap, f"^[{KANJI}]", f"^[{HIRAGANA}]")
    )
    edges = [japanese.start_edge(before, text + edit.after[right:]) for text in texts]
    return _of_both(edges, swap, before[-1:], meets_edit=left == edit.room_before < _MOST_GROWTH)


def _end_edge(edit: Edit, left: int, right: int) -> Edge:
    after, swap = edit.after[right:], edit.grown(left, right)
    if _cuts_off_one_kanji(after[:1], [text[::-1][:2] for text in swap]):
        return Edge.NO
    if _cuts_a_short_word(swap, after):
        return Edge.NO
    before = edit.before[: len(edit.before) - left]
    texts = _most_telling(swap, f"[{KANJI}]{{2}}$", f"[{HIRAGANA}]$")
    edges = [japanese.end_edge(before + text, after) for text in texts]
    if is_te_form(swap.old) != is_te_form(swap.new) and after[:1].isalnum():
        # 教えて is ご教示 only before some verbs.
        edges = [min(edge, Edge.POSSIBLE) for edge in edges]
    return _of_both(edges, swap, after[:1], meets_edit=right == edit.room_after < _MOST_GROWTH)


def _most_telling(swap: Swap, in_kanji: str, in_hiragana: str) -> list[str]:
    """Both texts, or only 及び if the other is および, which does not show where it starts."""
    for one, other in (swap, swap[::-1]):
        if re.search(in_kanji, one) and re.search(in_hiragana, other):
            return [one]
    return list(swap)


def _of_both(edges: list[Edge], swap: Swap, neighbour: str, *, meets_edit: bool) -> Edge:
    """The edge in the old sentence and the new one together."""
    if Edge.NO in edges:
        return Edge.NO
    if meets_edit:
        return Edge.SURE
    # Nothing at all, or the E of Eメール, needs the word that always stands beside it.
    is_slight = any(re.fullmatch(f"[^{KANJI}{HIRAGANA}]?", text) for text in swap)
    if is_slight and neighbour.isalnum() and not are_marks(*swap):
        return Edge.POSSIBLE
    return max(edges)


def _cuts_off_one_kanji(neighbour: str, inward: list[str]) -> bool:
    """Whether the edge would part 御 and 貴 from 社. `inward` is each text, read from that edge."""
    scripts = [list(map(japanese.script_of, text)) for text in inward]
    return (
        japanese.script_of(neighbour) == "kanji"
        and all(each[:1] == ["kanji"] for each in scripts)
        and any(each != ["kanji", "kanji"] for each in scripts)
        and not all(text.startswith(_SUFFIXES) for text in inward)
        and not any(text[1:] in _COUNTING for text in inward)
    )


def _cuts_a_short_word(swap: Swap, after: str) -> bool:
    """Whether the edge would part one kanji from the rest of its word, as in 更に or 取消."""
    short, long = sorted(swap, key=len)
    if japanese.script_of(short) != "kanji" or len(short) > 1:
        return False
    if ending := re.match("に|なる", after):
        return is_listed(short + ending[0])
    return long.startswith(short) and japanese.script_of(after[:1]) == "kanji"


def _phrase(edit: Edit, left: int, right: int) -> Phrase:
    whole = edit.grown(left, right)
    before, after = edit.before[len(edit.before) - left :], edit.after[:right]
    heart_left = _run_beside(edit.old[:1] + edit.new[:1], before[::-1])
    heart_right = _run_beside(edit.old[-1:] + edit.new[-1:], after)
    heart = edit.grown(heart_left, heart_right)
    is_loanword = re.fullmatch(f"[{KATAKANA}]+", heart.old)  # many of them gain the same ー
    keys = [heart] if is_loanword else edit.possible_keys()
    key = next(each for each in keys if each.old in whole.old and each.new in whole.new)
    return Phrase(whole, whole, heart, key)


def _run_beside(changed: str, outward: str) -> int:
    """How many characters beside the changed ones go on in their kanji or katakana."""
    scripts = {"kanji", "katakana"}.intersection(map(japanese.script_of, changed))
    return len(list(takewhile(lambda each: japanese.script_of(each) in scripts, outward)))


def grouped(items: Iterable[_Item], key: Callable[[_Item], object]) -> list[list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())
