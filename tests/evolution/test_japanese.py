"""Corrections to Japanese prose are suggested as whole phrases, and quote no value."""

from random import Random

import pytest

from gitork.evolution.answers import Answers
from gitork.evolution.everyday_words import is_everyday
from gitork.evolution.recurring import Part, instruction_for
from gitork.evolution.seen import Seen
from gitork.ledger.records import Rejection
from gitork.repo.git import Repo
from gitork.skills.publish import Change, publish
from gitork.usage.corrections import Correction
from support.japanese import Kind, kinds_in
from support.planted import KANA

VERBS = ["資料を送付@。", "明日ご連絡@。", "社内で検討@。", "本件は辞退@。", "後ほど確認@。"]
HUMBLE = Kind(["させていただきます>いたします"], VERBS)
LETTERS = ["@のご提案です。", "先日、@より伺った。", "今回は@に頼む。", "資料を@へ送った。"]
COMPOUNDS = ["@名を直した。", "@担当者に送る。", "@製品を買う。", "@内で決める。", "@工場を見た。"]


def instructions(kind):
    seen = kind.seen()
    groups = ([seen.quoted(part) for part in group] for group in seen.recurring_groups())
    return [instruction_for(parts) for parts in groups if all(parts)]


@pytest.mark.parametrize(
    ("name", "least_found"),
    [
        ("japanese.txt", 0.95),
        ("japanese-held-out.txt", 0.8),
        ("japanese-second-writer.txt", 0.8),
        ("japanese-third-writer.txt", 0.8),
    ],
)
def test_whole_phrases_are_found_and_no_fragment_is(name, least_found):
    kinds = kinds_in(name)
    assert [phrase for kind in kinds for phrase in kind.unlisted()] == []
    found = [kind.is_found() for kind in kinds if kind.right]
    assert len(found) >= 30
    assert sum(found) >= least_found * len(found)


@pytest.mark.parametrize(
    ("name", "found", "whole_words"),
    [
        ("japanese-fourth-writer.txt", 37, "取り急ぎ>まずは お休み>休み"),
        ("japanese-fifth-writer.txt", 55, "まず最初>最初 挽回>返上 清算>精算"),
        ("japanese-sixth-writer.txt", 60, ""),
        ("japanese-seventh-writer.txt", 110, ""),
        ("japanese-eighth-writer.txt", 85, "いいです>よろしいです"),
        (
            "japanese-ninth-writer.txt",
            94,
            "はございますでしょうか>はございますか あらかじめ予約する>予約する",
        ),
        (
            "japanese-tenth-writer.txt",
            83,
            "と見做す>とみなす はだめです>はできません アップ>アップロード います>おります",
        ),
        (
            "japanese-eleventh-writer.txt",
            90,
            "があります>がございます に留まる>にとどまる いっぺん>一度 事前に準備します>準備します",
        ),
        ("japanese-blind.txt", 85, ""),
    ],
)
def test_sets_whose_lists_were_not_added_to_give_their_figures(name, found, whole_words):
    kinds = kinds_in(name)
    assert sum(kind.is_found() for kind in kinds) == found
    assert [phrase for kind in kinds for phrase in kind.unlisted()] == whole_words.split()


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (HUMBLE, "Write `いたします` instead of `させていただきます`."),
        (Kind(["御社>貴社"], COMPOUNDS), "Write `貴社` instead of `御社`."),
        (
            Kind(["出来>でき"], ["確認@ます。", "利用@る機能。", "今は@ない。", "すぐに@ます。"]),
            "Write `できます` instead of `出来ます`, and likewise in its other forms.",
        ),
        (Kind(["一応>"], ["@確認した。", "結果を@送る。", "手順は@ある。"]), "Leave out `一応`."),
        (
            Kind(
                [],
                [
                    "端末を[使う>使用する]。",
                    "洗剤を[使った>使用した]。",
                    "工具を[使います>使用します]。",
                ],
            ),
            "Write `使用する` instead of `使う`, and likewise in its other forms.",
        ),
        (
            Kind(
                [],
                [
                    "[ちなみに、>]無料です。",
                    "期限は[ちなみに>]明日だ。",
                    "[ちなみに、>]休みです。",
                ],
            ),
            "Leave out `ちなみに`.",
        ),
        (
            Kind(
                ["ヶ月>か月"],
                ["期間は3@です。", "1@前に出す。", "6@連続で増えた。", "2@分を払う。"],
            ),
            "Write `か月` instead of `ヶ月`.",
        ),
    ],
)
def test_what_the_skill_is_told(kind, expected):
    assert instructions(kind) == [expected]


