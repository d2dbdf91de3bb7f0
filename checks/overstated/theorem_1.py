from dataclasses import replace

from drotheory import verify as v
from overstated import LESS

OVERSTATED = [
    ("theorem-1", LESS),
    ("theorem-1.moments", LESS),
    (
        "theorem-1.real-gradients",
        lambda claim: replace(LESS(claim.varied(k=v.choices(512))), budget=12000),
    ),
    ("theorem-1.monotone", LESS),
    ("theorem-1.any-weights", LESS),
    ("theorem-1.noisy", LESS),
    ("theorem-1.one-pass", LESS),
]
