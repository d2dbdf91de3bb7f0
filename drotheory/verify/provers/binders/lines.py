"""Going down the lines of a branch: taking in those that are given, and showing the others."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import SHOWN, Branch, Line, Role, Statement
from drotheory.verify.kernel.formula.terms import BINDERS, NUMBER, Term, bind, subterms, term
from drotheory.verify.kernel.logic.theory import Context, Theorem
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import Unprovable
from drotheory.verify.provers.binders.definitions import SIDE_WORK
from drotheory.verify.provers.binders.ground import Ground
from drotheory.verify.provers.binders.prover import Prover
from drotheory.verify.provers.binders.state import State, has_binder
from drotheory.verify.provers.binders.trials import Trials
from drotheory.verify.provers.binders.unwrapping import by_cases
from drotheory.verify.provers.work import Work

#: For what would only be good to know.
ASIDE_WORK = 22_000
#: For a first try, with no guess.
FIRST_WORK = 75_000
DEPTH = 3


class Lines:
    def __init__(self, statement: Statement, branch: Branch, work: Work, ground: Ground) -> None:
        self._branch, self._work = branch, work
        self._trials = Trials(statement, branch, work)
        self._prover = Prover(work, ground, self._trials)
        #: The line that is being shown, or that could not be.
        self.open: Line | None = None

    def prove(self, is_proved: Callable[[Claim], bool]) -> list[Theorem] | None:
        state, found = State(Context.empty(self._work.spend), self._prover), []
        last = max((i for i, x in enumerate(self._branch.lines) if x.role in SHOWN), default=-1)
        for line in self._branch.lines[: last + 1]:
            if line.role not in (Role.DOMAIN, Role.LEMMA):
                state = self._with_bases(state, line.truth)
            if line.role in SHOWN:
                self.open, state = line, self._with_series(state, line.truth)
                if not (theorem := self._shown(state, line)):
                    return None
                found.append(theorem)
                state = self._with_signs(state.knowing(theorem), line.truth)
            elif line.role is not Role.LEMMA:
                state = self._with_signs(self._taking(state, line.truth), line.truth)
            elif isinstance(line.source, Claim) and is_proved(line.source):
                state = self._with_bases(self._taking(state, line.truth), line.truth)
        return found

    def _shown(self, state: State, line: Line) -> Theorem | None:
        for share, attempt in self._attempts(state, line.truth):
            with self._work.limited(share), suppress(Unprovable):
                if found := attempt():
                    return found
        return None

    def _attempts(
        self, state: State, truth: Term
    ) -> Iterator[tuple[float, Callable[[], Theorem | None]]]:
        prover, sizes = self._prover, _sizes(truth)
        # A sum over what its index itself makes, such as Σ 1/t, most often needs induction.
        is_counted = any(map(_counts, subterms(truth)))
        prover.is_thorough = False
        if not any(t.op == "iid" for t in subterms(truth)):
            share = min(FIRST_WORK / max(self._work.left, 1), 0.4)
            yield share, partial(prover.show, state, truth, 0)
        self._trials.tighten(truth)
        for prover.is_thorough in (False, True):
            ways = [partial(prover.show, state, truth, DEPTH)]
            if is_counted or prover.is_thorough:
                ways += [partial(prover.over_a_size, state, truth, n, 1) for n in sizes[:2]]
            for way in ways[:: -1 if is_counted else 1]:
                yield 0.6, way
        for test in _corners(state, truth, sizes):
            yield 0.6, partial(by_cases, state, truth, test, DEPTH)

    def _aside(self, state: State, truth: Term, units: float = ASIDE_WORK) -> Theorem | None:
        self._prover.is_thorough = False
        with self._work.at_most(units):
            return self._prover.show(state, truth, 1)
        return None

    def _taking(self, state: State, truth: Term) -> State:
        theorem = state.context.suppose(truth)
        with suppress(Unprovable):
            theorem = self._unguarded(state, theorem)
        return state.knowing(theorem)

    def _unguarded(self, state: State, theorem: Theorem) -> Theorem:
        """An implication is of more use once its premises are shown."""
        truth, context = theorem.truth, state.context
        if not any(t.op == "or" for t in subterms(truth)):
            return theorem
        if truth.op == "all" and truth.args[0].op != "arrays":
            x = state.point(_narrowed(truth), truth)
            inner = context.by("instance", theorem, x)
            if x.args[0] is not truth.args[0]:
                rest = B.either(*truth.at(x).args[1:])
                inner = self._prover.settle(state, rest, [inner], SIDE_WORK) or inner
            return context.generalise(self._unguarded(state, inner), x)
        if truth.op == "and":
            parts = [self._unguarded(state, state.plainly(x, theorem)) for x in truth.args]
            return state.plainly(B.both(*(x.truth for x in parts)), *parts)
        if truth.op == "or":
            self._prover.is_thorough = False
            guard = self._prover.show(state, B.both(*map(B.negated, truth.args[:-1])), DEPTH)
            if guard:
                return self._unguarded(state, state.plainly(truth.args[-1], theorem, guard))
        return theorem

    def _with_signs(self, state: State, truth: Term) -> State:
        """Normal forms go further once they know which way a number is from 0."""
        for guess in _signs(truth):
            if not state.nf.holds(guess) and (found := self._aside(state, guess)):
                state = state.knowing(found)
        return state

    def _with_series(self, state: State, truth: Term) -> State:
        """A bound on a geometric sum is too weak for induction, but its closed form is not."""
        self._prover.is_thorough = False
        for guess in dict.fromkeys(_series(truth)):
            for n in _sizes(guess)[:1]:
                with self._work.at_most(ASIDE_WORK), suppress(Unprovable):
                    if found := self._prover.over_a_size(state, guess, n, 0):
                        state = state.knowing(found)
        return state

    def _with_bases(self, state: State, truth: Term) -> State:
        """That a sum of squares is not negative is lost once it is multiplied out."""
        for guesses in dict.fromkeys(_bases(truth)):
            for guess in guesses if not state.nf.holds(guesses[-1]) else ():
                units = ASIDE_WORK if guess is guesses[-1] else ASIDE_WORK / 6
                if found := self._aside(state, guess, units):
                    state = state.knowing(found)
                    break
        return state


def _narrowed(every: Term) -> Term:
    """A range of reals that may be empty is read with its upper end as a guard."""
    over, body = every.args
    if over.op == "reals" and over.args[1].op == "infinity" and body.op == "or":
        guard = B.negated(body.args[0])
        if guard.op == "le" and guard.args[0].op == "bound" and not guard.args[1].loose:
            return term("reals", over.args[0], guard.args[1])
    return over


def _bases(t: Term) -> Iterator[tuple[Term, ...]]:
    """For what is under a root, a logarithm or a bar, inner ones first: guesses at its sign."""
    if t.op in BINDERS and t.args[0].op not in ("anything", "arrays"):
        x = B.point(t.args[0], f"b{t.size}")
        for guesses in dict.fromkeys(_bases(t.at(x))):
            yield tuple(bind("all", x, g) if x in g.points else g for g in guesses)
        if t.op == "product":
            yield tuple(bind("all", x, test(0, t.at(x))) for test in (B.lt, B.le))
    elif t.op not in BINDERS:
        yield from (guesses for x in t.args if t.op != "point" for guesses in _bases(x))
        if t.op == "log" or (t.op == "power" and not _is_natural(t.args[1])):
            is_root = t.op == "power" and t.args[1].op == "number" and t.args[1].value > 0
            factors = t.args[0].args if t.args[0].op == "mul" else ()
            for base in (*filter(has_binder, factors), t.args[0]):
                yield (B.lt(0, base), B.le(0, base))[: 1 + is_root]


def _series(truth: Term) -> Iterator[Term]:
    """(1 − q) Σ qⁱ = 1 − qⁿ, for each qⁱ under a sum."""
    for total in (t for t in subterms(truth) if t.op == "sum" and not t.loose):
        over, body = total.args
        if over.op != "below" or any(t.op == "entry" and t.loose for t in subterms(body)):
            continue
        for q, e in (t.args for t in subterms(body) if t.op == "power"):
            if e.loose and not q.loose:
                series = B.binder("sum", over, partial(B.power, q))
                yield B.eq(B.mul(B.sub(1, q), series), B.sub(1, B.power(q, over.args[0])))


def _is_natural(t: Term) -> bool:
    return bool(t.op == "number" and t.value >= 0 and t.value.denominator == 1)


def _signs(truth: Term) -> Iterator[Term]:
    if truth.op == "and":
        yield from (x for part in truth.args for x in _signs(part))
    elif truth.op == "all":
        x = B.point(truth.args[0])
        yield from (bind("all", x, guess) for guess in _signs(truth.at(x)))
    elif truth.op == "not" and truth.args[0].op == "eq":
        yield B.lt(*truth.args[0].args[::-1])
    elif truth.op in ("le", "lt"):
        for side in truth.args:
            if side.op in ("variable", "entry", "min") and B.ZERO not in truth.args:
                yield from (B.lt(0, side), B.le(0, side))
        if (least := truth.args[1]).op == "min":
            yield B.binder(
                "all", least.args[0], lambda x: term(truth.op, truth.args[0], least.at(x))
            )
    elif truth.op == "in" and truth.args[0].sort == NUMBER:
        yield B.lt(0, truth.args[0])


def _counts(t: Term) -> bool:
    is_arithmetic = t.op in ("add", "mul", "power", "le", "lt", "log")
    return t.op == "product" or (is_arithmetic and any(x.op == "bound" for x in t.args))


def _sizes(truth: Term) -> list[Term]:
    """The variables that say how far a sum or a product goes."""
    lengths = (
        t.args[0].args[0]
        for t in subterms(truth)
        if t.op in ("sum", "product") and t.args[0].op == "below"
    )
    return [n for n in dict.fromkeys(subterms(*lengths)) if n.op == "variable"]


def _corners(state: State, truth: Term, sizes: list[Term]) -> Iterator[Term]:
    """Cases in which a size is 1, or a variable 0."""
    numbers = (t for t in subterms(truth) if t.op == "variable" and t.sort == NUMBER)
    tests = [
        *(B.le(n, 1) for n in sizes),
        *(B.le(x, 0) for x in numbers if state.nf.holds(B.le(0, x))),
    ]
    return iter([test for test in tests if state.nf.decide(state.nf.truth(test)) is None][:3])
