from drotheory import verify as v
from overstated import LESS, on

OVERSTATED = [
    ("importance-weights.unbiased", LESS),
    ("weight-decay.norm", LESS),
    ("weight-decay.norm", on(f=v.reals(-1, 12))),
]
