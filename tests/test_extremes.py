"""Every op on degenerate, dirty and corrupt input. `--long` runs many more examples and sizes."""

import contextlib
import functools
import inspect
import re

import hypothesis
import jax
import numpy as np
import pytest
from cases import CASES, arguments, every_case
from extremes import Size, SkewedGenerator, corrupted, misshapen, with_garbage
from hypothesis import strategies
from support import assert_matches, assert_same, ready

import jaxgraph as jg

# A case's fixed capacities, cells and counts do not suit every input that is made for it.
UNSUITED = re.compile(
    r"jaxgraph\..*(the result needs|linearly dependent|num_samples is|sizes |out of range)"
)
ON_THE_HOST = {"export_targets", "fit_capacities", "from_scipy", "to_scipy"}


def test_every_op_has_a_case():
    named = {word for case in CASES for word in re.findall(r"\w+", case.name)}
    ops = {name for name in jg.__all__ if inspect.isfunction(getattr(jg, name))}
    assert ops - named == ON_THE_HOST


def attempt(function, *args):
    """The result, and None; or None, and the message of one of our errors."""
    try:
        return ready(function(*args)), None
    except (ValueError, RuntimeError) as error:
        assert "jaxgraph." in str(error)
        return None, str(error)


def agrees_with_reference(case, rng, scale):
    """False if the case does not suit the input."""
    args, error = attempt(lambda: jax.device_put(case.make(rng, scale)))
    if not error:
        result, error = attempt(case.op, *args)
    if error:
        assert UNSUITED.search(error), error
        return False
    assert_matches(result, case.reference(*args))
    return True


@every_case
def test_skewed_inputs_equal_the_reference(case, x64, long):
    @hypothesis.settings(
        max_examples=150 if long else 8,
        derandomize=not long,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(
        seed=strategies.integers(0, 2**32),
        scale=strategies.sampled_from([1, 2, 5, 23] if long else [1]),
        data=strategies.data(),
    )
    def check(seed, scale, data):
        bends = strategies.sampled_from(SkewedGenerator.BENDS)
        rng = SkewedGenerator(seed, lambda: data.draw(bends))
        hypothesis.assume(agrees_with_reference(case, rng, scale))

    check()


@every_case
def test_sizes_of_zero_and_one_and_all_padding(case):
    suited = [
        agrees_with_reference(case, SkewedGenerator(0, lambda bend=bend: bend), scale)
        for bend, scale in [("plain", Size(0)), ("plain", Size(1)), ("lowest", 1), ("highest", 1)]
    ]
    assert any(suited)


@every_case
def test_garbage_in_absent_slots_changes_nothing(case, rng):
    args = arguments(case)
    assert_same(case.op(*with_garbage(rng, args)), case.op(*args))


@every_case
def test_arrays_that_do_not_fit_together_leave_the_process_whole(case, long, rng):
    """Whether one is refused, and by whom, depends on the op. A sanitizer sees a stray access."""
    args = arguments(case)
    expected, variants = ready(case.op(*args)), list(misshapen(args))
    for place in rng.permutation(len(variants))[: None if long else 1]:
        with contextlib.suppress(TypeError, ValueError, RuntimeError, IndexError):
            ready(case.op(*variants[place]))
    assert_same(case.op(*args), expected)


@contextlib.contextmanager
def kernels_unchecked():
    """Lowers every kernel as `check=False` does. Cases have no such argument."""
    lowering = jax.ffi.ffi_lowering

    def unchecked(*args, **options):
        rule = lowering(*args, **options)
        return lambda *args, **attributes: rule(*args, **dict(attributes, check=np.int64(0)))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax.ffi, "ffi_lowering", unchecked)
        yield


def results_in(tree):
    leaves = jax.tree.leaves(tree, is_leaf=lambda node: hasattr(node, "ok"))
    return [leaf for leaf in leaves if hasattr(leaf, "ok")]


def assert_well_formed(result):
    graph = getattr(result, "graph", result)
    if isinstance(graph, jg.Graph):
        masks = jax.tree.leaves(graph.node_mask)
        for ids, mask in (graph.senders, masks[0]), (graph.receivers, masks[-1]):
            assert np.all((np.asarray(ids) >= 0) & (np.asarray(ids) <= len(mask)))
    elif isinstance(graph, jg.Adjacency):
        steps = np.diff(graph.indptr, prepend=0, append=len(graph.indices))
        assert np.all(steps >= 0)


@every_case
def test_corrupt_arrays_raise_or_clear_ok(case, x64, long, rng):
    for scale in (1, 7, 200) if long else (1,):
        args = arguments(case, scale=scale)
        expected = ready(case.op(*args))
        with kernels_unchecked():
            unchecked = jax.jit(functools.partial(case.op)).lower(*args).compile()
        for _ in range(150 if long else 20):
            bad = jax.device_put(corrupted(rng, args))
            result, error = attempt(case.op, *bad)
            lenient = ready(unchecked(*bad))
            if not error:
                assert_same(lenient, result)
            elif parts := results_in(lenient):
                # A GraphsTuple is bare arrays, and has no `ok` to pass on.
                assert "to_jraph" in error or not all(np.all(part.ok) for part in parts), error
                for part in parts:
                    assert_well_formed(part)
        # Scratch that outlives a call is clean after errors.
        assert_same(case.op(*args), expected)
