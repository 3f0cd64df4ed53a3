"""Loads the compiled modules and registers their kernels with XLA."""

import importlib
import importlib.util
import itertools
import re
from types import ModuleType

import jax
import jaxlib.version

cpu = importlib.import_module("jaxgraph._cpu")

_prefixes: dict[str, str] = {}


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def register(module: ModuleType, platform: str, prefix: str = "jaxgraph") -> None:
    """Makes the kernels of `module` the ones that calls on `platform` are lowered to."""
    # Registering a handler that is newer than XLA would stop JAX's backend from starting at all.
    if _release(jaxlib.version.__version__) < _release(module.built_with_jaxlib):
        raise ImportError(
            f"jaxgraph was built with jaxlib {module.built_with_jaxlib}, which is newer than the "
            f"installed {jaxlib.version.__version__}; upgrade jax, or reinstall jaxgraph"
        )
    _prefixes[platform] = prefix
    for kernel in module.kernels:
        for partitioned in False, True:
            name = target(kernel, platform, partitioned)
            jax.ffi.register_ffi_target(name, module.handler, platform.replace("cuda", "CUDA"))
        jax.ffi.register_ffi_target_as_batch_partitionable(target(kernel, platform, True))


def target(kernel: str, platform: str, partitioned: bool) -> str:
    """The custom call's name. XLA may split a partitioned one along its batch axes."""
    return f"{_prefixes.get(platform, 'jaxgraph')}_{kernel}{'_partitioned' * partitioned}"


def export_targets() -> list[str]:
    """The names of all of jaxgraph's custom calls, which `jax.export` must be told to allow.

    Pass `disabled_checks=[DisabledSafetyCheck.custom_call(name) for name in export_targets()]`.
    The program that loads the export must import the same version of jaxgraph.
    """
    calls = itertools.product(cpu.kernels, ("cpu", "cuda"), (False, True))
    return sorted({target(*call) for call in calls})


def require_platform(op: str, platform: str | None) -> None:
    """Raises if `op` is about to run on a device that this build has no kernels for."""
    if platform is None:
        raise RuntimeError(
            f"jaxgraph.{op} runs on CPU and CUDA devices only; move its inputs with "
            "jax.device_put(inputs, jax.devices('cpu')[0])"
        )
    # Lowering for a GPU that is not here, as jax.export does, needs no kernels.
    if platform not in _prefixes and jax.default_backend() == "gpu":
        raise RuntimeError(
            f"jaxgraph.{op} was called on a GPU, but this build has no CUDA kernels; reinstall "
            "with nvcc on PATH and JAXGRAPH_CUDA=ON, or move its inputs to the CPU"
        )


register(cpu, "cpu")
if importlib.util.find_spec("jaxgraph._cuda"):
    register(importlib.import_module("jaxgraph._cuda"), "cuda")
