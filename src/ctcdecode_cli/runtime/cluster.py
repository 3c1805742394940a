"""The processes that torchrun started, or this one alone."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any


@dataclass(frozen=True)
class Cluster:
    rank: int = 0
    size: int = 1

    @property
    def leads(self) -> bool:
        """Whether this process is the one that prints and writes."""
        return self.rank == 0

    def gather[T](self, value: T) -> list[T]:
        """Every process's value, once all have given theirs."""
        if self.size == 1:
            return [value]
        import torch.distributed

        values: list[Any] = [None] * self.size
        torch.distributed.all_gather_object(values, value)
        return values


@contextmanager
def join_cluster() -> Iterator[Cluster]:
    # Schedulers set WORLD_SIZE for other reasons too; this variable is torchrun's own.
    if "TORCHELASTIC_RUN_ID" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
        yield Cluster()
        return
    import torch.distributed as group

    # Unlike NCCL, Gloo is on every system and lets processes share a GPU. Our models are small
    # enough that its slower exchange of gradients matters little.
    group.init_process_group("gloo", timeout=timedelta(hours=24))  # shares can end far apart
    try:
        yield Cluster(group.get_rank(), group.get_world_size())
    finally:
        group.destroy_process_group()
