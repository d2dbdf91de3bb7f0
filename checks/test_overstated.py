"""Each true claim, said a little too strongly, is refuted. So its check can fail."""

import importlib
import math
import pkgutil

import overstated
import pytest

from drotheory import verify as v
from drotheory.claims import CLAIMS, RETIRED
from drotheory.verify import engine
from drotheory.verify.kernel.reader.formula.reading import statement_of
from drotheory.verify.kernel.witness import Certifier
from drotheory.verify.provers.strategy import Strategy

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


LEMMAS = [pair for pair in OVERSTATED if pair[0] in RETIRED.values()]


@pytest.mark.parametrize(("id", "overstate"), LEMMAS, ids=[id for id, _ in LEMMAS])
def test_the_provers_alone_accept_no_overstated_lemma(id, overstate):
    claim = overstate(CLAIMS[id])
    statement_of(claim)  # or else they would not have tried
    assert not Strategy(Certifier(claim, claim.space()), claim.budget, math.inf).prove().proof
