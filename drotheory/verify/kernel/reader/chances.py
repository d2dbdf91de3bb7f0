"""Laws, expectations and probabilities in an exact run."""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from drotheory.verify.kernel.numbers.real import Real, real
from drotheory.verify.kernel.numbers.run import MOST_STEPS, Unread, current
from drotheory.verify.kernel.reader.arithmetic import REALS, WHOLES, apply, array, checked, lifted
from drotheory.verify.kernel.reader.effects import without_effects
from drotheory.verify.kernel.reader.objects import Sealed
from drotheory.verify.language import laws, outcomes
from drotheory.verify.language.domains import tables
from drotheory.verify.language.errors import Undecided
from drotheory.verify.language.expectations import FEW, check_is_function, check_is_value, is_true
from drotheory.verify.language.laws import Atoms, Draws, Law, Sign

Admit = Callable[[Any], Any]
#: A sum over counts may take this many more steps for each number in its outcomes.
STEPS_PER_DRAW = 12
NO_FORMULA = ", and no formula shows that the order of the draws plays no part"
_add, _multiply = partial(apply, operator.add), partial(apply, operator.mul)


class ExactLaw(Sealed):
    public, what = ("atoms", "masses"), "a law"

    def __init__(self, law: Law) -> None:
        self.law = law

    @property
    def atoms(self) -> Any:
        return checked(self.law.atoms)

    @property
    def masses(self) -> np.ndarray:
        outcomes.check_room(self.law.count(), self.law.width)
        return array(_weights(self.law, by_counts=False))


class ExactTable(Sealed):
    what = "a function of a sample"

    def __init__(self, table: tables.Table) -> None:
        self._table = table

    def __call__(self, outcome: object) -> Real:
        return real(self._table(array(outcome)))


def unsealed(X: object, name: str) -> Law:
    laws.check_is_law(law := X.law if type(X) is ExactLaw else None, name)
    return law  # type: ignore[return-value]


def _numbers(given: object) -> np.ndarray:
    x = array(given)
    x = checked(x.astype(int)) if x.dtype == bool else x.copy()
    if not set(map(type, x.flat)) <= REALS | WHOLES:
        raise ValueError("the atoms and masses of a law must be finite numbers")
    return x


def law(atoms: object, masses: object = None) -> ExactLaw:
    if isinstance(atoms, range):
        outcomes.check_room(len(atoms), 1)
    atoms, masses = _numbers(atoms), None if masses is None else lifted(_numbers(masses))
    laws.check_shapes(atoms, masses)
    if masses is not None:
        _check_masses(masses)
    return ExactLaw(Atoms(atoms, masses))


def _check_masses(masses: np.ndarray) -> None:
    excess = reduce(_add, masses) - 1
    if type(excess) is Real and excess.sign() is None:
        # Softmax gives such masses. They serve a witness, but no proof that they are a law.
        if current.get().lift or excess.ball.rad() > laws.ROUNDING:
            raise Undecided
        current.get().is_partial, excess = True, real(0)
    if excess != 0 or any(mass < 0 for mass in masses):
        raise Unread(
            "the masses of a law must be 0 or more and sum to 1 exactly: compute them in the body"
        )


def iid(X: object, n: Any) -> ExactLaw:
    return ExactLaw(laws.iid(unsealed(X, "iid"), n))


def signs(n: Any) -> ExactLaw:
    return ExactLaw(laws.iid(Sign(array([real(-1), real(1)]), None), n))


def subsets(m: Any, k: Any) -> ExactLaw:
    return ExactLaw(laws.subsets(m, k))


def functions(S: object, *ends: object, **named: object) -> Any:
    return tables.functions(unsealed(S, "functions"), *ends, **named)


def _support(X: Law) -> Law:
    if isinstance(X, Draws):
        return Draws(_support(X.of), X.n)
    if not isinstance(X, Atoms) or X.given is None:
        return X
    kept = np.array([mass != 0 for mass in X.given], dtype=bool)
    return Atoms(X.atoms[kept], X.given[kept])


def _weights(X: Law, *, by_counts: bool) -> list[Any]:
    if isinstance(X, Atoms) and X.given is not None:
        return list(X.given)
    if not isinstance(X, Draws):
        return [real(1) / X.count(by_counts)] * X.count(by_counts)
    masses = _weights(X.of, by_counts=False)
    if not by_counts:
        weights = [real(1)]
        for _ in range(X.n):
            weights = [_multiply(weight, mass) for weight in weights for mass in masses]
        return weights
    return [_of_counts(row, masses) for row in laws.counts(len(masses), X.n).tolist()]


def _of_counts(counts: list[int], masses: list[Any]) -> Any:
    weight, drawn = real(1), 0
    for count, mass in zip(counts, masses, strict=True):
        if count:
            drawn += count
            weight = _multiply(weight, math.comb(drawn, count) * mass**count)
    return weight


def _mean(X: Law, f: Callable[[object], Any]) -> Any:
    X, run = _support(X), current.get()
    is_shorter = X.count() > max(X.count(by_counts=True), FEW)
    by_counts = is_shorter and X.kind in run.free_of_order()
    advice = NO_FORMULA if is_shorter and not by_counts else ""
    outcomes.check_room(count := X.count(by_counts), X.width, advice)
    if by_counts and run.most_steps >= MOST_STEPS:
        run.most_steps += STEPS_PER_DRAW * count * X.width
    total: Any = None
    with outcomes.at_most(outcomes.room.get() / count):
        for x, weight in zip(X.outcomes(by_counts), _weights(X, by_counts=by_counts), strict=True):
            value = f(checked(x))
            if total is not None and np.shape(value) != np.shape(total):
                raise ValueError("the function in v.E must give numbers, or arrays of one shape")
            part = _multiply(weight, value)
            total = part if total is None else _add(total, part)
    return total


def E(X: object, f: Any = None) -> Any:
    check_is_function(f := operator.pos if f is None else f, "E")
    f = without_effects(f, "E")

    def value(x: object) -> Any:
        check_is_value(found := f(x))
        return array(found) if type(found) in (list, tuple) else found

    return _mean(unsealed(X, "E"), value)


def Pr(X: object, event: Any) -> Any:
    check_is_function(event, "Pr")
    event = without_effects(event, "Pr")
    return _mean(unsealed(X, "Pr"), lambda x: int(is_true(event(x))))
