"""`drotheory gradients`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drotheory.cli.figures import Format
from drotheory.cli.output import wrong_calls
from drotheory.files.outputs import Outputs

if TYPE_CHECKING:
    from drotheory.simulate.gradient_rows import GradientRows

FORMAT = 1
_AXES = ("rows", "columns")


def command(
    file: Annotated[
        Path, typer.Argument(metavar="G.npy", help="A matrix with one example's gradient a row.")
    ],
    more: Annotated[list[int] | None, typer.Argument(metavar="", hidden=True)] = None,
    batch_size: Annotated[
        list[int] | None,
        typer.Option(metavar="K...", help="One or more batch sizes. Default: the powers of 4."),
    ] = None,
    columns: Annotated[
        bool, typer.Option("--columns", help="The examples are the columns, as in the paper.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw it as .png, .svg or .pdf, with its data in CSV."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead.")] = False,
    draws: Annotated[int, typer.Option(min=2, help="The most batches sampled of a size.")] = 1000,
    seed: Annotated[int, typer.Option(min=0, help="One seed gives one result.")] = 0,
) -> None:
    """Set Theorem 1's squared update beside that of sampled batches, for saved gradients.

    Also estimates the noise scale: the batch size at which noise equals signal.

    Exits with 2 for a wrong call.
    """
    from drotheory.files import gradients
    from drotheory.simulate.gradient_rows import GradientRows

    with wrong_calls():
        if more and not batch_size:
            raise ValueError(f"pass one file, and batch sizes as --batch-size {more[0]}")
        if plot and plot.suffix.lower()[1:] not in list(Format):
            raise ValueError(f"--plot must end in .png, .svg or .pdf, and {plot} does not")
        matrix = gradients.read(file)
        m = matrix.shape[columns]
        sizes = sorted({*(batch_size or []), *(more or [])})
        if wrong := [k for k in sizes if k < 1 or k > m == 1]:
            raise ValueError(
                f"the {m} {_AXES[columns]} of {file} say nothing of a batch of {wrong[0]}: "
                f"pass {'1' if m == 1 else 'a size of at least 1'}"
            )
        outputs = Outputs(inputs=[file], named=[plot] if plot else [])
        if plot:
            from drotheory.plots.render import paths

            outputs.reserve(paths(plot))
        rows = GradientRows(matrix.T if columns else matrix)
        record = _record(rows, sizes, _AXES[columns], draws, seed)
        if plot:
            outputs.replace(_drawn(rows, plot, draws, seed))
    if as_json:
        print(json.dumps(record, indent=1))
    else:
        _show(record, file)


def _record(
    rows: "GradientRows", sizes: list[int], axis: str, draws: int, seed: int
) -> dict[str, Any]:
    from drotheory.plots.theorem_1 import batch_sizes, sampled_interval

    sizes = sizes or batch_sizes(rows.m)
    return {
        "format": FORMAT,
        "examples": rows.m,
        "parameters": rows.d,
        "examples_are": axis,
        "mean_squared_norm": rows.mean_squared_norm,
        "squared_norm_of_mean": rows.squared_norm_of_mean,
        "predicted": {k: rows.expected_squared_update(k) for k in sizes},
        "sampled": {k: sampled_interval(rows, k, draws, seed) for k in sizes if k <= rows.m},
        "noise_scale": rows.noise_scale().to_dict() if rows.m > 1 else None,
    }


def _drawn(rows: "GradientRows", path: Path, draws: int, seed: int) -> dict[Path, bytes | str]:
    from functools import partial

    from drotheory.plots.registry import Entry
    from drotheory.plots.render import files, render
    from drotheory.plots.theorem_1 import update_by_batch_size

    entry = Entry(path.stem, partial(update_by_batch_size, G=rows, draws=draws), "")
    return files(path, *render(entry, format=path.suffix.lower()[1:], seed=seed))


def _show(record: dict[str, Any], file: Path) -> None:
    from drotheory.cli import tables
    from drotheory.report.table import Table
    from drotheory.simulate.noise_scale import NoiseScale

    def sampled(k: int) -> tuple[str, str]:
        if (found := record["sampled"].get(k)) is None:
            return "more than the examples", "0"
        return "{value:.4g} ({low:.4g} to {high:.4g})".format(**found), str(found["batches"])

    rows = [(str(k), f"{x:.4g}", *sampled(k)) for k, x in record["predicted"].items()]
    scale = record["noise_scale"]
    noise = f"\nThe noise scale tr Σ/‖∇R‖² is {NoiseScale.from_dict(scale)}." if scale else ""
    tables.show(
        f"Theorem 1 on {file}",
        "The {examples:,} {examples_are} were taken as the examples, each a gradient of "
        "{parameters:,} parameters.\ntr(GᵀG)/m = {mean_squared_norm:.6g} and "
        "‖∇R‖² = {squared_norm_of_mean:.6g}.".format(**record)
        + noise,
        [
            Table(
                "The expected squared update",
                ("batch size", "predicted", "sampled (95% interval)", "batches"),
                rows,
            )
        ],
    )
