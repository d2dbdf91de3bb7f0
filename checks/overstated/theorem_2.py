from overstated import LESS, small

OVERSTATED = [
    ("theorem-2", small(LESS, "m", "d", "H")),  # tight where B = 0
    ("theorem-2.sharper", small(LESS, "m", "d", "H")),
]
