"""docs/api.md against the docstrings that it is made from."""

import runpy
from pathlib import Path

import pytest

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only


def test_the_reference_is_current_and_complete():
    script = runpy.run_path(str(Path(__file__).parent.parent / "docs/make_api.py"))
    page = script["PAGE"].read_text()
    assert page == script["render"](), "run python docs/make_api.py"
    assert all(f"### {name}\n" in page or f"### class {name}\n" in page for name in jg.__all__)
