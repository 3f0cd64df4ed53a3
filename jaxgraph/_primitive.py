"""The one factory that turns a native kernel and its shape rule into a JAX primitive.

Operands and results have names, by which the kernel finds them. All operands share `batch_rank`
leading axes, each full or of length 1: `vmap` adds an axis, and no loop and no copy.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.extend.mlir import ir
from jax.interpreters import ad, batching, mlir
from jax.sharding import NamedSharding, PartitionSpec

from jaxgraph import _native
from jaxgraph._arguments import invalid
from jaxgraph._status import STATUS_WORDS

Shape = jax.ShapeDtypeStruct
Shapes = dict[str, Any]
"""From names to a `Shape`, or to a list of them that share the name."""


class Kernel:
    """A native kernel, declared by decorating its shape rule.

    The rule has the kernel's name. It takes one item's operands, as `Shapes`, and the attributes
    as keywords, and returns the `Shapes` of the results. A "status" result is added to them.
    """

    def __init__(self, rule: Callable[..., Shapes]) -> None:
        self._name, self._rule = rule.__name__.lstrip("_"), rule
        self._primitive = primitive = Primitive(f"jaxgraph_{self._name}")
        primitive.multiple_results = True
        primitive.def_impl(self._run_eagerly)
        primitive.def_abstract_eval(self._abstract_eval)
        batching.primitive_batchers[primitive] = self._batch
        ad.primitive_jvps[primitive] = self._jvp
        for platform in "cpu", "cuda", None:
            mlir.register_lowering(primitive, functools.partial(self._lower, platform), platform)

    def __call__(
        self, op: str, operands: Mapping[str, Any], *, batch_rank: int = 0, **attributes: Any
    ) -> dict[str, Any]:
        """Calls the kernel for the public function `op`.

        Operands that are None are left out; an operand "status" passes on a false `ok`. The
        attributes are ints, bools, strings or tuples of ints. They must include `check`,
        under which bad data raises.
        """
        names, arrays = _flatten(operands)
        avals = [jax.typeof(array) for array in arrays]
        params: dict[str, Any] = dict(
            names=names,
            batch_rank=batch_rank,
            attributes=tuple(sorted(dict(attributes, op=op).items())),
        )
        shapes = self._result_shapes(avals, **params)
        # XLA ends the process if a size in bytes overflows.
        if (largest := max(math.prod(s.shape) for s in jax.tree.leaves(shapes))) > 2**42:
            raise invalid(op, f"a result would have {largest} entries; make it smaller")
        results = iter(self._bind(_vary_alike(arrays), **params))
        return {name: jax.tree.map(lambda _: next(results), s) for name, s in shapes.items()}

    def _bind(self, arrays: Sequence[Any], *, batch_rank: int, **params: Any) -> list[Any]:
        arrays = [_gather_items(array, batch_rank) for array in arrays]
        return self._primitive.bind(*arrays, batch_rank=batch_rank, **params)

    def _result_shapes(
        self, avals: Sequence[Any], *, names: tuple[str, ...], batch_rank: int, attributes: Any
    ) -> Shapes:
        groups: dict[str, list[Shape]] = {}
        for name, aval in zip(names, avals, strict=True):
            groups.setdefault(name, []).append(Shape(aval.shape[batch_rank:], aval.dtype))
        operands = {name: group if len(group) > 1 else group[0] for name, group in groups.items()}
        status = Shape((STATUS_WORDS,), jnp.int32)
        return {"status": status, **self._rule(operands, **dict(attributes))}

    def _run_eagerly(self, *arrays: Any, **params: Any) -> Any:
        with jax.disable_jit(False):
            return jax.jit(functools.partial(self._primitive.bind, **params))(*arrays)

    def _abstract_eval(self, *avals: Any, **params: Any) -> list[Any]:
        rank = params["batch_rank"]
        batch = jnp.broadcast_shapes(*(aval.shape[:rank] for aval in avals))
        mesh = max((aval.sharding.mesh for aval in avals), key=lambda mesh: mesh.size)
        spec = [
            next(filter(None, (aval.sharding.spec[axis] for aval in avals)), None)
            for axis in range(rank)
        ]
        return [
            jax.core.ShapedArray(
                batch + shape.shape,
                shape.dtype,
                sharding=NamedSharding(mesh, PartitionSpec(*spec, *[None] * shape.ndim)),
                manual_axis_type=avals[0].manual_axis_type,
            )
            for shape in _flatten(self._result_shapes(avals, **params))[1]
        ]

    def _batch(self, arrays: Any, axes: Any, *, batch_rank: int, **params: Any) -> Any:
        arrays = [
            jnp.expand_dims(array, 0) if axis is None else jnp.moveaxis(array, axis, 0)
            for array, axis in zip(arrays, axes, strict=True)
        ]
        # A shared key or start is cheap to repeat, and would keep XLA from splitting the batch.
        rank = batch_rank + 1
        batch = jnp.broadcast_shapes(*(array.shape[:rank] for array in arrays))
        if all(a.shape[:rank] == batch or math.prod(a.shape[rank:]) <= 16 for a in arrays):
            arrays = [jnp.broadcast_to(array, batch + array.shape[rank:]) for array in arrays]
        results = self._bind(arrays, batch_rank=rank, **params)
        return results, [0] * len(results)

    def _jvp(self, primals: Any, tangents: Any, **params: Any) -> Any:
        """Kernels make discrete choices. An op that returns floats adds their tangents itself."""
        results = self._primitive.bind(*primals, **params)
        return results, [ad.Zero(jax.typeof(result).to_tangent_aval()) for result in results]

    def _lower(self, platform: str | None, context: Any, *values: Any, **params: Any) -> Any:
        attributes, rank = dict(params["attributes"]), params["batch_rank"]
        _native.require_platform(attributes["op"], platform)
        assert platform is not None
        avals, status = context.avals_in, context.avals_out[0]
        if any(status.sharding.spec):
            local = functools.partial(self._run_on_shards, context.avals_out, params)
            return mlir.lower_fun(local, multiple_results=True)(context, *values)

        # XLA would split a shared operand along with the rest, and give wrong results.
        partitioned = rank > 0 and all(aval.shape[:rank] == status.shape[:rank] for aval in avals)
        # A sharding rule cannot hold the symbolic sizes of an export.
        partitioned &= all(isinstance(size, int) for aval in avals for size in aval.shape)
        names = params["names"] + _flatten(self._result_shapes(avals, **params))[0]
        if status.sharding.mesh.size > 1:
            attributes["echo"] = True
        lowering = jax.ffi.ffi_lowering(
            _native.target(self._name, platform, partitioned),
            extra_attributes=_batch_partitioning(context, rank) if partitioned else None,
        )
        encoded = {name: _encode(value) for name, value in attributes.items() if value is not None}
        return lowering(context, *values, kernel=self._name, buffers=" ".join(names), **encoded)

    def _run_on_shards(self, results: Any, params: Any, *arrays: Any) -> Any:
        """Explicit meshes leave no partitioning to XLA, so each device is given its own items."""
        rank, sharding = params["batch_rank"], results[0].sharding
        specs = tuple(
            PartitionSpec(*(sharding.spec[i] if a.shape[i] > 1 else None for i in range(rank)))
            for a in arrays
        )
        with jax.sharding.use_abstract_mesh(sharding.mesh):
            return jax.shard_map(
                functools.partial(self._primitive.bind, **params),
                in_specs=specs,
                out_specs=[result.sharding.spec for result in results],
                axis_names=set(sharding.mesh.explicit_axes),
                check_vma=False,
            )(*map(jax.sharding.reshard, arrays, specs))


def _flatten(named: Mapping[str, Any]) -> tuple[tuple[str, ...], list[Any]]:
    pairs = [(name, leaf) for name, value in named.items() for leaf in jax.tree.leaves(value)]
    return tuple(name for name, _ in pairs), [leaf for _, leaf in pairs]


def _encode(value: Any) -> Any:
    return value if isinstance(value, str) else np.asarray(value, np.int64)[()]


def _vary_alike(arrays: Sequence[Any]) -> list[Any]:
    """Inside `shard_map`, a primitive's operands must all vary over the same mesh axes."""
    varying = [jax.typeof(array).manual_axis_type.varying for array in arrays]
    everywhere = frozenset().union(*varying)
    return [
        jax.lax.pcast(array, tuple(everywhere - axes), to="varying") if everywhere - axes else array
        for array, axes in zip(arrays, varying, strict=True)
    ]


