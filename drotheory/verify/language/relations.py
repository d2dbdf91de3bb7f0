"""What a claim's body returns: comparisons, and statements that only sampling can decide."""

import math
import operator
import reprlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, GeneratorType, NoneType
from typing import Any, Literal, NoReturn

import numpy as np

from drotheory.verify.language.copies import as_it_stands
from drotheory.verify.language.errors import Unmet, WrongReturn

Sign = Literal["<=", "<", ">=", ">", "=="]


@dataclass(slots=True)
class Comparison:
    left: Any
    sign: Sign
    right: Any
    #: What the right side must beat to say anything.
    trivial: Any = None
    #: Where the sides are a difference and 0: the size of what was subtracted, for the margin.
    size: Any = None
    #: In a forall: the points at which it is taken, outermost first.
    at: tuple[Any, ...] = ()
    #: Whether it stands for a forall that was only probed. It can fail, but vouches for nothing.
    is_probe: bool = False
    #: Whether it is a step or an invariant. It must hold, but its margin is not the claim's.
    is_step: bool = field(default=False, kw_only=True)

    def __post_init__(self) -> None:
        if isinstance(self.left, _NOT_NUMBERS) or isinstance(self.right, _NOT_NUMBERS):
            wrong = self.left if isinstance(self.left, _NOT_NUMBERS) else self.right
            hint = ": does a helper lack its return?" if wrong is None else ""
            raise TypeError(f"a side must be a number or an array, not {wrong!r}{hint}")
        if isinstance(self.right, Expectation):
            raise TypeError("an expectation must be the left side of its relation")

    @property
    def is_strict(self) -> bool:
        return self.sign in ("<", ">")

    def ordered(self) -> tuple[Any, Any]:
        """The side that is claimed to be smaller, then the other."""
        return (self.right, self.left) if self.sign[0] == ">" else (self.left, self.right)

    def entries(self) -> list["Comparison"]:
        """One comparison of numbers for each entry, where a side is an array."""
        if not any(isinstance(x, np.ndarray | list | tuple) for x in (self.left, self.right)):
            return [self]
        try:
            pairs = np.broadcast(*map(_as_objects, (self.left, self.right)))
        except ValueError:
            left, right = (np.array(x, dtype=object).shape for x in (self.left, self.right))
            raise WrongReturn(
                f"the sides have shapes {left} and {right}, which cannot be compared entry by entry"
            ) from None
        return [Comparison(a, self.sign, b, self.trivial) for a, b in pairs]

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "a relation is not a bool. For 'and', return a list of relations. "
            "For 'or', and in 'if' or v.assume, compare with <=, < or =="
        )


_TESTS = {
    "<=": operator.le, "<": operator.lt, ">=": operator.ge, ">": operator.gt, "==": operator.eq,
}  # fmt: skip


def holds(relation: Comparison) -> bool:
    """Its truth, as an event. A subclass has its own."""
    if type(relation) is not Comparison:
        return bool(relation)
    if is_sampled(relation):
        raise TypeError("a sampled statement is not an event: make it its own claim")
    return all(_TESTS[c.sign](c.left, c.right) for c in relation.entries())


def _as_objects(side: Any) -> Any:
    """NumPy would make its own float of an infinity, which an exact run does not take."""
    return np.array(side, dtype=object) if type(side) is float and math.isinf(side) else side


_NOT_NUMBERS = (NoneType, str, FunctionType, GeneratorType, Comparison)


@dataclass(frozen=True)
class Probability:
    trial: Callable[[np.random.Generator], Any]


@dataclass(frozen=True)
class Expectation:
    draw: Callable[[np.random.Generator, int], Any]
    within: tuple[Any, Any] = (-math.inf, math.inf)


def _drawn(draw: Callable[..., Any], *given: Any) -> Any:
    try:
        return draw(*given)
    except Unmet as unmet:
        error = TypeError("v.assume cannot leave out a draw: draw again until it fits")
        raise error.with_traceback(unmet.__traceback__) from None


def _related(left: Any, sign: Sign, right: Any, trivial: Any = None) -> Comparison:
    return Comparison(as_it_stands(left), sign, as_it_stands(right), trivial)


def le(left: Any, right: Any, *, trivial: Any = None) -> Comparison:
    """left <= right, in every entry if they are arrays, as they stand at this call.

    `trivial` is a bound on `left` that needs no theorem. Where `right` is no smaller, the
    result counts the case as vacuous.
    """
    return _related(left, "<=", right, trivial)


def lt(left: Any, right: Any) -> Comparison:
    """left < right."""
    return _related(left, "<", right)


def ge(left: Any, right: Any) -> Comparison:
    """left >= right."""
    return _related(left, ">=", right)


def gt(left: Any, right: Any) -> Comparison:
    """left > right."""
    return _related(left, ">", right)


def eq(left: Any, right: Any) -> Comparison:
    """left == right."""
    return _related(left, "==", right)


