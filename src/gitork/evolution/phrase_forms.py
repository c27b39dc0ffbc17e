"""Counting the forms of one Japanese correction together.

使う to 使用する and 使った to 使用した change different characters, and so does a word that is left
out with or without its comma. Apart, each is too rare to be suggested. So edits that share a root
are put into one form, and grown into a phrase together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

from gitork.evolution.differences import common_start
from gitork.evolution.endings import (
    ENDING,
    FIRST_KANA,
    LINKING,
    is_negative,
    is_of_suru,
    is_present,
    is_te_form,
)
from gitork.evolution.japanese import CASE, HIRAGANA, LONG_CASE, Edge, end_edge, starts_polite_verb
from gitork.evolution.phrases import Edit, Phrase, Swap, grouped, whole_phrases

_LONGEST_ENDING = 8
_CLEAR_MAJORITY = 0.7
_REACH = 2  # how far before the change an ending may start
_ANY_ENDING = re.compile(f"{ENDING}|{LINKING}|{FIRST_KANA}")
_WHOLE_ENDING = re.compile(f"(?!がな)(?:{ENDING})")  # がない mostly follows a noun
# です in 山田です is no ending of 山田, though がる is one of 繋 and からない one of 分.
_ENDS_NOUN = re.compile(f"[をだ]|(?:{LONG_CASE})(?!な[いかくけ]|ず)|{CASE}(?![らりるれろっ])")
_STOP = "。"  # put after an ending, so that no phrase grows beyond it
_REQUEST = re.compile(f"ください|下さい|(?:いただ|頂|くださ)(?:{ENDING}|{LINKING})")
_AFTER_FILLER = re.compile("(?:(?<=..)には?|(?<=に)は)?[、。]?$")  # 無事に is 無事, but 特に not 特


class Root(NamedTuple):
    """What the forms of one correction share."""

    swap: Swap
    turns_negation: bool = False  # 使わない to 使用する is another correction than 使う to 使用する


class Form(NamedTuple):
    """One way to read an edit: as an edit to a root, which these endings follow."""

    root: Edit
    ending: Swap
    is_whole: bool  # whether a word can end there

    def with_ending(self, ending: Swap) -> Edit:
        return self.root._replace(old=self.root.old + ending.old, new=self.root.new + ending.new)


class Found(NamedTuple):
    """The phrase of one edit, and the roots by which it may have been suggested before."""

    phrase: Phrase
    roots: list[Swap]


def phrases_in_any_form(edits: list[Edit]) -> dict[Edit, Found]:
    """The phrase that each edit is a change to, which is the same for all forms of a word."""
    phrases = whole_phrases(edits)
    joined: dict[Edit, Phrase] = {}
    readings = {edit: _forms_of(edit) for edit in dict.fromkeys(edits)}
    by_root = _forms_by_root(readings, phrases)
    for root in sorted(by_root, key=lambda root: (-len(by_root[root]), len("".join(root.swap)))):
        forms = {edit: form for edit, form in by_root[root].items() if edit not in joined}
        has_several_endings = len({form.ending for form in forms.values()}) > 1
        if has_several_endings or len({phrases.get(edit, edit) for edit in forms}) > 1:
            joined |= _in_plainest_form(root, forms)
    return {
        edit: Found(phrase, _roots_of(readings[edit]))
        for edit, phrase in (phrases | joined).items()
    }


def _roots_of(forms: dict[Root, Form]) -> list[Swap]:
    """Each root, also without its last kana: 足 for 足り."""
    roots = [root.swap for root in forms]
    bare = (Swap(*(re.sub(f"[{HIRAGANA}]+$", "", text) for text in root)) for root in roots)
    return roots + [root for root in bare if all(root)]


def _forms_by_root(
    readings: dict[Edit, dict[Root, Form]], phrases: dict[Edit, Phrase]
) -> dict[Root, dict[Edit, Form]]:
    """A root counts for a phrase only if each of its sentences has it."""
    by_root: dict[Root, dict[Edit, Form]] = defaultdict(dict)
    for alike in grouped(readings, lambda edit: phrases.get(edit, edit)):
        for root in readings[alike[0]]:
            if all(root in readings[edit] for edit in alike):
                by_root[root] |= {edit: readings[edit][root] for edit in alike}
    return by_root


def _in_plainest_form(root: Root, forms: dict[Edit, Form]) -> Iterator[tuple[Edit, Phrase]]:
    """The phrase is known by its root, which stays the same whichever form is the commonest."""
    whole_endings = [form.ending for form in _usual(list(forms.values())) if form.is_whole]
    if not whole_endings:
        return
    ending = _plainest(whole_endings)
    in_one_form = {edit: form.with_ending(ending) for edit, form in forms.items()}
    phrases = whole_phrases(in_one_form.values())
    seen = {form.ending for form in forms.values()}
    is_inflected = bool(ending.new) and len(seen) > 1 and not all(map(is_of_suru, chain(*seen)))
    for edit, same in in_one_form.items():
        phrase = phrases.get(same)
        if phrase and (ending.new or not phrase.whole.new):
            stem = (
                Swap(*map(str.removesuffix, phrase.whole, ending)) if ending.new else phrase.whole
            )
            yield edit, Phrase(phrase.whole, stem, root.swap, root.swap, is_inflected)


def _usual(forms: list[Form]) -> list[Form]:
    """Those that start as most do, if most agree. One 分ける does not stand for three 分かる."""
    commonest = max(grouped(forms, lambda form: form.ending.old[:1]), key=len)
    return commonest if len(commonest) >= _CLEAR_MAJORITY * len(forms) else forms


def _plainest(endings: list[Swap]) -> Swap:
    """A filler's shortest ending, or a verb's commonest in the present, as rules are written."""
    shortest_first = sorted(endings, key=lambda ending: (len(ending.old), ending))
    if not shortest_first[0].new:
        return shortest_first[0]
    times = Counter(shortest_first)
    return min(times, key=lambda ending: (not is_present(ending.old), -times[ending]))


def _forms_of(edit: Edit) -> dict[Root, Form]:
    """Each way to read the edit. Of the endings that fit one root, it has the longest."""
    return dict([*_verb_forms(edit), *_request_forms(edit), *_filler_forms(edit)])


def _verb_forms(edit: Edit) -> Iterator[tuple[Root, Form]]:
    for right in range(min(len(edit.after), edit.room_after, _LONGEST_ENDING) + 1):
        old, new = edit.grown(min(_REACH, len(edit.before), edit.room_before), right)
        for ending in map(Swap._make, product(_endings_of(old), _endings_of(new))):
            if form := _verb_form(edit, right, ending):
                turns = is_negative(ending.old) != is_negative(ending.new)
                yield Root(_key_of(form.root), turns), form


def _endings_of(text: str) -> list[str]:
    tails = (text[-length:] for length in range(1, min(len(text), _LONGEST_ENDING) + 1))
    return list(filter(_ANY_ENDING.fullmatch, tails))


def _verb_form(edit: Edit, right: int, ending: Swap) -> Form | None:
    texts, after = edit.grown(len(edit.before), right), edit.after[right:]
    old, new = map(str.removesuffix, texts, ending)
    if old == new or starts_polite_verb(ending.old + after):
        return None
    common_end = "".join(common_start([old[::-1], new[::-1]]))[::-1]
    if common_end and _ENDS_NOUN.match(common_end + ending.old):
        return None
    before = "".join(common_start([old, new]))
    root = edit._replace(
        before=before,
        old=old[len(before) :],
        new=new[len(before) :],
        after=_STOP + after,
        room_before=edit.room_before + len(before) - len(edit.before),
    )
    is_whole = all(map(_WHOLE_ENDING.fullmatch, ending)) and end_edge(texts.old, after) > Edge.NO
    return Form(root, ending, is_whole)


def _key_of(root: Edit) -> Swap:
    """The change, with the letter before it if it only adds or removes: 使 to 使用."""
    return root.grown(0 if root.old and root.new else 1, 0)


def _request_forms(edit: Edit) -> Iterator[tuple[Root, Form]]:
    """教えて is ご教示 only before ください or いただく, so those count as its endings."""
    for right in range(min(_REACH, edit.room_after) + 1):
        swap, request = edit.grown(0, right), _REQUEST.match(edit.after, right)
        if request and swap.new and is_te_form(swap.old) != is_te_form(swap.new):
            root = edit._replace(old=swap.old, new=swap.new, after=_STOP)
            yield Root(swap), Form(root, Swap(request[0], request[0]), is_whole=True)


def _filler_forms(edit: Edit) -> Iterator[tuple[Root, Form]]:
    """What is left out, without a comma. In は、実は、 that may be は、実 or 実は、."""
    if edit.new:
        return
    line, length = edit.before + edit.old + edit.after, len(edit.old)
    for start in range(len(line) - length + 1):
        before, old, after = line[:start], line[start : start + length], line[start + length :]
        if before + after == edit.before + edit.after and old[0].isalnum():
            word = _AFTER_FILLER.sub("", old, count=1)
            ending = old.removeprefix(word)
            if word:
                root = edit._replace(before=before, old=word, after=after)
                yield Root(Swap(word, "")), Form(root, Swap(ending, ""), is_whole=True)
