from fractions import Fraction

from overstated import scaled

# Each factor is on δ. The last two bounds share δ among several events, so fail far less often.
OVERSTATED = [
    ("held-out.band", scaled(Fraction(9, 10))),
    ("held-out.band.lower", scaled(Fraction(9, 10))),
    ("held-out.dkw.lower", scaled(Fraction(1, 2))),
    ("held-out.betting", scaled(Fraction(9, 10))),
    ("held-out.betting.lower", scaled(Fraction(3, 4))),
    ("held-out.binomial", scaled(Fraction(9, 10))),
    ("held-out.risks", scaled(Fraction(1, 2))),
    ("held-out.groups", scaled(Fraction(1, 5))),
    ("held-out.difference", scaled(Fraction(1, 50))),
]
