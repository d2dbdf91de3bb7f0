"""Random claims about vectors and matrices of any size, for the provers alone. Python judges them.

`python sums.py N` tries N of them.
"""

import importlib
import itertools
import math
import random
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import numpy as np

from drotheory.verify.provers.binders.attempt import ByFormula
from drotheory.verify.provers.binders.prover import Prover
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.work import Work

VECTORS = [
    "abs({})", "-{}", "{} ** 2", "({} + {})", "({} * {})", "np.maximum({}, 0)", "np.exp({})",
    "np.sqrt(abs({}))", "np.log(1 + {} ** 2)", "np.sign({})", "np.where({} > 0, {}, 0)",
    "({} * ({} <= 0))", "np.cumsum({})", "({} - np.mean({}))", "(1 / (2 + abs({})))",
    "np.array([a if a >= 0 else a * b for a, b in zip({}, {})])", "0.5 ** np.arange(n)",
    "np.array([sum({}[: t + 1]) for t in range(n)])", "np.array([sum({}[:t]) for t in range(n)])",
]  # fmt: skip
NUMBERS = [
    "np.sum({})", "np.mean({})", "np.var({})", "max({})", "min({})", "({} @ {})", "({})[0]",
    "({})[-1]", "np.linalg.norm({})", "np.prod({})", "np.sum({} > 0)", "np.sum({} == 0)",
    "sum(a for a in {} if a < 0)", "sum(({})[{} >= 0])", "np.log(np.sum(np.exp({})))",
]  # fmt: skip
MATRICES = [
    "abs({})", "-{}", "{} ** 2", "({} + {})", "({} * {})", "np.maximum({}, 0)", "({} * u)",
    "({} - x[:, None])", "({} - np.mean({}, axis=0))", "({} - np.max({}, axis=1)[:, None])",
]  # fmt: skip
#: The two reductions come in either order and along either axis, which a proof must tell apart.
TWICE = [
    f"np.{outer}(np.{inner}({{}}, axis={axis}))"
    for outer, inner in itertools.product(["sum", "mean", "max", "min"], repeat=2)
    for axis in (0, 1)
]
TWICE += ["np.max({} @ u)", "(x @ {} @ u)", "max(sum(row) for row in {})", "({})[0, -1]"]
OTHERS = ["0", "1", "n", "{} * n", "{} / n", "abs({})", "{} + {}", "{}", "{}", "{}"]
HEAD = """\
import math
import numpy as np
from drotheory import verify as v
def box(n): return v.vectors(n, {lo}, 1)
@v.claim(n=v.integers(1, math.inf), x=box, y=box)
def claim(n, x, y):
    return v.{relation}({left}, {right})
"""
TWO_SIZES = """\
import math
import numpy as np
from drotheory import verify as v
@v.claim(
    n=v.integers(1, math.inf), d=v.integers(1, math.inf), A=lambda n, d: v.matrices(n, d, {lo}, 1),
    x=lambda n: v.vectors(n, {lo}, 1), u=lambda d: v.vectors(d, {lo}, 1),
)
def claim(n, d, A, x, u):
    return v.{relation}({left}, {right})
"""


def filled(form, part):
    return form.format(*(part() for _ in range(form.count("{}"))))


def source(rng, sizes):
    """Both sides draw on the same few arrays, so that many claims are true or nearly so."""
    if sizes == 1:
        head, pool, arrays, numbers = HEAD, ["x", rng.choice("xy")], [VECTORS] * 2, NUMBERS
    else:
        head, pool, arrays, numbers = TWO_SIZES, ["A", "A"], [MATRICES], TWICE
    for forms in arrays:
        pool.append(f"({filled(rng.choice(forms), lambda: rng.choice(pool))})")

    def number():
        return filled(rng.choice(numbers), lambda: rng.choice(pool))

    if sizes == 2 and rng.random() < 0.5:
        pool = pool[-1:]
    left, right = rng.sample([number(), filled(rng.choice(OTHERS), number)], 2)
    relation, lo = rng.choice(["le", "le", "le", "lt", "eq"]), rng.choice([-1, 0])
    return head.format(lo=lo, relation=relation, left=left, right=right), lo


def vector_cases(values, rng):
    small = ((n, x) for n in (1, 2) for x in itertools.product(values, repeat=2 * n))
    larger = ((n, rng.choices(rng.sample(values, 2), k=2 * n)) for n in [3, 4, 6, 30] * 40)
    for n, entries in itertools.chain(small, larger):
        yield n, *np.array(entries, dtype=float).reshape(2, n)


def matrix_cases(values, rng):
    for n, d in list(itertools.product([1, 2, 3, 8], repeat=2)) * 40:
        some = rng.sample(values, rng.choice([1, 2, 2, 3]))
        A, x, u = (np.array(rng.choices(some, k=k), dtype=float) for k in (n * d, n, d))
        yield n, d, A.reshape(n, d), x, u


def fails(claim, cases):
    for case in cases:
        relation = claim(*case)
        low, high = relation.ordered()
        gap = (abs(low - high) if relation.sign == "==" else low - high) / max(abs(low), 1)
        if gap > 1e-7 or (relation.is_strict and low == high and low == round(low)):
            return True
    return False


def is_proved(claim, work):
    """The prover's trials on numbers are off: they would hide a rule that is wrong."""
    formula, work = ByFormula(claim, lambda _: None), Work(work, math.inf)
    with closing(ByZ3(work)) as z3, patch.object(Prover, "is_false", lambda *_: False):
        return formula.has_sizes and formula.prove(work, z3) is not None


def run(seed, folder, sizes=1, work=60_000):
    rng, name = random.Random(seed), f"sums_{sizes}_{seed}"
    text, lo = source(rng, sizes)
    (folder / f"{name}.py").write_text(text)
    importlib.invalidate_caches()
    claim = importlib.import_module(name).claim
    has_proof = is_proved(claim, work)
    cases = vector_cases if sizes == 1 else matrix_cases
    if fails(claim, cases([x for x in (-1, -0.5, 0, 0.25, 1) if x >= lo], rng)):
        return f"wrong: {text}" if has_proof else "false, and not proved"
    return "proved" if has_proof else "neither"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.path.insert(0, folder)
        outcomes = (run(i, Path(folder), 1 + i % 2) for i in range(int(sys.argv[1])))
        for outcome, count in Counter(outcomes).items():
            print(count, outcome)