@pytest.mark.parametrize(
    "sentences",
    [
        ["初期値は@です。"],
        ["初期値は@です。", "社内の設定は@です。", "検証環境は@です。"],
        ["初期値は@。", "社内の設定も@。", "検証環境が@。"],
        ["初期値は@です。", "社内の設定は@になります。", "検証環境は@とします。"],
        ["欄に@と入力。", "次は@を入れる。", "社内で@と打つ。"],
        ["@の件です。", "先日@へ伺った。", "明日は@に送る。", "ＰＷは@。"],
        ["検証では@と入力。", "本番では@と入れる。", "社内では@と打つ。"],
        ["初期値は@する。", "初期値は@した。", "初期値は@します。"],
        ["初期値はお@です。", "社内の設定はお@です。", "検証環境はお@です。"],
        ["「@」で入る。", "値は「@」です。", "次に（@）を使う。"],
        ["@の件です。", "先日@へ伺った。", "明日は@に送る。", "合言葉は@です。"],
    ],
)
def test_a_value_is_not_quoted_nor_any_piece_of_it(sentences):
    random = Random(0)
    values = [
        "ひらけごま",
        "富士山麓",
        "サクラモチ",
        *("".join(random.choices(KANA, k=8)) for _ in "ab"),
    ]
    for value in values:
        for change in (
            f"みほん>{value}",
            f"{value}>みほん",
            f"{value}>{value[:-1]}ね",
            f"{value}>",
        ):
            assert Kind([change], sentences * 5).quoted() == [], change


def test_a_value_that_reads_as_particles_and_two_kana_is_not_quoted():
    sentences = ["検証では@と入力。", "本番では@と入れる。", "社内では@と打つ。"]
    assert Kind(["のぞみ>はやぶさ"], sentences).quoted() == []


def test_a_value_beside_a_correction_is_not_taken_into_its_phrase():
    sentences = ["初期値はひらけごま@。", "社内の設定はひらけごま@。", "検証環境はひらけごま@。"]
    for change in ("です>でございます", "へ>に"):
        assert "ひらけ" not in str(Kind([change], sentences * 2).quoted())


@pytest.mark.parametrize(
    "change",
    [
        # It only stands beside the change.
        *("山田太郎[殿>様]", "山田[さん>様]", "ヤマダ[>様]", "Acme[>様]", "山田[社長>会長]"),
        *("[旧>新]富士屋[版>型]", "[>株式会社]富士屋", "さくら[へ>に]も"),
        # It is struck out, or written in.
        *("[富士屋>]", "[富士屋の>]担当者", "[>富士屋]ご担当者"),
        # It is filled in, or disguised.
        *("[〇〇>富士屋]", "[会社名>富士屋]", "[御社>富士屋]", "[未定>sakura]"),
        *("[富士屋>A社]", "[富士屋>お客様]", "[山田>佐藤]様", "[山田商事>佐藤工業]"),
        # It is one kanji, or is made of everyday words.
        *("林[さん>様]", "[林さんと>]相談", "[〇〇>林]", "[林>A社]", "関はるか[さん>様]"),
        *(
            "[第一生命の>]担当者",
            "日本生命[案件>プロジェクト]",
            "アップル[向け>用]",
            "[五千円の>]割引",
        ),
        *("[〇〇>味の素]", "[食べログ>ある会社]", "田中[見積>見積もり]", "中村[>社]"),
        *("[○>富士屋]", "[＿>佐藤]", "[富士屋>＊]", "[確認中>森]様"),
        *("[林部長>部長]", "林[部長>課長]", "[林>森]部長", "[林>]先生", "林[専務>常務]"),
        *("[林くん>担当]", "[金額>三百万円]", "[予算>千ドル]"),
        *("[無料>二兆円]", "[無料>五〇〇円]", "[無料>壱萬円]", "[無料>五十ユーロ]"),
    ],
)
def test_a_name_is_not_quoted_however_many_places_it_has(change):
    assert Kind([], [each.replace("@", change) for each in LETTERS]).quoted() == []


