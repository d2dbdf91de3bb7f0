"""`drotheory figures`."""

import sys
import textwrap
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drotheory.cli import loss_options
from drotheory.cli.output import progress, tidy_on_sigterm, wrong_calls
from drotheory.files.outputs import Outputs

if TYPE_CHECKING:
    from drotheory.plots import Table
    from drotheory.plots.registry import Entry


class Format(StrEnum):
    png = "png"
    svg = "svg"
    pdf = "pdf"


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="Default: every figure, or all that take one of your settings.",
            show_default=False,
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="The folder to write to, made if need be.")
    ] = None,
    format: Annotated[Format, typer.Option(help="The kind of image.")] = Format.png,
    m: Annotated[int | None, typer.Option("--m", min=2, help="The (largest) sample size.")] = None,
    k: Annotated[float | None, typer.Option("--k", help="The k of P(k), at that size.")] = None,
    delta: Annotated[float | None, typer.Option(help="The chance that bounds may fail.")] = None,
    losses: Annotated[
        str | None, typer.Option(metavar="FILE", help="Your losses, as `evaluate` reads them.")
    ] = None,
    columns: loss_options.Columns = None,
    loss_range: loss_options.LossRange = None,
    clip: loss_options.Clip = None,
    higher_is_better: loss_options.Direction = None,
    where: loss_options.Where = None,
    independent: loss_options.Independent = False,
    as_is: loss_options.AsIs = False,
    skip_empty: loss_options.SkipEmpty = False,
    separator: loss_options.Separator = None,
    decimal: loss_options.Decimal = None,
    header: loss_options.Header = None,
    seed: Annotated[int, typer.Option(min=0, help="One seed gives the same data.")] = 0,
    jobs: Annotated[int | None, typer.Option(min=1, help="Processes. Default: all cores.")] = None,
    as_list: Annotated[
        bool,
        typer.Option("--list", help="Print each name, caption and setting, and draw nothing."),
    ] = False,
) -> None:
    """Draw the figures, each as an image and as its data in CSV.

    Exits with 2 for a wrong call.
    """
    from drotheory.plots import gallery
    from drotheory.plots.render import files, paths
    from drotheory.plots.settings import given

    with wrong_calls():
        if delta is not None:
            loss_options.check_delta(delta)
        settings = given(m=m, k=k, delta=delta) | _losses(
            losses,
            columns,
            loss_range,
            clip,
            higher_is_better=higher_is_better,
            where=where,
            distinct=bool(loss_range or clip) and not independent,
            as_is=as_is,
            skip_empty=skip_empty,
            separator=separator,
            decimal=decimal,
            header=header,
        )
        entries = gallery.select(names or [], settings)
        if as_list:
            print(*map(_described, entries), sep="\n")
            return
        if out is None:
            raise ValueError("say where to write the figures, with --out DIR")
        images = {entry.name: out / f"{entry.name}.{format.value}" for entry in entries}
        outputs = Outputs(inputs=[losses] if losses else [])
        outputs.reserve(path for image in images.values() for path in paths(image))
        for entry in entries:
            if unused := [key for key in settings if key not in (*entry.settings, "loss_range")]:
                typer.echo(f"note: {entry.name} does not take {_flags(unused)}", err=True)
        for name, image, table in drawn(entries, format.value, seed, jobs):
            outputs.replace(files(images[name], image, table))
    print(*images.values(), sep="\n")


def drawn(
    entries: "list[Entry]", format: str, seed: int, jobs: int | None
) -> "Iterator[tuple[str, bytes, Table]]":
    """`gallery.draw`, with its progress on standard error."""
    from drotheory.plots import gallery

    with tidy_on_sigterm(), progress() as bar:
        task = bar.add_task("", total=len(entries))
        for done, figure in enumerate(gallery.draw(entries, format=format, seed=seed, jobs=jobs)):
            yield figure
            bar.update(task, advance=1, description=figure[0])
            if bar.disable:
                print(f"[{done + 1}/{len(entries)}] {figure[0]}", file=sys.stderr)


def _losses(
    file: str | None,
    columns: list[str] | None,
    loss_range: str | None,
    clip: str | None,
    **answers: Any,
) -> dict[str, Any]:
    if file is None:
        if columns or loss_range or clip or any(answers.values()):
            raise ValueError("--column, --clip and the like are about a file: pass --losses")
        return {}
    ends = loss_options.ends(loss_range, clip)
    found = loss_options.read(file, columns, ends, clip=bool(clip), **answers)
    for note in dict.fromkeys(note for each in found for note in each.notes):
        typer.echo(f"note: {note}", err=True)
    named = {each.column or "loss": each.values for each in found}
    return {"losses": named} | ({"loss_range": ends} if ends else {})


def _flags(keys: Any) -> str:
    return ", ".join(f"--{key.replace('_', '-')}" for key in keys)


def _described(entry: "Entry") -> str:
    text = entry.caption + (f" It takes {_flags(entry.settings)}." if entry.settings else "")
    lines = textwrap.wrap(text, 76, break_on_hyphens=False)
    return "\n    ".join([entry.name, *lines])
