"""Running a body on symbols down every path, and checking what provers say of each path's end."""

import math
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from drotheory.verify.kernel.gap import Gap
from drotheory.verify.kernel.numbers.expression import expression, failure_of
from drotheory.verify.kernel.numbers.facts import (
    TRUE,
    Fact,
)
from drotheory.verify.kernel.numbers.path import Path, every_path
from drotheory.verify.kernel.numbers.run import Run, Unread
from drotheory.verify.kernel.obligation import (
    SEAL,
    Certificate,
    Obligation,
    Part,
    Proof,
    Prover,
    is_shown,
)
from drotheory.verify.kernel.reader.arithmetic import array, lifted
from drotheory.verify.kernel.reader.reading import Reader
from drotheory.verify.kernel.unknowns import Unknowns
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.domains.base import Domain
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.space import Values
from drotheory.verify.language.errors import (
    Rejected,
    TooLong,
    Undecided,
    Undefined,
    Unprovable,
)

PATH_WORK, BITS = 15, 128
MOST_STEPS = 300_000


class Ledger:
    """What has been proved of one claim. `provers` may be changed between attempts."""

    def __init__(self, reader: Reader, spend: Callable[[float], None]) -> None:
        self._reader, self.spend = reader, spend
        self.provers: Sequence[Prover] = ()
        #: Gives the kernel's proof of a claim that this one uses, if one is found.
        self.prove_lemma: Callable[[Claim], Proof | None] = lambda _: None
        self._covered: list[Part] = []
        self._covers: list[tuple[tuple[Part, int], list[tuple[Obligation, Certificate]]]] = []
        #: The variables that the latest cover went through one value at a time.
        self._taken: set[str] = set()
        self._used: dict[Claim, Proof] = {}
        self._steps: list[tuple[Obligation, Certificate]] = []
        self._sizes: set[tuple[tuple[str, int], ...]] = set()

    @property
    def proof(self) -> Proof | None:
        if {} not in self._covered:
            return None
        needed = [(cover, steps) for cover, steps in self._covers if self._is_needed(cover[0])]
        history = tuple(cover for cover, _ in needed), tuple(self._used.items())
        steps = tuple(step for _, steps in needed for step in steps)
        return Proof(SEAL, len(self._sizes), self._reader.claim, steps, *history)

    def _is_needed(self, part: Part) -> bool:
        """A proof for all sizes at once has no use for those that were proved one by one."""
        return part.keys() <= self._taken

    def cover(
        self,
        part: Part,
        most_members: int,
        deadline: float = math.inf,
    ) -> Gap | None:
        """Prove the claim on a part of its domain, of which `{}` is the whole. None on success.

        A range of fewer whole numbers than `most_members` is gone through one by one.
        """
        self._steps, self._taken, sizes = [], set(), set()
        # The collector cannot see into NumPy's arrays, so what their entries hold would stay.
        for path in every_path(weakref.proxy(self)):
            unknowns = Unknowns(path, part, most_members, self._covered)
            if gap := self._along(unknowns, deadline):
                return gap
            self._taken |= unknowns.taken.keys()
            if path.has_ended:
                sizes.add(tuple(unknowns.taken.items()))
        self._covered.append(dict(part))
        self._covers.append(((dict(part), most_members), self._steps))
        self._sizes |= sizes
        return None

    def may_hold(self, path: Path, fact: Fact) -> bool:
        return not self._is_shown(_obligation(path, fact, is_fork=True))

    def _is_shown(self, obligation: Obligation) -> bool:
        for prover in self.provers:
            certificate = prover(obligation)
            if certificate and is_shown(obligation, certificate, self.spend):
                self._steps.append((obligation, certificate))
                return True
        return False

    def _use(self, path: Path, claim: Claim, values: Values) -> None:
        proof = self.prove_lemma(claim)
        if type(proof) is Proof and proof.claim is claim:
            self._used[claim] = proof
            _take_for_known(Reader(claim, claim.space()), values, path)

    def _along(self, unknowns: Unknowns, deadline: float) -> Gap | None:
        self.spend(PATH_WORK)
        path, values = unknowns.path, Values()
        path.values = values
        run = Run(deadline=deadline, most_steps=MOST_STEPS, lift=partial(expression, path=path))
        run.use = partial(self._use, path)
        try:
            with run.active(BITS):
                entries = self._reader.read(unknowns.pick, values, is_generic=True)
                if self._reader.claim.tolerance_at(values) is not None:
                    return Gap(path, values)
                failures = [failure_of(comparison, path) for comparison in entries]
        except Rejected:
            return None
        except Undefined as undefined:
            # Provers work from the goal, so it is the test that led here.
            last = path.known[-1] if path.known else ()
            obligation = _obligation(path, last[0] if len(last) == 1 else TRUE)
            return None if self._is_shown(obligation) else Gap(path, values, obligation, undefined)
        except (Unprovable, Undecided, TooLong, Unread, Exception) as stop:
            return Gap(path, values, None, stop)
        path.has_ended = True
        self.spend(run.steps / 2)
        for failure in failures:
            goal = path.simplified(failure.polynomial, failure.signs)
            if path.settled(goal) is not False and not self._is_shown(o := _obligation(path, goal)):
                return Gap(path, values, o)
            if not failure.polynomial.is_constant():
                path.learn(~failure)  # a lemma for the relations after it
        return None


def _take_for_known(reader: Reader, values: Values, path: Path) -> None:
    """Learn what a true claim says at some values, on the paths where it says anything."""

    def pick(name: str, domain: Domain) -> object:
        x = values[name]
        if isinstance(domain, Continuum):  # the claim was proved of reals, in an array of its own
            x = lifted(array(x) if isinstance(x, list | tuple) else x)
        if not domain.contains(x):
            raise Rejected
        return x

    path.is_exact = False
    with suppress(Rejected):
        for comparison in reader.read(pick, {}, is_generic=True):
            path.learn(~failure_of(comparison, path))


def _obligation(path: Path, goal: Fact, *, is_fork: bool = False) -> Obligation:
    known, definitions = tuple(path.known), dict(path.definitions)
    return Obligation(known, goal, dict(path.squares), definitions, is_fork, path.values)
