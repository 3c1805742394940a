"""One beam search: its arrays, the calls to its kernels, and reading its results."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..emissions.checking import to_log_probs
from ..emissions.record import Matrix
from ..emissions.softmax import NORMALISER
from ..hypothesis import Hypothesis
from ..search.endings import NO_PATH, list_endings, search_each
from ..search.loop import FAULTY, advance
from ..search.prefixes import backtrace, empty_prefix
from ..search.workspace import ENDING, allocate, grown
from .base import MOST_JOINED, Search
from .borrowed import BorrowedFrames

if TYPE_CHECKING:
    from .beam import BeamDecoder

_ROOT = empty_prefix()
_NO_FRAMES = np.empty((0, 0), np.float32)


class BeamSearch(Search):
    _takes_logits = True

    def __init__(self, decoder: "BeamDecoder", more_prefixes: int = 0) -> None:
        super().__init__(decoder)
        self._nbest, self._fusion = decoder.nbest, (fusion := decoder.fusion)
        self._tables = fusion.tables if fusion else None
        self._most_steps = fusion.most_steps if fusion else 1
        homophones = fusion.most_homophones if fusion else 1
        self._endings = np.empty(decoder.beam_size * homophones + 1, ENDING)
        self._space = allocate(
            fusion.root if fusion else _ROOT,
            len(self.vocabulary),
            blank=self.vocabulary.blank,
            beam_size=decoder.beam_size,
            prune=decoder.prune,
            has_parts=self._most_steps > 1,
            recombines=fusion.recombines if fusion else False,
            more_prefixes=more_prefixes,
        )

    def advance(self, log_probs: Matrix) -> None:
        self._search(log_probs)

    def decode(self, logits: Matrix) -> list[Hypothesis]:
        """As `feed` and `finish`, with one pass over the scores and no copy of them all."""
        frames = self._borrow(logits, self._search(logits))
        found = self.finish()
        frames.keep_for(found, self.vocabulary.blank)
        return found

    def _search(self, logits: Matrix) -> np.ndarray:
        """Returns the frames' normalisers."""
        normalisers = unfilled = np.empty(len(logits), NORMALISER)
        rest = logits
        while (done := advance(rest.ravel(), unfilled, self._tables, self._space)) < len(rest):
            if done == FAULTY:
                to_log_probs(logits, "logits")  # which raises an error that names the fault
            rest, unfilled, self._space = rest[done:], unfilled[done:], grown(self._space)
        return normalisers

    def _borrow(self, logits: Matrix, normalisers: np.ndarray) -> BorrowedFrames:
        """Take these frames, which have been searched, for the whole utterance."""
        self.vocabulary.check_blank(logits)
        frames = BorrowedFrames(logits, normalisers)
        self.frames, self._find_spans = len(logits), frames.find_spans
        return frames

    def partial(self) -> list[Hypothesis]:
        return self._hypotheses(final=False)

    def finish(self) -> list[Hypothesis]:
        # If the lexicon lets no prefix end here, the unfinished word is left out.
        return self._hypotheses(final=True) or self._hypotheses(final=False)

    def is_inside_phrase(self) -> bool:
        state = self._space.state[0]
        nodes = self._space.entries["node"][state.row, : state.entry_count]
        return bool(self._fusion and self._fusion.is_inside_phrase(self._space.prefixes[nodes]))

    def best_of_each(self, logits: list[Matrix]) -> Iterator[Hypothesis | None]:
        """For whole utterances. None stands for one that needs its own search."""
        count, total = len(logits), sum(map(len, logits))
        best, extents = np.empty(count, ENDING), np.empty((count, 2), np.int64)
        paths = np.empty((2, total * self._most_steps), np.int32)
        normalisers = np.empty(total, NORMALISER)
        padded = logits + [_NO_FRAMES] * (MOST_JOINED - count)  # a tuple's length is in its type
        search_each(
            tuple(matrix.ravel() for matrix in padded),
            normalisers,
            self._tables,
            self._space,
            endings=self._endings,
            best=best,
            paths=paths,
            extents=extents,
        )
        for matrix, (first, last), ending in zip(
            logits, extents.tolist(), best.tolist(), strict=True
        ):
            own, normalisers = normalisers[: len(matrix)], normalisers[len(matrix) :]
            if first == NO_PATH:
                yield None
                continue
            frames = self._borrow(matrix, own)
            hypothesis = self._read(ending, paths[:, first:last])
            frames.keep_for([hypothesis], self.vocabulary.blank)
            yield hypothesis

    def _hypotheses(self, final: bool) -> list[Hypothesis]:
        nbest, endings, longest = self._nbest, self._endings, self.frames * self._most_steps
        if not self.frames:
            self.advance(_NO_FRAMES)  # which begins the search
        space = self._space
        count = list_endings(
            self._tables, final, space.state, space.prefixes, space.entries, endings
        )
        order = range(count) if nbest == 1 else np.argsort(-endings["score"][:count], kind="stable")
        path = np.empty((2, longest), np.int32)
        found: dict[str, Hypothesis] = {}
        for i in order:
            _, _, _, node, _ = ending = endings.item(i)
            first = backtrace(space.prefixes, node, path, longest)
            hypothesis = self._read(ending, path[:, first:])
            found.setdefault(hypothesis.text, hypothesis)
            if len(found) == nbest:
                break
        return list(found.values())

    def _read(self, ending: Sequence[Any], path: np.ndarray) -> Hypothesis:
        score, acoustic_score, lm_score, _, last_word = ending
        if not self._fusion:
            return self.hypothesis(path[0].tolist(), score, acoustic_score)
        ids, words = self._fusion.token_ids(path[0]), self._fusion.words(path, last_word)
        return self.hypothesis(ids, score, acoustic_score, lm_score, words)
