"""How this package's numba kernels are compiled."""

import logging
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from .kernel_cache import KernelCache, can_store

Record = Any  # one element of an array of a `record_dtype`

index = np.uint32  # around a subscript, it spares numba's test for a negative one

MASK_BITS = 32  # values that `mask_at_least` compares at once

_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def record_dtype(fields: Sequence[tuple[Any, ...]], align: bool = False) -> np.dtype:
    """A structured dtype whose fields are attributes, under NUMBA_DISABLE_JIT=1 too.

    No field may have the name of an attribute of `np.void`, such as `size`.
    """
    return np.dtype((np.record, list(fields)), align=align)


def kernel[F: Callable[..., Any]](function: F, **options: Any) -> F:
    """Compile a function that works on arrays that its caller allocated.

    With no allocation there is no need for numba's reference counts, whose atomic updates would
    cost more than the search itself and make threads contend.
    """
    if numba.config.DISABLE_JIT:
        return np.errstate(over="ignore")(function)  # hashes wrap around, as compiled ones do
    dispatcher = numba.njit(**{**_OPTIONS, "nogil": True, **options})(function)
    dispatcher._cache = KernelCache(function, _say_compiling)
    return dispatcher


def inline_kernel[F: Callable[..., Any]](function: F) -> F:
    """A function that is compiled only as part of the kernels that call it."""
    return register_jitable(**_OPTIONS, forceinline=True)(function)


def brief_kernel[F: Callable[..., Any]](function: F) -> F:
    """A kernel so quick that handing over the GIL, and waiting to get it back, would cost more."""
    return kernel(function, nogil=False)


def vector_kernel[F: Callable[..., Any]](function: F, forceinline: bool = True) -> F:
    """A kernel whose sums may be reordered, so that they can use vector instructions."""
    return kernel(function, forceinline=forceinline, fastmath={"reassoc", "contract", "nsz"})


def _lowest_bit(mask: Any) -> int:
    """The place of the lowest bit that is set. Compiled, it is one instruction."""
    return (int(mask) & -int(mask)).bit_length() - 1


def _compiled_lowest_bit(typing: Any, mask: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, True))

    return mask(mask), generate


def _mask_at_least(values: Any, first: Any, least: Any) -> int:
    """A bit for each of MASK_BITS float32 values from `first` on. They must all exist."""
    return sum(1 << bit for bit in range(MASK_BITS) if values[first + bit] >= least)


def _compiled_mask_at_least(typing: Any, values: Any, first: Any, least: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, lane = ir.VectorType(ir.FloatType(), MASK_BITS), ir.IntType(32)
        data = context.make_array(values)(context, builder, arguments[0]).data
        start = builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())
        one = builder.insert_element(vector(None), arguments[2], lane(0))
        copies = builder.shuffle_vector(one, one, ir.VectorType(lane, MASK_BITS)(None))
        bits = builder.fcmp_ordered(">=", builder.load(start, align=4), copies)
        return builder.zext(builder.bitcast(bits, ir.IntType(MASK_BITS)), ir.IntType(64))

    return numba.int64(values, numba.int64, numba.float32), generate


lowest_bit = _lowest_bit if numba.config.DISABLE_JIT else intrinsic(_compiled_lowest_bit)
mask_at_least = _mask_at_least if numba.config.DISABLE_JIT else intrinsic(_compiled_mask_at_least)


@cache
def _say_compiling() -> None:
    later = (
        "later runs skip this"
        if can_store()
        else "set NUMBA_CACHE_DIR to a writable folder to keep it"
    )
    logging.getLogger(__name__).info("compiling for this machine; %s", later)
