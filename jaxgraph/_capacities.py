"""Choosing capacities from trial batches."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import jax
import numpy as np

from jaxgraph._arguments import invalid, wrong_type
from jaxgraph._blocks import Block
from jaxgraph._coarsening import Clusters
from jaxgraph._results import WithGraph

_OP = "fit_capacities"
_DEVIATIONS = 4

_Needs = dict[str, list[tuple[np.ndarray, float]]]
"""For each capacity and each hop: what a trial needed, and a capacity that is known to do."""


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
    # Only the needs are kept, so that a generator of large trials holds one at a time.
    needs, kinds = [], set()
    for trial in trials:
        needs.append(_needs(trial))
        kinds.add(len(trial) if isinstance(trial, tuple) else type(trial))
    if len(kinds) != 1:
        raise invalid(_OP, "trials must hold one or more results, all from the same op")
    fitted = {
        name: [_fit(hop, margin) for hop in zip(*(trial[name] for trial in needs), strict=True)]
        for name in needs[0]
    }
    if not isinstance(kinds.pop(), int):
        return {name: sizes[0] for name, sizes in fitted.items()}
    # The node slots of one hop are the seeds of the next.
    max_nodes = tuple(itertools.accumulate(fitted["max_nodes"], max))
    return dict(max_nodes=max_nodes, max_edges=tuple(fitted["max_edges"]))


def _needs(trial: Any) -> _Needs:
    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves(trial)):
        raise wrong_type(
            _OP, "capacities set shapes, so they cannot be traced; call it outside jit"
        )
    blocks = trial[::-1] if isinstance(trial, tuple) else (trial,)
    if blocks and all(isinstance(block, Block) for block in blocks):
        if not all(np.all(block.ok) for block in blocks):
            raise invalid(
                _OP,
                "a trial's ok is false, so it may hide part of its need; sample the trials with "
                "the default capacities and check=True",
            )
        return dict(
            max_nodes=[(np.ravel(b.needed_nodes), b.node_ids.shape[-1]) for b in blocks],
            max_edges=[(np.ravel(b.needed_edges), b.graph.max_edges) for b in blocks],
        )
    if isinstance(trial, Clusters):
        return dict(max_clusters=[(np.ravel(trial.count), trial.labels.shape[-1])])
    if isinstance(trial, WithGraph):
        return dict(max_edges=[(np.ravel(trial.needed_edges), math.inf)])
    raise wrong_type(
        _OP, f"a trial is a {type(trial).__name__}; pass whole results of an op with a capacity"
    )


def _fit(trials: tuple[tuple[np.ndarray, float], ...], margin: float) -> int:
    needs = np.concatenate([need for need, _ in trials]).astype(np.float64)
    if not len(needs):
        raise invalid(_OP, "the trials are empty batches; run at least one")
    spread = needs.std(ddof=1) if len(needs) > 1 else 0
    wanted = math.ceil(needs.max() * (1 + margin) + _DEVIATIONS * spread)
    return int(min(wanted, max(enough for _, enough in trials)))
