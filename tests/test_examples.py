"""Each example, run for just long enough to learn something."""

import importlib
import os
import socket
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from support import real_data

pytestmark = pytest.mark.cpu_only

EXAMPLES = Path(__file__).parent.parent / "examples"

# Gloo listens at the host name's address, and JAX has no setting to keep it on the loopback.
ON_LOOPBACK = """
import functools, data_parallel
from jaxlib import _jax
gloo = _jax.make_gloo_tcp_collectives
_jax.make_gloo_tcp_collectives = functools.partial(gloo, hostname="127.0.0.1")
data_parallel.main()
"""


@pytest.fixture
def example(monkeypatch):
    """Loads an example's `main`, unless a library that it needs is missing or lags behind jax."""
    monkeypatch.syspath_prepend(EXAMPLES)

    def load(name, *libraries):
        for library in "tqdm", *libraries:
            try:
                with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                    importlib.import_module(library)
            except (ImportError, AttributeError) as error:
                pytest.skip(f"{library} does not import: {error}")
        return importlib.import_module(name).main

    return load


def test_graphsage_learns_with_one_compilation(example):
    accuracy, compilations = example("graphsage", "flax.nnx", "optax")(["--epochs=3"])
    assert accuracy > 0.7 and compilations == 1


def test_graphsage_on_cora(example, tmp_path):
    np.savez(cora := tmp_path / "cora.npz", **real_data("cora"))
    main = example("graphsage", "flax.nnx", "optax")
    runs = [main([f"--data={cora}", f"--seed={seed}"]) for seed in range(3)]
    accuracies, compilations = zip(*runs, strict=True)
    # More than this would mean that test labels leak into the loss.
    assert 0.78 <= np.mean(accuracies) <= 0.83 and compilations == (1, 1, 1)


def test_link_prediction_ranks_links_above_negatives(example):
    assert example("link_prediction", "flax.nnx", "optax")(["--steps=60"]) > 0.6


def test_pointnet_tells_shapes_apart(example):
    assert example("pointnet", "flax.linen", "optax")(["--steps=40"]) > 0.5


def test_graclus_learns(example):
    assert example("graclus", "haiku", "optax")(["--steps=60"]) > 0.4


def test_the_pair_potential_keeps_its_energy(example, tmp_path, rng):
    main = example("pair_potential")
    assert main(["--rounds=1"]) < 1e-3
    np.savez(tmp_path / "box.npz", points=rng.random((5, 3)), cell=np.eye(3))
    assert main(["--rounds=1", f"--data={tmp_path / 'box.npz'}"]) < 1e-3


def test_two_processes_train_as_one_with_as_many_devices(example):
    losses = example("data_parallel")(["--steps=10"])
    assert losses[-1] < 0.8 * losses[0]

    with socket.create_server(("127.0.0.1", 0)) as unused:
        coordinator = f"127.0.0.1:{unused.getsockname()[1]}"
    command = [sys.executable, "-c", ON_LOOPBACK, "--steps=10", "--processes=2"]
    env = dict(os.environ, PYTHONPATH=os.pathsep.join(sys.path), no_proxy="127.0.0.1")
    env.update(JAX_PLATFORMS="cpu", JAX_NUM_CPU_DEVICES="2")
    processes = [
        subprocess.Popen(
            [*command, f"--coordinator={coordinator}", f"--process-id={index}"],
            env=env,
            stdout=subprocess.PIPE,
            text=True,
        )
        for index in range(2)
    ]
    try:
        outputs = [process.communicate(timeout=180)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    for process, output in zip(processes, outputs, strict=True):
        assert process.returncode == 0 and "4 devices" in output
        assert float(output.split()[-1]) == pytest.approx(losses[-1], abs=1e-4)
