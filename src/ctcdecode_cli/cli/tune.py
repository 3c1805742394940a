"""`ctcdecode tune`."""

import json
import shlex
from typing import Any

import click

from ..errors import InputError
from ..jobs.options import Request
from . import help, options


@help.command("tune", "tune dev.npz --references text --lm 3gram.arpa")
@click.argument("corpus")
@options.references
@options.limit
@options.root
@options.model
@options.matrices
@options.tokens
@options.beam
@options.language_model
@options.metric
@options.output
@options.output_option(
    "--format", "The output's format. Default: text.", type=options.choice("text json")
)
def command(**values: Any) -> None:
    """Find the best --lm-weight and --word-bonus.

    CORPUS is as for `eval`. The model runs once.
    """
    from ..decoders.beam import BeamDecoder
    from ..files.writing import write_text
    from ..jobs.decoding import open_decoder, open_rule
    from ..jobs.inputs import open_corpus_source, thread_count
    from ..jobs.references import convert_references, require_texts
    from ..jobs.tune import tune_on_corpus

    request = Request.of(values)
    if not request.search.lm:
        raise InputError("there is nothing to tune without a language model; add --lm FILE")
    source, corpus = open_corpus_source(request)
    decoder, utterances = open_decoder(request, source), corpus.utterances
    assert isinstance(decoder, BeamDecoder)
    rule = open_rule(request, decoder)
    texts = convert_references(rule, decoder, require_texts(utterances, "give --references"))
    references = dict(zip(utterances, texts, strict=True))
    trials = [
        {"lm_weight": t.lm_weight, "word_bonus": t.word_bonus, "error_rate": t.error_rate}
        for t in tune_on_corpus(source, decoder, references, rule, thread_count(request))
    ]
    best = {**request.search.given(), **trials[0], "hotword": None}
    words = [
        word
        for name, value in [
            *best.items(),
            *(("hotword", phrase) for phrase in request.search.hotword),
        ]
        if value is not None and name != "error_rate"
        for word in (f"--{name.replace('_', '-')}", str(value))
    ]
    with write_text(request.output.path) as file:
        if request.output.format == "json":
            found = {"metric": rule.metric, **trials[0], "options": shlex.join(words)}
            found |= {"model": source.name, "trials": trials}
            print(json.dumps(found), file=file)
            return
        print(f"{source.name} on {corpus.name}: the best of {len(trials)} trials", file=file)
        print(f"weight  bonus  {rule.metric.upper():>7}", file=file)
        for trial in trials[:5]:
            print("{:6.2f} {:6.2f}  {:6.2f}%".format(*trial.values()), file=file)
        print(shlex.join(words), file=file)
