"""The provers for a `v.forall` that is a premise of a witness, on work that all cases share."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.exponentials import as_terms
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover
from drotheory.verify.provers.analysis.prover import ByAnalysis
from drotheory.verify.provers.by_algebra import by_coefficients, by_completing_squares
from drotheory.verify.provers.by_z3 import ByZ3
from drotheory.verify.provers.work import Work

WORK_FOR_ONE, WORK_FOR_ALL = 200_000, 1_000_000


class ForPremises:
    def __init__(self) -> None:
        self._left: float = WORK_FOR_ALL

    @contextmanager
    def __call__(self, deadline: float) -> Iterator[tuple[Sequence[Prover], Spend]]:
        work = Work(units := min(self._left, WORK_FOR_ONE), deadline)
        with closing(ByZ3(work)) as z3:
            analysis = ByAnalysis(work, z3.quickly)

            def dear(obligation: Obligation) -> Certificate | None:
                """The kernel's own check of exponentials does more than these."""
                return None if as_terms(obligation) else z3(obligation) or analysis(obligation)

            yield (by_completing_squares, by_coefficients, dear), work.spend
        self._left -= units - work.left
