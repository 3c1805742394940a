import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import CLIP, objects

TEXT = '"He" was nöt <b>an</b> {ill} =disposed & young-->man.'


SIMPLE = 'He was "not" an ill-disposed young mán.'


def aligned(run, name, text=TEXT):
    run("align", CLIP, "--text", text, "-o", name)
    return name


def test_praatio_reads_our_textgrids(run):
    textgrid = pytest.importorskip("praatio.textgrid")
    grid = textgrid.openTextgrid(aligned(run, "a.TextGrid"), False, "error")
    assert grid.tierNames == ("words", "phones")
    assert [entry.label for entry in grid.getTier("words").entries] == TEXT.split()
    assert grid.getTier("phones").entries[0].label == "HH"
    assert grid.maxTimestamp == pytest.approx(2.99, abs=0.05)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("name", ["a.srt", "a.vtt"])
def test_ffmpeg_reads_our_subtitles(run, name):
    command = ["ffmpeg", "-v", "error", "-i", aligned(run, name), "-f", "ass", "-"]
    lines = subprocess.check_output(command, text=True).splitlines()
    shown = " ".join(line.split(",", 9)[9] for line in lines if line.startswith("Dialogue"))
    assert shown.replace("\\N", " ").replace("\u2060", "").replace("\\", "") == TEXT


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite")
@pytest.mark.parametrize(
    "name, kind, reference",
    [
        ("a.trn", "trn", f"{SIMPLE} (austen-0880)"),
        ("a.ctm", "stm", f"austen-0880 1 s 0 3 {SIMPLE}"),
    ],
)
def test_sclite_reads_ours(run, name, kind, reference):
    Path("ref").write_text(reference + "\n", encoding="utf-8")
    files = ["-r", "ref", kind, "-h", aligned(run, name, SIMPLE), name[2:]]
    command = ["sctk", "sclite", *files, "-i", "rm", "-e", "utf-8", "-o", "pra", "stdout"]
    assert b"(#C #S #D #I) 7 0 0 0" in subprocess.check_output(command)


def test_tsv_cells_stay_text(run):
    with open(aligned(run, "a.tsv"), encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    words = [row["label"] for row in rows if row["tier"] == "word"]
    assert words == TEXT.replace("=", "'=").split()


def test_ipa_and_nbest(run):
    [result] = objects(run("decode", CLIP, "--ipa", "--nbest", 3, "--format", "json"))
    assert result["reference"].startswith("h ˈi | w ˈɑ z")
    scores = [hypothesis["score"] for hypothesis in result["hypotheses"]]
    assert len(scores) == 3 and scores == sorted(scores, reverse=True)
    assert result["hypotheses"][0]["tokens"][0]["label"] == "h"


def test_a_file_for_each_input_inside_the_folder(run, refused):
    Path("m.csv").write_text(f"id,path\n../up,{CLIP}\nsub/one,{CLIP}\n")
    assert "give a folder" in refused("decode", "m.csv", "--format", "srt")
    run("decode", "m.csv", "--format", "srt", "-o", "out")
    assert sorted(map(str, Path().rglob("*.srt"))) == ["out/_/up.srt", "out/sub/one.srt"]


@pytest.mark.parametrize("command, model", [("decode", "lstm"), ("align", "tacotron")])
def test_plots(run, command, model):
    from matplotlib.image import imread

    run(command, CLIP, "--model", model, "--plot", "p.png")
    assert imread("p.png").std() > 0.1


@pytest.mark.parametrize(
    "terminal, no_color, coloured", [(1, "", True), (1, "1", False), (0, "", False)]
)
def test_colour(monkeypatch, terminal, no_color, coloured):
    import io

    from ctcdecode_cli.output.writers import write_pieces

    monkeypatch.setenv("NO_COLOR", no_color)
    file = type("File", (io.StringIO,), {"isatty": lambda _: terminal})()
    write_pieces(file, ["\x1b[31mred\x1b[0m"])
    assert ("\x1b" in file.getvalue()) == coloured
