"""`drotheory train`: a line an epoch, under a bar. Torch is imported once it is called."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from drotheory.cli import training_flags as flags
from drotheory.cli.output import WRONG_CALL, progress, require_torch, wrong_calls

if TYPE_CHECKING:
    from drotheory.train import loop
    from drotheory.train.runs.ranks import Ranks


def command(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")],
    data: Annotated[str | None, flags.DATA] = None,
    model: Annotated[str | None, flags.MODEL] = None,
    wsgd: Annotated[str | None, flags.WSGD] = None,
    generator: Annotated[str | None, flags.GENERATOR] = None,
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
        str | None, typer.Option(metavar="paper", help="Start from the paper's recipe.")
    ] = None,
    config: flags.Config = None,
    device: flags.Device = "auto",
    capture: flags.Capture = True,
    compile: flags.Compile = False,
) -> None:
    """Train a network by SGD or WSGD. The same command again resumes.

    Exits with 0 once the run is finished, 1 if it failed, and 2 for a wrong call.
    """
    with wrong_calls():
        require_torch("training")
        from drotheory.train import loop
        from drotheory.train.run import Run
        from drotheory.train.runs.ranks import launched
        from drotheory.train.settings import KEYS, combine

        settings = combine({key: context.params[key] for key in (*KEYS, "preset")}, config)
        show = _Display()
        with launched() as ranks, _reported(ranks), show.bar if ranks.leads else nullcontext():
            loop.take_part(
                ranks, settings, out, device=device, capture=capture, compile=compile, progress=show
            )
        if ranks.leads:
            state = "is finished" if show.started else "was already finished"
            print(f"{out} {state}, at epoch {settings.epochs}: {_measures(Run(out).metrics[-1])}")


def _measures(metrics: dict[str, Any]) -> str:
    if "train_loss" not in metrics:
        return f"objective {metrics['objective']:.4g}"
    return (
        f"train loss {metrics['train_loss']:.4g}, L2 ball {metrics['train_l2_ball']:.4g}, "
        f"Linf ball {metrics['train_linf_ball']:.4g}; test accuracy {metrics['test_accuracy']:.2%}"
    )


class _Display:
    def __init__(self) -> None:
        self.bar = progress()
        self.task = self.bar.add_task("preparing", total=None)
        self.started = False

    def _say(self, line: str) -> None:
        self.bar.console.print(line, soft_wrap=True)

    def __call__(self, event: "loop.Event") -> None:
        from drotheory.train import loop

        if isinstance(event, loop.Loading):
            self._loading(event)
        elif isinstance(event, loop.Started):
            self._start(event)
        else:
            line, timing = event.metrics, event.timing
            seconds = timing["train_seconds"] + timing["evaluate_seconds"]
            self._say(f"epoch {line['epoch']}: {_measures(line)} ({seconds:.2f} s)")
            self.bar.advance(self.task)

    def _loading(self, event: "loop.Loading") -> None:
        if self.bar.disable and event.task != self.bar.tasks[0].description:
            self._say(event.task)
        self.bar.update(self.task, total=event.total, completed=event.done, description=event.task)

    def _start(self, event: "loop.Started") -> None:
        self.started, settings, done = True, event.settings, event.epochs_done
        self._say(f"Training {settings.model} on {settings.data} by {settings.method}.")
        self._say(f"Device: {event.device}, {event.precision}, step {event.step}.")
        for note in event.notes:
            self._say(f"Note: {note}")
        if done:
            self._say(f"Resuming after epoch {done} of {settings.epochs}.")
        self.bar.reset(self.task, total=settings.epochs, completed=done, description="epochs")


@contextmanager
def _reported(ranks: "Ranks") -> Iterator[None]:
    """An error is printed once: by rank 0, unless it struck another process inside a step."""
    from drotheory.train.runs.failures import RunFailedError

    try:
        yield
    except (RunFailedError, ValueError, OSError) as error:
        if ranks.leads:
            typer.echo(f"error: {error}", err=True)
        elif not ranks.failed_together:
            typer.echo(f"error: on rank {ranks.rank}, {error}", err=True)
        failed = isinstance(error, RunFailedError)
        raise typer.Exit(flags.FAILED if failed else WRONG_CALL) from error
    except KeyboardInterrupt:
        if ranks.leads:
            typer.echo("Interrupted. The same command resumes.", err=True)
        raise typer.Exit(flags.INTERRUPTED) from None
