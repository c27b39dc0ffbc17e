"""Corrections to Japanese prose are suggested as whole phrases, and quote no value."""

from random import Random

import pytest

from gitork.evolution.answers import Answers
from gitork.evolution.recurring import instruction_for
from gitork.ledger.records import Rejection
from gitork.repo.git import Repo
from gitork.skills.publish import Change, publish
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
        ("japanese-fourth-writer.txt", 34, "取り急ぎ>まずは を鑑みた>を踏まえた お休み>休み"),
        (
            "japanese-fifth-writer.txt",
            45,
            "デフォルト>既定 まず最初>最初 挽回>返上 清算>精算 過半数>半数 足元を>足を",
        ),
        ("japanese-blind.txt", 49, ""),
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
        *("[○>富士屋]", "[＿>佐藤]", "[富士屋>＊]", "[確認中>森]様"),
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


def test_a_form_whose_meaning_is_reversed_does_not_stand_for_the_others():
    plain = [
        "洗剤を[使った>使用した]。",
        "工具を[使って>使用して]直す。",
        "今日は[使います>使用します]。",
    ]
    assert Kind([], ["端末を[使わない>使用する]。", *plain]).quoted() == ["使います>使用します"]


def test_a_verb_is_not_quoted_without_the_one_noun_that_it_always_follows():
    places = ["部長の@必要がある。", "着手の前に@。", "全員から@のは難しい。", "まず@こと。"]
    for change in ("了承を取る>了承を得る", "目処が付く>目処が立つ"):
        assert Kind([change], places).quoted() == []
    uses = ["本日はご利用@。", "夜間はご利用@ので注意。", "この券はご利用@。"]
    assert Kind(["できません>いただけません"], uses).quoted() == []
    nouns = ["了承を@。", "先に許可を@こと。", "部長の承認を@。", "必ず同意を@ように。"]
    assert Kind(["取る>得る"], nouns).is_found()


def test_a_sentence_about_signing_in_withholds_no_wording():
    assert Kind(["押下>クリック"], [*LETTERS, "ログイン後に@する。"]).is_found()
    assert Kind(HUMBLE.right, [*VERBS, "パスワードを再発行@。"]).is_found()
    assert not Kind(["みほん>sakura"], [*LETTERS, "@でログインする。"]).quoted()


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
