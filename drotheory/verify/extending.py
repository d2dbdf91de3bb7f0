"""What a domain that is defined elsewhere in this package needs of the engine."""

from drotheory.verify.language.domains.base import domain_maker
from drotheory.verify.language.domains.continuum import Continuum
from drotheory.verify.language.domains.ends import given, rational_range
from drotheory.verify.language.errors import Undecided, Unprovable
from drotheory.verify.language.notation import parsed, written_as

__all__ = [
    "Continuum", "Undecided", "Unprovable",
    "domain_maker", "given", "parsed", "rational_range", "written_as",
]  # fmt: skip
