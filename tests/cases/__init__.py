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

# A case's tests run in one process, where they share its compiled programs.
every_case = pytest.mark.parametrize(
    "case",
    [pytest.param(case, id=case.name, marks=pytest.mark.xdist_group(case.name)) for case in CASES],
)


def arguments(case, seed=0, scale=1):
    return jax.device_put(case.make(np.random.default_rng(seed), scale))


def stacked(trees):
    return jax.tree.map(lambda *leaves: jax.numpy.stack(leaves), *trees)
