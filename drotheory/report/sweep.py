"""A sweep's summary for readers: the files beside its runs, and its section of the report."""

from pathlib import Path

from drotheory.files import sweeps
from drotheory.plots.render import render
from drotheory.plots.sweep import entry
from drotheory.report import sweep_latex, sweep_tables
from drotheory.report.page import Figure, Section, fill


def write(summary: sweeps.Summary, out: Path) -> None:
    views: dict[str, bytes | str] = {
        ".csv": sweeps.dumps_csv(summary),
        ".tex": sweep_latex.latex(summary),
    }
    if any(c.measures for c in summary.comparisons):
        views[".png"] = render(entry(summary), format="png", seed=0)[0]
    sweeps.write(out / sweeps.NAME, summary, views)


def record_in(path: Path) -> Path:
    if path.is_dir() and not (path / sweeps.NAME).exists():
        raise ValueError(f"{path} holds no {sweeps.NAME}: `drotheory sweep --out {path}` makes one")
    return path / sweeps.NAME if path.is_dir() else path


def section(path: Path, number: int, *, figures: bool) -> Section:
    """From a sweep's folder, or its summary."""
    summary = sweeps.read(record_in(path))
    drawn = None
    if figures and any(c.measures for c in summary.comparisons):
        plot = entry(summary)
        drawn = Figure(plot.name, render(plot, format="png", seed=0)[0], plot.caption, plot.size)
    body = fill(
        "sweep.html",
        heading=sweep_tables.heading(summary),
        premise=sweep_tables.premise(summary),
        tables=sweep_tables.tables(summary),
        drawn=drawn,
    )
    names = ", ".join(dict.fromkeys(c.data for c in summary.comparisons))
    return Section(f"sweep-{number}", f"WSGD against SGD on {names}", body, "Paired experiments")
