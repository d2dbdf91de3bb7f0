from fractions import Fraction

from overstated import LESS, scaled

OVERSTATED = [
    ("lemma-7", scaled(Fraction(4, 5))),  # at best 85% of it is reached, by two opposite points
    ("theorem-4.net", LESS),
    ("theorem-4.net.signs", LESS),
    ("theorem-4.plain", scaled(Fraction(3, 5))),
    ("theorem-4.robust.repaired", scaled(Fraction(3, 5))),
    ("theorem-4.radius-step.repaired", LESS),
    ("theorem-4.deviation", LESS),
    ("theorem-4.extra-term", LESS),
    ("theorem-4.direct", LESS),
]
