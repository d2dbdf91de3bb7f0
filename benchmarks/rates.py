"""Worst-case rates beside PEPit, which computes each as a float. Prints Markdown.

`benchmarks/run rates.py` times both. With `--corollary` it finds Corollary 1's best constant.
"""

import argparse
import importlib
import math
import sys
import time
from functools import partial
from pathlib import Path

from timing import race

from drotheory import verify as v
from drotheory.claims.hou.every_loss import TWO_LOSSES, expected_gap

sys.path.append(str(Path(__file__).parents[1] / "checks"))
from examples import rates

CONVEX, STRONG = "unconstrained_convex_minimization", {"L": 1, "mu": 0.1}
#: Our claim and its variables' values; then the folder, name and arguments of PEPit's example.
CASES = [
    *(
        (rates.gradient_descent, {"N": N, "step": 1}, CONVEX, "", {"L": 1, "gamma": 1, "n": N})
        for N in (1, 10, 20)
    ),
    (
        rates.contraction,
        {"N": 3, "step": 1},
        "tutorials",
        "gradient_descent_contraction",
        STRONG | {"gamma": 1, "n": 3},
    ),
    (rates.subgradient_method, {"N": 8}, CONVEX, "", {"M": 1, "n": 8, "gamma": 1 / 3}),
    (
        rates.accelerated_gradient,
        {"N": 10},
        CONVEX,
        "accelerated_gradient_convex_simplified",
        {"mu": 0, "L": 1, "n": 10},
    ),
    (rates.triple_momentum, {"N": 4}, CONVEX, "", {"mu": 0.25, "L": 1, "n": 4}),
    (
        rates.nonconvex_descent,
        {"N": 10},
        "nonconvex_optimization",
        "gradient_descent",
        {"L": 1, "gamma": 1, "n": 10},
    ),
    (rates.proximal_point, {}, CONVEX, "", {"gamma": 3, "n": 2}),
    (
        rates.inexact_gradient,
        {},
        CONVEX,
        "inexact_gradient_descent",
        STRONG | {"epsilon": 0.1, "n": 1},
    ),
    (rates.exact_line_search, {}, CONVEX, "gradient_exact_line_search", STRONG | {"n": 1}),
    (
        rates.interpolating_sgd,
        {"step": 1.9},
        "stochastic_and_randomized_convex_minimization",
        "sgd_overparametrized",
        STRONG | {"gamma": 1.9, "n": 2},
    ),
    (rates.robust_momentum, {"share": 0.625}, CONVEX, "", {"mu": 0.25, "L": 1, "lam": 0.5}),
]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def beside_pepit(repeats):
    row("rate", "true", "1% too good", "PEPit", "its relative error")
    row(*["---"] * 5)
    for claim, values, folder, name, arguments in CASES:
        name = name or claim.id
        example = getattr(importlib.import_module(f"PEPit.examples.{folder}.{name}"), f"wc_{name}")
        true = claim.varied(**{key: v.choices(x) for key, x in values.items()})
        work = {
            "true": partial(v.check, true),
            "false": partial(v.check, rates.too_good(true)),
            "peer": partial(example, **arguments, solver="CLARABEL", verbose=-1),
        }
        times, found = race(work, repeats, time.process_time)
        row(
            ", ".join([f"`{claim.id}`", *(f"N = {x}" for key, x in values.items() if key == "N")]),
            *(f"{found[key].verdict}, {times[key]:.2f} s" for key in ("true", "false")),
            f"{times['peer']:.2f} s",
            f"{found['peer'][0] / found['peer'][1] - 1:+.0e}",
        )


def corollary(B, r, T):
    @v.claim(gap=v.reals(0, 1), **TWO_LOSSES)
    def bounded(gap, f, g, theta, u):
        return v.le(expected_gap(f, g, theta, u, B, r, T), gap)

    best = v.best_constant(bounded, "gap", seconds=600)
    constant = best.value * T / (1 + math.log(T))
    row(B, r, T, best.value, best.verdict, f"{constant:.3f}", f"{17 / constant:.0f} ×")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--corollary", action="store_true")
    options = parser.parse_args()
    if not options.corollary:
        beside_pepit(options.repeats)
        return
    row("B", "r", "T", "worst gap", "verdict", "best constant", "17 is too large by")
    row(*["---"] * 7)
    for B, r, T in [(1, 0.5, 2), *((2, r, T) for T in (2, 3) for r in (0, 0.5, 1))]:
        corollary(B, r, T)


if __name__ == "__main__":
    main()
