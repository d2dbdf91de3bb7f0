"""An audit's answer on Theorem 1: which step it matched, and the noise scale."""

import math
from collections.abc import Iterator

from drotheory.bounds.printing import outwards
from drotheory.files import audits
from drotheory.files.audits import Audit
from drotheory.simulate.noise_scale import NoiseScale

#: A difference from Theorem 1 that is put down to rounding, even in half precision.
_ROUNDING = 0.02
#: A miss by more half-widths is no chance. Smaller ones are, with heavy tails more than 5%.
_FAR = 3


def paragraph(audit: Audit) -> str:
    if not any(g["mean_squared_norm"] for g in audit["gradients"]):
        return "Theorem 1 has nothing to predict: every example's gradient is 0."
    step, last = audits.step(audit), audit["gradients"][-1]
    errors, misses = _differences(audit)
    if max(errors.values(), default=0) > _ROUNDING:
        verdict = "did not match"
    elif 2 * sum(miss > _FAR for miss in misses) > len(misses):
        verdict = "matched only in part" if errors else "did not match"
    else:
        verdict = "matched"
    text = [f"Theorem 1 {verdict}{_which(step)}.", *_evidence(errors, misses)]
    if verdict == "did not match":
        text.append(
            "Noise that a whole batch shares, a hook that is not linear, or low precision would "
            "do that."
        )
    if step["coupled"]:
        text.append(_real_step(step, last))
    if "noise_scale" in last:
        text.append(
            f"The noise scale{_apart(step) * step['coupled']}, the batch size at "
            f"which noise equals signal, is {NoiseScale.from_dict(last['noise_scale'])}."
        )
    return " ".join(text)


def _apart(step: audits.Step) -> str:
    return " with each example by itself" if step.get("shared") else " with running statistics"


def _which(step: audits.Step) -> str:
    if step["coupled"]:
        return f"{_apart(step)}, which is not the training step"
    name = "the training step" if step["training"] else "the step in evaluation mode"
    return f". This is {name}{', with its noise' * step['noisy']}"


def _differences(audit: Audit) -> tuple[dict[int, float], list[float]]:
    """By batch size, relative errors where only rounding is left. Elsewhere, half-widths."""
    errors: dict[int, float] = {}
    misses = []
    for g in audit["gradients"]:
        floor = 1e-6 * g["updates"][0]["predicted"]  # a stationary point's gradient is all rounding
        for u in audits.updates(g):
            k, predicted, sampled = u["k"], u["predicted"], u["sampled"]
            difference = abs(sampled["value"] - predicted)
            if k in (1, g["update_examples"]) and "predicted_within" not in u:
                error = difference / (max(predicted, floor) or math.ulp(0))
                errors[k] = max(error, errors.get(k, 0))
            else:
                half = math.hypot(sampled["high"] - sampled["value"], u.get("predicted_within", 0))
                misses.append(difference / (half + 1e-4 * predicted + floor or math.ulp(0)))
    return errors, misses


def _evidence(errors: dict[int, float], misses: list[float]) -> Iterator[str]:
    if errors:
        worst = max(errors.values())
        where = f"At batch size{'s' * (len(errors) > 1)} {' and '.join(map(str, errors))}"
        text = f"{where}, where nothing is left to chance, real gradients were"
        if worst > _ROUNDING:
            yield f"{text} up to {worst:.0%} from its prediction."
            return
        yield f"{text} within {outwards(max(100 * worst, 0.001), digits=1)}% of its prediction."
    if misses:
        inside = f"{sum(miss <= 1 for miss in misses)} of {len(misses)}"
        if errors:
            yield f"At the other sizes it lay in {inside} sampled 95% intervals."
        else:
            yield f"It agreed with real batches in {inside} comparisons at 95%."


def _real_step(step: audits.Step, gradients: audits.Gradients) -> str:
    cause = "noise that a batch shares" if step.get("shared") else "batch normalisation or the like"
    text = f"In training, {cause} couples the examples, so it does not apply"
    ratios = [
        f"{u['coupled']['value'] / u['predicted']:.3g} at k = {u['k']}"
        for u in audits.updates(gradients)
        if "coupled" in u and u["predicted"] > 0
    ]
    if not ratios:
        return f"{text}."
    return f"{text}: the real squared step over the predicted one was {', '.join(ratios)}."
