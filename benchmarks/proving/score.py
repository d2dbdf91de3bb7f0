"""Check each true statement and near miss of some modules in this folder, and print Markdown."""

import argparse
import importlib
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from pairs import pairs_in

from drotheory import verify as v
from drotheory.verify.guards import blaming
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.estimation.strategy import Estimation, dimensions
from drotheory.verify.provers.strategy import Strategy

#: Proofs are scored by processor time. The limit on the clock is longer, for a busy machine.
PATIENCE = 6


def run(task, seed, seconds):
    """The result, without its proof, and the processor time."""
    module, name, label = task
    claim = getattr(getattr(importlib.import_module(module), name), label)
    start = time.process_time()
    result = v.check(claim, seed, PATIENCE * seconds)
    return result, time.process_time() - start


def is_proved_unsearched(task, seconds):
    """In a check the search refutes a near miss first, and so would hide a false proof of it."""
    module, name, label = task
    claim = getattr(getattr(importlib.import_module(module), name), label)
    deadline = time.monotonic() + PATIENCE * seconds
    certifier = Certifier(claim, claim.space(), deadline)
    with blaming(claim):
        if (sizes := dimensions(claim)) is not None:
            return Estimation(certifier, sizes, 1).decide().proof is not None
        return Strategy(certifier, claim.budget, deadline).prove().proof is not None


def to_the_provers_alone(tasks, options):
    misses = [task for task in tasks if task[2] == "false"]
    with ProcessPoolExecutor(options.jobs) as pool:
        answers = pool.map(partial(is_proved_unsearched, seconds=options.seconds), misses)
        proved = [name for (_, name, _), answer in zip(misses, answers, strict=True) if answer]
    print(f"The provers alone proved {len(proved)} of {len(misses)} near misses.", *proved)
    return bool(proved)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |")


def show(groups, results, limit):
    row("", "statements", "proved", "median seconds", "near misses refuted", "near misses proved")
    row("---", *["--:"] * 5)
    for (module, title), names in groups.items():
        true, false = ([results[module, name, x] for name in names] for x in ("true", "false"))
        proofs = [seconds for result, seconds in true if result.verdict == "proved"]
        proofs = [seconds for seconds in proofs if seconds <= limit]
        median = f"{statistics.median(proofs):.1f}" if proofs else ""
        verdicts = [result.verdict for result, _ in false]
        counts = verdicts.count("refuted"), verdicts.count("proved")
        row(f"{module}, {title}", len(names), len(proofs), median, *counts)
    print()
    for (_, name, label), (result, seconds) in results.items():
        if result.verdict != {"true": "proved", "false": "refuted"}[label] or seconds > limit:
            why = result.unproved or result.evidence
            print(f"- {name} ({label}): {result.verdict} in {seconds:.1f} s; {why}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", help="modules of statements, such as olympiad")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run only these statements")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=10, help="processor time for a proof")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument(
        "--provers-alone", action="store_true", help="give only the near misses, with no search"
    )
    options = parser.parse_args()
    groups = {}
    for module in options.modules:
        for pair in pairs_in(importlib.import_module(module)):
            if not options.only or pair.name in options.only:
                title = "fresh" if pair.is_fresh else "tuned on"
                groups.setdefault((module, title), []).append(pair.name)
    tasks = [
        (module, name, label)
        for (module, _), names in groups.items()
        for name in names
        for label in ("true", "false")
    ]
    if not tasks:
        parser.error("no statement has such a name")
    if options.provers_alone:
        return to_the_provers_alone(tasks, options)
    with ProcessPoolExecutor(options.jobs) as pool:
        outcomes = pool.map(partial(run, seed=options.seed, seconds=options.seconds), tasks)
        results = dict(zip(tasks, outcomes, strict=True))
    show(groups, results, options.seconds)
    return any(r.verdict == "proved" for (*_, x), (r, _) in results.items() if x == "false")


if __name__ == "__main__":
    raise SystemExit(main())
