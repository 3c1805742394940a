"""Augmentation, and the consistency loss."""

import numpy as np
import pytest
import soundfile
import torch
from helpers import CLIP

from ctcdecode_cli.models.lstm import LstmNetwork
from ctcdecode_cli.training.augment import _limit_band, augment

NETWORK = LstmNetwork(8, 8, 1)
SAMPLES = soundfile.read(CLIP, dtype="float32")[0]
LOG_MEL = NETWORK.analyse(SAMPLES)


def augmented(count, views=1, device="cpu"):
    torch.manual_seed(0)
    batch, lengths = LOG_MEL.repeat(count, 1, 1).to(device), torch.full((count,), len(LOG_MEL))
    return augment(NETWORK, batch, lengths, [torch.ones(3)] * count, views)


def test_some_clips_sound_as_they_would_through_a_telephone():
    def shape(log_mel):  # the lowest and the highest bands, against the middle ones
        level = log_mel[..., :200, :].mean(-2)
        return level[..., [0, -2]] - level[..., 6:14].mean(-1, keepdim=True)

    hertz = np.fft.rfftfreq(len(SAMPLES), 1 / 16000)
    filtered = np.fft.irfft(np.fft.rfft(SAMPLES) * ((hertz > 300) & (hertz < 3400)))
    real = shape(NETWORK.analyse(filtered.astype("f4")))
    alike = (shape(augmented(300)[0]) - real).abs().amax(1) < 3
    assert 0.02 < alike.float().mean() < 0.15 and (shape(LOG_MEL) - real).abs().max() > 3


def test_a_stopped_band_tells_nothing_of_what_was_in_it():
    power = LOG_MEL.exp().repeat(100, 1, 1)
    hissing = power.clone()
    hissing[..., -2:] *= 100  # above 6 kHz
    heard = []
    for given in power, hissing:
        torch.manual_seed(0)
        heard.append(_limit_band(given))
    stopped = (heard[0] / power)[..., -3].median(1).values < 0.01
    assert 5 < stopped.sum() < 30
    assert heard[0][stopped].equal(heard[1][stopped]) and not heard[0].equal(heard[1])


def test_two_views_differ_but_keep_in_step():
    batch, lengths, targets = augmented(20, views=2)
    assert lengths[:20].equal(lengths[20:]) and len(targets) == 40 and batch.isfinite().all()
    ones, others = batch[:, :200].mean(2).chunk(2)
    agreement = [
        float(torch.corrcoef(torch.stack(pair))[0, 1]) for pair in zip(ones, others, strict=True)
    ]
    assert 0.7 < np.median(agreement) < 0.999


def test_a_batch_stays_on_its_device():
    batch, lengths, _ = augmented(8, views=2, device="meta")
    assert batch.is_meta and lengths.is_cpu


def test_the_consistency_loss_is_the_divergence_between_the_halves(monkeypatch):
    torch.manual_seed(0)
    given = torch.randn(2, 5, 8), torch.tensor([4, 4]), [torch.tensor([2, 3])] * 2
    plain = NETWORK.ctc_loss(*given)
    monkeypatch.setattr(NETWORK, "consistency", 0.2)
    one, other = (torch.distributions.Categorical(logits=x[:4]) for x in NETWORK.classify(given[0]))
    both = torch.distributions.kl_divergence(one, other) + torch.distributions.kl_divergence(
        other, one
    )
    assert (NETWORK.ctc_loss(*given) - plain).item() == pytest.approx(
        0.2 * both.sum().item() / 4, rel=1e-3
    )
