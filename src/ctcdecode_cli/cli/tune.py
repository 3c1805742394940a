"""`ctcdecode tune`."""

import json
import shlex
from types import SimpleNamespace
from typing import Any

import click

from ..errors import InputError
from . import options


@click.command("tune")
@click.argument("corpus")
@options.references
@options.limit
@options.model
@options.search
@options.matrices
@options.rule
@click.option("--format", type=click.Choice(["text", "json"]), default="text")
@options.output
def command(**values: Any) -> None:
    """Find the best --lm-weight and --word-bonus.

    CORPUS is as for `eval`. The model runs once.
    """
    from ..decoders.beam import BeamDecoder
    from ..files.writing import write_text
    from ..jobs.references import convert_references, require_texts
    from ..jobs.tune import tune_on_corpus
    from .inputs import open_whole, threads
    from .searches import decoder_options, open_decoder, open_rule

    given = SimpleNamespace(**values, decoder="beam")
    if not given.lm:
        raise InputError("there is nothing to tune without a language model; add --lm FILE")
    source, corpus = open_whole(given)
    decoder, utterances = open_decoder(given, source), corpus.utterances
    assert isinstance(decoder, BeamDecoder)
    rule = open_rule(given, decoder)
    texts = convert_references(rule, decoder, require_texts(utterances, "give --references"))
    references = dict(zip(utterances, texts, strict=True))
    trials = [
        {"lm_weight": t.lm_weight, "word_bonus": t.word_bonus, "error_rate": t.error_rate}
        for t in tune_on_corpus(source, decoder, references, rule, threads(given))
    ]
    best = {**decoder_options(given), **trials[0], "hotwords": given.hotwords}
    words = [
        word
        for name, value in [*best.items(), *(("hotword", phrase) for phrase in given.hotword)]
        if value is not None and name != "error_rate"
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    with write_text(given.output) as file:
        if given.format == "json":
            found = {"metric": rule.metric, **trials[0], "options": shlex.join(words)}
            found |= {"model": source.name, "trials": trials}
            print(json.dumps(found), file=file)
            return
        print(f"{source.name} on {corpus.name}: the best of {len(trials)} trials", file=file)
        print(f"weight  bonus  {rule.metric.upper():>7}", file=file)
        for trial in trials[:5]:
            print("{:6.2f} {:6.2f}  {:6.2f}%".format(*trial.values()), file=file)
        print(shlex.join(words), file=file)
