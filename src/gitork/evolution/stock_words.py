"""The Japanese that is nobody's secret, and the Japanese that marks someone's name.

Like the keywords of a programming language, stock words may be quoted wherever they are found.
"""

import re

from gitork.evolution.japanese import CASE, HIRAGANA, KANJI, LONG_CASE

_PARTY = (
    "[御貴弊当自同他][社行校店]|[我わ]が社|うち|我々|小職|当方"
    "|(?:私|わたし|わたくし)(?:ども|共|たち|達)?"
    "|[こそ](?:ちら|っち)|あなた|貴[殿方]|先方|お?取引先|顧客|クライアント|ユーザー?|利用者|ご?担当者"
    "|お?客(?:様|さま|さん)|皆(?:様|さま|さん)"
)
_RANK = "君|くん(?![でだじ])|先生|教授|主任|[専常]務|[社会部課係所店]長"
_TITLE = f"(?<![仕同多模])様(?![々子式])|さま|さん|殿|氏(?!名)|御中|{_RANK}"
_GREETING = (
    "各位|拝啓|敬具|前略|草々|以上|平素|何卒|なにとぞ|どうぞ|いつも|大変|誠に|今後とも|引き続き"
    "|お?世話|お疲れ|ご?苦労|よろしく|宜しく|お願い|申し上げ|申し訳|恐れ入り|失礼|お体|ご自愛"
    "|ありがとう|有難う|有り難う|すみません|了解|承知|かしこまり|取り急ぎ|幸い|存じ|思い"
    "|お(?:かげ|陰|蔭)(?:さま|様)|[や止]むを得"
)
_POLITE = (
    "ください|下さい|いただ[きけ]|頂[きけ]|いたし|致し|ござい|御座い|させて|おり|あり|なって|なり"
    "|ます|ました|ません|します|しました|です|でした|である|でしょうか|よろしい|よろしかった"
    "|おっしゃ|でき|とんでも|もらえ|なければ|なきゃ|いけ|せて|[っし]てい|ておられ|ていらっしゃい"
)
_FILLER = (
    "一応|一旦|いったん|とりあえず|取り敢えず|ちなみに|やはり|やっぱり|ちょっと|少し|かなり|とても"
    "|非常に|本当に|実は|実際(?:に|のところ)|特に|多分|たぶん|おそらく|恐らく|しっかり|きちんと|ぜひ|是非"
    "|まず|一番|なお|そして|さらに|また|もちろん|いわゆる|要するに|など|という|こと|もの|ほう"
    "|(?:基本|個人|一般|具体|最終|全体|結果|実質|本質|根本|徹底|積極)的に|正直(?:なところ)?|ぶっちゃけ"
    "|言うまでもなく|ご存[じ知]の(?:通り|とおり)|ある意味|要は|逆に|そもそも|つまり|いわば|まさに"
    "|実に|極めて|きわめて|すごく|かねて|あらかじめ|改めて|あらためて|なんと(?:なく|いうか)|なんか"
    "|結構|わりと|割と|普通に|単に|単なる|ちゃんと|いろいろ|色々|様々|さまざま|ひとまず|早速|さっそく"
    "|それでは|さて|ところで|だから|ですので|なので|あくまで|いずれにせよ|とにかく|およそ|ほぼ"
    "|まだ|もう|すぐ|それぞれ|とっくに|はっきり|必ず|事前に|大きく分けて"
)
_LONG_PARTICLE = "に(?:お(?:いて|ける)|ついて|[対関際]して|あたって|よって|とって)|わけには"
# Each is often part of a well-known slip.
_COMMON_NOUN = (
    "見積|メール|最初|最後|不足|部署|可能|必要|半数|返[事信]|被害|違和感|従来|以前|連絡|確認|現在"
    "|状[況態]|場合|予[定約]|期[限日間]|問題|課題|結果|程度|方法|内容|時[間点]|会社|担当"
)
_WORD = "|".join([_PARTY, _TITLE, _GREETING, _POLITE, _FILLER, _LONG_PARTICLE, _COMMON_NOUN])
GRAMMAR = f"{CASE}|[をだ]|{LONG_CASE}|ほど|ごと|して|する|した|ない"

_PHRASE = re.compile(f"(?:[をに]?(?:{_WORD})){{1,5}}(?:{CASE}|か)?、?")
_RUN = f"(?:{_WORD}|{GRAMMAR})*"
_STOCK_WORDS = re.compile(f"(?:{GRAMMAR})*(?:{_WORD}){_RUN}、?")
_KANA = f"[{HIRAGANA}]"
_FEW_LETTERS = f"{_KANA}?[{KANJI}]{_KANA}?|[{KANJI}]?{_KANA}{{0,2}}|{_KANA}{{2}}[{KANJI}]|."
_HARMLESS = re.compile(f"{_RUN}(?:{_FEW_LETTERS})、?{_RUN}")
_FIRM = "(?:株式|有限|合同)会社|商事|商会|物産|工業|産業|建設|電機|製作所|銀行"
_LETTER_OF_NAME = rf"[^\W\d{HIRAGANA}]"
_NAME = re.compile(
    rf"{_LETTER_OF_NAME}{{2,}}?(?= ?(?:{_TITLE}|{_FIRM}))|(?<=[式限同]会社){_LETTER_OF_NAME}{{2,}}"
    rf"|(?<![おご{KANJI}])(?![皆客奥仕同多模各貴])[{KANJI}](?=さん|さま|[様殿氏])"  # as in 林さん
    rf"|(?<![{KANJI}])(?![副本支各新前元現准助諸御両])[{KANJI}](?={_RANK})"  # but not 副部長
)
_STANDS_FOR_NAME = re.compile(
    rf"(?:{_PARTY}|〇+|[A-ZＡ-Ｚ某][社氏様]|[XＸxｘ]{{2,}}|[{KANJI}]*[社氏者客品件先]名|お?名前|未定"
    "|(?:ある|某|当該|本)(?:会社|企業|案件|顧客))"
    f"(?:{_TITLE})?(?:{GRAMMAR})?"
)


def is_stock_phrase(text: str) -> bool:
    return _PHRASE.fullmatch(text) is not None


def is_all_stock_words(text: str) -> bool:
    """Whether it is stock words, with nothing but grammar beside them."""
    return _STOCK_WORDS.fullmatch(text) is not None


def has_stock_word(text: str) -> bool:
    return re.search(_WORD, text) is not None


def is_harmless(text: str) -> bool:
    """Whether all but a kanji and two kana of it are stock words and grammar."""
    return _HARMLESS.fullmatch(text) is not None


def ends_in_title(text: str) -> bool:
    return re.search(f"(?:{_TITLE})(?:{GRAMMAR})?$", text) is not None


def stands_for_name(text: str) -> bool:
    """Whether it is what people write in place of a name: お客様, A社 or 〇〇."""
    return _STANDS_FOR_NAME.fullmatch(text) is not None


def names_in(line: str) -> list[range]:
    """Where the line names a person or a firm, as far as a title such as 様 shows that."""
    found = _NAME.finditer(line)
    return [range(*name.span()) for name in found if not is_stock_phrase(name[0])]
