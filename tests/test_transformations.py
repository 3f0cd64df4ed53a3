"""Every op against its reference, and under every JAX transformation."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import arguments, every_case, stacked
from support import assert_matches, assert_same, cpu_limits, ready

LARGE = 300  # A scale at which work is split among threads and blocks.


def kernel_calls(function, *args, platform="cpu"):
    text = jax.jit(function).trace(*args).lower(lowering_platforms=(platform,)).as_text()
    return text.count("custom_call @"), text.count("stablehlo.while")


@every_case
def test_eager_and_jitted_equal_the_reference(case, x64):
    jitted = jax.jit(case.op)
    for seed in range(4):
        args = arguments(case, seed)
        result = case.op(*args)
        assert_matches(result, case.reference(*args))
        assert_same(jitted(*args), result)


@every_case
def test_large_inputs_equal_the_reference(case):
    args = arguments(case, scale=LARGE)
    assert_matches(case.op(*args), case.reference(*args))


@every_case
def test_vmap_equals_a_loop(case, x64):
    items = [arguments(case, seed) for seed in range(3)]
    assert_same(jax.vmap(case.op)(*stacked(items)), stacked([case.op(*args) for args in items]))


@every_case
def test_nested_vmap_over_some_arguments_adds_no_call_and_no_loop(case):
    items = [arguments(case, seed) for seed in range(3)]
    if len(items[0]) == 1:
        nested, args = jax.vmap(jax.vmap(case.op)), stacked([stacked(items), stacked(items[::-1])])
        rows = [[case.op(*item) for item in row] for row in (items, items[::-1])]
    else:
        inner = jax.vmap(case.op, (0,) + (None,) * (len(items[0]) - 1))
        nested = jax.vmap(inner, (None,) + (0,) * (len(items[0]) - 1))
        args = stacked(items)[:1] + stacked(items[:2])[1:]
        rows = [[case.op(item[0], *outer[1:]) for item in items] for outer in items[:2]]
    assert_same(nested(*args), stacked([stacked(row) for row in rows]))
    assert kernel_calls(nested, *args) == kernel_calls(case.op, *items[0])


@every_case
@pytest.mark.cpu_only
def test_grad_passes_through_scan_remat_and_cond(case, x64):
    args = arguments(case)

    def total(scale):
        scaled = jax.tree.map(
            lambda a: a * scale if jnp.issubdtype(a.dtype, np.floating) else a, args
        )
        leaves = jax.tree.leaves(case.op(*scaled))
        return scale * sum(
            jnp.where(jnp.isfinite(leaf), leaf, 0).sum(dtype=float) for leaf in leaves
        )

    def looped(scale):
        def step(carry, wanted):
            return carry + jax.lax.cond(wanted, total, lambda x: 0 * x, scale), None

        return jax.lax.scan(jax.checkpoint(step), 0.0, jnp.array([True, False, True]))[0]

    gradient = jax.jit(jax.grad(looped))(1.0)
    assert np.isfinite(gradient)
    np.testing.assert_allclose(gradient, 2 * jax.jvp(total, (1.0,), (1.0,))[1], rtol=1e-4)


@every_case
@pytest.mark.cpu_only
def test_lowers_for_cuda(case):
    args = arguments(case)
    assert kernel_calls(case.op, *args, platform="cuda") == kernel_calls(case.op, *args)


@every_case
@pytest.mark.cpu_only
def test_threads_and_vector_width_change_no_bit(case, x64):
    args = arguments(case, scale=LARGE)
    expected = ready(case.op(*args))
    for limits in {"threads": 1}, {"threads": 2, "vector_bytes": 32}, {"vector_bytes": 16}:
        with cpu_limits(**limits):
            assert_same(case.op(*args), expected)


@every_case
@pytest.mark.gpu_only
def test_gpu_equals_cpu_on_a_batch(case, on_cpu_kernels):
    mapped, args = jax.vmap(case.op), stacked([arguments(case, seed, 8) for seed in range(5)])
    assert_same(mapped(*args), on_cpu_kernels(mapped, *args))


@every_case
@pytest.mark.gpu_only
def test_gpu_equals_cpu(case, x64, on_cpu_kernels):
    args = arguments(case, seed=7, scale=40)
    assert_same(case.op(*args), on_cpu_kernels(case.op, *args))
