"""Laws, expectations and probabilities. A law is a range, and a value for each of its points."""

from collections.abc import Callable, Mapping
from typing import Any

from drotheory.verify.kernel.formula import build as B
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import VECTOR, Term, term
from drotheory.verify.kernel.reader.formula import axes, reductions, scene, turns
from drotheory.verify.kernel.reader.formula import entrywise as E
from drotheory.verify.kernel.reader.formula.purity import seen
from drotheory.verify.kernel.reader.formula.scene import refuse
from drotheory.verify.kernel.reader.formula.tensor import (
    Kind,
    Symbolic,
    Tensor,
    everywhere,
    numbers,
    of_term,
    plain,
    scalar,
    whole_term,
)
from drotheory.verify.kernel.reader.formula.values import known, truth_of


class Law(Symbolic):
    what = "a law"

    def __init__(self, over: Term, value: Callable[[Term], Tensor]) -> None:
        self.over, self.value = over, value

    def attribute(self, name: str) -> Any:
        refuse(
            f".{name} of a sample's law has no formula: use v.E, v.Pr or v.forall, "
            "and give v.use the pair (S, f) for the law of f(s)"
        )


class Listed(Law):
    """Its points are the indices of its atoms. With no masses, they are equally likely."""

    def __init__(self, atoms: Tensor, masses: Tensor | None) -> None:
        self.count = n = B.number(plain(atoms.shape[0]))
        self.atoms = atoms
        self.masses = Tensor(atoms.shape[:1], Kind.REAL, lambda _: B.div(1, n))
        over = B.below(n)
        if masses is not None:
            self.masses, over = masses, term("weighted", n, _whole(masses))
        super().__init__(over, atoms.row)

    def attribute(self, name: str) -> Any:
        if name not in ("atoms", "masses"):
            refuse(f".{name} of a law has no formula: use .atoms, .masses or v.E")
        return getattr(self, name)

    def parts(self) -> Mapping[str, Term]:
        return {"size": self.count, "atoms": _whole(self.atoms), "masses": _whole(self.masses)}

    def ranges(self, variables: Mapping[str, Term]) -> Mapping[Term, Term]:
        return {term("weighted", variables["size"], variables["masses"]): self.over}


class Sample(Law):
    def __init__(self, one: Law, n: Term) -> None:
        self.one, self.length = one, _axis(n)
        super().__init__(term("iid", one.over, n), self._draws)

    def _draws(self, s: Term) -> Tensor:
        first = self.one.value(B.entry(s, 0))

        def entry(i: Term, *rest: axes.Index) -> Term:
            return self.one.value(B.entry(s, i)).at(*rest)

        return Tensor((self.length, *first.shape), first.kind, entry)


def _whole(x: Tensor) -> Term:
    """The variable itself, if these are its first entries."""
    if len(x.shape) != 1:
        return x.as_term()
    t = x.at(i := axes.arbitrary(x.shape[0])[0])
    is_own = t.op == "entry" and t.args[1] is i and t.args[0].op == "variable"
    return t.args[0] if is_own and t.args[0].sort == VECTOR else x.as_term()


def _axis(n: Term) -> axes.Length:
    if n.points:
        refuse("a size that changes from turn to turn has no formula: slice a longer sample")
    return int(n.value) if n.op == "number" else n


def _require_size(truth: Term) -> None:
    """What follows takes a range to have points."""
    if truth is B.FALSE:
        refuse("a law on nothing, or a sample of no draws, has no formula")
    if not scene.is_evident(truth):
        E.may_be_infinite()  # so that a claim that uses this one must meet it too
        scene.add(Role.DEFINED, truth)


def law_of(x: object) -> Law:
    if not isinstance(x := known(x), Law):
        refuse("this takes a law: use v.law, v.iid, v.signs, v.subsets or a variable of v.laws")
    return x


def law(atoms: Any, masses: object = None) -> Listed:
    if type(atoms) in (list, tuple) and all(type(x) is int and x == i for i, x in enumerate(atoms)):
        atoms = range(len(atoms))
    if type(atoms) is range:
        start, step = atoms.start, atoms.step
        atoms = Tensor((len(atoms),), Kind.WHOLE, lambda i: B.add(start, B.mul(step, i)))
    if not (atoms := numbers(atoms)).shape:
        refuse("a law's atoms must be a list or an array")
    _require_size(B.ge(plain(atoms.shape[0]), 1))
    if masses is None:
        return Listed(atoms, None)
    if len((masses := numbers(masses)).shape) != 1:
        refuse("a law's masses must be a vector")
    axes.common(atoms.shape[0], masses.shape[0])
    signs, total = E.compare(B.ge, masses, 0), E.compare(B.eq, reductions.total(masses), 1)
    for truth in (everywhere(signs), total.at()):
        if not scene.is_evident(truth):
            scene.add(Role.DEFINED, truth)
    return Listed(atoms, Tensor(masses.shape, Kind.REAL, masses.at))


def iid(X: object, n: object) -> Sample:
    _require_size(B.ge(n := whole_term(n), 1))
    return Sample(law_of(X), n)


def signs(n: object) -> Sample:
    return iid(Law(B.SIGN, lambda x: scalar(x, Kind.REAL)), n)


def subsets(m: object, k: object) -> Law:
    m, k = whole_term(m), whole_term(k)
    _require_size(B.both(B.le(1, k), B.le(k, m)))
    _, length = _axis(m), _axis(k)
    return Law(term("subsets", m, k), lambda batch: of_term(batch, (length,), Kind.WHOLE))


def _mean(X: object, f: Callable[[Tensor], Tensor]) -> Tensor:
    """On numbers, not every outcome need be visited. So none may bring a premise."""
    X = law_of(X)
    with scene.skipping("a premise within v.E or v.Pr has no formula: assume a v.forall before it"):
        return turns.binder("mean", X.over, lambda x: f(X.value(x)))


def expectation(X: object, f: Any = None) -> Tensor:
    return _mean(X, lambda x: numbers(x if f is None else seen(seen(f)(x))))


def probability(X: object, event: Any) -> Tensor:
    def happens(x: Tensor) -> Tensor:
        if type(found := seen(seen(event)(x))) is Tensor and found.shape:
            refuse("an event gave an array: say which, with .all() or .any()")
        return numbers(scalar(truth_of(found), Kind.TRUTH))

    return _mean(X, happens)
