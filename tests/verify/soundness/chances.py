"""Random claims about E and Pr, for the provers alone. Plain enumeration judges them.

`python chances.py N` tries N of them.
"""

import importlib
import itertools
import math
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
from sums import filled

from drotheory.verify.provers.binders.attempt import ByFormula
from drotheory.verify.provers.binders.prover import Prover
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.work import Work

#: Each law, with the numbers that may be made of one of its outcomes.
LAWS = {
    "X": ["s", "s * s", "abs(s)", "(s - v.E(X))"],
    "v.law(X.atoms)": ["s", "s * s"],
    "v.iid(X, n)": ["s[0]", "s[0] * s[-1]", "s.mean()", "s.max()", "(s.mean() - v.E(X))", "s @ a"],
    "v.signs(n)": ["s @ a", "s.mean()", "(s * a).max()", "s[0] * s[-1]"],
    "v.subsets(n, k)": ["a[s].mean()", "a[s].sum()", "a[s[0]] * a[s[-1]]", "a[s].max()"],
}
MEANS = ["{}", "{}", "abs({})", "({}) ** 2", "({}) ** 2", "np.exp(t * {})", "{} * {}"]
EVENTS = ["{} >= t", "{} > t", "abs({}) >= t", "{} <= {}", "{} == 0"]
BOUNDS = [
    "{}", "{}", "{}", "{} / t", "{} / t**2", "{} / n", "{} * np.exp(-t * t)", "{} ** 2", "1 - {}",
    "np.exp({})", "0", "1", "a.mean()", "a @ a", "np.exp(-n * t**2 / 2)", "np.exp(-2 * n * t**2)",
    "np.exp(-2 * k * t**2)", "np.sqrt({} ** 2 / n)", "np.sqrt(2 * np.log(2 * n))",
]  # fmt: skip
BODY = "def body(X, n, k, a, t):\n    return v.le({left}, FACTOR * ({right}))\n"
HEAD = """\
import math
import numpy as np
from drotheory import verify as v
@v.claim(X=v.laws({lo}, 1), n=v.integers(1, math.inf), k=lambda n: v.integers(1, n),
         a=lambda n: v.vectors(n, {lo}, 1), t=v.reals(0.125, 2))
"""
WORK = 25_000


def source(rng):
    """Both sides draw on the same few numbers, so that many claims are true or nearly so."""
    law = rng.choice(list(LAWS))
    pool = rng.choices(LAWS[law], k=2)

    def number():
        other = rng.choice([law, law, law, "X"])
        name, forms = rng.choice([("E", MEANS), ("E", MEANS), ("Pr", EVENTS)])
        parts = pool if other == law else LAWS["X"]
        f = filled(rng.choice(forms), lambda: f"({rng.choice(parts)})")
        if name == "Pr" and rng.random() < 0.3:  # a deviation, as concentration is about
            f = "{0} - v.E({1}, lambda s: {0}) >= t".format(rng.choice(parts), other)
        return f"v.{name}({other}, lambda s: {f})"

    return BODY.format(left=number(), right=filled(rng.choice(BOUNDS), number))


def law(atoms, masses=None):
    masses = [1 / len(atoms)] * len(atoms) if masses is None else masses
    return SimpleNamespace(atoms=np.array(atoms), masses=np.array(masses))


def iid(X, n):
    masses = map(math.prod, itertools.product(X.masses, repeat=n))
    return law([*itertools.product(X.atoms, repeat=n)], [*masses])


def mean(X, f=float):
    return sum(p * f(x) for x, p in zip(X.atoms, X.masses, strict=True))


#: The language once more, with nothing of the package in it.
PLAIN = SimpleNamespace(
    law=law,
    iid=iid,
    signs=lambda n: iid(law([-1, 1]), n),
    subsets=lambda m, k: law([*itertools.permutations(range(m), k)]),
    E=mean,
    Pr=mean,
    le=lambda left, right: (left, right),
)


def least_factor(text, lo, rng):
    """Below it the claim is false. None if no factor of a fair size will do.

    The numbers are binary fractions and the sizes powers of 2, so that floats decide the events.
    """
    exec(text, names := {"v": PLAIN, "np": np, "FACTOR": 1})
    values, least = [x for x in (-1, -0.5, 0, 0.25, 1) if x >= lo], 0
    for _ in range(100):
        masses = rng.choice([[1], [0.5, 0.5], [0.125, 0.875], [0, 1], [0.25, 0.25, 0.5]])
        X, n = law(rng.choices(values, k=len(masses)), masses), rng.choice([1, 2, 2, 4])
        a, k = np.array(rng.choices(values, k=n), float), rng.choice([1, max(n // 2, 1), n])
        left, right = names["body"](X, n, k, a, rng.choice([0.125, 0.25, 0.5, 1, 2]))
        if right < -1e-9 or left > 2 * right + 1e-9:
            return None
        least = max(least, left / right) if right > 1e-6 else least
    return least if least > 0.5 else None


def is_proved(claim):
    z3 = ByZ3(work := Work(WORK, math.inf))
    try:
        return bool(ByFormula(claim, lambda _: None).prove(work, z3))
    finally:
        z3.close()


def run(seed, folder):
    """A claim that enumeration supports, and then the same with a factor a little too small."""
    rng, least = random.Random(seed), None
    while least is None:
        text, lo = source(rng), rng.choice([-1, 0])
        least = least_factor(text, lo, rng)
    for name, factor in (("true", math.ceil(least - 1e-9)), ("false", round(0.98 * least, 3))):
        body = text.replace("FACTOR", str(factor))
        (folder / f"chances_{name}_{seed}.py").write_text(HEAD.format(lo=lo) + body)
        importlib.invalidate_caches()
        claim = importlib.import_module(f"chances_{name}_{seed}").body
        if name == "true":
            yield "proved" if is_proved(claim) else "neither"
        else:  # the prover would drop false goals on its own trials, and never try its rules
            with patch.object(Prover, "is_false", return_value=False):
                yield f"wrong: {body}" if is_proved(claim) else "false, and not proved"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        tally = Counter(x for i in range(int(sys.argv[1])) for x in run(i, Path(folder)))
        for outcome, count in tally.items():
            print(count, outcome)
