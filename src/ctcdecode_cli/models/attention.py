"""Tacotron's decoder: a GRU with Bahdanau attention, then two residual GRUs."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..tokens.vocabulary import CHARACTERS
from .cbhg import prenet
from .network import frame_mask

END = CHARACTERS.tokens.index("</s>")  # it also stands before the first character

# The monotonic prior, in nats: for each second that attention moves back or ahead, and at most.
_BACK, _AHEAD, _JUMP = 13.0, 2.7, 10.0

State = tuple[Tensor, ...]  # each is (B, K, ...)


class Memory(NamedTuple):
    """What the decoder attends to, for B utterances."""

    values: Tensor  # (B, T, width)
    keys: Tensor  # (B, 1, T, attention)
    bias: Tensor  # (B, 1, T): minus infinity on padding


class AttentionRnn(nn.Module):
    """It reads K texts for each utterance at once."""

    def __init__(
        self, width: int, attention: int, dropout: float, frame_seconds: float, monotonic: bool
    ) -> None:
        super().__init__()
        self.frame_seconds, self.monotonic = frame_seconds, monotonic
        self.embedding = nn.Embedding(len(CHARACTERS), width)
        self.prenet = prenet(width, width, dropout)
        self.cell = nn.GRUCell(width // 2 + width, width)
        self.key = nn.Linear(width, attention)
        self.query = nn.Linear(width, attention, bias=False)
        self.energy = nn.Linear(attention, 1, bias=False)
        self.merge = nn.Linear(2 * width, width)
        self.residuals = nn.ModuleList(nn.GRU(width, width) for _ in range(2))
        self.classifier = nn.Linear(width, len(CHARACTERS))

    def remember(self, encoded: Tensor, frames: Tensor) -> Memory:
        bias = frame_mask(frames, encoded.shape[1]).float().log()
        return Memory(encoded, self.key(encoded)[:, None], bias[:, None])

    def forward(
        self, previous: Tensor, memory: Memory, state: State | None = None
    ) -> tuple[Tensor, Tensor, State]:
        """Read (L, B, K) characters: a whole text in training, one at a time in a search.

        Returns:
            The next characters' log-probabilities (L, B, K, V), attention (L, B, K, T), the state.
        """
        shape = (*previous.shape[1:], memory.values.shape[2])
        if state is None:
            zeros = memory.values.new_zeros(shape)
            state = (zeros[..., :1], *[zeros] * 4)
        place = state[0]  # the frame that was attended to most
        hidden, context, *residual = (one.flatten(0, 1) for one in state[1:])
        hiddens, steps = [], []
        for character in self.prenet(self.embedding(previous.flatten(1))):
            hidden = self.cell(torch.cat([character, context], 1), hidden)
            query = self.query(hidden).view(*shape[:2], 1, -1)
            energies = (memory.keys + query).tanh_() @ self.energy.weight[0]
            energies = energies + memory.bias
            if self.monotonic and not self.training:
                energies = energies - self._cost_of_moving(place, energies.shape[2])
                place = energies.argmax(-1, keepdim=True)
            weights = energies.softmax(-1)
            context = (weights @ memory.values.detach()).flatten(0, 1)
            hiddens.append(hidden)
            steps.append(weights)

        # The encoder gets its gradient from this one product: one for each step would cost more
        # than all the rest of training.
        attention = torch.stack(steps)
        contexts = torch.einsum("lbkt,bte->lbke", attention, memory.values).flatten(1, 2)
        output = self.merge(torch.cat([torch.stack(hiddens), contexts], -1))
        for i, gru in enumerate(self.residuals):
            change, last = gru(output, residual[i][None].contiguous())
            output, residual[i] = output + change, last[0]
        log_probs = self.classifier(output).float().log_softmax(-1).unflatten(1, shape[:2])
        state = (place, *(one.view(shape) for one in (hidden, context, *residual)))
        return log_probs, attention, state

    def read(self, texts: list[Tensor], memory: Memory) -> tuple[Tensor, Tensor]:
        """Teacher forcing, on B x K texts in the order of their utterances.

        Returns:
            Each text's log-probability, and attention (L, texts, T), zero past a text's end.
        """
        ended = [nn.functional.pad(text, (1, 1), value=END) for text in texts]
        padded = nn.utils.rnn.pad_sequence(ended, padding_value=CHARACTERS.blank)
        padded = padded.to(memory.values.device)
        log_probs, attention, _ = self(padded[:-1].unflatten(1, (len(memory.values), -1)), memory)
        real = padded[1:] != CHARACTERS.blank
        picked = log_probs.flatten(1, 2).gather(2, padded[1:, :, None])[..., 0]
        return (picked * real).sum(0), attention.flatten(1, 2) * real[..., None]

    def _cost_of_moving(self, place: Tensor, frames: int) -> Tensor:
        """By content alone, attention confuses words that sound alike, and then loops or skips.

        The cost is bounded, so that a pause of any length can be crossed.
        """
        seconds = (torch.arange(frames, device=place.device) - place) * self.frame_seconds
        return torch.maximum(-_BACK * seconds, _AHEAD * seconds).clamp(max=_JUMP)
