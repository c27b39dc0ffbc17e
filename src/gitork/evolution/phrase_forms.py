"""Counting the forms of one Japanese correction together.

使う to 使用する and 使った to 使用した change different characters, and so does a word that is left
out with or without its comma. Apart, each is too rare to be suggested.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping

from gitork.evolution.japanese import HIRAGANA, KANJI, KATAKANA, is_past_or_te, is_verb_ending
from gitork.evolution.phrases import Edit, Phrase, Swap

_VERB_ROOT = f"[{KANJI}]{{1,3}}(?:[いきしちみりえけせめれ][{KANJI}])?|[{KATAKANA}]+"
_VERB = re.compile(f"[をにがと]?(?P<root>{_VERB_ROOT})(?P<ending>[{HIRAGANA}]*)")


def with_forms_joined(phrases: Mapping[Edit, Phrase]) -> dict[Edit, Phrase]:
    by_root: dict[Swap, list[Phrase]] = defaultdict(list)
    for phrase, _ in Counter(phrases.values()).most_common():
        if root := _root_of(phrase.heart):
            by_root[root].append(phrase)
    joined: dict[Phrase, Phrase] = {}
    for root, forms in by_root.items():
        if len(forms) > 1 and (shown := _standing_for(root, forms)):
            joined |= dict.fromkeys(forms, shown)
    return {edit: joined.get(phrase, phrase) for edit, phrase in phrases.items()}


def _root_of(swap: Swap) -> Swap | None:
    """What is left out, without a comma; or two different verbs without their endings."""
    if swap.new in ("", "は", "も") and swap.old.startswith(swap.new):
        return Swap(swap.old.removeprefix(swap.new).strip("、"), "")
    old, new = map(_VERB.fullmatch, swap)
    return Swap(old["root"], new["root"]) if old and new and old["root"] != new["root"] else None


def _standing_for(root: Swap, forms: list[Phrase]) -> Phrase | None:
    """The phrase to suggest for them all. Some sentence must show that it is whole."""
    whole_forms = [form for form in forms if _root_of(form.whole) == root]
    if whole_forms and root.old and not root.new:
        return Phrase(root, root, root, whole_forms[0].key)
    verbs = [form for form in whole_forms if all(map(_is_verb, form.whole))]
    if not verbs:
        return None
    plainest = min(verbs, key=lambda form: is_past_or_te(form.whole.old))
    is_inflected = len({form.heart for form in forms}) > 1
    return plainest._replace(stem=root, heart=root, is_inflected=is_inflected)


def _is_verb(text: str) -> bool:
    verb = _VERB.fullmatch(text)
    return verb is not None and is_verb_ending(verb["ending"])
