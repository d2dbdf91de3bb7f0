"""Weight sets for m = 3, in the plane of the simplex, with their inner and outer balls."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from numpy.typing import NDArray

from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack
from drotheory.weights import (
    LpBall,
    Permutahedron,
    TopK,
    WeightSet,
    worst_case_weights,
    wsgd_weights,
)

Floats = NDArray[np.float64]

#: An orthonormal basis of the plane Σp = 0, a vector a column, so that L₂ balls are drawn round.
PLANE = np.array([[0, -1, 1], [2, -1, -1]]).T / np.sqrt([2, 6])
#: Losses in every direction of the plane. Half a step off the axes, so that no two of them tie.
DIRECTIONS = np.array([PLANE @ (math.cos(a), math.sin(a)) for a in np.radians(np.arange(0.5, 360))])


def _examples() -> dict[str, WeightSet]:
    return {
        "$P(k)$, $k = 2$": TopK(3, 2),
        "$L_2$ ball, cut by the simplex": LpBall(3, 2, radius=0.55),
        "$P(v)$, $v = (0.65, 0.25, 0.1)$": Permutahedron([0.65, 0.25, 0.1]),
        "WSGD, $r = -0.2$": Permutahedron(wsgd_weights(3, 2, q=0.5, r=-0.2)),
    }


def _outline(P: WeightSet) -> Floats:
    """The extreme points of P, anticlockwise: each is the worst case for some losses."""
    points: Floats = worst_case_weights(DIRECTIONS, P)
    moved = np.abs(points - np.roll(points, 1, axis=0)).max(axis=1) > 1e-12
    return points[moved] if moved.any() else points[:1]


def _outlines(name: str, P: WeightSet, p: float) -> dict[str, Table]:
    if P.m != 3:
        raise ValueError(f"The set {name!r} has m = {P.m}; only m = 3 can be drawn in a plane.")
    radii = {"outer ball": float(P.outer_radius(p)), "inner ball": float(P.inner_radius(p))}
    parts = {"set": P} | {part: LpBall(3, p, r, nonnegative=False) for part, r in radii.items()}
    outlines = {}
    for part, region in parts.items():
        p1, p2, p3 = _outline(region).T
        radius = radii.get(part, math.nan)
        outlines[part] = columns(
            set=name.replace("$", ""), part=part, radius=radius, p1=p1, p2=p2, p3=p3
        )
    return outlines


def _in_plane(outline: Table) -> Floats:
    return np.asarray(np.column_stack([outline["p1"], outline["p2"], outline["p3"]]) @ PLANE)


def _draw(
    ax: Axes, name: str, outlines: dict[str, Table], order: str, reach: float, bottom: float
) -> None:
    def closed(points: Floats, label: str, look: dict[str, Any]) -> None:
        ax.plot(*np.vstack([points, points[0]]).T, label=label, **look)

    closed(PLANE, "simplex", style.reference())
    blue = style.colour(0)
    region = _in_plane(outlines["set"]).T
    ax.fill(*region, fc=to_rgba(blue, 0.25), ec=blue, linewidth=style.width(1), label="the set")
    closed(_in_plane(outlines["outer ball"]), f"outer $L_{order}$ ball", style.line(1))
    closed(_in_plane(outlines["inner ball"]), f"inner $L_{order}$ ball", style.line(2))
    ax.plot(0, 0, "+", color=style.ink(), label="uniform weights $p_0$")
    for i, corner in enumerate(PLANE, 1):
        style.note(ax, f"$e_{i}$", tuple(corner), tuple(8 * corner), ha="center", va="center")
    inner, outer = (outlines[part]["radius"][0] for part in ("inner ball", "outer ball"))
    radii = rf"$\mathrm{{rad}}_{order}$ = {inner:.2f}, $\mathrm{{RAD}}_{order}$ = {outer:.2f}"
    ax.set_title(style.typeset(f"{name}\n{radii}"), loc="center", fontsize="medium")
    ax.set(xlim=(-reach, reach), ylim=(1.05 * bottom, 1.15 * reach), aspect="equal")
    ax.set_axis_off()


def sets_on_simplex(
    ax: Axes, *, sets: Mapping[str, WeightSet] | None = None, p: float = 2, seed: int = 0
) -> Table:
    """Each of `sets`, keyed by its title, between its inner and outer L_p balls.

    The table has the corners of each outline. Nothing is sampled.
    """
    shown = {
        name: _outlines(name, P, p) for name, P in (_examples() if sets is None else sets).items()
    }
    if not shown:
        raise ValueError("sets is empty; pass at least one, such as {'P(2)': TopK(3, 2)}.")
    table = stack([outline for outlines in shown.values() for outline in outlines.values()])
    reach = max(1.03 * np.abs(_in_plane(table)).max(), 1.2 * PLANE.max())  # room for the labels
    bottom = min(_in_plane(table)[:, 1].min(), -0.7 * PLANE.max())
    order = r"\infty" if p == math.inf else f"{{{float(p):g}}}"
    panels = style.panels(ax, len(shown))
    for panel, (name, outlines) in zip(panels, shown.items(), strict=True):
        _draw(panel, name, outlines, order, reach, bottom)
    style.legend(ax, handles=panels[0].get_legend_handles_labels()[0])
    return table
