"""Leading batch axes, for the parts of ops that are written in JAX."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.sharding import NamedSharding, PartitionSpec


def over_batch(function: Callable[..., Any], rank: int) -> Callable[..., Any]:
    """Maps a function of one item over `rank` leading axes of all its arguments."""
    mapped = functools.reduce(lambda f, _: jax.vmap(f), range(rank), function)
    return lambda *args: mapped(*_sharded_alike(args, rank))


def _sharded_alike(args: Any, rank: int) -> Any:
    """On an explicit mesh, vmap refuses a replicated argument beside a sharded one."""
    shardings = (jax.typeof(array).sharding for array in jax.tree.leaves(args))
    split = next((sharding for sharding in shardings if any(sharding.spec[:rank])), None)
    if split is None:
        return args

    def reshard(array: Any) -> Any:
        spec = PartitionSpec(*split.spec[:rank], *jax.typeof(array).sharding.spec[rank:])
        return jax.sharding.reshard(array, NamedSharding(split.mesh, spec))

    return jax.tree.map(reshard, args)
