"""The manual's examples run as shown."""

import re
import shlex
import shutil

import pytest
import soundfile
from helpers import CLIP, REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted(REPOSITORY.glob("docs/*.md"))]
NEEDS_MORE = re.compile(r"dev-clean|--index|hf:|logits\.npz")  # a download, or the user's own files


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("ctcdecode ") and not NEEDS_MORE.search(line)]


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.name)
def test_commands(run, page):
    soundfile.write("talk.mp3", *soundfile.read(CLIP))
    shutil.copytree(CLIP.parent, "clips")
    for line in commands(page):
        assert run(*shlex.split(line, comments=True)[1:]).exit_code == 0


def test_the_python_example():
    [code] = blocks(REPOSITORY / "docs" / "python.md", "python")
    exec(code, names := {})
    assert names["best"].text == "a b"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
