"""An audit as tables of text, for the terminal and the page alike.

The record has every checkpoint; most of this is the last.
"""

from collections.abc import Iterator

from drotheory.bounds.printing import outwards
from drotheory.files import audits
from drotheory.files.audits import Audit
from drotheory.report.table import Table
from drotheory.simulate.noise_scale import NoiseScale

_SHARES = (
    "This audit is of format 1, where P(k) and the L₂ ball mean other things on training and test "
    "data. Only test − train is taken at one size.",
    "Each set weighs the same shares of the training data as of the test data.",
)
_MEASURED_GAP = (
    "The measured gap is the slack that a bound needs if the test data is the population."
)


def _at_last(audit: Audit) -> str:
    return " at the last checkpoint" * (len(audit["epochs"]) > 1)


def _value(bound: audits.Bound) -> str:
    return outwards(bound["value"], digits=3) + "*" * bound["vacuous"]


def _terms(bound: audits.Bound) -> str:
    terms = bound["terms"].items()
    return " + ".join(f"{name.replace('_', ' ')} {outwards(x, digits=3)}" for name, x in terms)


def _interval(x: audits.Interval) -> str:
    low, high = outwards(x["low"], "lower", 4), outwards(x["high"], "upper", 4)
    return f"{x['value']:.4g} ({low} to {high})"


def _repeats(audit: Audit) -> Iterator[str]:
    run = audit["run"]
    if not audits.leak(audit) and (run.get("shared_examples") or run.get("repeated_examples")):
        yield (
            f"Of the test examples, {run['shared_examples']:,} equal a training example and "
            f"{run['repeated_examples']:,} an earlier test example. New draws could do that: "
            f"{run['repeated_in_training']:,} training examples equal an earlier one."
        )


def _theorem_1(audit: Audit) -> Iterator[Table]:
    last, is_coupled = audit["gradients"][-1], audits.step(audit)["coupled"]
    yield Table(
        f"Theorem 1's two quantities, on {last['examples']:,} training examples",
        (audits.axis(audit), "tr(GᵀG)/m", "‖∇R‖²", "ratio", "noise scale (95% interval)"),
        [
            (
                str(epoch),
                f"{g['mean_squared_norm']:.4g}",
                f"{g['squared_norm_of_mean']:.4g}",
                "" if g["ratio"] is None else f"{g['ratio']:.4g}",
                NoiseScale.from_dict(g["noise_scale"]).brief() if "noise_scale" in g else "",
            )
            for epoch, g in zip(audit["epochs"], audit["gradients"], strict=True)
        ],
    )
    yield Table(
        f"Squared updates{_at_last(audit)}, on {last['update_examples']:,} of them",
        ("batch size", "predicted", "sampled (95% interval)", "batches")
        + ("with coupled examples",) * is_coupled,
        [
            (str(u["k"]), f"{u['predicted']:.4g}", _interval(u["sampled"]), str(u["batches"]))
            + (_interval(u["coupled"]) if "coupled" in u else "",) * is_coupled
            for u in audits.updates(last)
        ],
    )


def _losses(audit: Audit) -> Table:
    sets = audit["sets"].values()
    return Table(
        f"Robust losses, for {audit['loss']}{_at_last(audit)}",
        ("set", "train", "test", "test − train", "measured gap"),
        [
            (
                s["label"],
                *(
                    f"{x[-1]:.4f}"
                    for x in (s["loss"]["train"], s["loss"]["test"], s["train_test_gap"])
                ),
                f"{s['resampling_gap']:.4f}",
            )
            for s in sets
        ],
        [_SHARES[audit["format"] > 1], _MEASURED_GAP, *_repeats(audit)],
    )


def _bounds(audit: Audit) -> Iterator[Table]:
    if audits.leak(audit):
        yield Table("Bounds on the population's robust loss", (), [], [audits.WITHHELD])
        return
    sets = audit["sets"].values()
    yield Table(
        f"Bounds on the population's robust loss, each with probability "
        f"{audits.confidence(audit)} (* is vacuous)",
        ("set", *audits.BOUNDS.values()),
        [
            (
                s["label"],
                *(
                    _value(s["bounds"][k][-1]) if k in s["bounds"] else "none"
                    for k in audits.BOUNDS
                ),
            )
            for s in sets
        ],
        [
            "The last two are from the paper. Theorem 3 bounds the mean robust loss of a fresh "
            "sample, which can be smaller. Its complexity is sampled, or else bounded by "
            "Theorem 4.",
            *filter(None, (s["note"] for s in sets)),
        ],
    )
    entry = audits.featured(audit)
    named = {audits.BOUNDS[key]: along[-1] for key, along in entry["bounds"].items()}
    yield Table(
        f"By term, for {entry['label']}, whose complexity is {_interval(entry['complexity'])}",
        ("bound", "value", "terms"),
        [
            (name, _value(b), _terms(b))
            for name, b in (named | {"Theorem 4": entry["theorem_4"]}).items()
        ],
    )


def _estimates(audit: Audit) -> Iterator[Table]:
    scaled = [] if audit.get("loss_range", [0, 1]) == [0, 1] else ["The loss is scaled to [0, 1]."]
    rows = [
        (
            str(fit["examples"]),
            outwards(fit["network"]["value"], "lower", 3),
            _interval(fit["checkpoints"]),
        )
        for fit in audit["signs"]
    ]
    if rows:
        yield Table(
            "Rademacher complexity, by fitting random signs on held-out examples",
            ("examples", "the network: a lower estimate", "its checkpoints"),
            rows,
            scaled,
        )
    for key, found in audit["estimates"].items():
        rows = [(form, _value(b), _terms(b)) for form, b in found["bounds"].items()]
        rows += [] if found["measured"] is None else [("measured", f"{found['measured']:.3g}", "")]
        constants = ", ".join(f"{name} = {x:.3g}" for name, x in found["constants"].items())
        yield Table(
            f"{key.replace('_', ' ').title()} at estimated constants, which is no guarantee",
            ("form", "estimate", "terms"),
            rows,
            [
                f"It bounds {found['quantity']}. Estimates: {constants}. {found['note'] or ''}",
                *scaled,
            ],
            found["unchecked"],
        )


def heading(audit: Audit) -> str:
    title, last = audits.title(audit), audit["epochs"][-1]
    if audits.axis(audit) == "epoch":
        return f"{title}: epoch {last} of {audit['run']['epochs_planned']}"
    return f"{title}: {audits.axis(audit)} {last}" if len(audit["epochs"]) > 1 else title


def tables(audit: Audit) -> list[Table]:
    return [*_theorem_1(audit), _losses(audit), *_bounds(audit), *_estimates(audit)]