@pytest.mark.parametrize(
    "sentences",
    [
        ["担当は[田中>鈴木]です。", "担当は[田中です>鈴木となります]。"],
        ["担当は[田中>鈴木]。", "担当は[田中かおる>鈴木みのる]。"],
        ["担当は[林です>森になります]。", "担当は[林でした>森となります]。"],
        ["初期値は[サンプルです>サクラとします]。", "初期値は[サンプルとする>サクラにする]。"],
    ],
)
def test_a_name_or_a_value_with_several_endings_is_not_taken_for_a_verb(sentences):
    assert Kind([], sentences * 3).quoted() == []


def in_three_forms(old, new):
    """Each is a root, and the kana that its plain form ends in."""
    forms = {
        "う": ["う", "った", "います"],
        "く": ["く", "いた", "きます"],
        "す": ["す", "した", "します"],
        "ぶ": ["ぶ", "んだ", "びます"],
        "る": ["る", "った", "ります"],
        "いる": ["いる", "いた", "います"],
        "する": ["する", "した", "します"],
    }
    olds, news = ([root + each for each in forms[end]] for root, end in map(str.split, (old, new)))
    times = ["明日は", "先週も", "今月中に"]
    return Kind([], list(map("{}[{}>{}]。".format, times, olds, news)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("担当者より送 る", "山田より送 る"),
        ("担当者より送 る", "林より送 る"),
        ("取引先からもら う", "メルカリからもら う"),
        ("山田から聞 く", "伺 う"),
        ("さくらから聞 く", "伺 う"),
        ("山田など呼 ぶ", "招 く"),
        ("山田呼 ぶ", "招 く"),
        ("ゆり呼 ぶ", "招 く"),
        ("山田探 す", "調べ る"),
        ("第一生命から買 う", "購入 する"),
        ("日本通運を使 う", "利用 する"),
        ("任天堂から買 う", "購入 する"),
        ("アップルで買 う", "購入 する"),
        ("アップル側に聞 く", "伺 う"),
        ("誰か いる", "ヤマダ いる"),
        ("要 る", "百円かか る"),
        ("誰か いる", "さくら いる"),
        ("要 る", "五千円かか る"),
        ("十分あ る", "三百万あ る"),
        ("使 う", "ひらけごま する"),
    ],
)
def test_a_name_or_an_amount_is_not_quoted_as_part_of_a_verb(old, new):
    assert in_three_forms(old, new).quoted() == []
    assert in_three_forms(new, old).quoted() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("くり返 す", "繰り返 す"),
        ("繰返 す", "繰り返 す"),
        ("やり直 す", "再実行 する"),
        ("深掘り する", "探 る"),
        ("明記 する", "書 く"),
        ("見積 る", "見積も る"),
        ("深掘 る", "掘り下げ る"),
        ("バグ る", "誤動作 する"),
        ("メールを送 る", "連絡 する"),
        ("ダブ る", "重複 する"),
    ],
)
def test_a_verb_that_is_no_everyday_word_is_found(old, new):
    assert in_three_forms(old, new).quoted() == [f"{old}>{new}".replace(" ", "")]


@pytest.mark.parametrize(
    "forms",
    [
        "分かる>わかる 分からない>わからない 分かります>わかります",
        "分かった>わかった 分かる>わかる 分かります>わかります",
        "分かりずらい>分かりにくい 分かりずらかった>分かりにくかった 分かりずらく>分かりにくく",
        "紐づく>関連する 紐づいた>関連した 紐づきます>関連します",
    ],
)
def test_endings_of_several_kana_are_counted_together(forms):
    sentences = map("{}[{}]。".format, ["意味が", "原因も", "図なら"], forms.split())
    assert Kind([], list(sentences)).quoted() == forms.split()[:1]


@pytest.mark.parametrize("change", ["副部長>次長", "御教授>ご教示", "㈱>株式会社"])
def test_a_title_without_a_name_is_quoted(change):
    assert Kind([change], LETTERS).is_found()


def test_other_lines_of_a_correction_do_not_count_as_sentences_with_the_verb():
    seen = Seen([], Answers())
    for use, (old, new) in enumerate([("使う", "使用する"), ("使った", "使用した")]):
        change = Correction([f"端末を{old}。", f"{use}日に送る。"], [f"端末を{new}。", "済み"])
        seen.add(use, "mail.md", [change], discarded=False)
    parts = [part for part in seen.by_part if part.old == "使う"]
    assert [seen.quoted(part) for part in parts] == [None]


