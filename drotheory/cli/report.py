"""`drotheory report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drotheory.cli.output import wrong_calls
from drotheory.files.outputs import Outputs

if TYPE_CHECKING:
    from markupsafe import Markup

    from drotheory.cli.selection import Source
    from drotheory.files.verdicts import Entry
    from drotheory.report.findings import Checked
    from drotheory.report.page import Section


def command(
    out: Annotated[Path, typer.Option(metavar="FILE.html", dir_okay=False, help="Where to write.")],
    targets: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID or FILE.py]...",
            help="As for `check`. Default: all of the papers' claims, or all of --verdicts.",
            show_default=False,
        ),
    ] = None,
    verdicts: Annotated[
        Path | None,
        typer.Option(
            metavar="RECORD.json", help="Use what `check --out` saved, and check nothing."
        ),
    ] = None,
    audit: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="An audited run, or its audit.json. May be repeated."),
    ] = None,
    sweep: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A sweep, or its summary.json. May be repeated."),
    ] = None,
    figures: Annotated[
        bool | None,
        typer.Option(
            "--figures/--no-figures",
            help="The whole gallery, or none. Default: those of the sections shown.",
            show_default=False,
        ),
    ] = None,
    no_statements: Annotated[
        bool, typer.Option("--no-statements", help="Only the audits and sweeps. Check no claim.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="One seed gives one page.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: all cores.")] = None,
) -> None:
    """Write the verdicts, figures, audits and sweeps as one HTML page that needs no network.

    Exits with 0 once the page is written, whatever the verdicts, and with 2 for a wrong call.
    """
    from markupsafe import Markup

    from drotheory.report import audit as audit_section
    from drotheory.report import page
    from drotheory.report import sweep as sweep_section

    with wrong_calls():
        if out.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"--out must end in .html, and {out} does not")
        if not out.parent.is_dir():
            raise ValueError(f"cannot write {out}: there is no folder {out.parent}")
        if no_statements and (targets or verdicts or not (audit or sweep)):
            raise ValueError(
                "--no-statements takes --audit or --sweep, and no claims or --verdicts"
            )
        sources, inputs = ([], []) if no_statements else _selected(targets or [], out)
        inputs += [verdicts] if verdicts else []
        inputs += [*map(audit_section.record_in, audit or [])]
        inputs += [*map(sweep_section.record_in, sweep or [])]
        outputs = Outputs(inputs, named=[out])
        outputs.reserve([out])
        claims = _saved(verdicts, sources if targets else None) if verdicts else None
        measured = [
            section(path, i, figures=figures is not False)
            for section, paths in ((audit_section.section, audit), (sweep_section.section, sweep))
            for i, path in enumerate(paths or [], 1)
        ]
    if claims is None and not no_statements:
        claims, opened = _checked_now(sources, targets or [], out, seed, jobs)
        outputs = Outputs([*inputs, *opened], named=[out])
    title, summary, sections = (
        ("Measurements of trained networks", Markup(), [])
        if claims is None
        else _statements(claims, figures, seed, jobs)
    )
    html = page.render(title, summary, [*sections, *measured])
    with wrong_calls():
        outputs.replace({out: html})
    print(out)


def _selected(targets: list[str], out: Path) -> "tuple[list[Source], list[Path]]":
    from drotheory.cli import selection

    return selection.select_with_inputs(targets, [out])


def _checked_now(
    sources: "list[Source]", targets: list[str], out: Path, seed: int, jobs: int | None
) -> "tuple[list[Checked], list[Path]]":
    """The verdicts, and the files that the claims' bodies opened."""
    from drotheory.cli import check, selection

    settings = check.Settings(seed, watch=selection.is_at_risk(targets, [out]))
    outcomes = check.check_all(sources, settings, jobs)
    claims = list(map(_checked, sources, (found.entry for found in outcomes)))
    return claims, [path for found in outcomes for path in found.opened]


def _statements(
    claims: "list[Checked]", figures: bool | None, seed: int, jobs: int | None
) -> "tuple[str, Markup, list[Section]]":
    """The page's title, its summary, and the sections of claims."""
    from drotheory.plots import FIGURES
    from drotheory.report import findings, statements

    found = findings.findings(claims)
    names = {None: statements.figure_names(found), True: list(FIGURES), False: []}[figures]
    sections = statements.sections(found, _drawn(names, seed, jobs))
    return statements.title(found), statements.summary(found), sections


def _checked(source: "Source", entry: "Entry") -> "Checked":
    from drotheory.report.findings import Checked
    from drotheory.verify import formula

    claim = source.load()
    read = None if entry.get("formula") else formula(claim)
    body = str(read) if read and read.why else ""
    return Checked(entry, source.file.name if source.file else "", claim.doc, body)


def _saved(path: Path, sources: "list[Source] | None") -> "list[Checked]":
    """The record's verdicts on these claims, or all that it has."""
    from drotheory.report import findings, record

    entries = record.read(path)
    if sources is None:
        return [findings.Checked(entry) for entry in entries]
    claims = []
    for source in sources:
        statement = source.load().statement
        own = [e for e in entries if (e["id"], e["statement"]) == (source.id, statement)]
        if len(own) != 1:
            raise ValueError(
                f"{path} has {len(own) or 'no'} verdicts on {source.id} as it is now stated: "
                "leave out --verdicts to check it again"
            )
        if changed := _changed(source, own[0]):
            raise ValueError(
                f"{changed} has changed since {path} was written, so its verdict on {source.id} "
                "may not stand: leave out --verdicts to check it again"
            )
        claims.append(_checked(source, own[0]))
    return claims


def _changed(source: "Source", entry: "Entry") -> str | None:
    """What is no longer as it was when a user's claim was checked."""
    from drotheory.cli.selection import digests

    if source.file is None:
        return None
    if not (then := entry.get("sources")):  # a record from before 0.2.0
        return None if entry["domain"] == source.load().domain else "the domain"
    changed = (name for name, now in digests(source.file).items() if then.get(name, now) != now)
    return next((name or source.file.name for name in changed), None)


def _drawn(names: list[str], seed: int, jobs: int | None) -> dict[str, bytes]:
    from drotheory.cli.figures import drawn
    from drotheory.plots import FIGURES

    entries = [FIGURES[name] for name in names]
    images = {name: image for name, image, _ in drawn(entries, "png", seed, jobs)}
    return {name: images[name] for name in names}
