"""What a case would cost, in a formula's steps, told before either run starts."""

import math

from drotheory.verify.kernel.formula.evaluate import PROBES, Model
from drotheory.verify.kernel.formula.order import is_free_of_order
from drotheory.verify.kernel.formula.statement import Branch, Role
from drotheory.verify.kernel.formula.terms import BINDERS, Term, subterms

#: More than any limit. The true count may be too long to compute.
COUNTLESS = 1e30
FORALL = 1200


def has_samples(branch: Branch) -> bool:
    return any(t.op in ("iid", "subsets") for t in subterms(*(x.truth for x in branch.lines)))


def toll(branch: Branch) -> int:
    """For a run of the body, if it has a `v.forall` that it must probe or walk."""
    said = subterms(*(x.truth for x in branch.lines if x.role in (Role.PREMISE, Role.GOAL)))
    return FORALL * any(t.op == "all" and t.args[0].op != "below" for t in said)


def foreseen(truths: list[Term], model: Model) -> float:
    """A term with no bound variable is evaluated once."""

    def steps(t: Term) -> float:
        if t.op in BINDERS:
            return 1 + _visited(t, model) * (steps(t.args[1]) if t.args[1].loose else 1)
        return 1 + sum(steps(x) for x in t.args if x.loose)

    return sum(steps(t) for t in subterms(*truths) if not t.loose)


def _visited(binder: Term, model: Model) -> float:
    over = binder.args[0]
    if binder.op == "array" and over.op != "below":
        return 1
    if binder.op == "mean" and is_free_of_order(binder):
        first, n = over.args[0], int(model(over.args[1]))
        m = int(model(first) if over.op == "subsets" else _count(first, model) + n - 1)
        return COUNTLESS if min(m - n, n) > 30 else min(math.comb(m, n), COUNTLESS)
    return _count(over, model)


def _count(over: Term, model: Model) -> float:
    match over.op:
        case "below" | "weighted":
            return float(model(over.args[0]))
        case "sign":
            return 2
        case "iid":
            k, n = _count(over.args[0], model), model(over.args[1])
            return COUNTLESS if n * math.log10(k) > 30 else float(k**n)
        case "subsets":
            m, n = (int(model(x)) for x in over.args)
            return COUNTLESS if n > 30 else min(math.perm(m, n), COUNTLESS)
        case "points" | "hull":
            return float(model(over.args[1]) + 2)
    return len(PROBES)
