"""An audit as a section of a page, a notebook's output, or a folder of files."""

from collections.abc import Iterable
from pathlib import Path

from markupsafe import Markup

from drotheory.files import audits
from drotheory.files.marks import IMAGE_FORMATS
from drotheory.files.outputs import Outputs
from drotheory.plots.audit import NAMES, entries
from drotheory.plots.render import files, paths, render
from drotheory.report import audit_tables, page
from drotheory.report.audit_headline import headline as headline
from drotheory.report.page import Figure, Section, fill

_RECORD, _PAGE = "audit.json", "audit.html"


def record_in(path: Path) -> Path:
    if not path.is_dir():
        return path
    for record in (path / "audit" / _RECORD, path / _RECORD):
        if record.is_file():
            return record
    raise ValueError(f"{path} holds no audit: `drotheory audit {path}` makes one")


def section(path: Path, number: int, *, figures: bool) -> Section:
    """From a run's folder, its audit's folder, or the record itself."""
    record = record_in(path)
    audit = audits.read(record)
    try:
        body = _body(audit, _figures(audit) if figures else [])
        title = audit_tables.heading(audit)
    except (LookupError, ValueError) as error:  # its types are right, but a part is missing
        raise ValueError(
            f"{record} is not a whole audit ({error!r}): `drotheory audit` writes one"
        ) from error
    return Section(f"audit-{number}", title, body, "Audits of trained networks")


def for_notebook(audit: audits.Audit) -> str:
    body = _body(audit, _figures(audit), folded=True)
    # These classes keep MathJax from reading the user's text as mathematics.
    outer = Markup('<div class="tex2jax_ignore mathjax_ignore"><h2>{}</h2>{}</div>')
    return str(outer.format(audit_tables.heading(audit), body))


def outputs(folder: Path, format: str, names: Iterable[str] = NAMES) -> list[Path]:
    """The files of an audit that has these figures."""
    drawn = (path for name in names for path in paths(folder / f"{name}.{format}"))
    return [folder / _RECORD, *drawn, folder / _PAGE]


def write(audit: audits.Audit, folder: Path, format: str) -> Path:
    """The record, each figure with its data, and a page of it all, whose path is returned."""
    if format not in IMAGE_FORMATS:
        raise ValueError(f"format is {format!r}; pass one of {', '.join(IMAGE_FORMATS)}.")
    Outputs().reserve(outputs(folder, format, [entry.name for entry in entries(audit)]))
    contents: dict[Path, bytes | str] = {folder / _RECORD: audits.dumps(audit) + "\n"}
    figures = []
    for entry in entries(audit):
        image, table = render(entry, format=format, seed=0)
        contents |= files(folder / f"{entry.name}.{format}", image, table)
        png = image if format == "png" else render(entry, format="png", seed=0)[0]
        figures.append(Figure(entry.name, png, entry.caption, entry.size))
    only = Section("audit", audit_tables.heading(audit), _body(audit, figures))
    contents[folder / _PAGE] = page.render("An audit", Markup(), [only])
    earlier = {path for kind in IMAGE_FORMATS for path in outputs(folder, kind)}
    Outputs().replace(contents, outdated=earlier if (folder / _RECORD).exists() else ())
    return folder / _PAGE


def _figures(audit: audits.Audit) -> list[Figure]:
    return [
        Figure(entry.name, render(entry, format="png", seed=0)[0], entry.caption, entry.size)
        for entry in entries(audit)
    ]


def _body(audit: audits.Audit, figures: list[Figure], *, folded: bool = False) -> Markup:
    return fill(
        "audit.html",
        run=audit["run"],
        headline=headline(audit),
        tables=audit_tables.tables(audit),
        figures=figures,
        folded=folded,
    )
