"""What `envelope` returns."""

import base64
import io
import json
import math
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from drotheory.verify.along.curves import Curves
from drotheory.verify.along.pinning import Number
from drotheory.verify.along.point import Point
from drotheory.verify.language.notation import plain
from drotheory.verify.language.results import Case, Verdict

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False, repr=False)
class Envelope:
    """A claim's tightest case at each value of one variable, in the order of the values given."""

    id: str
    #: The variable.
    name: str
    _values: tuple[Number, ...]
    _points: tuple[Point, ...]

    @property
    def values(self) -> NDArray[Any]:
        """The variable's values."""
        return np.array([x if isinstance(x, int) else float(x) for x in self._values])

    @property
    def left(self) -> Floats:
        """The left side at each tightest case. NaN where there is no case."""
        return np.array([_float(case.left) if case else math.nan for case in self.cases])

    @property
    def right(self) -> Floats:
        """The right side at the same cases."""
        return np.array([_float(case.right) if case else math.nan for case in self.cases])

    @property
    def verdicts(self) -> list[Verdict]:
        """The verdict on the claim at each value. With no case there, it is inconclusive."""
        return [point.verdict or Verdict.INCONCLUSIVE for point in self._points]

    @property
    def evidence(self) -> list[str]:
        """What each verdict rests on, or why there is no case."""
        late = "; the search was cut short by the time limit"
        return [point.evidence + late * point.cut_short for point in self._points]

    @property
    def cases(self) -> list[Case | None]:
        """The tightest cases. Where the claim is refuted, `case.values` is a witness."""
        return [point.case for point in self._points]

    def table(self) -> dict[str, NDArray[Any]]:
        """Named columns, as `pandas.DataFrame` takes them. Each case is JSON, for `recertify`."""
        cases = [json.dumps(plain(case.values)) if case else "" for case in self.cases]
        columns: dict[str, NDArray[Any]] = {
            "left": self.left,
            "right": self.right,
            "trivial": np.array([point.trivial for point in self._points]),
            "verdict": np.array([*map(str, self.verdicts)], dtype=object),
            "evidence": np.array(self.evidence, dtype=object),
            "case": np.array(cases, dtype=object),
        }
        is_taken = self.name in (*columns, "format")
        return {"value" if is_taken else self.name: self.values} | columns

    def plot(self, ax: "Axes | None" = None, *, relative: bool | None = None) -> "Axes":
        """Draw the bound, the worst cases and the verdicts. Returns the Axes, made if need be.

        `relative` divides each side by the bound. By default that is done if the bound changes with
        the other variables, since it then has no one curve.

        The picture follows your `rcParams`, and is whole at a column's width of 3.4 inches. Axes
        are logarithmic where the curves are powers or span decades. On two such axes the legend
        gives each curve's slope, fitted to the upper half of the values, if the curve is straight
        there.
        """
        from drotheory.verify.along.picture import draw

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.subplots()[1]
        curves = Curves.of(self.values, self.left, self.right, self._points, relative)
        draw(ax, curves, self.id, self.name)
        return ax

    def _repr_html_(self) -> str:
        from matplotlib.figure import Figure

        figure, image = Figure(), io.BytesIO()
        self.plot(figure.add_subplot())
        figure.savefig(image, format="png", dpi=2 * figure.dpi)
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><img src="{source}" '
            f'width="{figure.bbox.width:.0f}" alt="{escape(f"{self.id} along {self.name}")}">'
            f"<details><summary>values</summary><pre>{escape(str(self))}</pre></details></div>"
        )

    def __repr__(self) -> str:
        rows = [[self.name, "left", "right", "verdict"]]
        columns = (self.values, self.left, self.right, self.verdicts, self.evidence)
        for x, left, right, verdict, evidence in zip(*columns, strict=True):
            sides = ["" if math.isnan(side) else f"{side:.6g}" for side in (left, right)]
            why = f" ({evidence})" * (verdict is Verdict.INCONCLUSIVE)
            rows.append([f"{x:.10g}", *sides, verdict + why])
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
        return "\n".join([f"{self.id} along {self.name}", *lines])


def _float(side: Any) -> float:
    try:
        return float(side)
    except OverflowError:
        return math.inf if side > 0 else -math.inf
