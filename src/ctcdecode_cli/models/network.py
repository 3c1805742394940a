"""What the networks that we train and store have in common."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from ..corpora.audio import Samples
from ..emissions.record import AttentionModel
from ..hypothesis import Clock
from ..tokens.vocabulary import Vocabulary
from .hardware import Hardware


class Network(nn.Module):
    """Audio goes through `analyse`, then `prepare`, `encode` and `classify`.

    Training caches what `analyse` returns, and augments it. A checkpoint holds each child
    module's state under its name, beside the buffers.
    """

    arch: ClassVar[str]
    vocabulary: ClassVar[Vocabulary]
    sample_rate: ClassVar[int] = 16_000
    min_samples: ClassVar[int] = 400
    hop_seconds: ClassVar[float]  # between the frames of `analyse`
    log_mel: ClassVar[bool] = True  # whether `analyse` gives log mel energies
    batch_seconds: float
    causal: ClassVar[bool] = False
    skips_silence: ClassVar[bool] = False  # whether long digital silence is hidden from it
    end_silence = 0  # zero samples heard after a recording, to bring out its last sounds
    overhang = 0  # the most samples by which the output frames outlast the input

    # In training, the weight of CR-CTC's loss: the divergence between a batch's two halves.
    consistency = 0.0

    mean: Tensor
    std: Tensor
    recognizer: Any

    def __init__(self, features: int, clock: Clock, sizes: dict[str, Any]) -> None:
        super().__init__()
        self.clock = clock
        self.sizes = sizes  # the constructor's arguments
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("std", torch.ones(features))

    @classmethod
    def read_sizes(cls, checkpoint: dict[str, Any]) -> dict[str, Any]:
        return checkpoint["sizes"]

    @property
    def analysis(self) -> str:
        """Changes whenever the result of `analyse` could."""
        return self.arch

    @property
    def backbone_identity(self) -> str:
        """Once placed: what the output depends on besides the checkpoint."""
        return ""

    @property
    def has_ctc(self) -> bool:
        return True

    def attention_model(self) -> AttentionModel | None:
        return None

    def place(self, hardware: Hardware) -> None:
        self.to(hardware.device)

    def analyse(self, samples: Samples) -> Tensor:
        """(frames, bands) for one recording."""
        raise NotImplementedError

    def features(self, analysed: Tensor, real: Tensor) -> Tensor:
        """`analysed` is (B, N, bands), and `real` (B, N, 1) is false on its padding."""
        return analysed

    def prepare(self, analysed: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Standardised features, zero-padded on the right to (B, N, F), and their lengths."""
        return self.standardise(*pad_batch(analysed, self.mean.device))

    def standardise(self, analysed: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """`prepare`, for a batch that is padded and on the device already."""
        lengths = lengths.to(analysed.device)
        real = frame_mask(lengths, analysed.shape[1])[..., None]
        return (self.features(analysed, real) - self.mean).div_(self.std).mul_(real), lengths

    def encode(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """(B, T, E), and each utterance's number of frames."""
        raise NotImplementedError

    def classify(self, encoded: Tensor) -> Tensor:
        return self.recognizer.classifier(encoded).float().log_softmax(-1)

    def stream(self, blocks: Iterable[Samples]) -> Iterator[Tensor]:
        """For a causal network: `encode` for one recording, a (T, E) piece at a time."""
        raise NotImplementedError

    def forward(self, features: Tensor, lengths: Tensor, targets: list[Tensor]) -> Tensor:
        """The training loss, in nats for each target token."""
        return self.ctc_loss(*self.encode(features, lengths), targets)

    def ctc_loss(self, encoded: Tensor, frames: Tensor, targets: list[Tensor]) -> Tensor:
        counts = torch.tensor([len(target) for target in targets])
        log_probs = self.classify(encoded)
        loss = nn.functional.ctc_loss(
            log_probs.transpose(0, 1),
            torch.cat(targets).to(encoded.device),
            frames,
            counts,
            blank=self.vocabulary.blank,
            reduction="sum",
            zero_infinity=True,
        )
        if self.consistency:
            other = log_probs.detach().roll(len(log_probs) // 2, 0)
            divergence = (other.exp() * (other - log_probs)).sum(2)
            loss = loss + self.consistency * (divergence * frame_mask(frames, other.shape[1])).sum()
        return loss / max(int(counts.sum()), len(targets))


def classifier(inputs: int, vocabulary: Vocabulary) -> nn.Module:
    return nn.ModuleDict({"classifier": nn.Linear(inputs, len(vocabulary))})


def pad_batch(analysed: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """(B, N, bands), which crosses to the device in one piece, and the lengths, which do not."""
    padded = nn.utils.rnn.pad_sequence(list(analysed), batch_first=True)
    return padded.to(device).float(), torch.tensor(list(map(len, analysed)))


def frame_mask(lengths: Tensor, frames: int) -> Tensor:
    """(B, T), true where a frame is not padding."""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]
