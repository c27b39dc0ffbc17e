"""Writes words.txt. It needs `pip install sudachipy==0.7.0 sudachidict-small==20261015`."""

import re
import textwrap
from pathlib import Path

from sudachipy import Dictionary

HIRAGANA_ONLY = re.compile("[ぁ-ゖ]+")
JAPANESE_WORD = re.compile("(?![ぁ-ゖ]{2}$)[ぁ-ゖァ-ヴー々一-鿿]{2,}")
SHORT_KANJI_WORD = re.compile("[一-鿿][ぁ-ゖ々一-鿿]{1,2}")
FIRST_RARE_KANJI = "弌".encode("euc_jp")  # the start of JIS X 0208's second level


def is_wanted(entry):
    word, kind = entry.surface(), entry.part_of_speech()[0]
    if word != entry.dictionary_form() or not JAPANESE_WORD.fullmatch(word) or has_rare_kanji(word):
        return False
    if kind in ("動詞", "形容詞"):  # most that have a kanji are known by their endings
        is_usual = re.match("[一-鿿]{2}", word) and word == entry.normalized_form()
        return bool(is_usual or HIRAGANA_ONLY.fullmatch(word))
    if kind == "名詞":  # one in hiragana is often the name of a person or a shop
        is_usual = SHORT_KANJI_WORD.fullmatch(word) and word == entry.normalized_form()
        return bool(is_usual or entry.synonym_group_ids()) and not HIRAGANA_ONLY.fullmatch(word)
    if kind == "感動詞":  # greetings
        return len(word) > 4
    return kind in ("副詞", "代名詞", "連体詞", "接続詞", "形状詞", "助詞")


def has_rare_kanji(word):
    codes = (letter.encode("euc_jp", "replace") for letter in word)
    return any(len(code) != 2 or code >= FIRST_RARE_KANJI for code in codes)


words, names = set(), set()
for entry in Dictionary(dict="small").entries():
    if entry.part_of_speech()[1] == "固有名詞":
        names.add(entry.surface())
    elif is_wanted(entry):
        words.add(entry.surface())
text = textwrap.fill(" ".join(sorted(words - names)), width=100)
Path(__file__).with_name("words.txt").write_text(text + "\n", encoding="utf-8")
