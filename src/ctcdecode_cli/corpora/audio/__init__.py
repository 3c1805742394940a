"""Audio files and pipes, as mono float32 at the rate that a model wants."""

from .files import duration, read_audio, stream_audio
from .pipe import stream_pcm
from .samples import Samples

__all__ = ["Samples", "duration", "read_audio", "stream_audio", "stream_pcm"]
