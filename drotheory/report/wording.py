"""A verdict's numbers in words, for the terminal and the page alike."""

from typing import Any

from drotheory.files.verdicts import Entry
from drotheory.verify.language.notation import failure, parsed


def tightness(entry: Entry) -> str:
    if entry.get("tightness") is None:
        return ""
    if entry["tightest"]["sign"] == "==":
        return "="
    return "tight" if entry["tightness"] > 1 - 1e-6 else f"{min(entry['tightness'], 0.999):.3g}"


def sampled(case: dict[str, Any]) -> str:
    sides = (case["right"], case["left"], *case["interval"])
    stated, seen, low, high = (float(parsed(x)) for x in sides)
    return (
        f"stated {stated:.4g}, sampled {seen:.4g} "
        f"({low:.4g} to {high:.4g}, n = {case['samples']:,})"
    )


def sides(case: dict[str, Any]) -> str:
    """The two sides at a case that breaks its claim."""
    if case.get("interval"):
        return sampled(case)
    return failure(case["left"], case["sign"], case["right"], is_step="is_step" in case)
