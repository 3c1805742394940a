import pytest

from ctcdecode_cli import InputError
from ctcdecode_cli.text.language import check_language, settle_language
from ctcdecode_cli.text.scripts import join_words, mostly_unspaced, split_unspaced


@pytest.mark.parametrize(
    "code, language",
    [
        ("EN", "en"),
        ("eng", "en"),
        ("en_US", "en"),
        ("tur", "tr"),
        ("zh-Hant-TW", "zh"),
        ("cmn-script_simplified", "cmn"),
        ("azj-script_latin", "az"),
    ],
)
def test_codes(code, language):
    assert check_language(code) == language


@pytest.mark.parametrize("code", ["", "e", "english", "en-", "12", 3])
def test_what_is_no_code_is_refused(code):
    with pytest.raises(InputError, match="two or three letters"):
        check_language(code)


@pytest.mark.parametrize(
    "texts, language",
    [
        (["21 cats"], "en"),
        (["Zorblax and the 3 Quuxes"], "en"),
        (["HH AY1 | DH EH1 R"], "en"),
        (["ich habe 21 Katzen"], "und"),
        (["la casa de los 3 gatos"], "und"),
        (["mam 21 lat"], "und"),
        (["page 21 sur 35"], "und"),
        (["ha 21 anni"], "und"),
        (["AB-1034", "305"], "und"),
        (["我有3个 new iPhone"], "und"),
        (["Irmak kıyısında"], "tr"),
        (["the 3 cats", "wir haben drei Katzen", "sie schlafen immer", "alle Tage"], "und"),
        ([], "und"),
    ],
)
def test_most_of_the_words_decide(texts, language):
    assert settle_language(None, texts) == language


def test_the_code_comes_before_the_model_and_the_model_before_the_words():
    assert settle_language("deu", ["the cats"], model="en") == "deu"
    assert settle_language(None, ["wir haben Katzen"], model="en") == "en"


def test_hypotheses_show_only_what_the_references_cannot():
    assert settle_language(None, ["21"], hypotheses=["twenty one"]) == "en"
    assert settle_language(None, ["IRMAK"], hypotheses=["ırmak"]) == "tr"
    assert settle_language(None, ["wir haben Katzen"], hypotheses=["we have cats"]) == "und"


@pytest.mark.parametrize(
    "words",
    ["他 住 在 305 室。", "あ、 「iPhone」 で しょ", "น้ำ เย็ น", "ខ្ញុំ ទៅ", "한국어 words"],
)
def test_a_word_may_begin_at_any_character_of_a_script_without_spaces(words):
    text = words if words.endswith("words") else words.replace(" ", "")
    assert split_unspaced(text) == words.split()


def test_spaces_are_kept_only_between_words_of_other_scripts():
    assert join_words(["我", "用", "new", "york", "的", "3"]) == "我用new york的3"
    assert mostly_unspaced(["我用 iPhone 打电话"])
    assert not mostly_unspaced(["we flew to 東京 today"])