@pytest.mark.parametrize("value", ["Xk29fjQ7", "350万円", "09012345678", "山田太郎", "ひらけごま"])
@pytest.mark.parametrize(
    "sentences",
    [
        "初期値は[未定>@]です。 旧環境も[未定>@]でした。 検証用は[未定>@]です。",
        "初期値は[見本>@]となります。 検証用も[見本>@]となりました。 本番では[見本>@]となる。",
        "初期値を[見本>@]にします。 検証用も[見本>@]にしました。 本番では[見本>@]にする。",
        "明日は[見る>@を使う]。 昨日も[見た>@を使った]。 本番では[見ます>@を使います]。",
        "欄に[見て>@と入力]下さい。 次も[見て>@と入力]頂く。 今は[見て>@と入力]下さい。",
    ],
)
def test_a_value_is_not_quoted_for_the_forms_of_the_verb_after_it(sentences, value):
    assert Kind([], sentences.replace("@", value).split()).quoted() == []


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        (
            "[特に、>]無料です。 これは[特に>]有料。 期限も[特に>]近い。 今回は[特>]大サイズ。",
            ["特に>"],
        ),
        (
            "[本当は>]無料です。 期限も[本当は>]明日。 今日[本当は>]休み。 味が[本当に>]良い。",
            ["本当は>"],
        ),
        (
            "朝に[入る>入力する]。 値を[入れた>入力した]。 名も[入れます>入力します]。"
            " 字は[入れて>入力して]みる。",
            ["入れます>入力します"],
        ),
        ("[更に>さらに]進む。 今後の[更なる>さらなる]発展。 これは[更に>さらに]良い。", []),
        (
            "注文を[取消>取り消]す。 課題に[取組>取り組]む。 本品の[取扱>取り扱]い。",
            [],
        ),
        ("第1[回目>回]の会議。 研修の第2[回目>回]では学ぶ。 今日は第3[回目>回]を開く。", []),
        ("第2[段>弾]を始める。 今年の第3[段>弾]の企画。 好評で第4[段>弾]も決定。", ["段>弾"]),
        ("動作を確認[して>、]報告する。 資料を作成[して>、]送る。 内容を検討[して>、]決める。", []),
    ],
)
def test_different_corrections_that_look_alike_give_no_wrong_rule(sentences, expected):
    assert Kind([], sentences.split()).quoted() == expected


def test_a_form_whose_meaning_is_reversed_does_not_stand_for_the_others():
    plain = [
        "洗剤を[使った>使用した]。",
        "工具を[使って>使用して]直す。",
        "今日は[使います>使用します]。",
    ]
    assert Kind([], ["端末を[使わない>使用する]。", *plain]).quoted() == ["使います>使用します"]


def test_a_verb_is_quoted_with_the_one_noun_that_it_always_follows():
    places = ["部長の@必要がある。", "着手の前に@。", "全員から@のは難しい。", "まず@こと。"]
    for change in ("了承を取る>了承を得る", "目処が付く>目処が立つ"):
        assert Kind([change], places).quoted() == [change]
    assert Kind(["山田を取る>山田を得る"], places).quoted() == []
    uses = ["本日はご利用@。", "夜間はご利用@ので注意。", "この券はご利用@。"]
    assert Kind(["できません>いただけません"], uses).quoted() == []
    nouns = ["了承を@。", "先に許可を@こと。", "部長の承認を@。", "必ず同意を@ように。"]
    assert Kind(["取る>得る"], nouns).is_found()


def test_a_noun_is_quoted_with_the_one_verb_that_always_follows_it():
    sentences = ["担当は@を濁した。", "なぜ@を濁すのか。", "最後まで@を濁していた。"]
    assert instructions(Kind(["口>言葉"], sentences)) == [
        "Write `言葉を濁す` instead of `口を濁す`, and likewise in its other forms."
    ]
    alone = Kind(["口>言葉"], [*sentences, "まず@を選ぶ。"])
    assert alone.quoted() == ["口>言葉"]
    seen = Kind(["口>言葉"], sentences).seen()
    (idiom,) = (part for part in seen.by_part if part.phrase)
    assert Part("replace", "口", "言葉").id in seen.ids_of(idiom)  # so a rejection of that holds


