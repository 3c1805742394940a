from itertools import pairwise
from pathlib import Path
from textwrap import wrap
from unicodedata import category

import numpy as np
import pytest
import soundfile
from helpers import objects, one_hot

from ctcdecode_cli import Clock, Vocabulary
from ctcdecode_cli.alignment.segmenter import segment
from ctcdecode_cli.corpora import open_corpus
from ctcdecode_cli.corpora.audio import read_audio

UNREAD = "Nobody in that house had ever read this particular sentence aloud."


@pytest.fixture
def book(run):
    """The demo's recordings joined. The text lacks the first, and has a line that is not read."""
    utterances = open_corpus("demo").utterances
    clips = [read_audio(utterance, 16_000) for utterance in utterances]
    soundfile.write("book.wav", np.concatenate(clips), 16_000)
    edges = np.cumsum([len(clip) / 16_000 for clip in clips])
    lines = [utterance.text.capitalize() + "." for utterance in utterances[1:]]
    lines.insert(2, UNREAD)
    Path("book.txt").write_text("\n".join(lines))
    return lines, list(pairwise(edges))


def test_each_line_is_cut_from_its_own_recording(run, book):
    lines, edges = book
    found = objects(run("segment", "book.wav", "--format", "json"))
    assert [line["text"] for line in found] == lines
    unread = {"text": UNREAD, "start": None, "end": None, "confidence": 0, "status": "unspoken"}
    assert found.pop(2) == unread
    for line, (start, end) in zip(found, edges, strict=True):
        assert line["status"] == "kept"
        assert -0.3 < line["start"] - start < 1 and -0.3 < end - line["end"] < 1
    Path("prose.txt").write_text(" ".join(lines))
    prose = run(
        "segment", "book.wav", "--text-file", "prose.txt", "--sentences", "--format", "json"
    )
    assert [line for line in objects(prose) if line != unread] == found


def test_a_folder_is_a_data_set_and_is_never_overwritten(run, refused, book):
    run("segment", "book.wav", "-o", "set/")
    for name in ("set", "set/manifest.jsonl"):
        assert [u.text for u in open_corpus(name).utterances] == [t for t in book[0] if t != UNREAD]
    [figures] = objects(run("eval", "set/manifest.jsonl", "--format", "json"))
    assert figures["error_rate"] < 35
    assert "holds a data set already" in refused("segment", "book.wav", "-o", "set/")
    assert "input and an output" in refused("segment", "book.wav", "-o", "book.txt")


def test_another_recordings_text_leaves_nothing(refused, book):
    text = f"{UNREAD}\nYes.\nThe stock market fell sharply on Tuesday morning."
    assert "belongs to this recording" in refused(
        "segment", "book.wav", "--text", text, "-o", "set/"
    )
    assert not list(Path().glob("set/*"))


def test_a_line_is_kept_only_if_it_is_all_that_is_said():
    vocabulary = Vocabulary("_|abcdefghijklmnopqrstuvwxyz")
    said = "the quick brown fox jumps over a lazy dog"
    rows = one_hot(vocabulary, " _ ".join("|".join([said] * 5).replace(" ", "|")))
    lines = [
        said,
        said.replace("brown fox ", ""),
        said.replace("fox", "*"),
        said.replace("fox", "42"),
        "---",
        said.replace("jumps over", "sleeps with"),
    ]
    found = segment(np.log(rows + 1e-6).astype("f4"), lines, vocabulary, Clock(0.02), "und")
    assert [line.status for line in found] == ["kept", *["doubtful"] * 3, "unspoken", "doubtful"]


def test_a_few_words_amid_other_speech_are_not_kept(run):
    """Any book has `He said.`, so finding it does not show that the text is the recording's."""
    vocabulary = Vocabulary("_|abcdefghijklmnopqrstuvwxyz")
    said = "the quick brown fox stopped and he said that a lazy dog was in his way again"
    np.save("a.npy", one_hot(vocabulary, " _ ".join(said.replace(" ", "|"))))
    Path("v.txt").write_text("\n".join(vocabulary.tokens))

    def cut(*lines):
        text = "\n".join(lines)
        result = run("segment", "a.npy", "--vocab", "v.txt", "--text", text, "--format", "json")
        return [line["status"] for line in objects(result)], "no line is kept" in result.stderr

    assert cut(UNREAD, "He said.") == (["unspoken", "doubtful"], True)
    assert cut("Brown fox stopped and", "he said") == (["kept", "kept"], False)


@pytest.mark.parametrize(
    "joint, sentences",
    [
        (" ", ["Мороз и солнце, какой день!", "Этого никто не читал.", "Ещё ты дремлешь, друг."]),
        ("", ["今天的天气非常好。", "没有谁念过这句话。", "我们一起去公园散步吧！"]),
        (" ", ["आज मौसम बहुत अच्छा है।", "किसी ने इसे नहीं पढ़ा।", "चलो हम सब बाग़ में घूमने चलें।"]),
    ],
)  # fmt: skip
def test_prose_in_other_scripts_as_windows_saves_it(run, joint, sentences):
    def spelled(text):
        return [c for c in text.lower().replace(" ", "|") if category(c)[0] != "P"]

    prose = joint.join(sentences)
    vocabulary = Vocabulary(["_", *dict.fromkeys(["|", *spelled(prose)])])
    np.save("a.npy", one_hot(vocabulary, " _ ".join(spelled(joint.join(sentences[::2])))))
    Path("v.txt").write_text("\n".join(vocabulary.tokens), encoding="utf-8")
    Path("book.txt").write_bytes("\r\n".join(wrap(prose, 24)).encode("utf-8-sig"))
    options = "--vocab", "v.txt", "--text-file", "book.txt", "--sentences", "--format", "json"
    found = objects(run("segment", "a.npy", *options))
    assert [line["text"] for line in found] == sentences
    assert [line["status"] for line in found] == ["kept", "unspoken", "kept"]
