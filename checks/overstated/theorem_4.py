from fractions import Fraction

from drotheory import TopK
from drotheory import verify as v
from overstated import LESS, longer, scaled, small


def over_batches(claim):
    """Only there can the premise be shown at a witness."""
    return scaled(Fraction(1, 4))(claim.varied(P=lambda m: v.choices(TopK(m, 1))))


OVERSTATED = [
    (
        "lemma-7",
        longer(scaled(Fraction(3, 4))),
    ),  # at best 85% of it is reached, by two opposite points
    ("theorem-4.net", small(LESS, "H", "N")),
    ("theorem-4.net.signs", longer(small(scaled(Fraction(9, 10)), "m", "H", "N"))),
    ("theorem-4.plain", longer(small(scaled(Fraction(1, 4)), "m", "H"))),
    ("theorem-4.robust.repaired", longer(small(over_batches, "m", "H"))),
    ("theorem-4.radius-step.repaired", LESS),
    ("theorem-4.deviation", LESS),
    ("theorem-4.extra-term", LESS),
    ("theorem-4.direct", LESS),
]
