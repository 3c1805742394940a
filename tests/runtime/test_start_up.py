"""First runs, other processes, and installs that are not this clone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CLIP, COMMAND, REPOSITORY

from ctcdecode_cli.files.paths import PACKAGE

CALLER = """
from ctcdecode_cli.callee import amount
from ctcdecode_cli.runtime.jit import kernel

@kernel
def add(x):
    return x + amount()
"""
CALLEE = "from ctcdecode_cli.runtime.jit import kernel\n@kernel\ndef amount():\n    return {}\n"
CALL = (
    "import logging; logging.basicConfig(level='INFO')\n"
    "from ctcdecode_cli.caller import add; print(add({}))"
)


@pytest.fixture
def package(monkeypatch):
    """A copy of the package with two small kernels, and no compiled code."""
    skipped = shutil.ignore_patterns("data", "__pycache__")
    copy = Path(shutil.copytree(PACKAGE, Path("site", PACKAGE.name).resolve(), ignore=skipped))
    (copy / "caller.py").write_text(CALLER)
    (copy / "callee.py").write_text(CALLEE.format(1))
    monkeypatch.setenv("PYTHONPATH", str(copy.parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("XDG_CACHE_HOME", os.path.abspath("home"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    return copy


def start(*command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(list(map(str, command)), text=True, **pipes, **options)


def finish(process):
    """What it printed, and whether it compiled."""
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert err.count("compiling") <= 1
    return out.strip(), "compiling" in err


def add(x=1, **options):
    return start(sys.executable, "-c", CALL.format(x), **options)


def test_kernels_are_compiled_again_after_damage_or_an_edit_to_a_callee(package):
    assert [finish(add()) for _ in range(2)] == [("2", True), ("2", False)]
    (package / "callee.py").write_text(CALLEE.format(5))
    assert finish(add()) == ("6", True)
    for path in package.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert [finish(add()) for _ in range(2)] == [("6", True), ("6", False)]


def test_processes_that_start_at_once(package):
    values = [1, 0.5, 1j, 1]  # each type is another kernel of the same name
    for compiles in (True, False):
        results = list(map(finish, [add(x) for x in values]))
        assert [out for out, _ in results] == [str(x + 1) for x in values]
        assert any(compiled for _, compiled in results) == compiles


def test_an_install_that_cannot_be_written(package):
    (package / "__pycache__").touch()  # permissions would not stop root
    assert [finish(add()) for _ in range(2)] == [("2", True), ("2", False)]
    shutil.rmtree("home")
    Path("home").touch()
    out, err = add().communicate()
    assert out == "2\n" and "set NUMBA_CACHE_DIR" in err


def test_a_full_disk_only_costs_time(package):
    import resource

    full = add(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert finish(full) == ("2", True)
    assert list(package.rglob("*.nbc*")) == []


def test_a_built_wheel_runs_from_an_empty_folder():
    pytest.importorskip("hatchling")
    build = "--quiet", "--no-deps", "--no-build-isolation", "--no-index", "--target", "site"
    subprocess.run([sys.executable, "-m", "pip", "install", *build, REPOSITORY], check=True)
    Path("empty").mkdir()
    site, cache = os.path.abspath("site"), os.path.abspath("cache")
    environment = {**os.environ, "PYTHONPATH": site, "CTCDECODE_CACHE": cache}
    environment.pop("NUMBA_CACHE_DIR", None)
    command = f"{site}/bin/ctcdecode", "eval", "demo", "--format", "json"
    out, compiled = finish(start(*command, cwd="empty", env=environment))
    assert compiled and json.loads(out)["error_rate"] < 20
    assert list(Path(site).rglob("loop.advance.*.nbc")) and os.listdir("empty") == []


def test_no_module_in_the_current_folder_is_run(monkeypatch):
    monkeypatch.setenv("CTCDECODE_CACHE", "cache")
    Path("nltk.py").write_text("raise SystemExit('run')")
    command = sys.executable, "-P", *COMMAND[1:], "align", CLIP, "--text", "he was not"
    assert "N AA1 T" in finish(start(*command))[0]


def test_scoring_numbers_and_decoding_a_matrix_import_little():
    Path("t").write_text("u $21\n")
    Path("v").write_text("_\na\n")
    np.save("m.npy", [[-2.0, 0.0]])
    for arguments, unwanted in (
        (["score", "t", "t"], {"inflect", "nltk", "numba", "torch"}),
        (["decode", "m.npy", "--vocab", "v"], {"nltk", "torch", "numba.np.linalg"}),
    ):
        finish(start(*COMMAND, *arguments))
        imports = start(sys.executable, "-X", "importtime", *COMMAND[1:], *arguments).communicate()
        assert unwanted.isdisjoint(imports[1].split()) and "click" in imports[1].split()


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_shell_completion():
    script = """
        PATH=$0:$PATH
        eval "$(_CTCDECODE_COMPLETE=bash_source ctcdecode)"
        COMP_WORDS=(ctcdecode decode --beam) COMP_CWORD=2
        _ctcdecode_completion ctcdecode; echo "${COMPREPLY[@]}"
    """
    done = start("bash", "-c", script, Path(sys.executable).parent)
    assert finish(done)[0] == "--beam-size"


def test_a_progress_bar_leaves_no_warning_at_exit():
    code = "import tqdm, ctcdecode_cli.__main__ as m; tqdm.tqdm.get_lock(); m.run()"
    done = subprocess.run([sys.executable, "-c", code, "--version"], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
