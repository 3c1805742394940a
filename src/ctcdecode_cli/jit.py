"""How this package's numba kernels are compiled."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile a function that works on arrays that its caller allocated.

    With no allocation there is no need for numba's reference counts, whose atomic updates would
    cost more than the search itself and make threads contend.
    """
    options = {"nogil": True, "error_model": "numpy", "_nrt": False, **options}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder can be written to, so each process compiles for itself
        return numba.njit(**options)(function)


def inline_kernel(function: F) -> F:
    """A small kernel for inner loops."""
    return kernel(function, forceinline=True)


def brief_kernel(function: F) -> F:
    """A kernel so quick that handing over the GIL, and waiting to get it back, would cost more."""
    return kernel(function, nogil=False)


def vector_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    return kernel(function, forceinline=True, fastmath={"reassoc", "contract", "nsz"})


class _CompileNotice(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            logging.getLogger(__name__).info("compiling for this machine; later runs skip this")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
