"""A sweep's summary as tables of text, for the terminal, LaTeX and the page alike."""

from collections import Counter
from collections.abc import Iterator

from drotheory.files.sweeps import MEASURES, Comparison, Difference, Measure, Summary, scale
from drotheory.report.table import Table

READING = (
    "Each difference is the method minus its baseline after the last epoch: the mean over seeds, "
    "with a 95% t interval. The intervals are not corrected for their number, and they cover the "
    "choice of seed, not of test set."
)


def _count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def heading(summary: Summary) -> str:
    counts = Counter(run.status for run in summary.runs)
    epochs = max((run.epochs for run in summary.runs), default=0)
    states = ", ".join(f"{n:,} {status}" for status, n in sorted(counts.items()))
    return f"{_count(len(summary.runs), 'run')} of {_count(epochs, 'epoch')}: {states}"


def premise(summary: Summary) -> str:
    devices = sorted({device for run in summary.runs for device in run.devices})
    return READING + (f" Trained on {', '.join(devices)}." if devices else "")


def _number(key: Measure, x: float, sign: str = "") -> str:
    if key == "test_accuracy":
        return f"{x * scale(key):{sign}.2f}"
    return f"{x:{sign}.{3 if sign else 4}g}"


def _interval(key: Measure, d: Difference) -> str:
    if d.low is None or d.high is None:
        return "none"
    return f"{_number(key, d.low, '+')} to {_number(key, d.high, '+')}"


def _verdict(key: Measure, d: Difference) -> str:
    if d.verdict == "runs failed":
        return d.verdict
    if d.verdict != "too few seeds":
        return "better" if (d.verdict == "higher") == (key == "test_accuracy") else "worse"
    if d.low is None:
        return "cannot tell"
    return f"cannot tell ({f'{d.seeds_needed:,}' if d.seeds_needed else 'over 10,000'})"


def _rows(c: Comparison) -> Iterator[tuple[str, ...]]:
    for key, d in c.measures.items():
        means = (_number(key, d.method_mean), _number(key, d.baseline_mean))
        yield (
            MEASURES[key],
            *means,
            _number(key, d.mean, "+"),
            _interval(key, d),
            _verdict(key, d),
        )
        if printed := c.printed(key):
            gain = _number(key, printed[0] - printed[1], "+")
            yield ("same, Table 1", *(_number(key, x) for x in printed), gain, "", "")


def _doubts(c: Comparison) -> Iterator[str]:
    unsure = [d for d in c.measures.values() if d.verdict == "too few seeds"]
    if not c.seeds:
        yield "No pair is complete, so there is nothing to compare."
    elif any(d.verdict == "runs failed" for d in c.measures.values()):
        yield "A run failed, and the pairs that are left could flatter its method: no verdict."
    elif len(c.seeds) == 1:
        yield "One seed is too few to tell. An interval needs 2, and 5 are a fair start."
    elif any(d.low is not None for d in unsure):
        yield (
            f"{len(c.seeds)} seeds are too few to tell where the interval holds 0. In brackets: "
            "about how many would, if the difference and its spread are as seen."
        )
    if len(c.seeds) > 1 and any(d.low is None for d in unsure):
        yield "Where every seed gave the same difference, they are too few to show its spread."
    if c.left_out:
        yield f"Seeds left out, for a failed or unfinished run: {', '.join(map(str, c.left_out))}."


def _remark(c: Comparison) -> Iterator[str]:
    """The paper says that G2 usually gives a lower test loss."""
    if "G2" in c.generators and (d := c.measures.get("test_loss")):
        is_method = c.generators[0] == "G2"
        if d.verdict == "too few seeds":
            finding = "the seeds are too few to tell"
        elif d.verdict == "runs failed":
            finding = "failed runs leave that open"
        else:
            finding = "it does" if (d.verdict == "lower") == is_method else "it gives a higher one"
        other = "SGD" if is_method else "G1"
        yield f"The paper remarks that G2 gives a lower test loss. Against {other}, {finding}."


def _comparison(summary: Summary, c: Comparison) -> Table:
    notes = [*_doubts(c), *_remark(c)]
    if c.paper and c.paper.departures:
        notes.append(f"This is not the paper's experiment: {'; '.join(c.paper.departures)}.")
    factors = {(r.data, r.method): r.rate_factor for r in summary.runs}
    if factor := factors.get((c.data, c.baseline)) or factors.get((c.data, c.method)):
        notes.append(
            f"Matched SGD has its learning rate multiplied by {factor:.4g}, and its weight decay "
            "divided by the same."
        )
    return Table(
        f"{c.model} on {c.data}: {c.method} against {c.baseline}, {_count(len(c.seeds), 'pair')}",
        ("measure", "method", "baseline", "difference", "95% interval", "verdict"),
        list(_rows(c)),
        notes,
    )


def tables(summary: Summary) -> list[Table]:
    found = [_comparison(summary, c) for c in summary.comparisons]
    if missing := [run for run in summary.runs if run.status != "finished"]:
        found.append(
            Table(
                "Runs that do not count",
                ("run", "status", "epochs done"),
                [(run.folder, run.status, f"{run.epochs_done} of {run.epochs}") for run in missing],
                [f"{run.folder}: {run.error}" for run in missing if run.error],
            )
        )
    return found
