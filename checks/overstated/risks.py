from fractions import Fraction

from drotheory import verify as v
from drotheory.claims.others.risks import PENALTIES
from overstated import LESS, on, scaled

DUALS = ("cvar", "chi-square", "chi-square-penalty", "kl", "kl-penalty", "spectral")

OVERSTATED = [
    *((f"risk.{name}.dual", LESS) for name in DUALS),
    ("risk.convex", on(t=v.reals(0, 2))),
    ("risk.coherent", on(kind=v.choices(*PENALTIES))),
    ("batch-bias.sign", LESS),
    ("batch-bias.cvar", scaled(Fraction(1, 12))),
    ("batch-bias.chi-square", scaled(Fraction(1, 20))),
    ("batch-bias.chi-square-penalty", scaled(Fraction(1, 10))),
]
