import os
import shutil

os.environ.setdefault("GOMP_SPINCOUNT", "1000")  # as the command does, before torch loads
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"  # some mirrors ask for years, which overflows httpcore2

import pytest
import torch
from click.testing import CliRunner
from helpers import DEMO, PlainModel

from ctcdecode_cli.cli.main import main


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    for name in ("CTCDECODE_ROOT", "CTCDECODE_MODEL", "NO_COLOR"):
        os.environ.pop(name, None)
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"  # a child on a full disk would leave half a file
    os.environ["CTCDECODE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run():
    """Run a command, check its exit status, and return its result."""

    def invoke(*args, status=0, stdin=None):
        result = CliRunner().invoke(main, list(map(str, args)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def refused(run):
    """Run a command that must fail with one line, and return that line."""

    def invoke(*args, **options):
        lines = run(*args, status=2, **options).stderr.splitlines()
        [line] = [line for line in lines if "compiling" not in line]
        assert line.startswith("Error: ")
        return line

    return invoke


@pytest.fixture
def corpus(tmp_path):
    """A copy of the demo corpus that a test may damage."""
    return shutil.copytree(DEMO, tmp_path / "corpus")


@pytest.fixture(scope="session")
def published(tmp_path_factory):
    """A small model with random weights, and its checkpoint in the published layout."""
    torch.manual_seed(0)
    model, path = PlainModel(24, 40).eval(), tmp_path_factory.mktemp("models") / "published.pt"
    torch.save({**model.checkpoint(), "epoch": 3, "optimizer": {"state": {}}}, path)
    return model, path
