"""Whether the order of a sample's draws plays no part, by the shape of a term alone."""

from functools import lru_cache

from drotheory.verify.kernel.formula.terms import BINDERS, Term, term

_SYMMETRIC = ("sum", "product", "max", "min", "mean", "all")


@lru_cache(maxsize=256)
def is_free_of_order(mean: Term) -> bool:
    """Whether each draw is read by an index that runs over all places, and reads nothing else."""
    law, body = mean.args
    if law.op not in ("iid", "subsets") or law.loose:
        return False
    every_place = term("below", law.args[1])

    def is_free(t: Term, sample: int, places: int) -> bool:
        """Both are sets of bound variables, as `Term.loose` is."""
        if not t.loose & (sample | places):
            return True
        if t.op == "entry" and all(x.op == "bound" for x in t.args):
            return t.args[0].loose == sample and bool(t.args[1].loose & places)
        if t.op not in BINDERS:
            return t.op != "bound" and all(is_free(x, sample, places) for x in t.args)
        over, inner = t.args
        ways = (0, 1) if t.op in _SYMMETRIC and over is every_place else (0,)
        return is_free(over, sample, places) and any(
            is_free(inner, sample << 1, places << 1 | is_place) for is_place in ways
        )

    return is_free(body, 1, 0)
