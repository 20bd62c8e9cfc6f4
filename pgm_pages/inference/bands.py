"""The innermost loop of every recursion, on vector registers.

numba does not vectorise straight-line code, so the loop is given in LLVM's own instructions. The
Python function is its definition, and is what runs with `NUMBA_DISABLE_JIT=1`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from pgm_pages._base.arrays import Floats, Ints
from pgm_pages.inference.chain import BAND


def spread(
    vector: Floats, offsets: Ints, sources: Ints, values: Floats, into: Floats, maximise: bool
) -> None:
    """into += vector @ matrix, in the sum-product or the max-sum semiring, given its `Edges`.

    Every array is contiguous, and `into` has room for whole bands.
    """
    for band in range(len(offsets) - 1):
        total = into[BAND * band : BAND * (band + 1)]
        for entry in range(offsets[band], offsets[band + 1]):
            mass, row = vector[sources[entry]], values[BAND * entry : BAND * (entry + 1)]
            total[:] = np.maximum(total, mass + row) if maximise else total + mass * row


def _compiled(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
    vector, offsets, sources, values, into = (
        context.make_array(kind)(context, build, value)
        for kind, value in zip(signature.args[:5], arguments, strict=False)
    )
    lanes, one = ir.VectorType(ir.DoubleType(), BAND), context.get_constant(types.intp, 1)

    def item(array: Any, index: Any) -> Any:
        return build.load(build.gep(array.data, [index]))

    def band_of(array: Any, index: Any) -> Any:
        first = build.gep(array.data, [build.mul(index, index.type(BAND))])
        return build.bitcast(first, lanes.as_pointer())

    def loop(maximise: bool) -> None:
        total = cgutils.alloca_once(build, lanes)
        with cgutils.for_range(build, build.sub(offsets.nitems, one)) as band:
            build.store(build.load(band_of(into, band.index), align=8), total)
            first, stop = item(offsets, band.index), item(offsets, build.add(band.index, one))
            with cgutils.for_range(build, stop, start=first) as entry:
                scalar, mass = item(vector, item(sources, entry.index)), lanes(None)
                for lane in range(BAND):
                    mass = build.insert_element(mass, scalar, one.type(lane))
                row, old = build.load(band_of(values, entry.index), align=8), build.load(total)
                if maximise:
                    new = build.fadd(mass, row)
                    new = build.select(build.fcmp_ordered(">", old, new), old, new)
                else:
                    new = build.fadd(old, build.fmul(mass, row))
                build.store(new, total)
            build.store(build.load(total), band_of(into, band.index), align=8)

    with build.if_else(arguments[5]) as branches:
        for branch, maximise in zip(branches, (True, False), strict=True):
            with branch:
                loop(maximise)
    return context.get_dummy_value()


type_callable(spread)(lambda _: lambda vector, offsets, sources, values, into, maximise: types.none)
lower_builtin(spread, *[types.Array] * 5, types.Boolean)(_compiled)
