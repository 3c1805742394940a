"""Sizes past which input is refused. docs/limits.md lists them for users."""

from .errors import InputError

BEAM_SIZE = 100_000
NBEST = 10_000
VOCABULARY = 100_000
LM_ORDER = 32
NGRAMS = 1_000_000_000
LINE_BYTES = 1 << 20
TEXT_BYTES = 1 << 30  # a text file read whole, after decompression
MATRIX_BYTES = 4 << 30  # one array of emissions, after decompression
CHECKPOINT_BYTES = 8 << 30
PATTERN_LENGTH = 100_000
PATTERN_STATES = 20_000
CHOICES = 100_000
TRANSITIONS = 4_000_000  # of the automaton for a pattern or choices, over a model's tokens
SCORED_CELLS = 1 << 30  # frames times the states and transitions of a text's automaton
BONUS = 100.0  # nats; keeps the search's rescaled probabilities within a double's range
LM_WEIGHT = 10.0
SAMPLE_RATES = (1_000, 768_000)


def check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"{name} is {value:,}; it must be from {low:,} to {high:,}")
