"""A registered figure as the bytes of an image, with no display, and as files."""

import hashlib
import io
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from drotheory.files import marks, tables
from drotheory.plots.registry import Entry
from drotheory.plots.table import Table

#: Okabe and Ito's palette.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
_SETTINGS = {
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "drotheory",  # or ids are random
    "savefig.dpi": 150,
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "0.92",
    "grid.linewidth": 0.6,
    "legend.fontsize": 9,
    "lines.linewidth": 1.8,
}


def render(entry: Entry, *, format: str, seed: int) -> tuple[bytes, Table]:
    """The image and its data. The user's matplotlibrc is set aside meanwhile."""
    with matplotlib.style.context(["default", _SETTINGS]):
        figure = Figure(figsize=entry.size)
        table = entry.draw(figure.add_axes((0, 0, 1, 1)), seed=seed)
        image = io.BytesIO()
        figure.savefig(image, format=format, metadata=_metadata(format, table))
    return image.getvalue(), table


def _metadata(format: str, table: Table) -> dict[str, Any]:
    """Our mark, and which data the image shows. No date, so that one seed gives the same bytes."""
    digest = hashlib.sha256(tables.dumps(table).encode(errors="backslashreplace")).hexdigest()
    mark = f"{marks.IMAGE}, data {digest}"
    if format == "pdf":
        return {"Subject": mark, "CreationDate": None}
    return {"Description": mark} | ({"Date": None} if format == "svg" else {})


def paths(image: Path) -> tuple[Path, Path]:
    """An image's file, and its data's."""
    return image, image.with_suffix(".csv")


def files(path: Path, image: bytes, table: Table) -> dict[Path, bytes | str]:
    """A figure as `Outputs.replace` takes it."""
    return dict(zip(paths(path), (image, tables.dumps(table)), strict=True))
