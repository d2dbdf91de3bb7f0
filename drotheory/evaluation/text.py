"""An evaluation as a person reads it."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from drotheory.bounds.comparison import NO_CERTIFICATE
from drotheory.bounds.printing import Side, interval, outwards
from drotheory.evaluation.record import Record


def lines(record: Record, top: int) -> Iterator[str]:
    for i, column in enumerate(record.get("columns", [record])):
        yield from [""] if i else []
        yield from _column(column, top)
    for difference in record.get("differences", []):
        yield ""
        yield from _difference(difference, record["columns"][0].get("groups"))


def _column(record: Record, top: int) -> Iterator[str]:
    source = "" if record["column"] is None else f" from {record['column']!r}"
    yield (
        f"m = {record['m']:,}{source}: mean {record['mean']:.6g}, "
        f"least {record['min']:.6g}, greatest {record['max']:.6g}"
    )
    yield from (f"note: {note}" for note in record["notes"])
    yield ""
    yield from _robust_losses(record)
    sets = list(record["robust_loss"])
    if top and "groups" in record:
        groups = record["groups"]
        yield f"\nThe worst groups of {len(groups):,}, and their weight in each set:"
        yield from _table(("group", "size", "share", "mean", *sets), map(_group, groups[:top]))
    elif top:
        yield "\nThe heaviest examples, and their weight in each set:"
        yield from _table(("row", "index", "loss", *sets), map(_example, record["heaviest"]))


def _weights(entry: Record) -> list[str]:
    return [f"{w:.4g}" for w in entry["weight"].values()]


def _example(e: Record) -> list[str]:
    return [str(e["row"]), str(e["index"]), f"{e['loss']:.6g}", *_weights(e)]


def _group(g: Record) -> list[str]:
    label = g["label"] if g["label"].isprintable() else repr(g["label"])
    return [label, f"{g['size']:,}", f"{g['share']:.4g}", f"{g['mean']:.6g}", *_weights(g)]


def _robust_losses(record: Record) -> Iterator[str]:
    sides: tuple[Side, ...] = ("lower", "upper")
    found = {s: record[f"{s}_bound"] for s in sides if f"{s}_bound" in record}
    yield from _table(
        ("set", "robust loss", *(f"{side} bound" for side in found)),
        (
            (name, f"{value:.6g}", *(_bound(bounds[name], s) for s, bounds in found.items()))
            for name, value in record["robust_loss"].items()
        ),
    )
    if not found:
        yield "For upper bounds, pass --loss-range LOW,HIGH or --clip LOW,HIGH."
    elif any(b["value"] is not None for bounds in found.values() for b in bounds.values()):
        yield _wrapped(
            f"With probability {1 - record['delta']:.12g}, all bounds hold for the population, "
            "if the examples are independent and took no part in making or choosing the model."
        )
        if "groups" in record:
            yield _wrapped(
                f"The bound on cvar:0 is on the worst of the {len(record['groups']):,} groups "
                "seen. The others allow for groups that the sample missed."
            )


def _bound(bound: Record, side: Side) -> str:
    if bound["value"] is None:
        return f"none: {bound['reason']}"
    return outwards(bound["value"], side) + (" (vacuous)" if bound["vacuous"] else "")


def _difference(record: Record, groups: list[Record] | None) -> Iterator[str]:
    names = f"{record['column']!r} less {record['less']!r}"
    if record["sets"] is None:
        yield f"{names} is not measured: {record['reason']}."
        return
    kinds = [kind for kind in next(iter(record["sets"].values())) if kind != "value"]
    seen = f" and the {len(groups):,} groups seen" if groups else ""
    yield f"{names}, on the same examples{seen}:"
    yield from _table(
        ("set", "difference", *(f"{kind} interval" for kind in kinds)),
        (
            (name, f"{found['value']:.6g}", *(_interval(found[kind]) for kind in kinds))
            for name, found in record["sets"].items()
        ),
    )
    level, exact = f"{1 - record['delta']:.12g}", "For exact ones, pass --loss-range LOW,HIGH."
    if "exact" in kinds:
        exact = f"Each exact one alone holds with probability {level}, at any size."
    yield _wrapped(
        f"A bootstrap interval aims at the level {level}, and is {NO_CERTIFICATE}. {exact}"
    )


def _interval(found: Record) -> str:
    if found["low"] is None:
        return f"none: {found['reason']}"
    return interval(found["low"], found["high"])


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 76)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """Plain columns: rich would fold or cut digits to fit a narrow terminal."""
    table = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        yield "  ".join(c.ljust(width) for c, width in zip(row, widths, strict=True)).rstrip()
