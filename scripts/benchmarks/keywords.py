"""`find`: how many long words it recalls, and how long a thousand phrases take over an hour."""

import numpy as np
from common import CTCDECODE, model_set, process, row, sample, wav2vec2_set

from ctcdecode_cli import Clock, GreedyDecoder
from ctcdecode_cli.emissions.checking import to_log_probs
from ctcdecode_cli.emissions.saved import write_emissions
from ctcdecode_cli.spotting.spotter import THRESHOLD, Spotter
from ctcdecode_cli.tokens.tokenising import spell_words


def run(settings):
    texts = [utterance.text for utterance in sample(settings, every=1)]
    sets = [
        (wav2vec2_set(settings, "dev-other"), "dev-other", 0.02),
        (model_set(settings, "lstm"), "dev-clean", 0.04),
    ]
    row("model", "split", "recall at 95% precision", "default: precision", "recall", "greedy text")
    for data, split, step in sets:
        said = data.references if data.metric.name == "wer" else texts[::18]
        row(data.name, split, *_recalls(data, said, Clock(step)))

    long_words = sorted({word for text in texts for word in text.split() if len(word) >= 7})
    phrases = settings.work / "phrases.txt"
    phrases.write_text("\n".join(np.random.default_rng(0).choice(long_words, 1000, replace=False)))
    row("model", "seconds for 1,000 phrases in an hour, as a whole command", "MB")
    for data, _, step in sets:
        hour = np.concatenate(data.matrices * 5)[: round(3600 / step)]
        with write_emissions(
            path := settings.work / "hour.npz", data.vocabulary, Clock(step), ""
        ) as add:
            add("hour", hour)
        done = process(*CTCDECODE, "find", path, "--phrases", phrases, repeat=3)
        row(data.name, done.seconds, round(done.megabytes))


def _recalls(data, texts, clock):
    """Every word of seven letters or more is sought in every utterance."""
    said = {(i, word) for i, text in enumerate(texts) for word in text.split() if len(word) >= 7}
    words = sorted({word for _, word in said})
    spotter, best = Spotter(words, data.vocabulary, "en", 0.02), {}
    for i, matrix in enumerate(data.matrices):
        for hit in spotter.find([to_log_probs(matrix)], clock):
            best[i, hit.label] = max(best.get((i, hit.label), 0), hit.confidence)

    def rates(threshold):
        right = [pair in said for pair, confidence in best.items() if confidence >= threshold]
        return 100 * float(np.mean(right)), 100 * sum(right) / len(said)

    at_95 = max(recall for precision, recall in map(rates, set(best.values())) if precision >= 95)
    greedy, joint = GreedyDecoder(data.vocabulary), data.vocabulary.joint
    heard = [greedy.decode(matrix)[0].text.split(joint) for matrix in data.matrices]
    written = {w: data.vocabulary.text(spell_words(w, data.vocabulary)[0][1][0]) for w in words}
    in_text = 100 * sum(written[word] in heard[i] for i, word in said) / len(said)
    return at_95, *rates(THRESHOLD), in_text
