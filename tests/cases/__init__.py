"""The table of ops. Each module here lists `CASES`, and every case gets the same checks."""

import importlib
import pkgutil

import jax
import numpy as np
import pytest

CASES = [
    case
    for module in pkgutil.iter_modules(__path__)
    for case in importlib.import_module(f"cases.{module.name}").CASES
]

every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)


def arguments(case, seed=0, scale=1):
    return jax.device_put(case.make(np.random.default_rng(seed), scale))


def stacked(trees):
    return jax.tree.map(lambda *leaves: jax.numpy.stack(leaves), *trees)
