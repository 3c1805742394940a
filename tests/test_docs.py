"""The manual's examples run as shown."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from helpers import CLIP, CLIP_TEXT, REPOSITORY, write_arpa

from ctcdecode_cli.files.paths import PACKAGE

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
TOKENS, LOGITS = ["<pad>", "|", "a"], np.float32([[0, 0, 9], [9, 0, 0]])


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    """All but those that install or test, and unless asked, those that download a model."""
    lines = "".join(blocks(page, "sh")).splitlines()
    ours = [line for line in lines if re.match(r"ctcdecode|ffmpeg|torchrun|scripts/ci-gate", line)]
    return [line for line in ours if "hf:" not in line or os.environ.get("CTCDECODE_TEST_HUB")]


@pytest.fixture
def users_files(monkeypatch):
    for name in ("talk.mp3", "chapter.mp3"):
        soundfile.write(name, *soundfile.read(CLIP))
    Path("chapter.txt").write_text(f"CHAPTER I\n\n{CLIP_TEXT}.")
    shutil.copytree(CLIP.parent, "clips")
    np.savez("logits.npz", u=LOGITS)
    write_arpa("3gram.arpa", {"a": -1})
    Path("vocab.json").write_text(json.dumps(TOKENS))
    texts = dict.fromkeys(("text", "ref.txt", "hyp.txt"), "u a\n")
    texts |= {"script.txt": CLIP_TEXT, "names.txt": "Dashwood\n", "sentences.txt": "a aa\naa a\n"}
    texts["commands.txt"] = "Call home\nLights off\n"
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("scripts").symlink_to(REPOSITORY / "scripts")
    (chapter := Path("root/LibriSpeech/dev-clean/1/2")).mkdir(parents=True)
    for number in range(6):  # the fewest that a gate takes
        shutil.copy(CLIP, chapter / f"1-2-{number}.flac")
    (chapter / "1-2.trans.txt").write_text("".join(f"1-2-{n} {CLIP_TEXT}\n" for n in range(6)))
    monkeypatch.setenv("CTCDECODE_ROOT", "root")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands(run, users_files, page):
    for line in commands(page):
        program, *arguments = shlex.split(line, comments=True)
        if program == "ctcdecode":
            assert run(*arguments).exit_code == 0
        elif shutil.which(program) or os.environ.get("CI"):
            assert subprocess.check_output(["bash", "-o", "pipefail", "-c", line])
        else:
            pytest.skip(f"needs {program}")


def test_the_readmes_output(run):
    command, *shown = blocks(PAGES[0], "console")[0].splitlines()
    printed = run(*command.split()[2:]).stdout
    assert printed.split() == " ".join(shown).split()


def test_the_readmes_python():
    write_arpa("3gram.arpa", {"a": -1})
    for code in blocks(PAGES[0], "python"):
        exec(code, names := {"tokens": TOKENS, "logits": LOGITS})
        assert names["text"] == "a"


def test_the_python_example():
    [code] = blocks(REPOSITORY / "docs" / "python.md", "python")
    exec(code, names := {})
    assert names["best"].text == "a b"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / (name or page.name)
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_layout_lists_the_whole_package():
    listed = re.findall(r"`([\w.]+?)/?`", (REPOSITORY / "docs/development.md").read_text("utf-8"))
    parts = {path.name for path in PACKAGE.iterdir()} - {"__init__.py", "__pycache__", "py.typed"}
    assert parts <= set(listed)
