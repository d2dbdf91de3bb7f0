"""The options about a file of losses that `evaluate` and `figures` share."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from drotheory.files.losses import Losses

Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="NAME",
        help="The losses' column or array, or its number from 1. It can repeat.",
    ),
]
LossRange = Annotated[
    str | None,
    typer.Option(metavar="LOW,HIGH", help="Holds every possible loss, as the bounds need."),
]
Clip = Annotated[
    str | None,
    typer.Option(metavar="LOW,HIGH", help="Clip the losses to this, and take it as their range."),
]
Direction = Annotated[
    bool | None,
    typer.Option(
        "--higher-is-better/--lower-is-better",
        help="Whether the column is a score, to be read as its negative.",
    ),
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=LABEL", help="Take only such rows. It can repeat."),
]
Independent = Annotated[
    bool, typer.Option("--independent", help="Rows that have the same id are separate draws.")
]
AsIs = Annotated[
    bool,
    typer.Option("--as-is", help="No row is a summary, and labels that look alike differ."),
]
SkipEmpty = Annotated[
    bool, typer.Option("--skip-empty", help="Leave out the rows whose loss is empty.")
]
Separator = Annotated[
    str | None, typer.Option(metavar="CHAR", help="A character, or tab, space or none.")
]
Decimal = Annotated[
    str | None, typer.Option(metavar="MARK", help="The decimal mark: a point or a comma.")
]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="Whether the columns have names.")
]


def read(
    file: str,
    columns: list[str] | None,
    ends: tuple[float, float] | None,
    *,
    clip: bool,
    where: list[str] | None,
    **answers: Any,
) -> "list[Losses]":
    """The columns' losses, within their range. `answers` are those of `losses.Options`."""
    from drotheory.files import losses

    labels = dict(pair.split("=", 1) for pair in where or [] if "=" in pair)
    if len(labels) != len(where or []):
        raise ValueError("--where takes COLUMN=LABEL, and each column once")
    options = losses.Options(where=labels, **answers)
    found = losses.read_columns(file, list(dict.fromkeys(columns or [])), options)
    if ends and options.higher_is_better:
        for each in found:
            _require_range_of_negatives(each, *ends)
    return [_confined(each, ends, clip=clip) for each in found]


def _require_range_of_negatives(losses: "Losses", low: float, high: float) -> None:
    """--clip 0,1 would turn the negative of every accuracy into 0."""
    x = losses.values
    if ((low <= -x) & (-x <= high)).sum() > ((low <= x) & (x <= high)).sum():
        raise ValueError(
            f"the range {low:g},{high:g} fits the scores, but with --higher-is-better the losses "
            f"are their negatives: pass {0 - high:g},{0 - low:g}"
        )


def check_delta(delta: float) -> None:
    if not 0 < delta < 1:
        raise ValueError(f"--delta is {delta}: pass a chance between 0 and 1, such as 0.05")


def ends(loss_range: str | None, clip: str | None) -> tuple[float, float] | None:
    """The range of the losses, from whichever option gives it."""
    given = {"--loss-range": loss_range, "--clip": clip}
    found = {_ends(text, flag) for flag, text in given.items() if text is not None}
    if len(found) > 1:
        raise ValueError("--clip sets the range too, and --loss-range differs: pass only one")
    return found.pop() if found else None


def _ends(text: str, flag: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(","))
    except ValueError:
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise ValueError(f"{flag} is {text!r}: pass finite ends LOW,HIGH, such as 0,1")
    return low, high


def _confined(losses: "Losses", ends: tuple[float, float] | None, *, clip: bool) -> "Losses":
    """The losses within their range: clipped to it, or else refused if any is outside."""
    if ends is None:
        return losses
    x, (low, high) = losses.values, ends
    outside = (x < low) | (x > high)
    if clip:
        source = f" in {losses.column!r}" if losses.column else ""
        changed = f"which changed {outside.sum():,} of them"
        note = f"this is about the losses{source} clipped to [{low:g}, {high:g}], {changed}"
        return replace(losses, values=x.clip(low, high), notes=[*losses.notes, note])
    if outside.any():
        i = int(outside.argmax())
        raise ValueError(
            f"row {losses.row(i)} has the loss {x[i]}, outside --loss-range {low:g},{high:g}: "
            "pass a range that holds every possible loss, or --clip"
        )
    return losses
