"""Whether a proof's formula, and those of its lemmas, mean what the bodies do."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import numpy as np

from drotheory.verify.agreement.cases import HALVINGS, Cases
from drotheory.verify.agreement.comparison import STOPS, Beside, Differs
from drotheory.verify.kernel.obligation import Proof
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import NoFormula, Rejected
from drotheory.verify.language.notation import briefly

#: Of the cases that meet the premises: a proof needs the first number, and gets the second.
FEWEST, MOST = 5, 100
MOST_REJECTED, FIRST_EDGES, MOST_DRAWS = 30, 4, 600
#: Once there are enough cases, the steps of the formula after which no more are compared.
STEPS = 80_000
#: How many times longer a case may be, if too few were short enough.
LONGER = 16
TOO_DEAR = "others have too many outcomes or terms"

#: Cases that meet a claim's premises, for where few that are drawn do.
Finder = Callable[[Claim], Iterable[Values]]
#: Whether floats give what exact numbers do, in a case of a claim. None if that is unknown.
Exactness = Callable[[Claim, Values], bool | None]


def objection(claim: Claim, proof: Proof, find: Finder, is_exact: Exactness) -> str | None:
    """Why the proof must be withheld, if it must.

    A proof on the body's own symbols rests on no formula, but is shown with one if there is one.
    So that must not differ either, though it may be compared on few cases.
    """
    waiting, done = [(claim, proof, False)], set[tuple[Claim, bool]]()
    for part, its, is_cited in waiting:
        is_needed = is_cited or its.statement is not None
        if (part, is_needed) not in done:
            done.add((part, is_needed))
            waiting += [(*lemma, its.statement is not None) for lemma in its.lemmas]
            if reason := _of_one(part, its, find, is_exact, is_needed=is_needed):
                return reason if part is claim else f"in {part.id}, which it uses, {reason}"
    return None


def _of_one(
    claim: Claim, proof: Proof, find: Finder, is_exact: Exactness, *, is_needed: bool
) -> str | None:
    try:
        statement = proof.statement or statement_of(claim)
    except NoFormula:
        return None
    lemmas, is_proved = [lemma for lemma, _ in proof.lemmas], proof.statement is not None
    tally = Tally(Beside(statement, lemmas, partial(is_exact, claim), is_proved=is_proved))
    try:
        tally.draw(Cases(claim.space()), MOST if is_needed else MOST // 3)
        if is_needed and tally.is_short and tally.beside.has_skipped:
            tally.allow_longer()
            tally.draw(Cases(claim.space()), FEWEST)
        for values in find(claim) if is_needed and tally.is_short else ():
            if tally.is_short:
                tally.compare(values)
    except Differs as difference:
        return (
            f"at {briefly(tally.latest)}, {difference}. Rounding does not explain that, so "
            "drotheory may be misreading the body: write it in a plainer way"
        )
    if is_needed and tally.is_short:
        stop = tally.beside.stop or TOO_DEAR * tally.beside.has_skipped
        cause = f" ({stop})" if stop else ""
        return (
            f"a formula was proved, but could be compared with the body on only {tally.taken} "
            f"cases that meet the premises{cause}"
        )
    return None


class Tally:
    def __init__(self, beside: Beside) -> None:
        self.beside, self._seen, self._unfinished = beside, set[str](), set[str]()
        self.latest: Values = {}
        #: The cases agreed on: those that meet the premises, and those that do not.
        self.taken, self._left_out = 0, 0
        #: Whether the domain has no other cases, and each that meets the premises was agreed on.
        self._is_whole = False
        self._has_doubt = False

    @property
    def is_short(self) -> bool:
        fewest = 1 if self._is_whole and not self._has_doubt else FEWEST
        return self.taken < max(fewest, self.beside.excused)

    def allow_longer(self) -> None:
        """Start again, on cases that may be longer. None counts twice."""
        self.beside.most_steps *= LONGER
        self.beside.steps = 0
        self._seen -= self._unfinished

    def draw(self, cases: Cases, most: int) -> None:
        edges, largest = 0, 0
        for values in cases.drawn(MOST_DRAWS):
            if self.taken >= most or self.beside.steps > STEPS * (10 if self.is_short else 1):
                return
            if not self.compare(values):
                continue
            size = sum(x.size for x in values.values() if isinstance(x, np.ndarray))
            is_dear = (edges and self.beside.toll) or self.beside.is_too_long(values, HALVINGS)
            if self._left_out and (edges < FIRST_EDGES or size > largest) and not is_dear:
                edges, largest = edges + 1, max(size, largest)
                with suppress(Rejected, *STOPS):
                    for near in cases.at_an_edge(values, self._is_inside):
                        self.compare(near)
        self._is_whole = len(self._seen) < 2 * FEWEST

    def _is_inside(self, values: Values) -> bool:
        return self.beside.by_the_body(values) is not None

    def compare(self, values: Values) -> bool:
        """False if the case is too long to start on."""
        if self.beside.is_too_long(values):
            self.beside.has_skipped = self._has_doubt = True
            return False
        key = repr([x.tobytes() if isinstance(x, np.ndarray) else x for x in values.values()])
        if key not in self._seen:
            self._seen.add(key)
            if not self._count(values):
                self._unfinished.add(key)
                self._has_doubt = True
        return True

    def _count(self, values: Values) -> bool:
        """False if there was no telling."""
        self.latest = values
        with suppress(*STOPS):
            body = self.beside.by_the_body(values)
            if body is None and self._left_out >= MOST_REJECTED + 4 * self.taken:
                return True
            if self.beside.agree(values, body):
                self.taken += body is not None
                self._left_out += body is None
                return True
        return False
