from overstated import LESS, small

OVERSTATED = [
    ("theorem-2", LESS),  # tight where B = 0
    ("theorem-2.sharper", small(LESS, "m", "d", "H")),
]
