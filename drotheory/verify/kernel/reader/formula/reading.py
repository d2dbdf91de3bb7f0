"""A claim's statement."""

from drotheory.verify.kernel.formula.statement import Statement
from drotheory.verify.language.claim import Claim
from drotheory.verify.language.errors import NoFormula


def statement_of(claim: Claim) -> Statement:
    raise NoFormula("the reader does not emit formulas yet", claim.place)
