"""What a user can ask of a job: a frozen dataclass for each group of options.

Each group knows the files that it reads and writes, and how it is described in a result. Both
follow from its fields, so a new option cannot escape the overwrite guard or a run's identity.
None means that the user did not give an option. Every command defines these classes as it starts,
so they go without the generated methods that nothing calls.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ..errors import InputError
from ..files.paths import content_digest

if TYPE_CHECKING:
    from ..emissions.checking import ScoreKind
    from ..tokens.vocabulary import Kind

_FORMATS_BY_SUFFIX = {
    **dict.fromkeys(("", "txt", "out", "log"), "text"),
    "jsonl": "json",
    "md": "markdown",
}


def _read(default: Any = None) -> Any:
    """A field of names that may be those of input files. A Path is taken for one in any case."""
    return field(default=default, metadata={"read": True})


def _written() -> Any:
    return field(default=None, metadata={"written": True})


@dataclass(frozen=True, eq=False, repr=False)
class Options:
    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {option.name: value for option, value in values if value != option.default}

    def reads(self) -> Iterator[tuple[str, Path]]:
        """Each option that may name an input, with that path. It need not exist."""
        for option in fields(self):
            value = getattr(self, option.name)
            for name in value if isinstance(value, tuple) else [value]:
                is_path = isinstance(name, Path) or (name and "read" in option.metadata)
                if is_path and "written" not in option.metadata:
                    yield option.name, Path(name)

    def writes(self) -> dict[str, Path]:
        written = (option.name for option in fields(self) if "written" in option.metadata)
        return {name: Path(value) for name in written if (value := getattr(self, name))}

    def describe(self) -> dict[str, Any]:
        """The given options, as JSON can hold them: it has neither paths nor infinity."""
        return {
            name: str(value) if isinstance(value, Path) or value == float("inf") else value
            for name, value in self.given().items()
        }

    def digests(self) -> dict[str, str]:
        """These tell a file that has changed from the one that had its name."""
        return {
            f"{name}_digest": content_digest(path) for name, path in self.reads() if path.exists()
        }


@dataclass(frozen=True, eq=False, repr=False)
class InputOptions(Options):
    files: tuple[str, ...] = _read(())
    corpus: str | None = _read()
    split: str | None = _read()
    index: tuple[int, ...] = ()
    limit: int | None = None
    shard: tuple[int, int] | None = None
    references: str | None = _read()
    hypotheses: tuple[Path, ...] = ()
    transcript_format: str | None = None
    text: str | None = _read()
    text_file: Path | None = None
    valid: str | None = _read()
    valid_limit: int | None = None
    hold_out: int | None = None
    root: Path | None = None


@dataclass(frozen=True, eq=False, repr=False)
class LiveOptions(Options):
    stream: bool = False
    rate: int = 16_000
    channels: int = 1


@dataclass(frozen=True, eq=False, repr=False)
class ModelOptions(Options):
    model: str | None = None
    device: str | None = None
    threads: int | None = None
    precision: str | None = None

    @property
    def name(self) -> str | None:
        return self.model or os.environ.get("CTCDECODE_MODEL") or None

    def reads(self) -> Iterator[tuple[str, Path]]:
        if self.name:
            yield "model", Path(self.name)


@dataclass(frozen=True, eq=False, repr=False)
class TokenOptions(Options):
    """Overrides of what is inferred about the tokens, of a model or of saved emissions."""

    blank: int | str | None = None
    boundary: str | None = None
    token_kind: "Kind | None" = None


@dataclass(frozen=True, eq=False, repr=False)
class MatrixOptions(Options):
    """What a bare matrix does not say about itself."""

    vocab: Path | None = None
    scores: "ScoreKind | None" = None
    frame_seconds: float | None = None
    lengths: Path | None = None


@dataclass(frozen=True, eq=False, repr=False)
class SearchOptions(Options):
    decoder: str | None = None
    beam_size: int | None = None
    nbest: int | None = None
    prune: float | None = None
    words: bool = False
    lm: Path | None = None
    no_lm: bool = False
    unigrams: Path | None = None
    lm_weight: float | None = None
    word_bonus: float | None = None
    lm_unit: str | None = None
    unknown_cost: float | None = None
    lexicon: str | None = _read()
    hotword: tuple[str, ...] = ()
    hotwords: Path | None = None
    pattern: str | None = None
    choices: Path | None = None
    attention_weight: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class PhraseOptions(Options):
    phrase: tuple[str, ...] = ()
    phrases: Path | None = None
    threshold: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class AlignmentOptions(Options):
    strict: bool = False
    sentences: bool = False
    min_confidence: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class TextOptions(Options):
    """How texts are normalised and compared."""

    language: str | None = None
    metric: str | None = None
    ignore_stress: bool = False
    count_boundaries: bool = False
    verbatim: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class OutputOptions(Options):
    format: str | None = None
    output: str | None = _written()  # a string, since a slash at its end makes it a folder
    ipa: bool = False
    plot: Path | None = _written()
    details: bool = False
    report: Path | None = _written()
    samples: Path | None = _written()
    results: Path | None = _written()

    @property
    def path(self) -> Path | None:
        return Path(self.output) if self.output else None

    def format_among(self, formats: Collection[str]) -> str:
        """The format that was asked for, or else the one that the output's suffix names."""
        name = (self.output or "").lower().removesuffix(".gz")
        is_folder = name.endswith(("/", os.sep)) or os.path.isdir(self.output or "")
        suffix = "" if is_folder else Path(name).suffix[1:]
        if (format := self.format or _FORMATS_BY_SUFFIX.get(suffix, suffix)) not in formats:
            raise InputError(
                f"{self.output}: its suffix names no format of this command; change it, "
                f"or choose one of {', '.join(formats)} with `format`"
            )
        return format


@dataclass(frozen=True, eq=False, repr=False)
class GateOptions(Options):
    max_error_rate: float | None = None
    baseline: Path | None = None
    fail_if_worse: bool = False
    tolerance: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    """All the options of one command. A group that the command does not take has its defaults."""

    inputs: InputOptions = InputOptions()
    live: LiveOptions = LiveOptions()
    model: ModelOptions = ModelOptions()
    tokens: TokenOptions = TokenOptions()
    matrices: MatrixOptions = MatrixOptions()
    search: SearchOptions = SearchOptions()
    phrases: PhraseOptions = PhraseOptions()
    alignment: AlignmentOptions = AlignmentOptions()
    text: TextOptions = TextOptions()
    output: OutputOptions = OutputOptions()
    gates: GateOptions = GateOptions()

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> Self:
        """Sort options into their groups. One that belongs to no group is a fault of ours."""
        left, groups = dict(values), {}
        for group in fields(cls):
            kind: Any = type(group.default)
            names = [option.name for option in fields(kind) if option.name in left]
            groups[group.name] = kind(**{name: left.pop(name) for name in names})
        if left:
            raise TypeError(f"no group of options has {', '.join(left)}")
        return cls(**groups)

    def reads(self) -> Iterator[Path]:
        return (path for group in vars(self).values() for _, path in group.reads())
