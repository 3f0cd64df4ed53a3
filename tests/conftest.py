"""Chooses what the suite runs on: the CPU kernels, the simulated GPU, or a real one."""

import importlib
import sys

import jax
import numpy as np
import pytest

pytest.register_assert_rewrite("support")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="run on a CUDA device")
    parser.addoption("--long", action="store_true", help="try many more random inputs")
    parser.addoption("--cpu-kernels", metavar="BUILD", help="run on the _cpu in this folder")
    parser.addoption("--simulator", metavar="BUILD", help="run on the _gpu_sim in this folder")


def pytest_configure(config):
    jax.config.update("jax_num_cpu_devices", 4)
    jax.config.update("jax_platforms", "cuda,cpu" if config.getoption("gpu") else "cpu")
    if folder := config.getoption("cpu_kernels"):
        sys.path.insert(0, folder)
        sys.modules["jaxgraph._cpu"] = importlib.import_module("_cpu")
    if folder := config.getoption("simulator"):
        sys.path.insert(0, folder)
        use_kernels("_gpu_sim", "simulated")


def use_kernels(module, prefix):
    from jaxgraph import _native  # Not before --cpu-kernels has had its say.

    _native.register(importlib.import_module(module), "cpu", prefix)


def pytest_report_header(config):
    kernels = "simulated GPU" if config.getoption("simulator") else jax.devices()[0].device_kind
    return f"jax {jax.__version__}, kernels: {kernels}"


def pytest_collection_modifyitems(config, items):
    on_gpu = config.getoption("gpu") or config.getoption("simulator")
    unwanted = "cpu_only" if on_gpu else "gpu_only"
    config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker(unwanted)])
    items[:] = [item for item in items if not item.get_closest_marker(unwanted)]


@pytest.fixture
def long(request):
    return request.config.getoption("long")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=[False, True], ids=["x32", "x64"])
def x64(request):
    """Under x64, NumPy's default dtypes reach the kernels as int64 and float64."""
    with jax.enable_x64(request.param):
        yield request.param


@pytest.fixture
def on_cpu_kernels(request):
    """Calls a function on the CPU kernels, while the rest of the test runs on the GPU's."""

    def call(function, *args):
        args = jax.device_put(args, jax.devices("cpu")[0])
        if not request.config.getoption("simulator"):
            return function(*args)
        use_kernels("jaxgraph._cpu", "jaxgraph")
        try:
            # A new function is lowered anew, to the kernels that are registered now.
            return jax.block_until_ready(jax.jit(lambda *args: function(*args))(*args))
        finally:
            use_kernels("_gpu_sim", "simulated")

    return call
