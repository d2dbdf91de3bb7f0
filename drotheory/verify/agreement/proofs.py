"""Whether a proof's formula, and those of its lemmas, mean what the bodies do."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from drotheory.verify.agreement.cases import Cases
from drotheory.verify.agreement.comparison import STOPS, Beside, Differs
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import NoFormula
from drotheory.verify.language.notation import briefly

#: Of the cases that meet the premises: a proof needs the first number, and gets the second.
FEWEST, MOST = 5, 40
MOST_REJECTED, MOST_EDGES, MOST_DRAWS = 30, 4, 600
#: Once there are enough cases, the steps of the formula after which no more are compared.
STEPS = 30_000

#: Cases that meet a claim's premises, for where few that are drawn do.
Finder = Callable[[Claim], Iterable[Values]]
#: Whether floats surely take the branches that exact numbers do, in a case of a claim.
Exactness = Callable[[Claim, Values], bool]


def objection(proof: Proof, find: Finder, is_exact: Exactness) -> str | None:
    """Why the proof must be withheld, if it must.

    A proof on the body's own symbols rests on no formula, but is shown with one if there is one.
    So that must not differ either, though it may be compared on few cases.
    """
    waiting, done = [(proof, False)], set[tuple[Any, bool]]()
    for part, is_cited in waiting:
        is_needed = is_cited or part.statement is not None
        if (key := (part.claim, is_needed)) not in done:
            done.add(key)
            waiting += [(lemma, part.statement is not None) for _, lemma in part.lemmas]
            if reason := _of_one(part, find, is_exact, is_needed=is_needed):
                return reason if part is proof else f"in {key[0].id}, which it uses, {reason}"
    return None


def _of_one(proof: Proof, find: Finder, is_exact: Exactness, *, is_needed: bool) -> str | None:
    claim = proof.claim
    if not isinstance(claim, Claim):
        return None
    try:
        statement = proof.statement or statement_of(claim)
    except NoFormula:
        return None
    lemmas, is_proved = [lemma for lemma, _ in proof.lemmas], proof.statement is not None
    tally = Tally(Beside(statement, lemmas, partial(is_exact, claim), is_proved=is_proved))
    try:
        tally.draw(Cases(claim.space()), MOST if is_needed else 2 * FEWEST)
        for values in find(claim) if is_needed and tally.is_short else ():
            if tally.is_short:
                tally.compare(values)
    except Differs as difference:
        return (
            f"at {briefly(tally.latest)}, {difference}. Rounding does not explain that, so "
            "drotheory may be misreading the body: write it in a plainer way"
        )
    if is_needed and tally.is_short:
        cause = f" ({tally.beside.stop})" if tally.beside.stop else ""
        return (
            f"a formula was proved, but could be compared with the body on only {tally.taken} "
            f"cases that meet the premises{cause}"
        )
    return None


class Tally:
    def __init__(self, beside: Beside) -> None:
        self.beside, self._seen = beside, set[str]()
        self.latest: Values = {}
        #: The cases agreed on: those that meet the premises, and those that do not.
        self.taken, self._left_out = 0, 0
        #: Whether the domain has no other cases, and each that meets the premises was agreed on.
        self._is_whole = False
        self._has_doubt = False

    @property
    def is_short(self) -> bool:
        return self.taken < (1 if self._is_whole and not self._has_doubt else FEWEST)

    def draw(self, cases: Cases, most: int) -> None:
        edges = 0
        for values in itertools.islice(cases.drawn(), MOST_DRAWS):
            is_dear = self.beside.steps > STEPS * (10 if self.is_short else 1)
            if self.taken >= most or is_dear:
                return
            if (
                values is not None
                and self.compare(values)
                and self._left_out
                and edges < MOST_EDGES
            ):
                edges += 1
                with suppress(*STOPS):
                    for near in cases.at_an_edge(values, self._is_inside):
                        self.compare(near)
        self._is_whole = len(self._seen) < 2 * FEWEST

    def _is_inside(self, values: Values) -> bool:
        return self.beside.by_the_body(values) is not None

    def compare(self, values: Values) -> bool:
        """Whether it is a new case that meets the premises, and the two agree on it."""
        key = repr([x.tobytes() if isinstance(x, np.ndarray) else x for x in values.values()])
        if key in self._seen:
            return False
        self._seen.add(key)
        self.latest = values
        with suppress(*STOPS):
            body = self.beside.by_the_body(values)
            if body is None and self._left_out >= MOST_REJECTED + 4 * self.taken:
                return False
            if self.beside.agree(values, body):
                self.taken += body is not None
                self._left_out += body is None
                return body is not None
        self._has_doubt = True
        return False
