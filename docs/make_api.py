"""Writes api.md, beside this file, from the docstrings of the installed jaxgraph."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jaxgraph as jg

PAGE = Path(__file__).with_name("api.md")
SECTIONS = {
    "Graphs": "graph adjacency results",
    "Points": "farthest_points neighbor_search neighbors radius_graph voxel_grid",
    "Sampling": "sampling blocks row_indexes negatives walks",
    "Coarsening": "clusters coarsening",
    "Structure": "simplify removal subgraphs edits queries neighborhoods id_sets",
    "Models": "gather aggregate capacities",
    "Conversion": "jraph sparse native",
}
"""From each heading to the modules whose public names stand under it."""

INTRODUCTION = """\
# API reference

Made from the docstrings by `python docs/make_api.py`; edit those, and not this page. Every name is
in `jaxgraph`. [Padding, capacities and errors](padding.md) has the rules that all of them share."""


def names_by_section() -> dict[str, list[str]]:
    modules = [module for listed in SECTIONS.values() for module in listed.split()]

    def module_of(name: str) -> str:
        module = getattr(jg, name).__module__.removeprefix("jaxgraph._")
        if module not in modules:
            raise SystemExit(f"{name} has no section; add {module} to SECTIONS in {__file__}")
        return module

    def place(name: str) -> tuple[int, int]:
        return modules.index(module_of(name)), inspect.getsourcelines(getattr(jg, name))[1]

    names = sorted(jg.__all__, key=place)
    return {
        title: [name for name in names if module_of(name) in listed.split()]
        for title, listed in SECTIONS.items()
    }


def signature(name: str, function: Any) -> str:
    """Without annotations, since the docstrings give shapes and types."""
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    call = f"{name}{inspect.Signature(parameters)}".replace("'", '"')
    return f"```py\n{textwrap.fill(call, 96, subsequent_indent='    ')}\n```"


def prose(name: str, documented: Any) -> Iterator[str]:
    """The docstring's paragraphs, with its lists of arguments and attributes as Markdown lists."""
    if not documented.__doc__:
        raise SystemExit(f"{name} has no docstring")
    for paragraph in inspect.cleandoc(documented.__doc__).split("\n\n"):
        heading, _, body = paragraph.partition("\n")
        if heading in ("Args:", "Attributes:"):
            yield re.sub(r"^(\w[\w, ]*):", bullet, textwrap.dedent(body), flags=re.MULTILINE)
        elif heading in ("Returns:", "Raises:"):
            yield f"**{heading}** {textwrap.dedent(body)}"
        else:
            yield paragraph


def bullet(match: re.Match[str]) -> str:
    return f"- {', '.join(f'`{name}`' for name in match[1].split(', '))}:"


def describe_class(name: str, cls: type) -> Iterator[str]:
    members = {key: value for key, value in inspect.getmembers(cls) if not key.startswith("_")}
    fields = [field.name for field in dataclasses.fields(cls) if field.name != "status"]
    yield from prose(name, cls)
    yield f"Fields: {', '.join(f'`{field}`' for field in fields)}. Properties:"
    yield "\n".join(
        f"- `{key}`: {' '.join(value.__doc__.split())}" if value.__doc__ else f"- `{key}`"
        for key, value in members.items()
        if isinstance(value, property)
    )
    for key, value in members.items():
        if inspect.isroutine(value):
            yield from describe_function(f"{name}.{key}", value, "####")


def describe_function(name: str, function: Any, level: str = "###") -> Iterator[str]:
    yield f"{level} {name}"
    yield signature(name, function)
    yield from prose(name, function)


def paragraphs() -> Iterator[str]:
    sections = names_by_section()
    yield INTRODUCTION
    rows = [
        f"| {title} | {', '.join(f'[{name}](#{anchor(name)})' for name in names)} |"
        for title, names in sections.items()
    ]
    yield "\n".join(["| Family | Names |", "|---|---|", *rows])
    for title, names in sections.items():
        yield f"## {title}"
        for name in names:
            if inspect.isclass(value := getattr(jg, name)):
                yield f"### class {name}"
                yield from describe_class(name, value)
            else:
                yield from describe_function(name, value)


def anchor(name: str) -> str:
    return f"class-{name.lower()}" if inspect.isclass(getattr(jg, name)) else name


def render() -> str:
    return "\n\n".join(paragraphs()) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render())
