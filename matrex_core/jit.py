"""How kernels are compiled. Only this module, `kernel_cache` and `lanes` lean on Numba's internals.

Kernels never allocate: their Python face hands them every array. That lets them run without Numba's
reference counting, whose atomic updates would slow inner loops and make threads contend.
"""

import hashlib
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic, is_jitted

from matrex_core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Enough freedom to vectorise sums, while infinities keep their meaning.
_VECTOR_MATH = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. The machine code is cached on disk."""
    dispatcher = njit(**_OPTIONS)(function)
    dispatcher._cache = KernelCache(function, _fingerprint(function.__module__))
    return cast(Function, dispatcher)


def inline(function: Function) -> Function:
    """Compile a helper that only kernels call."""
    dispatcher = njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function)
    # Numba would compile it again for each constant that it is given, which inlining makes pointless.
    resolve = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, named: resolve(
        tuple(map(types.unliteral, arguments)), named
    )
    return cast(Function, dispatcher)


def vectorised(function: Function) -> Function:
    """Like `inline`, for loops whose floating-point sums may be regrouped into vector lanes."""
    options = {"no_cpython_wrapper": True, "forceinline": True, "fastmath": _VECTOR_MATH}
    return cast(Function, njit(**_OPTIONS, **options)(function))


@intrinsic
def prefetch(_context: Any, array: Any, index: Any) -> Any:
    """Start loading array[index] into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.void(array, types.int64), generate


def _is_tuple_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, tuple)


@cache
def _fingerprint(module_name: str) -> str:
    """A digest of a module's source and of the helpers, tuples and constants that it has imported."""
    module = sys.modules[module_name]
    digest = hashlib.sha256(Path(str(module.__file__)).read_bytes())
    if module_name != __name__:
        digest.update(_fingerprint(__name__).encode())
        for value in list(vars(module).values()):
            if isinstance(value, int | float):
                digest.update(repr(value).encode())
            elif is_jitted(value) or _is_tuple_class(value) or isinstance(value, type(prefetch)):
                if value.__module__ != module_name:
                    digest.update(_fingerprint(value.__module__).encode())
    return digest.hexdigest()
