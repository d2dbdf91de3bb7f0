from drotheory.claims.any_size import real
from overstated import LESS, last, on

OVERSTATED = [
    ("theorem-2.sharper.every-m", last(LESS)),
    ("theorem-2.every-m", last(LESS)),
    ("theorem-4.direct.every-m", LESS),
    ("appendix-c.gradient-bound.every-m", LESS),
    ("appendix-c.gradient-bound.every-m", on(w=real)),
    ("weight-decay.norm.every-m", LESS),
]
