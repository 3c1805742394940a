"""Looking for phrases in each input."""

from collections.abc import Sequence

from ..corpora.utterance import Utterance
from ..emissions.checking import to_log_probs
from ..errors import InputError
from ..files.progress import progress
from ..files.writing import write_text
from ..hypothesis import Span
from ..output.hits import HEADERS, render_hit
from ..search.word_lists import read_hotwords
from ..spotting.spotter import Spotter
from ..tokens.symbols import language_for
from .inputs import open_inputs, thread_count
from .options import Request
from .runner import Failures, process_in_order
from .sources import Heard


def find(request: Request) -> int:
    """Returns the number of inputs that failed."""
    wanted, path = request.phrases, request.output.path
    format = request.output.format_among(HEADERS)
    listed = read_hotwords(wanted.phrases) if wanted.phrases else ()
    if not (phrases := list(dict.fromkeys([*wanted.phrase, *listed]))):
        raise InputError("there is nothing to look for; give `phrase` or `phrases`")
    with open_inputs(request, searches=False) as (source, utterances):
        if not source.has_ctc:
            raise InputError(
                f"{source.name} has no CTC head to score phrases on; use another model"
            )
        language = language_for(source.vocabulary, request.text.language, phrases)
        spotter = Spotter(phrases, source.vocabulary, language, wanted.threshold)

        def hits_in(heard: Heard) -> list[Span]:
            chunks = (to_log_probs(chunk.scores, request.matrices.scores) for chunk in heard.chunks)
            return spotter.find(chunks, source.clock)

        def work(batch: Sequence[tuple[Utterance, Heard]]) -> list[list[Span]]:
            return [hits_in(heard) for _, heard in batch]

        outcomes = process_in_order(source, utterances, work, thread_count(request))
        failures = Failures(len(utterances))
        with write_text(path) as file:
            file.write(HEADERS[format])
            for outcome in progress(outcomes, "looking", len(utterances)) if path else outcomes:
                if isinstance(outcome.result, InputError):
                    failures.report(outcome.result)
                    continue
                for hit in outcome.result:
                    file.write(render_hit(format, outcome.utterance.id, hit, source.has_times))
                file.flush()
    return failures.count
