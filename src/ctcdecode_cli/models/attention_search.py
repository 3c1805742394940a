"""Searching and scoring with the attention decoder."""

import numpy as np
import torch
from torch import Tensor

from ..emissions.record import Matrix
from ..tokens.vocabulary import CHARACTERS
from .attention import END, AttentionRnn, Memory

_CHARACTERS_PER_SECOND = 30  # above the fastest speech: the bound on a text's length


class TacotronAttention:
    def __init__(self, decoder: AttentionRnn) -> None:
        self._decoder = decoder
        self._per_frame = _CHARACTERS_PER_SECOND * decoder.frame_seconds
        self._device = decoder.energy.weight.device

    @torch.inference_mode()
    def beam_search(
        self, encoded: list[Matrix], beam_size: int
    ) -> list[list[tuple[list[int], float]]]:
        """Beam search over all utterances at once, one decoder step for each character."""
        encoded = [one[_heard(one)] for one in encoded]
        memory = self._remember(encoded)
        size, device = len(CHARACTERS), self._device
        alive = torch.arange(len(encoded), device=device)
        longest = torch.tensor([int(len(e) * self._per_frame) + 1 for e in encoded], device=device)
        texts = torch.full((len(encoded), beam_size, 1), END, device=device)
        scores = torch.full((len(encoded), beam_size), -torch.inf, device=device)
        scores[:, 0] = 0
        ended = torch.zeros_like(scores, dtype=torch.bool)
        not_end = torch.arange(size, device=device) != END
        state = None
        results: list[list[tuple[list[int], float]]] = [[] for _ in encoded]
        while len(alive):
            log_probs, _, state = self._decoder(texts[None, :, :, -1], memory, state)
            following = log_probs[0].masked_fill(ended[..., None], 0)
            must_end = ended | (texts.shape[2] > longest[alive])[:, None]
            following.masked_fill_(must_end[..., None] & not_end, -torch.inf)
            following[..., CHARACTERS.blank] = -torch.inf
            scores, chosen = (scores[..., None] + following).flatten(1).topk(beam_size)
            rows, parents = torch.arange(len(alive), device=device)[:, None], chosen // size
            texts = torch.cat([texts[rows, parents], (chosen % size)[..., None]], 2)
            state = tuple(x[rows, parents] for x in state)
            ended = (texts[:, :, -1] == END) | scores.isinf()
            if (done := ended.all(1)).any():
                for row in done.nonzero()[:, 0]:
                    results[alive[row]] = _finished(texts[row], scores[row])
                alive, texts, scores, ended = (x[~done] for x in (alive, texts, scores, ended))
                memory, state = Memory(*(x[~done] for x in memory)), tuple(x[~done] for x in state)
        return results

    @torch.inference_mode()
    def score(self, encoded: Matrix, candidates: list[list[int]]) -> list[float]:
        return self._read(encoded[_heard(encoded)], candidates)[0].tolist()

    @torch.inference_mode()
    def attention_weights(self, encoded: Matrix, tokens: list[int]) -> Matrix:
        heard, weights = _heard(encoded), np.zeros((len(tokens) + 1, len(encoded)), np.float32)
        weights[:, heard] = self._read(encoded[heard], [tokens])[1][:, 0].cpu().numpy()
        return weights

    def _read(self, encoded: Matrix, candidates: list[list[int]]) -> tuple[Tensor, Tensor]:
        texts = [torch.tensor(tokens, dtype=torch.long) for tokens in candidates]
        return self._decoder.read(texts, self._remember([encoded]))

    def _remember(self, encoded: list[Matrix]) -> Memory:
        padded = torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, encoded)), batch_first=True)
        frames = torch.tensor(list(map(len, encoded)), device=self._device)
        return self._decoder.remember(padded.to(self._device), frames)


def _heard(encoded: Matrix) -> np.ndarray:
    """Which frames to attend to: all but those that stand for skipped silence, unless all do."""
    heard = np.count_nonzero(encoded, axis=1) > 0
    return heard | ~heard.any()


def _finished(texts: Tensor, scores: Tensor) -> list[tuple[list[int], float]]:
    pairs = zip(texts.tolist(), scores.tolist(), strict=True)
    return [([c for c in text if c != END], score) for text, score in pairs if score > -torch.inf]
