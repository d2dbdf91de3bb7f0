"""The losses ρ of the M-estimates, and their slopes."""

import numpy as np
from matplotlib.axes import Axes

from drotheory.heavytails.influence import INFLUENCES
from drotheory.plots import style
from drotheory.plots.table import Table, columns, stack


def rho_and_slope(ax: Axes, *, reach: float = 4, seed: int = 0) -> Table:
    """ρ and ρ′ from −`reach` to `reach`. Nothing is random."""
    if not 0 < reach < np.inf:
        raise ValueError(f"reach is {reach}; pass a positive number.")
    u = np.linspace(-reach, reach, 401)
    left, right = style.panels(ax, 2)
    tables = []
    for i, (name, f) in enumerate(INFLUENCES.items()):
        tables.append(columns(series=name, u=u, rho=f.rho(u), slope=f.psi(u)))
        left.plot(u, tables[-1]["rho"], label=name, **style.line(i))
        right.plot(u, tables[-1]["slope"], **style.line(i))
    style.label(left, x="$u$", y=r"$\rho(u)$", title="The loss")
    style.label(right, x="$u$", y=r"$\rho'(u)$", title="The pull of one point")
    style.legend(ax, handles=left.get_lines())
    return stack(tables)