def with_probability(trial: Callable[[np.random.Generator], Any], at_least: Any) -> Comparison:
    """`trial(rng)` is true with probability `at_least` or more. Decided by exact binomial tests.

    Sampling cannot see a failure rate of 0.002, so write a probability that is a finite sum with
    `Pr`. If `seconds` allows fewer than 8,000 trials, fewer cases are tried, and the result is
    marked as cut short.

    A refutation is certified on failures that the kernel has run again exactly. There a draw from a
    continuous law stands for any number within a relative 2⁻⁴⁰ of it (an absolute one for `random`,
    `beta` and `dirichlet`). NumPy's samplers are trusted to follow their laws for parameters and
    counts up to 10⁸, and `zipf` from an exponent of 1.5. Past that, or if a parameter has lost its
    digits to rounding, a draw counts as no failure. Where the kernel cannot read the trial, needs
    over a million steps or does not know the sampler, the refutation is numerical.
    """
    if not callable(trial):
        raise TypeError("trial must be a function of a NumPy Generator that returns a bool")
    if not at_least <= 1:
        raise ValueError(f"at_least is a probability, so at most 1, but it is {at_least}")
    return Comparison(Probability(partial(_drawn, trial)), ">=", at_least)


def expectation(
    draw: Callable[[np.random.Generator, int], Any], *, within: tuple[Any, Any] | None = None
) -> Expectation:
    """The mean of the values that `draw(rng, n)` samples, as the left side of a relation.

    `within=(lo, hi)` declares a range for every draw, with which a betting test can refute the
    relation: `le` needs a finite `lo`, and `ge` a finite `hi`. With no range, a t interval
    supports the relation or leaves it inconclusive.

    A draw outside the range is a ClaimError. A refutation trusts the range, and is not certified.
    """
    if not callable(draw):
        raise TypeError("draw must be a function of a NumPy Generator and a number of samples")
    draw = partial(_drawn, draw)
    if within is None:
        return Expectation(draw)
    if np.shape(within) != (2,) or not within[0] <= within[1]:
        raise ValueError(f"within must be a pair (lo, hi) with lo ≤ hi, not {within!r}")
    return Expectation(draw, (within[0], within[1]))


def is_met(premise: Any) -> bool:
    """Python takes a list or a generator for true whatever it holds, which would drop a premise."""
    if not hasattr(type(premise), "__bool__"):
        raise TypeError(
            f"v.assume takes one truth, not a {type(premise).__name__}: write all(...) of several "
            "comparisons, or len(...) > 0"
        )
    return bool(premise)


def assume(premise: Any) -> None:
    """Leave out the cases where `premise`, which is one truth or a `v.forall`, is false.

    For an equality, or a premise that rejects over 90% of the cases, write the comparison inside
    the call: the search then moves each rejected case onto it, by secants in a few entries. A
    witness must meet an equality exactly, which can be arranged if it is linear in some entry or in
    its reciprocal, or is a quadric with a simple rational point, such as the unit sphere. Other
    equalities, and two on the same variables, are left to z3. If that fails the claim is
    inconclusive: put one in the domain, with `total` or `derived`.
    """
    if not is_met(premise):
        raise Unmet


#: The invariants that the body being run has stated so far.
stated: ContextVar[list[Comparison]] = ContextVar("stated")


def invariant(relation: Any) -> None:
    """In a loop: a relation, or a list of them, that holds on every turn.

    It is part of the claim, so the search tests it. Over `range(T)` it is proved by induction,
    and is then known of the names that the loop assigns.
    """
    stated.get([]).extend(comparisons(relation))


def step(relation: Any) -> None:
    """Anywhere in a body: a relation, or a list of them, that the proof goes by.

    The search tests it. A proof shows it from what comes before, and may then use it.
    """
    invariant(relation)


def use(claim: Any, /, **values: Any) -> None:
    """Take another claim, at these values of its variables, as a step of this one's proof.

    It counts only once it is proved itself, and only where the values are shown to meet its
    domain and premises. It never changes what this claim says.

    For a variable of `v.laws`, give a law of numbers, or a pair `(S, f)` for the law of `f(s)`.
    For one of `v.functions`, give a function.

    The pair does not fit `mcdiarmid`, whose own `f` does that job. Arrays are taken entry by entry.
    Within the function of a `v.forall` or a `v.E`, this and `v.step` speak of every point. If a
    value does not fit, the formula has no `using` row, and `result.unproved` says why.
    """
    if values.keys() != (names := getattr(claim, "variables", {"claim": None}).keys()):
        raise TypeError(f"v.use takes a claim and a value for each of: {', '.join(names)}")


def is_sampled(comparison: Comparison) -> bool:
    return isinstance(comparison.left, Probability | Expectation)


def _not_a_relation(returned: Any, parts: Any) -> str:
    wrong = next(part for part in parts if not isinstance(part, Comparison))
    remedy = "return v.le, v.lt, v.ge, v.gt, v.eq or v.with_probability, or a list of comparisons"
    if isinstance(wrong, bool | np.bool_) or getattr(wrong, "dtype", None) == np.bool_:
        return "the body returned a bool, which hides the two sides: return v.le(a, b) for a <= b"
    if wrong is None:
        return f"the body returned None, as it does where a return is missing: {remedy}"
    if isinstance(wrong, Iterator | list | tuple):
        return "the body returned a generator or a nested list: return one flat list of relations"
    return f"the body returned {reprlib.repr(returned)}: {remedy}"


def comparisons(returned: Any) -> list[Comparison]:
    """What a body returned, as comparisons of single numbers that must all hold."""
    parts = returned if isinstance(returned, list | tuple) else [returned]
    if not all(isinstance(part, Comparison) for part in parts):
        raise WrongReturn(_not_a_relation(returned, parts))
    found = [entry for part in parts for entry in part.entries()]
    if len(parts) > 1 and any(map(is_sampled, found)):
        raise WrongReturn("a sampled statement cannot be part of a list: make it its own claim")
    return found
