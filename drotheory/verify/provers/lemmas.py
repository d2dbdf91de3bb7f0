"""Small steps that put an obligation in the form which a prover wants."""

import math
from collections.abc import Iterator, Mapping, Sequence

from drotheory.verify.kernel.algebra import ONE, Identity, Summand, oriented
from drotheory.verify.kernel.cases import Cases, assuming
from drotheory.verify.kernel.numbers.facts import (
    ANY,
    NONNEGATIVE,
    POSITIVE,
    RING,
    ZERO,
    Clause,
    Fact,
    Signs,
)
from drotheory.verify.kernel.obligation import Certificate, Obligation

#: A fact, and why its opposite is absurd. None if other facts about its polynomial say so.
Lemma = tuple[Fact, Certificate | None]


def after(lemmas: Sequence[Lemma], certificate: Certificate) -> Certificate:
    """A proof that needs no lemmas, from one that may use them."""
    for fact, why in reversed(lemmas):
        if _uses(certificate, fact):
            certificate = Cases((*([(~fact, why)] if why else []), (fact, certificate)))
    return certificate


def _uses(certificate: Certificate, fact: Fact) -> bool:
    if isinstance(certificate, Cases):
        return any(f.name == fact.name or _uses(e, fact) for f, e in certificate.cases)
    if isinstance(certificate, Identity):
        used = [f for s in certificate.summands for f in s.facts] + [
            f for _, f in certificate.multiples
        ]
        return any(f.name == fact.name for f in used)
    return True


def plain(obligation: Obligation) -> tuple[list[Lemma], Obligation]:
    """Signs from bounds, |x|² = x², and one fact for all that is known of a polynomial."""
    lemmas: list[Lemma] = []
    for clause in obligation.known:
        lemmas += _sign(clause[0]) if len(clause) == 1 else _product(clause)
    lemmas = list({fact: (fact, why) for fact, why in lemmas}.values())
    obligation = assuming(obligation, *(fact for fact, _ in lemmas))
    given = set(obligation.clauses)
    merged = [fact for fact in strongest(obligation) if (fact,) not in given]
    return lemmas + [(fact, None) for fact in merged], assuming(obligation, *merged)


def _sign(bound: Fact) -> Iterator[Lemma]:
    """x ≥ 1/100 gives x > 0."""
    if bound.is_linear and len(bound.symbols) == 1 and len(bound.signs - ZERO) == 1:
        f = oriented(bound)
        x = f.leading_coefficient() * RING.gen(*bound.symbols)
        if (gap := (x - f).leading_coefficient()) > 0:
            fact = Fact.of(x, POSITIVE)
            summands = Summand(1, ONE, (bound,)), Summand(1, ONE, (~fact,)), Summand(gap, ONE)
            yield fact, Identity(summands)


def _product(clause: Clause) -> Iterator[Lemma]:
    """One of some polynomials is 0, so their product is."""
    if clause and all(fact.signs == ZERO for fact in clause):
        zero = Fact.of(math.prod((fact.polynomial for fact in clause), start=ONE), ZERO)
        square, positive = zero.polynomial**2, (Summand(1, ONE, (~zero,)),)
        cases = ((f, Identity(positive, ((-square / f.polynomial, f),))) for f in clause)
        yield zero, Cases(tuple(cases))


def strongest(obligation: Obligation) -> list[Fact]:
    """For each polynomial, what the single known facts say together, unless they clash."""
    facts: dict[str, Fact] = {}
    for fact, *others in obligation.known:
        if not others and fact.symbols:
            signs = facts.get(fact.name, fact).signs & fact.signs
            if signs:
                facts[fact.name] = Fact(fact.polynomial, fact.name, signs)
    return list(facts.values())


def selections(obligation: Obligation, degrees: Mapping[int, int], unit: int) -> list[list[Fact]]:
    """The goal and the facts that may bear on it: few of them first, and all of them last."""
    goal, facts = obligation.goal, strongest(obligation)
    facts = _linked(goal, [fact for fact in facts if fact.signs not in (ANY, ANY - ZERO)])
    signs = {i: f.signs for f in facts for i in f.symbols if f.polynomial == RING.gen(i)}
    facts = [fact for fact in facts if not _is_evident(fact, signs)]

    def is_bound(fact: Fact) -> bool:
        is_constant = any(
            obligation.definitions.get(i, "x")[0] == "enclosure" for i in fact.symbols
        )
        is_simple = fact.is_linear and len(fact.symbols) == 1 and len(fact.polynomial) == 2
        return is_simple and fact.signs != ZERO and not is_constant

    def is_homogeneous(fact: Fact) -> bool:
        weights = [(i, degrees.get(i, unit)) for i in fact.symbols]
        return len({sum(p[i] * w for i, w in weights) for p in fact.polynomial.monoms()}) == 1

    choices = [[fact for fact in facts if not is_bound(fact)], facts]
    if is_homogeneous(goal):
        choices.insert(0, [fact for fact in facts if is_homogeneous(fact)])
    return [[goal, *chosen] for chosen in dict.fromkeys(tuple(_linked(goal, c)) for c in choices)]


def _is_evident(fact: Fact, signs: Mapping[int, Signs]) -> bool:
    """Such as a + b² ≥ 0 where a ≥ 0, which adds nothing to sums of squares."""
    if fact.signs == ZERO or (len(fact.polynomial) == 1 and fact.is_linear):
        return False
    return all(
        c > 0 and all(p[i] % 2 == 0 or signs.get(i, ANY) <= NONNEGATIVE for i in fact.symbols)
        for p, c in oriented(fact).terms()
    )


def _linked(goal: Fact, facts: Sequence[Fact]) -> list[Fact]:
    return [f for (f,) in bearing_on(goal, [(f,) for f in facts])]


def bearing_on(fact: Fact, known: Sequence[Clause]) -> list[Clause]:
    """The clauses that shared symbols link to the fact."""
    symbols, size = set(fact.symbols), -1
    while size < (size := len(symbols)):
        linked = [c for c in known if any(not symbols.isdisjoint(f.symbols) for f in c)]
        symbols.update(*(f.symbols for clause in linked for f in clause))
    return linked
