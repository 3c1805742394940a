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
    from dataclasses import asdict

    from ..decoders.beam import BeamDecoder
    from ..files import write_text
    from ..jobs.recognition import process
    from ..jobs.references import convert_references, require_texts
    from ..jobs.tuning import tune
    from ..progress import progress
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
    outcomes = process(source, utterances, lambda b: [one.whole() for _, one in b], threads(given))
    heard = []
    for outcome in progress(outcomes, "emitting", len(utterances)):
        if isinstance(outcome.result, InputError):
            raise outcome.result
        heard.append((outcome.result, references[outcome.utterance]))

    trials = list(progress(tune(decoder, heard, rule, threads(given)), "tuning"))
    trials.sort(key=lambda trial: trial.error_rate)
    best = {**decoder_options(given), **asdict(trials[0]), "hotwords": given.hotwords}
    words = [
        word
        for name, value in [*best.items(), *(("hotword", phrase) for phrase in given.hotword)]
        if value is not None and name != "error_rate"
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    with write_text(given.output) as file:
        if given.format == "json":
            found = {"metric": rule.metric, **asdict(trials[0]), "options": shlex.join(words)}
            found |= {"model": source.name, "trials": list(map(asdict, trials))}
            print(json.dumps(found), file=file)
            return
        print(f"{source.name} on {corpus.name}: the best of {len(trials)} trials", file=file)
        print(f"weight  bonus  {rule.metric.upper():>7}", file=file)
        for trial in trials[:5]:
            print("{:6.2f} {:6.2f}  {:6.2f}%".format(*asdict(trial).values()), file=file)
        print(shlex.join(words), file=file)
