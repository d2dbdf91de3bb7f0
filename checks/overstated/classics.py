from fractions import Fraction

from overstated import LESS, scaled

OVERSTATED = [
    ("markov", LESS),
    ("chebyshev", LESS),
    ("hoeffding", LESS),  # the tail bounds are tight as t tends to 0
    ("chernoff", LESS),
    ("bernstein", LESS),
    ("bernstein.remainder", LESS),
    ("bernstein.generating", LESS),
    ("mcdiarmid", LESS),
    ("massart", scaled(Fraction(4, 5))),  # tight only for many long rows
    ("symmetrisation", scaled(Fraction(3, 5))),  # tight only for many atoms
]
