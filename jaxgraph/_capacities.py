"""Choosing capacities from trial batches."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from jaxgraph._arguments import invalid, wrong_type
from jaxgraph._blocks import Block, HeteroBlock
from jaxgraph._clusters import Clusters
from jaxgraph._results import WithGraph

_OP = "fit_capacities"
_DEVIATIONS = 4


def fit_capacities(trials: Iterable[Any], *, margin: float = 0.05) -> dict[str, Any]:
    """Chooses tight capacities for an op, from a few of its results on typical input.

    Each capacity is the largest need, plus `margin` of it, plus four standard deviations of the
    needs. A later batch that needs more still raises, or gives a false `ok`.

    Args:
      trials: results of one op, outside `jit`. Each may be a batch from `vmap`. Run a sampler with
        its default capacities, which the answer then never exceeds. Other ops may be run with too
        small a capacity and `check=False`, since they report their whole need.
      margin: the share to add for input that the trials do not cover.

    Returns:
      Keyword arguments for that op: `max_nodes` and `max_edges` for a sampler, one for each hop of
      `sample_blocks`; `max_clusters` for `Clusters`; and `max_edges` for the rest.
    """
    if not 0 <= margin < math.inf:
        raise invalid(_OP, f"margin is {margin}; it must be a share of 0 or more, such as 0.1")
    if not isinstance(trials, Iterable):
        raise wrong_type(_OP, f"trials is one {type(trials).__name__}; put it in a list")
    needs = [_needs(trial) for trial in trials]
    if len({jax.tree.structure(need) for need in needs}) != 1:
        raise invalid(_OP, "trials must hold one or more results, all from the same op")
    fitted = jax.tree.map(functools.partial(_fit, margin), *needs)
    if isinstance(fitted.get("max_nodes"), tuple):
        # The node slots of one hop are the seeds of the next.
        larger = functools.partial(jax.tree.map, max)
        fitted["max_nodes"] = tuple(itertools.accumulate(fitted["max_nodes"], larger))
    return fitted


@dataclasses.dataclass
class _Need:
    """The sizes that a trial needed, and a capacity that is known to be enough."""

    sizes: Any
    enough: float = math.inf


def _needs(trial: Any) -> dict[str, Any]:
    """A `_Need` in the place of each number in the op's capacities."""
    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trial)):
        raise wrong_type(
            _OP, "capacities set shapes, so they cannot be traced; call it outside jit"
        )
    if isinstance(trial, Block | HeteroBlock):
        return _block_needs(trial)
    if (
        isinstance(trial, tuple)
        and trial
        and all(isinstance(b, Block | HeteroBlock) for b in trial)
    ):
        hops = [_block_needs(block) for block in reversed(trial)]
        return {name: tuple(hop[name] for hop in hops) for name in hops[0]}
    if isinstance(trial, Clusters):
        return dict(max_clusters=_Need(trial.count, trial.labels.shape[-1]))
    if isinstance(trial, WithGraph):
        return dict(max_edges=_Need(trial.needed_edges))
    raise wrong_type(
        _OP,
        f"a trial is a {type(trial).__name__}; pass whole results that are blocks or "
        "clusters, or that hold a graph (a Selection's need is its count)",
    )


def _block_needs(block: Block | HeteroBlock) -> dict[str, Any]:
    if not np.all(block.ok):
        raise invalid(
            _OP,
            "a trial's ok is false, so it may hide part of its need; sample the trials with the "
            "default capacities and check=True",
        )
    return jax.tree.map(
        lambda needed, ids: _Need(needed, ids.shape[-1]),
        dict(max_nodes=block.needed_nodes, max_edges=block.needed_edges),
        dict(max_nodes=block.node_ids, max_edges=block.edge_ids),
    )


def _fit(margin: float, *needs: _Need) -> int:
    sizes = np.concatenate([np.ravel(need.sizes) for need in needs]).astype(np.float64)
    if not len(sizes):
        raise invalid(_OP, "the trials are empty batches; run at least one")
    spread = sizes.std(ddof=1) if len(sizes) > 1 else 0
    wanted = math.ceil(sizes.max() * (1 + margin) + _DEVIATIONS * spread)
    return int(min(wanted, max(need.enough for need in needs)))
