"""`drotheory sweep`: the cost, a line for each run, and the summary."""

from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from drotheory.cli import training_flags as flags
from drotheory.cli.output import progress, require_torch, wrong_calls

if TYPE_CHECKING:
    from drotheory.train.sweep.dispatch import Workers
    from drotheory.train.sweep.plan import Plan


def command(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the runs and their summary.")],
    seeds: Annotated[
        int | None, typer.Option(help="How many, counting up from --seed. Default: 5.")
    ] = None,
    control: Annotated[
        list[str] | None,
        typer.Option(metavar="g2|matched", help="Also run G2, or SGD with WSGD's larger steps."),
    ] = None,
    data: Annotated[list[str] | None, flags.DATA] = None,
    model: Annotated[list[str] | None, flags.MODEL] = None,
    wsgd: Annotated[
        list[str] | None,
        typer.Option(
            metavar="Q,R", help="The WSGD to compare with SGD: weight R for a share Q of a batch."
        ),
    ] = None,
    generator: Annotated[list[str] | None, flags.GENERATOR] = None,
    epochs: flags.Epochs = None,
    batch_size: flags.BatchSize = None,
    learning_rate: flags.LearningRate = None,
    milestones: flags.Milestones = None,
    momentum: flags.Momentum = None,
    weight_decay: flags.WeightDecay = None,
    pad: flags.Pad = None,
    flip: flags.Flip = None,
    seed: flags.Seed = None,
    checkpoints: flags.Checkpoints = None,
    precision: flags.Precision = None,
    train_size: flags.TrainSize = None,
    evaluate_every: flags.EvaluateEvery = None,
    preset: Annotated[
        str | None,
        typer.Option(metavar="paper|table-1", help="The paper's recipe, or that and its rows."),
    ] = None,
    config: flags.Config = None,
    device: flags.Device = "auto",
    capture: flags.Capture = True,
    compile: flags.Compile = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Processes. Default: one for each GPU, or each core.")
    ] = None,
    threads: Annotated[int, typer.Option(min=1, help="CPU threads of each process.")] = 1,
    together: Annotated[
        int, typer.Option(min=1, help="Runs that each process interleaves, to fill a GPU.")
    ] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only estimate the cost.")] = False,
) -> None:
    """Compare WSGD with SGD over paired seeds. The same command again resumes.

    Give --wsgd or --preset table-1. Repeat --data, --model, --wsgd or --generator for a grid.

    Exits with 0 once every run is finished, 1 if some failed, and 2 for a wrong call.
    """
    with wrong_calls():
        require_torch("a sweep")
        if scheduler is not None and find_spec("distributed") is None:
            raise ValueError("--scheduler needs Dask: in the clone, run pip install '.[cluster]'")
        if scheduler is not None and jobs:
            raise ValueError("--jobs is for this machine: with --scheduler, start more workers")
        from drotheory.train.settings import KEYS
        from drotheory.train.sweep import cost, dispatch, request, work

        asked = request.read({k: context.params[k] for k in (*KEYS, *request.OWN_KEYS)}, config)
        options = work.Options(
            device=device, capture=capture, compile=compile, threads=threads, together=together
        )
        out, say = out.absolute(), partial(typer.echo, err=True)
        try:
            with dispatch.open_workers(options, jobs, scheduler, say) as workers:
                plan = dispatch.planned(asked, out, say)
                for line in cost.estimate(plan, dispatch.epochs_left(plan, out), workers):
                    print(line, flush=True)
                if not dry_run:
                    _follow(plan, out, workers)
        except KeyboardInterrupt:
            say("Interrupted. The same command resumes.")
            raise typer.Exit(flags.INTERRUPTED) from None


def _follow(plan: "Plan", out: Path, workers: "Workers") -> None:
    from drotheory.cli import tables
    from drotheory.report import sweep, sweep_tables
    from drotheory.train.sweep.dispatch import carry_out

    with progress() as bar:
        task, say = bar.add_task("epochs", total=None), partial(bar.console.print, soft_wrap=True)

        def count(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)

        summary = carry_out(
            plan, out, workers, say=say, count=None if bar.disable else count, publish=sweep.write
        )
    heading, premise = sweep_tables.heading(summary), sweep_tables.premise(summary)
    tables.show(heading, premise, sweep_tables.tables(summary))
    print(f"\nThe runs, and the summary as JSON, CSV, LaTeX and a plot, are in {out}.")
    asked = {job.name for job in plan.jobs}
    if any(run.status != "finished" and run.folder in asked for run in summary.runs):
        raise typer.Exit(flags.FAILED)
