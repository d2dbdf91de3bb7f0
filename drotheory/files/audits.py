"""The JSON record of an audit. It holds all that the table and the figures show."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Literal, NotRequired, TypeAlias, cast

from pydantic import TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from drotheory.files import records

#: Format 1 lacks the fields that are not required, and has each training robust loss over a set of
#: the training data's own size. Format 2 counts the test examples that repeat, without a verdict.
FORMAT = 3

#: Why the test examples are not taken for new draws. Too many are in the training data, as they
#: are or altered, too many repeat each other, or the record is too old to judge those that do.
Leak: TypeAlias = Literal["shared", "altered", "repeated", "unjudged"]
WITHHELD = "Withheld: the test examples cannot be taken for new draws."

#: The bounds on a robust loss, by their keys in the record, each with its name for people.
BOUNDS = {
    "held_out": "certificate",
    "finite_class": "finite class",
    "any_class": "any class",
    "theorem_3": "Theorem 3",
    "theorem_3_by_4": "Theorems 3 and 4",
}


class Subject(TypedDict):
    """The run or the model. Its text is the user's, and "data" and "method" may be empty."""

    name: str
    data: str
    model: str
    method: str
    batch_size: int
    parameters: int
    train_size: int
    test_size: int
    epochs_done: int
    epochs_planned: int
    checkpoints_planned: int
    #: Test examples that equal a training example.
    shared_examples: NotRequired[int]
    #: How many are taken for altered copies of training examples, if that is the leak.
    altered_examples: NotRequired[int]
    #: How many test examples equal an earlier one.
    repeated_examples: NotRequired[int]
    #: How many training examples equal an earlier one.
    repeated_in_training: NotRequired[int]
    leak: NotRequired[Leak | None]
    #: What the numbers in "epochs" count, if not epochs.
    axis: NotRequired[str]


class Interval(TypedDict):
    value: float
    low: float
    high: float


class Bound(TypedDict):
    value: float
    terms: dict[str, float]
    trivial: float
    vacuous: bool


class Update(TypedDict):
    """E‖Gp‖² at batch size k."""

    k: int
    predicted: float
    sampled: Interval
    batches: int
    #: For a noisy step, half the width of the prediction's own 95% interval.
    predicted_within: NotRequired[float]
    #: The real step, if that couples the examples. The others then take each by itself.
    coupled: NotRequired[Interval]


class Step(TypedDict):
    """The step that was measured: its mode, and whether it has noise or couples the examples."""

    training: bool
    noisy: bool
    coupled: bool
    #: Whether they are coupled by noise that a batch shares.
    shared: NotRequired[bool]


class Gradients(TypedDict):
    """Theorem 1 at one checkpoint. The ratio and the updates have a subsample each."""

    examples: int
    mean_squared_norm: float
    squared_norm_of_mean: float
    ratio: float | None
    #: "value", "low", "high" and "confidence". None is infinity.
    noise_scale: NotRequired[dict[str, float | None]]
    step: NotRequired[Step]
    update_examples: int
    updates: list[Update]
    full_batch: NotRequired[Update]


class Losses(TypedDict):
    """A robust loss at each checkpoint."""

    train: list[float]
    test: list[float]


class Set(TypedDict):
    """All about one weight set. Lists run over the checkpoints."""

    label: str
    loss: Losses
    #: The model's own loss: the first for a run, and the second for a user's model.
    cross_entropy: NotRequired[Losses]
    unclipped: NotRequired[Losses]
    resampling_gap: float
    train_test_gap: list[float]
    complexity: Interval
    theorem_4: Bound
    #: Empty after a leak.
    bounds: dict[str, list[Bound]]
    note: str | None


class SignFit(TypedDict):
    """Plain complexities on the same examples: the network's from below, and the checkpoints'."""

    examples: int
    network: Interval
    checkpoints: Interval


class Estimated(TypedDict):
    """A theorem at estimated constants, which is no guarantee."""

    quantity: str
    measured: float | None
    constants: dict[str, float]
    bounds: dict[str, Bound]
    unchecked: list[str]
    note: str | None


class Audit(TypedDict):
    format: int
    run: Subject
    options: dict[str, float]
    loss: str
    loss_range: NotRequired[list[float]]
    epochs: list[int]
    gradients: list[Gradients]
    sets: dict[str, Set]
    signs: list[SignFit]
    estimates: dict[str, Estimated]


def title(audit: Audit) -> str:
    run = audit["run"]
    return f"{run['model']} on {run['data']}, {run['method']}" if run["data"] else run["model"]


def axis(audit: Audit) -> str:
    return audit["run"].get("axis", "epoch")


def updates(gradients: Gradients) -> list[Update]:
    """At every batch size."""
    return gradients["updates"] + ([gradients["full_batch"]] if "full_batch" in gradients else [])


def step(audit: Audit) -> Step:
    """At the last checkpoint. Before format 3 it was always in evaluation mode."""
    return audit["gradients"][-1].get("step", Step(training=False, noisy=False, coupled=False))


def featured(audit: Audit) -> Set:
    """The set that is shown term by term: WSGD's, unless negative weights leave it few bounds."""
    sets = audit["sets"]
    return sets["cvar" if sets["wsgd"]["note"] else "wsgd"]


def confidence(audit: Audit) -> str:
    """1 − δ, with no rounding."""
    return str(1 - Decimal(repr(audit["options"]["delta"])))


def leak(audit: Audit) -> Leak | None:
    run = audit["run"]
    has_matches = run.get("shared_examples") or run.get("repeated_examples")
    return run.get("leak", "unjudged" if has_matches else None)


def without_void_bounds(audit: Audit) -> Audit:
    """After a leak, no bound that rests on the test data is kept. Theorem 5's c is one."""
    if leak(audit):
        for entry in audit["sets"].values():
            entry["bounds"] = {}
        audit["estimates"].pop("theorem_5", None)
    return audit


def dumps(audit: Audit) -> str:
    return json.dumps(audit, indent=1, allow_nan=False)


def read(path: str | Path) -> Audit:
    """A record. Raises ValueError, naming the file, if it is not one."""
    record = records.load(path)
    if isinstance(record, dict) and record.get("format", FORMAT) not in range(1, FORMAT + 1):
        raise ValueError(
            f"{path} has format {record['format']!r}, and this drotheory reads up to {FORMAT}: "
            "upgrade it"
        )
    try:
        TypeAdapter(Audit).validate_python(record, strict=True)
    except ValidationError as error:
        raise ValueError(
            f"{path} is not an audit, as {records.place(error)} is missing or of the wrong type: "
            "`drotheory audit` writes one"
        ) from error
    return without_void_bounds(cast(Audit, record))
