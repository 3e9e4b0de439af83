"""How kernels are compiled and cached.

A kernel takes arrays and scalars, releases the GIL and allocates nothing: its caller brings the
scratch space. That lets Numba leave out reference counting, which would cost more than the work
on a small node.
"""

import hashlib
import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, event
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# An unsigned index spares Numba's check for a negative one. Keep these out of arithmetic with
# signed numbers, which would give a float.
unsigned: Callable[[Any], Any] = numba.uint64

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


def _digest_of_kernels() -> str:
    """Numba's cache watches only a kernel's own file, not those of its callees and constants."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.rglob("*.py")):
        source = path.read_bytes()
        if b"hornbeam.jit import" in source or path.stem in ("layout", "nodes"):
            digest.update(source)
    return digest.hexdigest()[:12]


_DIGEST = _digest_of_kernels()


def kernel(function: F) -> F:
    """Compile a function that Python calls, and keep the machine code on disk."""
    function.__qualname__ += f"_{_DIGEST}"  # the cache file is named after it
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # no writable folder: compile in each process
        compiled.enable_caching()
    return cast(F, compiled)


def subroutine(function: F) -> F:
    """Compile a function that only kernels call."""
    return cast(F, register_jitable(**_OPTIONS)(function))


def inline(function: F) -> F:
    """Compile a subroutine into each of its callers."""
    return cast(F, register_jitable(forceinline=True, **_OPTIONS)(function))


def phase(function: F) -> F:
    """A large subroutine with one caller. Pasting it in spares compiling its callees once more."""
    return cast(F, numba.njit(inline="always", **_OPTIONS)(function))


@inline
def mix(key: int) -> int:
    """A hash in the manner of SplitMix64."""
    key = (key ^ key >> 31 & 2**33 - 1) * 0x2545F4914F6CDD1D + 0x632BE59BD9B4E019
    return (key ^ key >> 29 & 2**35 - 1) * 0x5851F42D4C957F2D


@intrinsic  # type: ignore[untyped-decorator]
def _trailing_zeros(context: Any, word: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return word(word), emit


count_trailing_zeros: Callable[[int], int] = _trailing_zeros


@intrinsic  # type: ignore[untyped-decorator]
def _ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


count_ones: Callable[[int], int] = _ones


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep, and as data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        call = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(call, [address, *hints])
        return context.get_dummy_value()

    return numba.void(array, index), emit


# Starts to load a cell of a contiguous array, counted as if it were flat.
prefetch: Callable[[Any, int], None] = _prefetch


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says, once, why the first run is slow."""

    def __init__(self) -> None:
        self._unsaid = threading.Lock()

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("hornbeam.") and self._unsaid.acquire(blocking=False):
            logging.getLogger("hornbeam").warning(
                "Compiling Hornbeam's kernels for this machine. Later runs skip this wait."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
