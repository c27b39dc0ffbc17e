"""Counting the forms of one Japanese correction together.

使う to 使用する and 使った to 使用した change different characters, and so does a word that is left
out with or without its comma. Apart, each is too rare to be suggested.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from gitork.evolution.japanese import (
    HIRAGANA,
    KANJI,
    KATAKANA,
    STEM_KANA,
    is_past_or_te,
    is_verb_ending,
)
from gitork.evolution.phrases import Edit, Phrase, Swap

_VERB_ROOT = f"[{KANJI}]{{1,3}}(?:{STEM_KANA}[{KANJI}])?|[{KATAKANA}]+"
_VERB = re.compile(f"[をにがと]?(?P<root>{_VERB_ROOT})(?P<ending>[{HIRAGANA}]*)")
# 田中です and 田中となります end as verbs do.
_NOUN_WITH_ENDING = re.compile(
    f"(?:[{KANJI}]{{2}}|[{KATAKANA}])[がのにへとではもやをだ]|[{KANJI}]で[すし]"
)
_NEGATIVE = re.compile("(?:な(?:い|く|くて|かった|ければ)|ません(?:でした)?|ず)$")


def with_forms_joined(phrases: Mapping[Edit, Phrase]) -> dict[Edit, Phrase]:
    by_root: dict[tuple[Swap, bool], list[Phrase]] = defaultdict(list)
    for phrase, _ in Counter(phrases.values()).most_common():
        if root := root_of(phrase.heart):
            by_root[root, _turns_negation(phrase.whole)].append(phrase)
    joined: dict[Phrase, Phrase] = {}
    for (root, _turns), forms in by_root.items():
        if len(forms) > 1 and (shown := _standing_for(root, forms)):
            joined |= dict.fromkeys(forms, shown)
    return {edit: joined.get(phrase, phrase) for edit, phrase in phrases.items()}


def root_of(swap: Swap) -> Swap | None:
    """What is left out, without a comma; or two different verbs without their endings."""
    if swap.new in ("", "は", "も") and swap.old.startswith(swap.new):
        return Swap(swap.old.removeprefix(swap.new).strip("、"), "")
    old, new = map(_VERB.fullmatch, swap)
    return Swap(old["root"], new["root"]) if old and new and old["root"] != new["root"] else None


def _turns_negation(swap: Swap) -> bool:
    """使わない to 使用する does, so it is another correction than 使う to 使用する."""
    return _is_verb(swap.old) and len({bool(_NEGATIVE.search(text)) for text in swap}) > 1


def _standing_for(root: Swap, forms: list[Phrase]) -> Phrase | None:
    """The phrase to suggest for them all. Some sentence must show that it is whole.

    It is known by its root, which stays the same whichever form is the commonest.
    """
    whole_forms = [form.whole for form in forms if root_of(form.whole) == root]
    if whole_forms and root.old and not root.new:
        return Phrase(root, root, root, root)
    verbs = [form for form in whole_forms if all(map(_is_verb, form))]
    if not verbs:
        return None
    plainest = min(verbs, key=lambda form: is_past_or_te(form.old))
    # A bare root is no form of a verb: it may be 田中 beside 田中かおる.
    inflections = {form.heart for form in forms if form.heart != root or form.whole in verbs}
    return Phrase(plainest, root, root, root, is_inflected=len(inflections) > 1)


def _is_verb(text: str) -> bool:
    verb = _VERB.fullmatch(text)
    return bool(verb and is_verb_ending(verb["ending"]) and not _NOUN_WITH_ENDING.search(text))
