"""`drotheory evaluate`."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from drotheory.cli import loss_options
from drotheory.cli.output import wrong_calls
from drotheory.files.outputs import Outputs


class Method(StrEnum):
    band = "band"
    dkw = "dkw"
    betting = "betting"
    binomial = "binomial"


class Sides(StrEnum):
    above = "upper"
    below = "lower"
    both = "both"


_SIDES: tuple[Literal["upper", "lower"], ...] = ("upper", "lower")


def command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Losses in CSV, text, JSON Lines, Parquet, .npy or .npz. - is stdin.",
        ),
    ],
    sets: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="SET",
            help="cvar:LEVEL, chi2:RHO, kl:RHO, chi2-penalty:LAMBDA, kl-penalty:LAMBDA, topk:K, "
            "l2, linf, lp:P, lp:P:RADIUS or wsgd:BATCH:Q:R. It can repeat. "
            "Default: cvar:0.5, cvar:0.1, cvar:0.01 and l2.",
        ),
    ] = None,
    columns: loss_options.Columns = None,
    weights: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of the examples' base weights.")
    ] = None,
    groups: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="The column of groups. Each loss stands for its group's mean. "
            "If it repeats, the groups are the intersections.",
        ),
    ] = None,
    loss_range: loss_options.LossRange = None,
    clip: loss_options.Clip = None,
    method: Annotated[
        Method | None,
        typer.Option(
            help="How to bound. Default: band. betting is for CVaR, binomial for 0-1 errors."
        ),
    ] = None,
    side: Annotated[Sides | None, typer.Option(help="Which bounds. Default: upper.")] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            metavar="IMAGE",
            dir_okay=False,
            help="Draw robust loss and bounds by the size of the set, in .png, .svg or .pdf.",
        ),
    ] = None,
    delta: Annotated[float, typer.Option(help="The chance that the bounds may fail.")] = 0.05,
    top: Annotated[int, typer.Option(min=0, help="How many of the heaviest examples to list.")] = 5,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead.")] = False,
    higher_is_better: loss_options.Direction = None,
    where: loss_options.Where = None,
    independent: loss_options.Independent = False,
    as_is: loss_options.AsIs = False,
    skip_empty: loss_options.SkipEmpty = False,
    separator: loss_options.Separator = None,
    decimal: loss_options.Decimal = None,
    header: loss_options.Header = None,
) -> None:
    """Robust losses of your own per-example losses, with bounds, a plot and the heaviest examples.

    With several columns, each is also compared with the first. The separator, decimal mark and
    header are read from the file, which is refused if it leaves them open. Exits with 2 for a
    wrong call.
    """
    from drotheory import evaluation

    with wrong_calls():
        names = sets or evaluation.sets.defaults(weights=bool(weights), groups=bool(groups))
        builders = {name: evaluation.sets.parse(name, weights=bool(weights)) for name in names}
        loss_options.check_delta(delta)
        ends = loss_options.ends(loss_range, clip)
        if ends is None and (method or side):
            raise ValueError("--method and --side are about bounds: pass --loss-range or --clip")
        format = plot and _image_format(plot)
        outputs = Outputs(inputs=[file], named=[plot] if plot else [])
        outputs.reserve(outputs.named)
        has_intervals = bool(ends or len(columns or []) > 1) and not weights
        read = loss_options.read(
            file,
            columns,
            ends,
            clip=bool(clip),
            weights=weights,
            groups=groups,
            higher_is_better=higher_is_better,
            where=where,
            distinct=has_intervals and not independent,
            as_is=as_is,
            skip_empty=skip_empty,
            separator=separator,
            decimal=decimal,
            header=header,
        )
        request = evaluation.Request(
            columns=read,
            sets=[{n: build(len(each.values)) for n, build in builders.items()} for each in read],
            loss_range=ends,
            delta=delta,
            method=(method or Method.band).value,
            sides=[s for s in _SIDES if side is Sides.both or s == (side or "upper")],
            top=top,
        )
        record = evaluation.measure(request)
        text = json.dumps(record, indent=1, allow_nan=False)
        if plot and format:
            from drotheory.evaluation.figure import image

            outputs.replace({plot: image(request, format)})
    print(text if as_json else "\n".join(evaluation.lines(record, top)))
    if as_json:  # a script that takes one number would never see the notes
        for note in dict.fromkeys(note for each in request.columns for note in each.notes):
            typer.echo(f"note: {note}", err=True)


def _image_format(plot: Path) -> str:
    if (format := plot.suffix.lower().lstrip(".")) not in ("png", "svg", "pdf"):
        raise ValueError(f"--plot must end in .png, .svg or .pdf, and {plot} does not")
    return format
