"""`drotheory audit`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drotheory.cli.figures import Format
from drotheory.cli.output import progress, require_torch, wrong_calls
from drotheory.files.outputs import Outputs

if TYPE_CHECKING:
    from drotheory.train.audit.options import Options
    from drotheory.train.audit.result import Audit


def command(
    run: Annotated[Path, typer.Argument(help="A folder that `drotheory train` wrote.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. Default: RUN/audit.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the record instead.")] = False,
    format: Annotated[Format, typer.Option(help="The kind of image.")] = Format.png,
    delta: Annotated[float, typer.Option(help="The chance that a bound may fail.")] = 0.05,
    level: Annotated[float, typer.Option(help="The share α of the set P(αm).")] = 0.2,
    errors: Annotated[
        bool, typer.Option("--errors", help="Certify the error rate, and not 1 − p(label).")
    ] = False,
    examples: Annotated[
        int, typer.Option(help="Training examples for Theorem 1's two quantities.")
    ] = 2048,
    sign_steps: Annotated[int, typer.Option(help="Steps of each fit to random signs, or 0.")] = 200,
    seed: Annotated[int, typer.Option(min=0, help="One seed gives one result.")] = 0,
    data: Annotated[str | None, typer.Option(help="Where the run's data is, if it moved.")] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
) -> None:
    """Set a run's measured quantities beside its certificates and the paper's bounds.

    Exits with 1 if the device failed, and 2 for a wrong call.
    """
    with wrong_calls():
        require_torch("an audit")
        from drotheory.train.audit.options import Options
        from drotheory.train.runs.failures import RunFailedError, on_device

        options = Options(
            delta=delta, level=level, examples=examples, sign_steps=sign_steps, seed=seed
        )
        folder = out or run / "audit"
        try:
            with on_device(smaller="--examples"):
                audit = _measured(run, folder, format, options, device, data, errors=errors)
        except RunFailedError as error:
            typer.echo(f"error: {error}", err=True)
            raise typer.Exit(1) from error
        page = audit.save(folder, format.value)
    _show(audit, page, as_json=as_json)


def _measured(
    folder: Path,
    out: Path,
    format: Format,
    options: "Options",
    device: str,
    source: str | None,
    *,
    errors: bool,
) -> "Audit":
    from drotheory.plots.audit import NAMES
    from drotheory.report.audit import outputs
    from drotheory.train.audit.run_folder import audit_run
    from drotheory.train.device import choose
    from drotheory.train.run import Run

    run, chosen = Run(folder), choose(device)
    run.model()  # a run with no checkpoint is refused before any folder is made
    names = [name for name in NAMES if (options.sign_steps and not errors) or name != "signs"]
    Outputs().reserve(outputs(out, format.value, names))
    with progress() as bar:
        task = bar.add_task("", total=None)

        def step(what: str, done: int, total: int) -> None:
            bar.update(task, completed=done, total=total, description=what)
            if bar.disable:
                print(f"[{done}/{total}] {what}", file=sys.stderr)

        return audit_run(run, options, device=chosen, source=source, errors=errors, progress=step)


def _show(audit: "Audit", page: Path, *, as_json: bool) -> None:
    from drotheory.cli import tables
    from drotheory.files import audits
    from drotheory.report import audit_tables

    record = audit.record
    if as_json:
        print(audits.dumps(record))
    else:
        tables.show(audit_tables.heading(record), audit.headline, audit_tables.tables(record))
        print(f"\nAll this is in {page}, with the record, the figures and their data beside it.")
