"""The one place where a hypothesis meets its reference, whichever command asks."""

from collections.abc import Iterable, Mapping

from ..errors import InputError
from ..text.phoneme_texts import are_phoneme_texts
from .alternatives import Alternatives, convert_alternatives, resolve
from .edits import Transcribed
from .metric import Metric
from .transcripts import Transcripts

MISSING = "missing hypothesis"


class Scorer:
    """Holds the references of the utterances `ids`, converted once by the metric."""

    def __init__(self, metric: Metric, references: Transcripts, ids: Iterable[str]) -> None:
        self.metric, self.speakers = metric, references.speakers
        self.references = {
            name: references.texts[name]
            if name in references.texts
            else InputError(references.errors[name])
            for name in ids
        }
        self._transcripts = references.texts if metric.pronounces else {}
        if metric.pronounces:
            self.references |= self._converted(self.references)
        if self.references and not any(isinstance(s, str) for s in self.references.values()):
            name, error = next(iter(self.references.items()))
            raise InputError(f"no reference can be scored; {name}: {error}")

    def score(
        self, hypotheses: Mapping[str, str | InputError], converted: bool
    ) -> list[Transcribed]:
        """A row for each hypothesis. `converted` says that they are in the metric's terms already.

        One that failed counts as deleted. A reference that cannot be read or pronounced fails its
        utterance, and nothing of that is counted.
        """
        if self.metric.pronounces and not converted:
            hypotheses = {**hypotheses, **self._converted(hypotheses)}
        return [self._row(name, heard) for name, heard in hypotheses.items()]

    def score_file(self, hypotheses: Transcripts) -> list[Transcribed]:
        """A row for each reference, whether or not the file has its hypothesis."""
        heard = {
            name: hypotheses.texts[name]
            if name in hypotheses.texts and name not in hypotheses.errors
            else InputError(hypotheses.errors.get(name, MISSING))
            for name in self.references
        }
        from_eval = (hypotheses.run or {}).get("metric") == "per"
        are_phonemes = from_eval or are_phoneme_texts(hypotheses.texts.values())
        if are_phonemes:
            self.metric.refuse_if_for_words()
        rows = self.score(heard, are_phonemes)
        for row in rows if hypotheses.speakers else ():
            row.speaker = row.speaker or hypotheses.speakers.get(row.id)
        return rows

    def _converted(self, texts: Mapping[str, str | InputError]) -> dict[str, str | InputError]:
        good = {name: text for name, text in texts.items() if isinstance(text, str)}
        converted = dict(zip(good, self.metric.convert_each(list(good.values())), strict=True))
        for name, text in good.items():
            if isinstance(text, Alternatives) and isinstance(first := converted[name], str):
                try:
                    converted[name] = convert_alternatives(self.metric, text, first)
                except InputError as error:
                    converted[name] = error
        return converted

    def _row(self, name: str, heard: str | InputError) -> Transcribed:
        said, speaker = self.references[name], self.speakers.get(name)
        if isinstance(said, InputError):
            return Transcribed(name, "", "", speaker, str(said))
        error, left_out = None, 0
        transcript = None if isinstance(said, Alternatives) else self._transcripts.get(name)
        if isinstance(heard, InputError):
            heard, error = "", str(heard)
        if isinstance(said, Alternatives) or isinstance(heard, Alternatives):
            said, heard, left_out = resolve(self.metric, said, heard)
        return Transcribed(name, said, heard, speaker, error, left_out, transcript)
