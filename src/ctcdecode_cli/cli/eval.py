"""`ctcdecode eval`."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import click

from . import options


@click.command("eval")
@click.argument("corpus")
@options.references
@options.limit
@options.shard
@click.option(
    "--results",
    type=options.FILE,
    help="Keep each utterance's result here as it comes. The same command goes on from there.",
)
@options.model
@options.decoder
@options.matrices
@options.rule
@options.figures
def command(**values: Any) -> int:
    """Measure the error rate on a corpus.

    CORPUS is a LibriSpeech split, `demo`, a path, or saved emissions with --references.
    """
    from dataclasses import asdict

    from .. import __version__
    from ..jobs.evaluate import evaluate
    from ..output.figures import Figures
    from ..runtime.cluster import join_cluster
    from ..scoring.summary import Summary
    from .inputs import open_whole, threads
    from .searches import decoder_name, decoder_options, open_decoder, open_rule
    from .verdict import check_gates, conclude

    given = SimpleNamespace(**values)
    source, corpus = open_whole(given)
    decoder = open_decoder(given, source)
    rule = open_rule(given, decoder)
    baseline = check_gates(given, rule)
    settings = {**decoder_options(given), **({"scores": given.scores} if given.scores else {})}
    run = {
        "corpus": corpus.name,
        "limit": given.limit,
        "shard": given.shard,
        **source.describe(),
        "decoder": decoder_name(given, source),
        "options": {name: _plain(value) for name, value in settings.items()},
        **(_digests(settings) if given.results else {}),
        **asdict(rule),
        "version": __version__,
    }
    with join_cluster() as cluster:
        done = evaluate(
            source, decoder, corpus.utterances, rule, threads(given), cluster, given.results, run
        )
    if not cluster.leads:
        return 0
    measured: dict[str, Any] = {"wall_seconds": round(done.wall_seconds, 3)}
    if source.has_times:
        measured["audio_seconds"] = round(done.audio_seconds, 2)
        measured["times_real_time"] = round(done.audio_seconds / done.wall_seconds, 1)
    if done.resumed:
        measured["resumed"] = done.resumed
    figures = Figures(Summary(rule, done.rows), run, measured, full_size=corpus.full_size)
    return conclude(given, figures, baseline)


def _plain(value: Any) -> Any:
    """JSON has neither paths nor infinity."""
    return str(value) if isinstance(value, Path) or value == float("inf") else value


def _digests(settings: dict[str, Any]) -> dict[str, str]:
    """So that a file that has changed under the same name is not taken for the same."""
    from ..files.paths import content_digest

    paths = {name: Path(settings[name]) for name in ("lm", "lexicon") if name in settings}
    return {
        f"{name}_digest": content_digest(path) for name, path in paths.items() if path.is_file()
    }
