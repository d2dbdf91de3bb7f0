"""Each true claim, said a little too strongly, is refuted. So its check can fail."""

import importlib
import math
import pkgutil

import overstated
import pytest

from drotheory import verify as v
from drotheory.claims import CLAIMS
from drotheory.verify import engine

OVERSTATED = [
    pair
    for module in pkgutil.iter_modules(overstated.__path__, "overstated.")
    for pair in importlib.import_module(module.name).OVERSTATED
]


def test_every_true_claim_is_overstated_here():
    true = {id for id, claim in CLAIMS.items() if claim.expect != "refuted"}
    assert true == {id for id, _ in OVERSTATED}


@pytest.mark.parametrize(("id", "overstate"), OVERSTATED, ids=[id for id, _ in OVERSTATED])
def test_overstated(id, overstate, monkeypatch):
    monkeypatch.setattr(engine, "shrink", lambda _: None)  # any witness will do
    monkeypatch.setattr(engine, "_worsen", lambda *_: None)
    assert v.check(overstate(CLAIMS[id]), seconds=math.inf).verdict == "refuted"
