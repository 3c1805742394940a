import pytest

from ctcdecode_cli.text.normalising import spoken_words, written_words
from ctcdecode_cli.tokens.symbols import fold


@pytest.mark.parametrize(
    "typed, said",
    [
        ("1,234 people", "one thousand two hundred thirty four people"),
        ("$1,250", "one thousand two hundred fifty dollars"),
        ("£1999.50", "one thousand nine hundred ninety nine pounds fifty pence"),
        ("in 1234", "in twelve thirty four"),
        ("Dr. Lee saw St. Paul", "doctor lee saw saint paul"),
        ("Visit St. Paul with Prof. Lee Jr.", "visit saint paul with professor lee junior"),
        ("Elm Dr. and 5th St.", "elm drive and fifth street"),
        ("on Main St. yesterday", "on main street yesterday"),
        ("see the Dr.", "see the doctor"),
        ("2 of AB-1034, 1O34 and mp3", "two of ab 1034 1o34 and mp3"),
        ("COVID-19, mid-1990s, 5km", "covid nineteen mid nineteen nineties five km"),
        ("don´t", "don't"),
    ],
)
def test_english(typed, said):
    assert spoken_words(typed) == spoken_words(typed.lower()) == said.split()


@pytest.mark.parametrize(
    "language, typed, said",
    [
        ("de", "Dr. Li & Co: 3,5 % um 10:30.", "dr li co 3,5 um 10:30"),
        ("tr", "IRMAK İzmir I\u0307z", "ırmak izmir iz"),
        ("de", "Ich İzmir", "ich izmir"),
        ("fa", "می\u200cخوانم \u200fمن\u200e.", "می\u200cخوانم من"),
        ("si", "ශ්\u200dරී 👩\u200d❤\ufe0f", "ශ්\u200dරී"),
        ("th", "น้ำ น\u0e49\u0e4d\u0e32", "น้ำ น้ำ"),
        ("lo", "ນ້ຳໜັກ", "ນ້ຳໜັກ"),
        ("hy", "Ինչո՞ւ և", "ինչու և"),
        ("he", 'צה"ל צה״ל', "צהל צהל"),
        ("ca", "col·legi", "collegi"),
        ("ja", "ＡＢ３ｶﾞ。", "ab3ガ"),
    ],
)
def test_other_languages(language, typed, said):
    assert spoken_words(typed, language) == said.split()


def test_a_written_word_is_read_in_its_sentence():
    said = [spoken for _, spoken in written_words("St. Paul St.")]
    assert said == [["saint"], ["paul"], ["street"]]


def test_folding_follows_the_language():
    assert fold("IRMAK İz", "tr") == "ırmak iz"
    assert fold("IRMAK İz") == "irmak iz"
