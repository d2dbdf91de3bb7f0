"""A picture of the functions in a witness: their graphs on a line, or their levels on a plane."""

from contextlib import suppress
from typing import Any

import numpy as np

from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.box import Box
from drotheory.verify.language.domains.discrete import Integers
from drotheory.verify.language.domains.interpolant import Interpolant
from drotheory.verify.language.errors import ExportError, Rejected
from drotheory.verify.language.results import Case

MARGIN, ON_A_LINE, ON_A_PLANE = 0.25, 300, 45
#: For text that holds the user's names.
_PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}


class _Watched(Interpolant):
    def __init__(self, f: Interpolant) -> None:
        super().__init__(f.mu, f.L, f.points, f.values, f.gradients)
        self.plain, self.visited = f, list[Any]()
        self.least: Any = None

    def at(self, x: Any) -> tuple[Any, Any]:
        if not any(np.array_equal(x, y) for y in [self.least, *self.visited]):
            self.visited.append(np.array(x, dtype=float))
        return super().at(x)

    @property
    def argmin(self) -> Any:
        self.least = self.plain.argmin
        return self.least.copy()


def witness_picture(claim: Claim, case: Case | None, ax: Any) -> Any:
    values = claim.space().fit(case.values) if case else {}
    functions = {name: _Watched(f) for name, f in values.items() if isinstance(f, Interpolant)}
    if not (case and functions):
        raise ExportError(
            f"this result of {claim.id} holds no function to plot. To draw its bound beside the "
            f"worst case along one variable, call v.envelope({_arguments(claim)}).plot()"
        )
    with suppress(Rejected):  # rounding may break a premise that is met with equality
        claim.evaluate(values | functions)
    d = next(iter(functions.values())).points.shape[1]
    functions = {name: f for name, f in functions.items() if f.points.shape[1] == d}
    for f in functions.values():
        f.visited = f.visited or list(f.points)
    seen = np.array([x for f in functions.values() for x in (*f.visited, f.least) if x is not None])
    origin, axes = _view(seen)
    from drotheory import layout

    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots()[1]
    flat = (seen - origin) @ axes.T
    room = MARGIN * (np.ptp(flat, axis=0).max() or 4)
    ends = list(zip(flat.min(0) - room, flat.max(0) + room, strict=True))
    for i, (name, f) in enumerate(functions.items()):
        (_graph if len(axes) == 1 else _levels)(ax, name, f"C{i}", f, origin, axes, ends)
    section = f"\nthe {('line', 'plane')[len(axes) - 1]} nearest to the points, in {d} dimensions"
    ax.set_title(f"{claim.id}: {case.failure()}{section * (len(axes) < d)}", **_PLAIN)
    for text in layout.legend(ax):
        text.set(**_PLAIN)
    return ax


def _arguments(claim: Claim) -> str:
    """Those of an envelope along the claim's first number."""
    for name, domain in claim.variables.items():
        if isinstance(domain, Integers):
            return (
                f'claim, "{name}", range({domain.simplest}, {domain.fit(domain.simplest + 9) + 1})'
            )
        if isinstance(domain, Box) and not domain.shape:
            lo, hi = (domain.fit(domain.fit(0.0) + step) for step in (-10, 10))
            return f'claim, "{name}", numpy.linspace({lo:g}, {hi:g}, 11)'
    return "claim, name, values"


def _view(points: Any) -> tuple[Any, Any]:
    if (d := points.shape[1]) <= 2:
        return np.zeros(d), np.eye(d)
    _, spread, axes = np.linalg.svd(points - points.mean(0))
    return points.mean(0), axes[: 1 + bool((spread[1:2] > 1e-9 * spread[0]).any())]


def _graph(ax: Any, name: str, colour: str, f: _Watched, origin: Any, axes: Any, ends: Any) -> None:
    ((lo, hi),) = ends
    line = np.linspace(lo, hi, ON_A_LINE)
    ax.plot(line, [f.plain(origin + t * axes[0]) for t in line], color=colour, label=name)
    _marks(ax, name, colour, f, lambda x: ((x - origin) @ axes[0], f.plain(x)))
    ax.set(xlabel="$x$", ylabel="value")


def _levels(
    ax: Any, name: str, colour: str, f: _Watched, origin: Any, axes: Any, ends: Any
) -> None:
    across, up = (np.linspace(lo, hi, ON_A_PLANE) for lo, hi in ends)
    heights = [[f.plain(origin + np.array([s, t]) @ axes) for s in across] for t in up]
    lines = ax.contour(across, up, heights, 10, colors=colour, linewidths=0.7, alpha=0.6)
    ax.clabel(lines, fontsize="x-small")
    _marks(ax, name, colour, f, lambda x: tuple(axes @ (x - origin)))
    ax.set(xlabel="$x_1$", ylabel="$x_2$", aspect="equal")


def _marks(ax: Any, name: str, colour: str, f: _Watched, place: Any) -> None:
    spots = np.array([place(x) for x in f.visited])
    ax.plot(*spots.T, "o", color=colour, label=f"where {name} is asked, in order")
    for i, spot in enumerate(spots):
        ax.annotate(str(i), spot, xytext=(4, 6), textcoords="offset points")
    if f.least is not None:
        ax.plot(*place(f.least), "*", color=colour, markersize=13, label=f"{name}.argmin")
