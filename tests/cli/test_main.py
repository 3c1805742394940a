"""Exit statuses, signals and help pages."""

import ast
import os
import re
import shlex
import signal
import subprocess
import sys

import click
import pytest
import torch
from helpers import COMMAND

from ctcdecode_cli import BeamDecoder, InputError, Vocabulary
from ctcdecode_cli.cli.main import main
from ctcdecode_cli.files.paths import PACKAGE

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


def commands(group=main, path=()):
    for name in group.list_commands(None):
        command = group.get_command(None, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))
        else:
            yield (*path, name), command


def with_a_fault(fault):
    """A process whose `lm build` runs this statement while its output is half written."""
    code = (
        "import os, signal, ctcdecode_cli.lm.kneser_ney as building\n"
        f"def fault(*_): {fault}\n"
        "signal.signal(getattr(signal, 'SIGHUP', signal.SIGTERM), signal.SIG_DFL)\n"
        "building.write_model = fault\n"
        "from ctcdecode_cli.__main__ import run; run()"
    )
    command = [sys.executable, "-c", code, "lm", "build", "demo", "-o", "lm.arpa"]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("error", ["ZeroDivisionError", "EOFError"])
def test_a_crash_is_neither_a_failed_gate_nor_an_interruption(error):
    done = with_a_fault(f"raise {error}")
    assert done.returncode == 4 and error in done.stderr and not os.listdir()


@posix
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_partial_file(name):
    done = with_a_fault(f"assert os.listdir(); signal.raise_signal(signal.{name}); os._exit(0)")
    assert (done.returncode, done.stderr, os.listdir()) == (128 + signal.Signals[name], "", [])


@pytest.mark.parametrize("error", [MemoryError(), torch.OutOfMemoryError("CUDA out of memory.")])
def test_running_out_of_memory_gives_one_line(run, monkeypatch, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("ctcdecode_cli.jobs.inputs.load_model", fail)
    [line] = run("eval", "demo", "--max-error-rate", 50, status=4).stderr.splitlines()
    assert "out of memory" in line and "--device" in line


@posix
def test_standard_output_closed_from_the_start():
    def status(*arguments):
        return subprocess.call([*COMMAND, *arguments], preexec_fn=lambda: os.close(1))

    assert status("lm", "build", "demo") == status("--version") == 141
    assert status("lm", "build", "demo", "-o", "lm.arpa") == 0 and os.path.getsize("lm.arpa")


def test_python_reads_a_parameter_and_the_shell_a_flag(refused):
    with pytest.raises(InputError, match="`beam_size` is 1,000,000"):
        BeamDecoder(Vocabulary("_a"), 10**6)
    assert "--beam-size is 1,000,000" in refused("decode", "demo", "--beam-size", 10**6)


@pytest.mark.parametrize(("path", "command"), list(commands()), ids=str)
def test_help_has_sentences_and_examples_that_parse(run, path, command):
    page = run(*path, "--help").stdout
    assert re.search(r"\nHelp:\n  -h, --help", page)
    for option in command.params:
        assert isinstance(option, click.Argument) or re.fullmatch(r".{10,}\.", option.help)
    examples = re.findall(r"^  ctcdecode (.*)", page, re.MULTILINE)
    assert examples
    for example in examples:
        arguments = shlex.split(example)
        assert tuple(arguments[: len(path)]) == path
        command.make_context(path[-1], arguments[len(path) :])


def test_only_the_command_line_names_flags():
    flags = {flag for _, command in commands() for p in command.params for flag in p.opts}
    flags = {flag for flag in flags if flag.startswith("--")}
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("cli/*.py")):
        tree = ast.parse(path.read_text(encoding="utf-8"))
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        texts = (n for n in ast.walk(tree) if isinstance(n, ast.Constant) and n not in docstrings)
        assert flags.isdisjoint(word for text in texts for word in str(text.value).split()), path
