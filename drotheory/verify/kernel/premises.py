"""Proving, at one case, each `v.forall` that its exact run took for true."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress

from drotheory.verify.kernel.algebra import Spend
from drotheory.verify.kernel.exponentials import Exponentials, as_terms
from drotheory.verify.kernel.forks import STRAYED
from drotheory.verify.kernel.ledger import Ledger
from drotheory.verify.kernel.numbers.precision import precision
from drotheory.verify.kernel.numbers.run import At, Run, current
from drotheory.verify.kernel.obligation import Certificate, Obligation, Prover
from drotheory.verify.kernel.reader.reading import Pick, Reader
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import Rejected, Spent, Unprovable
from drotheory.verify.language.relations import Comparison

MOST_OWED, MOST_MEMBERS, OWN_WORK = 16, 64, 200_000
#: Gives provers that stop at a deadline, and what to charge. Their certificates are checked.
Helpers = Callable[[float], AbstractContextManager[tuple[Sequence[Prover], Spend]]]


class _Reached(BaseException):
    """Leaves the body with what its forall says."""


class _Premise(Reader):
    """Reads a case on numbers as far as one forall, and then that on symbols, as the claim."""

    def __init__(self, reader: Reader, pick: Pick, done: Run, bits: int, number: int) -> None:
        self.claim, self._reader, self._case = reader.claim, reader, pick
        self._done, self._bits, self._number = done, bits, number

    def read(self, pick: Pick, values: Values, **_: object) -> list[Comparison]:
        run = current.get()
        lift, most_steps = run.lift, run.most_steps
        run.lift, run.use, run.most_steps = None, None, self._done.most_steps
        run.forks = self._done.forks.again()

        def at_any(domain: Domain, at: At) -> list[Comparison]:
            with suppress(Rejected):  # no point takes this path
                return at(pick(f"point {run.foralls}", domain))
            return []

        def on_forall(domain: Domain, at: At) -> None:
            if run.foralls == self._number:
                run.lift, run.steps, run.most_steps, run.on_forall = lift, 0, most_steps, at_any
                raise _Reached(at_any(domain, at))

        run.on_forall = on_forall
        try:
            with precision(self._bits), suppress(Rejected):
                self._reader.read(self._case, {})
        except _Reached as reached:
            return list(reached.args[0])
        raise Unprovable(STRAYED)


def _by_its_terms(obligation: Obligation) -> Certificate | None:
    return Exponentials() if as_terms(obligation) else None


def _alone(_: float) -> AbstractContextManager[tuple[Sequence[Prover], Spend]]:
    left = float(OWN_WORK)

    def spend(work: float) -> None:
        nonlocal left
        if (left := left - work) < 0:
            raise Spent

    return nullcontext(((), spend))


def is_paid(reader: Reader, pick: Pick, run: Run, bits: int, helpers: Helpers | None) -> bool:
    """Whether all that `run` owes is proved. The kernel's own check is quick, so it goes first."""

    def is_proved(number: int, helpers: Helpers) -> bool:
        with helpers(run.deadline) as (provers, spend), suppress(Spent):
            ledger = Ledger(_Premise(reader, pick, run, bits, number), spend)
            ledger.provers = (_by_its_terms, *provers)
            return ledger.cover({}, MOST_MEMBERS, run.deadline) is None
        return False

    ways = [_alone, helpers] if helpers else [_alone]
    is_few = len(run.owed) <= MOST_OWED
    return is_few and all(any(is_proved(k, way) for way in ways) for k in sorted(run.owed))
