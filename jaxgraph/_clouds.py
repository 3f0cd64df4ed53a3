"""The arguments that every point op shares."""

from typing import Any, NamedTuple

import jax.numpy as jnp

from jaxgraph._arguments import ArrayLike, as_floats, as_ids, as_mask, invalid


class Clouds(NamedTuple):
    points: Any
    mask: Any
    sizes: Any

    @property
    def batch(self) -> tuple[int, ...]:
        return self.points.shape[:-2]

    @property
    def each(self) -> tuple[int, ...]:
        """The shape of an array with an entry for each cloud."""
        return self.batch + (() if self.sizes is None else self.sizes.shape[-1:])

    def operands(self) -> dict[str, Any]:
        """What a kernel's `read_clouds` reads, with `batch_rank=len(self.batch)`."""
        sizes = self.sizes
        if sizes is not None:
            sizes = jnp.broadcast_to(sizes, self.batch + sizes.shape[-1:])
        return dict(points=self.points, mask=self.mask, sizes=sizes)

    def astype(self, dtype: Any) -> "Clouds":
        return self._replace(points=self.points.astype(dtype))


def as_clouds(
    op: str,
    points: ArrayLike,
    mask: ArrayLike | None,
    sizes: ArrayLike | None,
    names: tuple[str, str, str] = ("points", "mask", "sizes"),
) -> Clouds:
    try:
        points = as_floats(op, names[0], points)
    except ValueError as error:
        remedy = f"concatenate the clouds, and give their lengths as {names[2]}"
        raise invalid(op, f"{names[0]} is ragged; {remedy}") from error
    if points.ndim < 2 or points.shape[-1] == 0:
        raise invalid(
            op,
            f"{names[0]} has shape {points.shape}; it must be [..., N, D] with D at least 1 "
            f"(use {names[0]}[None] for one point, or {names[0]}[:, None] for numbers on a line)",
        )
    if points.shape[-2] > 2**31 - 2**16:
        raise invalid(op, f"{names[0]} has {points.shape[-2]} rows, too many for int32 ids")
    if points.shape[-1] > 2**24:
        raise invalid(op, f"{names[0]} has {points.shape[-1]} axes, over 2**24; is it transposed?")
    if sizes is not None:
        sizes = as_ids(op, names[2], sizes, ndim=None)
        if sizes.ndim == 0 or sizes.shape[:-1] not in ((), points.shape[:-2]):
            raise invalid(
                op,
                f"{names[2]} has shape {sizes.shape}; give the size of each concatenated cloud, "
                f"as [B] or with the leading axes {points.shape[:-2]} of {names[0]}",
            )
    return Clouds(points, as_mask(op, names[1], mask, points.shape[:-1]), sizes)


def as_length(op: str, name: str, value: ArrayLike) -> Any:
    """One number, which may be traced. The kernel checks its value."""
    if type(value) is float:
        return value
    length = as_floats(op, name, value)
    if length.ndim:
        raise invalid(op, f"{name} has shape {length.shape}; give one number, or use jax.vmap")
    return length
