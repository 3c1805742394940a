"""The command group, and the one place where errors become messages and exit statuses."""

import errno
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

import click

from .. import __version__
from ..errors import InputError, first_line
from .statuses import BAD_INPUT, CRASHED, INTERRUPTED, PIPE_CLOSED

COMMANDS = (
    "decode",
    "eval",
    "emit",
    "align",
    "segment",
    "find",
    "score",
    "tune",
    "lm",
    "train",
    "download",
)
_NO_MEMORY = re.compile("out of memory|allocate memory")
_PARAMETER = re.compile(r"`([a-z_]+)(?:=([^`]+))?`")


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        label = "" if record.levelno == logging.INFO else f"{record.levelname.capitalize()}: "
        click.echo(label + _one_line(_with_flags(record.getMessage())), err=True)


class _Main(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f".{cmd_name}", __package__).command if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _quiet_endings():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _quiet_endings():
            return super().invoke(ctx)

    def main(self, *args: Any, **options: Any) -> NoReturn:
        log = logging.getLogger(__name__.split(".")[0])
        log.handlers, log.propagate = [_Messages()], False
        log.setLevel(logging.INFO)
        try:
            sys.exit(super().main(*args, **{**options, "standalone_mode": False}) or 0)
        except click.exceptions.NoArgsIsHelpError as error:
            error.show()
        except click.ClickException as error:
            log.error("%s See --help.", error.format_message())
        except InputError as error:
            log.error("%s", error)
        except OSError as error:
            subject = f"{error.filename}: " if error.filename else ""
            log.error("%s%s", subject, error.strerror or error)
        except click.Abort:
            sys.exit(INTERRUPTED)
        except (MemoryError, RuntimeError) as error:
            # torch has no one class for this: its CPU allocator raises a plain RuntimeError.
            if not isinstance(error, MemoryError) and not _NO_MEMORY.search(str(error)):
                raise
            log.error(
                "out of memory (%s); give less at once, a smaller `beam_size`, or another `device`",
                first_line(error)[:80],
            )
            sys.exit(CRASHED)
        sys.exit(BAD_INPUT)


@contextmanager
def _quiet_endings() -> Iterator[None]:
    """Click would give a closed pipe and Ctrl-C the status of a failed gate."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        if isinstance(error, BrokenPipeError) or closed_on_windows:
            raise click.exceptions.Exit(PIPE_CLOSED) from None
        raise
    except KeyboardInterrupt:
        raise click.exceptions.Exit(INTERRUPTED) from None
    except EOFError as error:  # Click would take it for Ctrl-D at a prompt, and say nothing
        raise RuntimeError(error) from error


def _with_flags(message: str) -> str:
    """Other code names a parameter as `beam_size` or `metric=per`. A shell user types a flag."""
    flags = {
        option.name: next(flag for flag in option.opts if flag.startswith("--"))
        for name in COMMANDS * ("`" in message)
        for group in [import_module(f".{name}", __package__).command]
        for command in getattr(group, "commands", {name: group}).values()
        for option in reversed(command.params)
        if isinstance(option, click.Option)
    } | {"kind": "--token-kind"}
    return _PARAMETER.sub(
        lambda found: (
            " ".join(filter(None, [flags[found[1]], found[2]])) if found[1] in flags else found[0]
        ),
        message,
    )


def _one_line(message: str) -> str:
    """Users' text is quoted in messages, and must not move the cursor or recolour a terminal."""
    return "".join(character if character.isprintable() else " " for character in message)


@click.group(cls=_Main, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Decode, align and evaluate speech with CTC models.

    Try `ctcdecode eval demo`, which needs no download.
    """