@pytest.mark.parametrize(
    "afters",
    [
        "を確認ください を確認ください を確認いただく",
        "を送付いたします を送付いたしました を送付する",
        "を少し直す を少し見た を少しずつ",
        "を必ず見る を必ず読む を必ず出す",
        "を今いただけますか を今すべきではない を今すぐ送る",
        "を今いただけますか を今すぐください を今させてください",
    ],
)
def test_what_only_looks_like_one_verb_is_not_taken_in(afters):
    sentences = map("{}@{}。".format, ["明日", "先に", "今週も"], afters.split())
    assert Kind(["書類>資料"], list(sentences)).quoted() == ["書類>資料"]


@pytest.mark.parametrize(
    "change", ["山田太郎>担当者", "富士屋>A社", "氏名>山田太郎", "取引先>花王"]
)
@pytest.mark.parametrize("verb", ["に聞く に聞いた に聞きます", "に伝える に伝えた に伝えます"])
def test_a_name_and_its_stand_in_are_not_quoted_with_their_verb(change, verb):
    sentences = map("{}@{}。".format, ["明日", "昨日は", "結果を"], verb.split())
    assert Kind([change], list(sentences)).quoted() == []


@pytest.mark.parametrize(
    ("sentences", "expected"),
    [
        ("在庫の[引当>引当て]を行う。 権限の[割当>割当て]は済んだ。 住宅[手当>手当て]を出す。", []),
        ("箱が[空っぽ>空]です。 棒の[先っぽ>先]を見る。 針は[先っぽ>先]が鋭い。", []),
        (
            "障害[っぽい>のような]現象だ。 広告[っぽい>のような]文面。 バグ[っぽい>のような]もの。",
            ["っぽい>のような"],
        ),
        (
            "沿えるよう[頑張る>努める]所存。 遅れないよう[頑張る>努める]。 明日も[頑張る>努める]。",
            ["頑張る>努める"],
        ),
    ],
)
def test_a_helping_word_has_edges_but_the_same_letters_in_a_word_have_none(sentences, expected):
    assert Kind([], sentences.split()).quoted() == expected


def test_a_stock_word_is_dropped_only_before_an_everyday_word_in_three_sentences():
    sentences = ["入館には証明が@です。", "変更には承認も@になる。", "起動には接続が@です。"]
    assert Kind(["必要不可欠>不可欠"], sentences).is_found()
    assert Kind(["必要不可欠>不可欠"], sentences[:2]).quoted() == []
    assert Kind(["必要不可欠>不可欠"], [*sentences, "合言葉は@です。"]).quoted() == []
    assert Kind(["必ず森>森"], sentences).quoted() == []


@pytest.mark.parametrize(
    ("change", "is_found"),
    [
        ("ネット>インターネット", True),
        ("スクショ>スクリーンショット", True),
        ("アップルストア>ストア", False),
        ("ヤマダ>ヤマダデンキ", False),
    ],
)
def test_an_abbreviation_is_quoted_but_not_a_name_struck_out_of_a_loanword(change, is_found):
    assert Kind([change], LETTERS).is_found() is is_found


def test_a_piece_of_a_verb_or_of_a_place_name_is_not_quoted():
    across = [
        "日を[跨ぐ>またぐ]作業。",
        "月を[跨いで>またいで]使う。",
        "年度も[跨いだ>またいだ]契約。",
    ]
    assert Kind([], across).quoted() == ["跨ぐ>またぐ"]
    places = [each.replace("@", "茅[ヶ>ケ]崎") for each in LETTERS]
    assert set(Kind([], places).quoted()) <= {"茅ヶ崎>茅ケ崎"}


@pytest.mark.parametrize(
    ("old", "new"),
    [("来て", "お越し"), ("受け取って", "お受け取り"), ("申し込んで", "お申し込み")],
)
def test_a_form_that_is_right_only_in_a_request_is_quoted_whole_and_with_it(old, new):
    requests = [
        "会場へ@ください。",
        "本日は@いただき、助かった。",
        "受付まで@ください。",
        "窓口に@いただく。",
    ]
    assert Kind([f"{old}>{new}"], requests).quoted() == [f"{old}ください>{new}ください"]


