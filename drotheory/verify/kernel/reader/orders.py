"""The samples whose order plays no part in a claim, as its formula shows."""

from drotheory.verify.kernel.formula.order import is_free_of_order
from drotheory.verify.kernel.formula.statement import Role
from drotheory.verify.kernel.formula.terms import BINDERS, Term, subterms
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import NoFormula
from drotheory.verify.language.laws import Kind


def free_of_order(claim: Claim) -> frozenset[Kind]:
    """The kinds of law over which every binder is so, in every premise, step and goal.

    A run cannot tell which of its sums is which binder, so one exception rules out its whole kind.
    """
    try:
        branches = statement_of(claim).branches
    except NoFormula:
        return frozenset()
    truths = (x.truth for branch in branches for x in branch.lines if x.role is not Role.LEMMA)
    binders = [t for t in subterms(*truths) if t.op in BINDERS]
    samples = [t for t in binders if t.args[0].op in ("iid", "subsets")]
    ordered = {_kind(t.args[0]) for t in samples if not _is_free(t)}
    return frozenset(_kind(t.args[0]) for t in samples) - ordered


def _kind(law: Term) -> Kind:
    if law.op == "iid":
        return ("iid", *_kind(law.args[0]))
    return (law.op if law.op in ("sign", "subsets") else "atoms",)


def _is_free(binder: Term) -> bool:
    return binder.op in ("mean", "all") and is_free_of_order(binder)
