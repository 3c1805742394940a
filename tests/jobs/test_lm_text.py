from pathlib import Path

import pytest

from ctcdecode_cli.jobs.lm_text import read_sentences


@pytest.mark.parametrize(
    "text, unit, language, units",
    [
        ("Dr. Lee has 2 cats", "words", None, "doctor lee has two cats"),
        ("Dr. Lee has 2 cats", "words", "de", "dr lee has 2 cats"),
        ("今天下雨，用 iPhone。", "words", None, "今 天 下 雨 用 iphone"),
        ("今天下雨，我们回家。", "characters", None, "今 天 下 雨 我 们 回 家"),
        ("明天 我们 去", "words", None, "明天 我们 去"),
    ],
)
def test_sentences_follow_their_language_and_script(text, unit, language, units):
    Path("text.txt").write_text(text, encoding="utf-8")
    assert list(read_sentences("text.txt", None, unit, False, None, language)) == [units.split()]