def _gather_items(array: Any, batch_rank: int) -> Any:
    """A kernel needs the whole of each item, so only batch axes may stay sharded."""
    sharding = jax.typeof(array).sharding
    if not any(sharding.spec[batch_rank:]):
        return array
    spec = PartitionSpec(*sharding.spec[:batch_rank])
    return jax.sharding.reshard(array, NamedSharding(sharding.mesh, spec))


def _batch_partitioning(context: Any, rank: int) -> dict[str, Any]:
    """The attributes that let XLA split a call along its batch axes, and along no others."""
    sizes = list(context.avals_out[0].shape[:rank])

    def factor(index: int) -> str:
        return chr(ord("i") + index) if index < 18 else f"z_{index - 17}"

    def factors(aval: Any) -> str:
        own = range(len(sizes), len(sizes) + aval.ndim - rank)
        sizes.extend(aval.shape[rank:])
        return f"[{', '.join(map(factor, [*range(rank), *own]))}]"

    operands = ", ".join(map(factors, context.avals_in))
    results = ", ".join(map(factors, context.avals_out))
    lengths = ", ".join(f"{factor(index)}={size}" for index, size in enumerate(sizes))
    whole = ", ".join(map(factor, range(rank, len(sizes))))
    rule = f"({operands})->({results}) {{{lengths}}} need_replication={{{whole}}}, custom"
    return {
        "mhlo.frontend_attributes": mlir.ir_attribute({"num_batch_dims": str(rank)}),
        "sdy.sharding_rule": ir.Attribute.parse(f"#sdy.op_sharding_rule<{rule}>"),
    }
