"""The build, the quickstart and the manual."""

import re
import runpy
import sys
import types
from pathlib import Path

import jax
import numpy as np
import pytest

import jaxgraph as jg
from jaxgraph import _native

pytestmark = pytest.mark.cpu_only

ROOT = Path(__file__).parent.parent
CODE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if CODE.search(page.read_text())
]


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_manual_runs(page):
    exec(compile("\n".join(CODE.findall(page.read_text())), page.name, "exec"), {})


def quickstart(monkeypatch, *files):
    monkeypatch.setattr(sys, "argv", ["quickstart", *map(str, files)])
    runpy.run_path(str(ROOT / "examples/quickstart.py"), run_name="__main__")


def test_the_quickstart(monkeypatch, capsys, tmp_path):
    np.savez(tmp_path / "path.npz", senders=[0, 1, 2], receivers=[1, 2, 3])
    np.savez(tmp_path / "other.npz", faces=[0])
    quickstart(monkeypatch)
    assert "4096 of 100000 points" in capsys.readouterr().out
    quickstart(monkeypatch, tmp_path / "path.npz")
    assert "3 edges of 4 nodes" in capsys.readouterr().out
    with pytest.raises(SystemExit):
        quickstart(monkeypatch, tmp_path / "other.npz")
    assert "needs points, or senders and receivers" in capsys.readouterr().err


def test_a_device_without_kernels_gets_the_remedy(monkeypatch):
    traced = jax.jit(lambda points: jg.farthest_point_sample(points, 2)).trace(np.eye(3))
    with pytest.raises(RuntimeError, match="CPU and CUDA devices only"):
        traced.lower(lowering_platforms=("tpu",))
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.delitem(_native._prefixes, "cuda", raising=False)
    with pytest.raises(RuntimeError, match="JAXGRAPH_CUDA=ON"):
        traced.lower(lowering_platforms=("cuda",))


def test_a_module_built_on_a_newer_jaxlib_is_refused():
    with pytest.raises(ImportError, match="upgrade jax"):
        _native.register(types.SimpleNamespace(built_with_jaxlib="99.0.0"), "cpu")
