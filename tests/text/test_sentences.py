import pytest

from ctcdecode_cli.text.sentences import prose_sentences, split_sentences


@pytest.mark.parametrize(
    "language, text",
    [
        ("en", "Mr. J. Smith paid $3.50 for No. 5, e.g. Chanel.¦ So did I.¦ He was 21.¦ Why?"),
        ("en", "“Stop!” she cried.¦ “Who is it?”¦ Nobody... nobody at all.¦ The end. * * *"),
        ("de", "Hr. Weiß kam am 3. Mai, z.B. zu Fuß.¦ „Wann?“¦ Über Nacht."),
        ("fr", "M. Dupont dit : « Viens ! »¦ Elle vint."),
        ("es", "Hola, Sra. Ruiz.¦ ¿Qué tal?¦ ¡Bien!"),
        ("ru", "А. С. Пушкин писал, т. е. сочинял.¦ Всё!"),
        ("ka", "ეს წიგნია.¦ ის სახლია."),
        ("zh", "今天下雨。¦他说：“走吧！”¦好。"),
        ("hi", "यह घर है।¦ वह कौन है?"),
        ("ar", "من أنت؟¦ أنا هنا.¦ حسنا"),
        ("bo", "༄༅། །བཀྲ་ཤིས། །¦བདེ་ལེགས།"),
        ("th", "วันนี้ฝนตกหนักมากตั้งแต่เช้าจนถึงเย็น¦ เราจึง อยู่บ้าน"),
    ],
)
def test_sentences_end_at_the_bars(language, text):
    expected = [sentence.strip() for sentence in text.split("¦")]
    assert split_sentences(text.replace("¦", ""), language) == expected


def test_wrapped_lines_are_joined_and_headings_stand_alone():
    text = (
        "CHAPTER I\r\nIt was a dark night, and the rain fell on\r\nLondon. It\r\nstopped\r\n\r\nfin"
    )
    assert prose_sentences(text) == [
        "CHAPTER I", "It was a dark night, and the rain fell on London.", "It stopped", "fin",
    ]  # fmt: skip
    assert prose_sentences("He was ill-\ndisposed -\nor so.") == ["He was ill-disposed - or so."]
    assert prose_sentences("今天下\n雨。好\n啊。") == ["今天下雨。", "好啊。"]
