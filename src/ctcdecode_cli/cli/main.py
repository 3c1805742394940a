"""The command group, and the one place where errors become messages and exit statuses."""

import logging
import re
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from .. import __version__
from ..errors import InputError

COMMANDS = ("decode", "eval", "emit", "align", "score", "tune", "lm", "train", "download")
GATE_FAILED, BAD_INPUT, SOME_FAILED, INTERRUPTED, PIPE_CLOSED = 1, 2, 3, 130, 141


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

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:  # click would give these two the status of a failed gate
            ctx.exit(PIPE_CLOSED)
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)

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
        except MemoryError:
            log.error("out of memory; give less at once, or a smaller --beam-size")
        except click.Abort:
            sys.exit(INTERRUPTED)
        sys.exit(BAD_INPUT)


def _with_flags(message: str) -> str:
    """Other code names a parameter as `beam_size` or `metric=per`. A shell user types a flag."""
    flags = {
        option.name: option.opts[-1]
        for name in COMMANDS * ("`" in message)
        for group in [import_module(f".{name}", __package__).command]
        for command in getattr(group, "commands", {name: group}).values()
        for option in reversed(command.params)
        if isinstance(option, click.Option)
    }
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
