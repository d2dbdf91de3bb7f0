"""The `drotheory` command. Each subcommand imports its work when it runs, so --help is quick."""

from typing import Annotated

import typer

from drotheory.cli import (
    audit,
    check,
    evaluate,
    figures,
    gradients,
    recertify,
    repeats,
    report,
    streams,
    sweep,
    train,
)

# Plain help: loading rich would double the time that --help takes.
app = typer.Typer(
    cls=repeats.Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("check")(check.command)
app.command("recertify")(recertify.command)
app.command("evaluate")(evaluate.command)
app.command("gradients")(gradients.command)
app.command("figures")(figures.command)
app.command("report")(report.command)
app.command("train")(train.command)
app.command("sweep")(sweep.command)
app.command("audit")(audit.command)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("drotheory"))
        raise typer.Exit


@app.callback()
def _drotheory(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_version, is_eager=True)
    ] = False,
) -> None:
    """Distributionally robust learning that checks the theory it implements."""


def main() -> None:
    streams.spell_out_symbols()
    with streams.failures_in_one_line():
        app(prog_name="drotheory")
