"""The endings by which Japanese verbs and adjectives change: きます in 頂きます."""

import re

# The kana that joins a verb's root to what follows, by its vowel. Only 死ぬ has な, に or の there.
_A = "[わかがさたばまら]"
_I = "[いきぎしちびみり]"
_U = "[うくぐすつぶむる]"
_E = "[えけげせてべめれ]"
_O = "[おこごそとぼもろ]"

_VOICE = f"(?:{_A}[れせ]|させ|{_E})"  # passive, causative or potential
_POLITE = "ま(?:せんでした|せん|したら|した|して|しょう|す|せ)|た[いく]|ながら|つつ"
_NEGATIVE = "な(?:かった|ければ|くて|く|い)|ず"
_PAST_OR_TE = "たら|たり|た|て"
_ADJECTIVE = "くありません|くない|かった|ければ|くて|く|い"

ENDING = "|".join(
    [
        f"{_VOICE}?(?:{_POLITE}|{_NEGATIVE}|{_PAST_OR_TE}|れば|よう|る)",
        f"{_I}(?:{_POLITE})",
        f"(?:{_A}|し)(?:{_NEGATIVE})",
        f"[っいし](?:{_PAST_OR_TE})|[んい][だで]",
        f"する|すれば|しよう|{_E}ば|{_O}う",
        _ADJECTIVE,
        "ありません",
        _U,
    ]
)
# It leads on to a comma or another word, as in 受け取り次第.
LINKING = f"{_I}|{_VOICE}"
# All that is sure of an ending that is none of these, such as がる.
FIRST_KANA = f"{_A}|{_O}"


def plain_forms(root: str) -> list[str]:
    """What a dictionary may have for the root."""
    return [root + kana for kana in "うくぐすつぶむるい"]


def is_ending(text: str) -> bool:
    return re.fullmatch(ENDING, text) is not None


def ending_at_start(text: str) -> str:
    """The longest ending that the text starts with, or nothing."""
    starts = (text[:length] for length in range(len(text), 0, -1))
    return next(filter(is_ending, starts), "")


def is_negative(ending: str) -> bool:
    return re.search(f"(?:{_NEGATIVE}|ません|ませんでした)$", ending) is not None


def is_of_suru(ending: str) -> bool:
    """Whether it may be a form of する, which any noun can take."""
    return re.match("す[るれ]|[しさせ]", ending) is not None


def is_te_form(text: str) -> bool:
    return text.endswith(("て", "んで", "いで"))


def is_present(ending: str) -> bool:
    """Whether it can end a sentence in the present tense, as う and います can."""
    return re.search(f"(?:{_U}|い|ません)$(?<!たく|なく|つつ)", ending) is not None
