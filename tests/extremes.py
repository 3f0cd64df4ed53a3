"""Ways to push a case's arguments to extremes, whatever the op."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np

import jaxgraph as jg


class SkewedGenerator:
    """Stands in for a NumPy generator, and bends each array that it draws as `choose` says.

    The values stay in range, so a case still makes valid arguments: all padding or none, one hub,
    equal points, sorted ids.
    """

    BENDS = ("plain", "lowest", "highest", "few values", "sorted")

    def __init__(self, seed, choose):
        self._rng, self._choose = np.random.default_rng(seed), choose

    def integers(self, low, high=None, size=None):
        low, high = (0, low) if high is None else (low, high)
        return self._bend(self._rng.integers(low, max(high, low + 1), size))

    def __getattr__(self, name):
        draw = getattr(self._rng, name)
        if name in ("permutation", "choice"):
            return draw
        return lambda *args, **options: self._bend(draw(*args, **options))

    def _bend(self, values):
        if np.size(values) < 2:
            return values
        match self._choose():
            case "lowest":
                return np.full_like(values, values.min())
            case "highest":
                return np.full_like(values, values.max())
            case "few values":
                return self._rng.choice(values.ravel()[:3], values.shape)
            case "sorted":
                return np.sort(values, axis=0)
        return values


class Size(int):
    """A scale that turns each size that it multiplies into itself."""

    def __mul__(self, _):
        return int(self)

    __rmul__ = __mul__


def odd_values(array):
    if array.dtype == bool:
        return np.array([False, True])
    if jnp.issubdtype(array.dtype, np.floating):
        limits = jnp.finfo(array.dtype)
        values = [np.nan, np.inf, -np.inf, -1, -0.0, limits.max, limits.smallest_subnormal]
        return np.array(values, array.dtype)
    limits, top = np.iinfo(array.dtype), int(array.max(initial=0))
    values = [-1, 0, top // 2, top, top + 1, array.size, 2**30, limits.min, limits.max]
    return np.array([min(max(value, limits.min), limits.max) for value in values], array.dtype)


def spoiled(rng, array, where):
    array = np.array(array)
    array[where] = rng.choice(odd_values(array), array[where].shape)
    return array


def is_key(array):
    return jnp.issubdtype(array.dtype, jax.dtypes.prng_key)


def corrupted(rng, args):
    """Overwrites a few, or most, of the entries of one array, wherever it is in `args`."""
    leaves, tree = jax.tree.flatten(args)
    place = rng.choice([i for i, leaf in enumerate(leaves) if not is_key(leaf)])
    share = rng.choice([2 / max(leaves[place].size, 1), 0.2, 0.9])
    leaves[place] = spoiled(rng, leaves[place], rng.random(leaves[place].shape) < share)
    return tree.unflatten(leaves)


def misshapen(args):
    """Each way to cut one array of `args` short, or to change the width of its elements."""
    leaves, tree = jax.tree.flatten(args)
    for place, leaf in enumerate(leaves):
        if is_key(leaf) or not leaf.ndim:
            continue
        for changed in leaf[:0], leaf[: len(leaf) // 2], leaf.astype(np.int8):
            yield tree.unflatten([*leaves[:place], changed, *leaves[place + 1 :]])


def with_garbage(rng, args):
    """Overwrites what an op must not read: rows that a mask or a graph marks as absent."""
    masks = []
    for arg in args:
        if isinstance(arg, jg.Graph):
            masks += [arg.edge_mask, jax.tree.leaves(arg.node_mask)[0]]
        elif isinstance(arg, jg.Adjacency):
            masks.append(arg.to_graph().edge_mask)
        elif isinstance(arg, jax.Array) and not is_key(arg) and arg.dtype == bool and arg.ndim == 1:
            masks.append(arg)

    def spoil(arg):
        if isinstance(arg, jg.Adjacency):
            unused = np.arange(len(arg.indices)) >= arg.num_edges
            return dataclasses.replace(arg, indices=spoiled(rng, arg.indices, unused))
        if isinstance(arg, jax.Array) and not is_key(arg) and arg.dtype != bool and arg.ndim:
            for mask in masks:
                if len(mask) == len(arg):
                    return spoiled(rng, arg, ~np.asarray(mask))
        return arg

    return jax.device_put(tuple(map(spoil, args)))