def test_a_noun_before_several_particles_is_not_taken_for_a_verb():
    sentences = ["今は@がない。", "先に@も見る。", "必ず@と比べる。", "次は@に進む。"]
    assert instructions(Kind(["案>図"], sentences)) == ["Write `図` instead of `案`."]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *((text, True) for text in ("了承を得る", "営業担当者", "このような", "ご覧になりました")),
        *((text, False) for text in ("山田", "富士屋の担当者", "さくら", "ヤマダ", "佐藤に頼む")),
    ],
)
def test_everyday_words_are_told_from_names(text, expected):
    assert is_everyday(text) is expected


def test_a_sentence_about_signing_in_withholds_no_wording():
    assert Kind(["押下>クリック"], [*LETTERS, "ログイン後に@する。"]).is_found()
    assert Kind(HUMBLE.right, [*VERBS, "パスワードを再発行@。"]).is_found()
    assert Kind(["ルータ>ルーター"], [*LETTERS, "@のパスワードを変える。"]).is_found()
    assert not Kind(["みほん>sakura"], [*LETTERS, "@でログインする。"]).quoted()
    for change in ("犬が好き>猫が好き", "お祭り>夏休み"):
        assert not Kind([change], [*LETTERS, "合言葉は@です。"]).quoted()


def test_a_rejection_holds_in_other_sentences_and_forms_and_for_nothing_else():
    def ids(kind):
        seen = kind.seen()
        (part,) = (part for part in seen.by_part if part.phrase and seen.quoted(part))
        return part.id, seen.ids_of(part)

    rejected, _ = ids(Kind(["御社>貴社"], COMPOUNDS))
    assert rejected == "replace-9abd6045"  # as in 0.1.0, where the word stood alone
    assert rejected in ids(Kind(["御社>貴社"], ["@の件です。"] * 2))[1]
    assert rejected not in ids(Kind(["御校>貴校"], COMPOUNDS))[1]
    rejected, _ = ids(HUMBLE)
    assert rejected in ids(Kind(["させていただきました>いたしました"], VERBS))[1]


def test_a_rejection_of_several_forms_holds_when_only_another_is_left():
    def found(*sentences):
        seen = Kind([], [*sentences] * 2).seen()
        (part,) = {part for part in seen.by_part if part.phrase}
        return part.id, seen.ids_of(part)

    rejected, _ = found("端末を[使う>使用する]。", "今日は[使います>使用します]。")
    assert rejected in found("洗剤を[使った>使用した]。", "今日も[使った>使用した]。")[1]


def test_a_rejection_holds_for_a_verb_that_is_now_known_by_a_longer_root():
    sentences = ["人手が[足りない>不足している]。", "部品が[足りません>不足しています]。"]
    seen = Kind([], sentences * 2).seen()
    (part,) = {part for part in seen.by_part if part.phrase}
    assert Part("replace", "足", "不足").id in seen.ids_of(part)  # as in 0.2.0


def test_corrections_are_found_anywhere_in_a_long_line():
    filler = "この手順書は毎年四月に見直す。" * 20
    lines = [f"{filler}[御社>貴社]の件。{filler}{each}{filler}" for each in VERBS]
    assert Kind(HUMBLE.right, lines).is_found()
    assert Kind(["御社>貴社"], [filler + each + filler for each in COMPOUNDS]).is_found()


def test_a_rejected_fragment_leaves_another_correction_in_its_line_alone():
    kind = Kind(HUMBLE.right, [f"[御社>貴社]より、{each}" for each in VERBS])
    seen = kind.seen(Answers(rejected=["replace-71f04aa3"]))
    rejected = [part.old for part in seen.by_part if "replace-71f04aa3" in seen.ids_of(part)]
    assert rejected == ["させていただきます"]


def test_a_fragment_that_was_rejected_under_the_first_release_stays_rejected(agent, repo):
    for use, sentence in enumerate(VERBS):
        agent.produce(f"{use}.md", sentence.replace("@", "させていただきます"))
        repo.write(f"{use}.md", sentence.replace("@", "いたします"))
    analysis = agent.analysis()
    assert [each.title for each in analysis.suggestions] == [
        "`させていただきます` becomes `いたします`"
    ]
    skill, fragment = analysis.skill, "replace-71f04aa3"  # 0.1.0's id for だき to し
    record = Rejection(skill=skill.name, path=skill.path, suggestion=fragment, covers=[fragment])
    publish(Repo(repo.root), lambda _: [Change(record, skill)])
    assert [each.status for each in agent.analysis().patterns] == ["rejected"]
