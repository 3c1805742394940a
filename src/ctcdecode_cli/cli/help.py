"""Help pages with their options under headings, and examples below them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import click

Decorator = Callable[[Any], Any]


class Option(click.Option):
    def __init__(self, *args: Any, heading: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.heading = heading


class Command(click.Command):
    def __init__(self, *args: Any, examples: Sequence[str], **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.examples = examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for example in self.examples:  # never wrapped, so that it can be pasted
                formatter.write(f"  ctcdecode {example}\n")
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", "Help")].append(record)
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records, col_max=24)


def command(name: str, *examples: str) -> Decorator:
    return click.command(name, cls=Command, examples=examples)


def under(heading: str) -> Callable[..., Decorator]:
    """Gives a form of `click.option` whose second argument is the sentence of help."""

    def option(flags: str, help: str, **settings: Any) -> Decorator:
        return click.option(*flags.split(), cls=Option, heading=heading, help=help, **settings)

    return option
