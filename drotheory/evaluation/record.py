"""The record that `drotheory evaluate` prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from drotheory import bounds
from drotheory.arrays import Array
from drotheory.bounds.comparison import NO_CERTIFICATE
from drotheory.bounds.result import NoBound, Side
from drotheory.bounds.rules import Method
from drotheory.files.losses import Losses
from drotheory.weights import CVaR, Risk, TopK, WeightSet, robust_loss, worst_case_weights

FORMAT = 1

Record = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """What is asked of columns of losses."""

    columns: Sequence[Losses]
    #: For each column, the sets by name.
    sets: Sequence[Mapping[str, WeightSet | Risk]]
    loss_range: tuple[float, float] | None
    delta: float
    method: Method
    sides: Sequence[Side]
    top: int

    @property
    def events(self) -> int:
        """How many ways δ is shared, so that all the bounds hold together."""
        levels = sum(isinstance(P, CVaR | TopK) for P in self.sets[0].values())
        per_side = max(levels, 1) if self.method == "betting" else 1
        return len(self.columns) * len(self.sides) * per_side


def measure(request: Request) -> Record:
    records = [_column(*each, request) for each in zip(request.columns, request.sets, strict=True)]
    if len(records) == 1:
        return {"format": FORMAT} | records[0]
    differences = [_difference(other, request) for other in request.columns[1:]]
    return {"format": FORMAT, "columns": records, "differences": differences}


def about_examples(losses: Losses) -> dict[str, Any]:
    return {"sample_weight": losses.weights, "groups": losses.groups}


def on_same_rows(*columns: Losses) -> bool:
    return len({(len(x.values), x.first_row, *x.gaps) for x in columns}) == 1


def _column(losses: Losses, sets: Mapping[str, WeightSet | Risk], request: Request) -> Record:
    x, about = losses.values, about_examples(losses)
    counted = x if losses.weights is None else x[losses.weights > 0]
    record: Record = {
        "m": len(x),
        "column": losses.column,
        "notes": list(losses.notes),
        "mean": float(robust_loss(x, CVaR(1), sample_weight=losses.weights)),
        "min": float(counted.min()),
        "max": float(counted.max()),
        "robust_loss": {name: float(robust_loss(x, P, **about)) for name, P in sets.items()},
        "heaviest": _heaviest(losses, sets, request.top),
    }
    if losses.groups is not None:
        record["groups"] = _groups(losses, sets)
    if request.loss_range:
        record["loss_range"] = list(request.loss_range)
        record |= {"delta": request.delta, "method": request.method}
        for side in request.sides:
            record[f"{side}_bound"] = {n: _bound(losses, P, side, request) for n, P in sets.items()}
    return record


def _heaviest(losses: Losses, sets: Mapping[str, WeightSet | Risk], count: int) -> list[Record]:
    if not count:
        return []
    x, about = losses.values, about_examples(losses)
    if losses.weights is None and losses.groups is None:
        places = _largest(x, count)  # by symmetry, these are the heaviest in every set
    else:
        first = worst_case_weights(x, next(iter(sets.values())), **about)
        places = np.lexsort((-x, -first))[:count]
    weights = {n: worst_case_weights(x, P, **about)[places].tolist() for n, P in sets.items()}
    return [
        {
            "row": losses.row(i),
            "index": i,
            "loss": float(x[i]),
            "weight": {name: weights[name][rank] for name in sets},
        }
        for rank, i in enumerate(places.tolist())
    ]


def _largest(x: Array, count: int) -> Array:
    """The places of the largest losses, downwards, and the earliest among equals."""
    cut = np.partition(x, -(count := min(count, len(x))))[-count]
    places = np.append(np.flatnonzero(x > cut), np.flatnonzero(x == cut)[:count])[:count]
    return places[np.argsort(-x[places], kind="stable")]


def _groups(losses: Losses, sets: Mapping[str, WeightSet | Risk]) -> list[Record]:
    """Each group that has any base weight, from the worst mean loss down."""
    x, about = losses.values, about_examples(losses)
    base = worst_case_weights(x, CVaR(1), sample_weight=losses.weights)

    def totals(values: Array | None) -> Array:
        return np.bincount(about["groups"], values)

    sizes, shares = totals(None), totals(base)
    means = totals(base * x) / np.where(shares > 0, shares, 1)
    weights = {name: totals(worst_case_weights(x, P, **about)) for name, P in sets.items()}
    return [
        {
            "label": losses.labels[g],
            "size": int(sizes[g]),
            "share": float(shares[g]),
            "mean": float(means[g]),
            "weight": {name: float(weights[name][g]) for name in sets},
        }
        for g in np.argsort(-means, kind="stable")
        if shares[g] > 0
    ]


def _bound(losses: Losses, P: WeightSet | Risk, side: Side, request: Request) -> Record:
    assert request.loss_range
    try:
        bound = bounds.held_out(
            losses.values,
            P,
            loss_range=request.loss_range,
            delta=request.delta,
            hypotheses=request.events,
            method=request.method,
            side=side,
            **about_examples(losses),
        )
    except NoBound as refusal:
        return {"value": None, "reason": refusal.reason}
    return {"value": bound.value, "terms": dict(bound.terms), "vacuous": bound.vacuous}


def _difference(other: Losses, request: Request) -> Record:
    """A later column's robust losses less the first's."""
    first = request.columns[0]
    record: Record = {"column": other.column, "less": first.column, "delta": request.delta}
    if not on_same_rows(first, other):
        return record | {"sets": None, "reason": "they are filled on different rows"}

    def interval(P: WeightSet | Risk, loss_range: tuple[float, float] | None) -> Record:
        options: Record = {"loss_range": loss_range, "delta": request.delta} | about_examples(first)
        try:
            found = bounds.compare(other.values, first.values, P, **options)
        except NoBound as refusal:
            return {"low": None, "high": None, "reason": refusal.reason}
        if found.reason:
            return {"value": found.value, "low": None, "high": None, "reason": found.reason}
        note = {} if found.exact else {"note": NO_CERTIFICATE}
        return {"value": found.value, "low": found.low, "high": found.high} | note

    def intervals(P: WeightSet | Risk) -> Record:
        found = {"bootstrap": interval(P, None)}
        if request.loss_range:
            found["exact"] = interval(P, request.loss_range)
        values = [each.pop("value", None) for each in found.values()]
        return {"value": values[0]} | found

    return record | {"sets": {name: intervals(P) for name, P in request.sets[0].items()}}
