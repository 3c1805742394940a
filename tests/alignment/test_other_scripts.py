import pytest
from helpers import one_hot

from ctcdecode_cli import GreedyDecoder, InputError, Vocabulary, align
from ctcdecode_cli.output.subtitles import render_srt
from ctcdecode_cli.output.transcription import Transcription


def times(hypothesis):
    assert all(word.confidence > 0.9 for word in hypothesis.words)
    return [(word.label, word.start, word.end) for word in hypothesis.words]


def decoded(vocabulary, frames, **options):
    return GreedyDecoder(vocabulary, **options).decode(one_hot(vocabulary, frames))[0]


def cues(hypothesis):
    result = Transcription("a", [hypothesis], 60, "model")
    return [cue.strip().split("\n")[2:] for cue in render_srt(result)]


@pytest.mark.parametrize(
    "tokens, frames, text",
    [
        ("كتبولد", "ك ت ب | و ل د", "كَتَـبَ وَلَدٌ"),
        ("שלום", "ש ל ו ם", "שָׁלוֹם"),
        ("водай", "в о д а | й", "вода́ й"),
        ("میرو", "م ی ر و م", "می\u200cروم"),
        ("σςω", "σ ω ς", "ΣΩΣ"),
        ("ΣΩ", "Σ Ω Σ", "σώς"),
        ("viêet", "v i ê t", "Việt"),
        ("ıirmak", "ı r m a k | i r i", "Irmak İri"),
        ("IİRMAK", "I R M A K | İ R İ", "ırmak iri"),
        ("น\u0e4dา", "น \u0e4d า", "น้ำ"),
        ("twenyocas", "t w e n t y | o n e | c a t s", "21 cats"),
        ("twenyo", "t w e n t y | o n e", "21"),
    ],
)
def test_text_is_spelled_as_closely_as_the_tokens_allow(tokens, frames, text):
    vocabulary = Vocabulary("_|" + tokens)
    found = align(one_hot(vocabulary, frames), text, vocabulary)
    assert [vocabulary.tokens[token] for token in found.token_ids] == frames.split()
    assert [word.label for word in found.words] == text.split()


def test_numbers_in_another_language_are_not_read_in_english():
    vocabulary = Vocabulary("_|abcdefghijklmnopqrstuvwxyz")
    rows = one_hot(vocabulary, "_ " * 40)
    with pytest.raises(InputError, match="write numbers as words"):
        align(rows, "saya punya 2 kucing", vocabulary)
    forced = align(rows, "saya punya 2 kucing", vocabulary, language="eng")
    assert vocabulary.text(forced.token_ids) == "saya punya two kucing"


def test_each_character_is_a_word_and_latin_words_stay_whole():
    vocabulary = Vocabulary("_|我用了ok")
    frames = "我 用 | o k _ 了"
    assert decoded(vocabulary, frames).text == "我用 ok了"
    expected = [("我", 0, 1), ("用", 1, 2), ("ok", 3, 5), ("了", 6, 7)]
    assert times(decoded(vocabulary, frames)) == expected
    assert times(align(one_hot(vocabulary, frames), "我用ok了", vocabulary)) == expected


def test_text_that_is_cut_into_words_keeps_them():
    vocabulary = Vocabulary("_|明天我们")
    expected = [("明天", 0, 2), ("我们", 2, 4)]
    found = align(one_hot(vocabulary, "明 天 我 们"), "明天 我们", vocabulary)
    assert times(found) == expected and cues(found) == [["明天我们"]]
    assert [word.label for word in decoded(vocabulary, "明 天 | 我 们").words] == ["明天", "我们"]


def test_a_word_never_ends_inside_a_token():
    vocabulary = Vocabulary(["_", "▁今天", "下雨", *"今天下雨", "<0xE4>", "<0xBA>", "<0x86>"])
    frames = "▁今天 下雨 <0xE4> <0xBA> <0x86> 天"
    assert times(decoded(vocabulary, frames)) == [
        ("今天", 0, 1), ("下雨", 1, 2), ("了", 2, 5), ("天", 5, 6),
    ]  # fmt: skip
    found = align(one_hot(vocabulary, "▁今天 下雨"), "今天，下雨。", vocabulary)
    assert times(found) == [("今天，", 0, 1), ("下雨。", 1, 2)]


def test_cues_keep_their_limits():
    vocabulary = Vocabulary("_あめ")
    assert cues(decoded(vocabulary, "あ め " * 50, frame_seconds=0.01)) == [
        ["あめ" * 21, "あめ" * 21], ["あめ" * 8],
    ]  # fmt: skip
    assert cues(decoded(vocabulary, "あ め " * 4, frame_seconds=1)) == [["あめ" * 3], ["あめ"]]
    rows = one_hot(vocabulary, "あ め " * 4)
    found = align(rows, "「あめあ。」めあめあめ", vocabulary, frame_seconds=0.1)
    assert cues(found) == [["「あめあ。」"], ["めあめあめ"]]


def test_cues_keep_the_spaces_between_phrases():
    text = "ฝนตกมาก คนกลางถนน ok"
    vocabulary = Vocabulary(["_", *dict.fromkeys(text.replace(" ", ""))])
    rows = one_hot(vocabulary, " _ ".join(text.replace(" ", "")))
    assert cues(align(rows, text, vocabulary, frame_seconds=0.02)) == [[text]]
