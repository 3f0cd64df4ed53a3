"""Kernels that JAX can differentiate, to any order and in either mode."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import jax
from jax.interpreters import ad

from jaxgraph._primitive import Kernel, Shapes

Transpose = Callable[..., jax.Array]


class MultilinearKernel(Kernel):
    """A kernel whose last result is linear in each operand that has a `transpose`."""

    def __init__(self, rule: Callable[..., Shapes]) -> None:
        super().__init__(rule)
        self._transposes: dict[str, Transpose] = {}
        ad.primitive_transposes[self._primitive] = self._transpose

    def transpose(self, operand: str) -> Callable[[Transpose], Transpose]:
        """Declares `rule(cotangent, operands, **options)`, which gives the operand's cotangent.

        Of that operand the rule gets only the type. Options are `batch_rank` and the attributes.
        """
        return functools.partial(self._transposes.setdefault, operand)

    def _jvp(self, primals: Any, tangents: Any, **params: Any) -> Any:
        results, zeros = super()._jvp(primals, tangents, **params)
        # The call above has checked the ids, and a second check would make a GPU wait again.
        params["attributes"] = tuple(dict(params["attributes"], check=False).items())
        terms = [
            self._bind([*primals[:i], tangent, *primals[i + 1 :]], **params)[-1]
            for i, (name, tangent) in enumerate(zip(params["names"], tangents, strict=True))
            if name in self._transposes and not isinstance(tangent, ad.Zero)
        ]
        return results, [*zeros[:-1], functools.reduce(operator.add, terms)] if terms else zeros

    def _transpose(
        self, cotangents: Any, *arrays: Any, names: Any, batch_rank: int, attributes: Any
    ) -> list[Any]:
        if isinstance(cotangents[-1], ad.Zero):
            return [None] * len(arrays)
        operands = dict(zip(names, arrays, strict=True))
        (linear,) = (name for name in names if ad.is_undefined_primal(operands[name]))
        aval = operands[linear] = operands[linear].aval
        rule = self._transposes[linear]
        result = rule(cotangents[-1], operands, batch_rank=batch_rank, **dict(attributes))
        shared = tuple(axis for axis in range(batch_rank) if aval.shape[axis] != result.shape[axis])
        if shared:
            result = result.sum(shared, keepdims=True)
        if jax.typeof(result).sharding.spec != aval.sharding.spec:
            result = jax.sharding.reshard(result, aval.sharding)
        return [result.astype(aval.dtype) if name == linear else None for name in names]
