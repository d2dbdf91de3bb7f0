from overstated import LESS

OVERSTATED = [
    ("theorem-2", LESS),  # tight where B = 0
    ("theorem-2.sharper", LESS),
]
