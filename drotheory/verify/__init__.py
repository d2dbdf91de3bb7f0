"""State a mathematical claim once, as a function, and have it refuted or proved.

>>> from drotheory import verify as v
>>> @v.claim(x=v.reals(0, 2))
... def squares_grow(x):
...     return v.ge(x * x, x)
>>> v.check(squares_grow)
squares_grow: refuted (certified by exact arithmetic)
  x = 1/2 gives 1/4 < 1/2
"""

from drotheory.verify.along import Envelope, envelope
from drotheory.verify.constant import BestConstant, best_constant
from drotheory.verify.engine import check
from drotheory.verify.export.formula.printed import Formula, formula
from drotheory.verify.language.claim import Claim, claim, derived
from drotheory.verify.language.domains.box import matrices, reals, vectors
from drotheory.verify.language.domains.classes import convex, smooth
from drotheory.verify.language.domains.discrete import choices, integers
from drotheory.verify.language.domains.laws import laws
from drotheory.verify.language.domains.symmetric import psd, symmetric
from drotheory.verify.language.domains.tables import functions
from drotheory.verify.language.errors import ClaimError
from drotheory.verify.language.expectations import E, Pr
from drotheory.verify.language.forall import forall
from drotheory.verify.language.functions import exp, log, sqrt
from drotheory.verify.language.laws import iid, law, signs, subsets
from drotheory.verify.language.loewner import loewner
from drotheory.verify.language.relations import (
    assume,
    eq,
    expectation,
    ge,
    gt,
    invariant,
    le,
    lt,
    step,
    use,
    with_probability,
)
from drotheory.verify.language.results import Case, Verdict
from drotheory.verify.renewal import recertify, recertify_proof
from drotheory.verify.result import Result

__all__ = [
    "BestConstant",
    "Case",
    "Claim",
    "ClaimError",
    "E",
    "Envelope",
    "Formula",
    "Pr",
    "Result",
    "Verdict",
    "assume",
    "best_constant",
    "check",
    "choices",
    "claim",
    "convex",
    "derived",
    "envelope",
    "eq",
    "exp",
    "expectation",
    "forall",
    "formula",
    "functions",
    "ge",
    "gt",
    "iid",
    "integers",
    "invariant",
    "law",
    "laws",
    "le",
    "loewner",
    "log",
    "lt",
    "matrices",
    "psd",
    "reals",
    "recertify",
    "recertify_proof",
    "signs",
    "smooth",
    "sqrt",
    "step",
    "subsets",
    "symmetric",
    "use",
    "vectors",
    "with_probability",
]
