from dataclasses import replace
from math import inf

from drotheory import verify as v
from drotheory.claims.domains.any_size import real
from overstated import LESS, MORE, SIGNED, on

OVERSTATED = [
    ("lemma-1", LESS),
    ("lemma-1", on(shares=lambda n: v.vectors(n, -inf, inf, total=1))),
    ("lemma-1.linear-program", LESS),
    ("lemma-2.repaired", LESS),
    # This is Lemma 2 as printed, which fails in a narrow region. It gets that claim's budget.
    ("lemma-2.repaired", lambda claim: replace(claim.varied(**SIGNED), budget=5000)),
    ("lemma-2.repaired.signed", LESS),
    ("lemma-2.repaired.signed", on(losses=real)),
    ("lemma-3", LESS),
    ("lemma-3.sharper", LESS),
    ("lemma-4", on(**SIGNED)),
    ("lemma-4", lambda claim: on(**SIGNED)(claim.varied(lambda both: both[1]))),
    ("lemma-5", MORE),
    ("lemma-5", on(**SIGNED)),
    ("lemma-6", LESS),
]
