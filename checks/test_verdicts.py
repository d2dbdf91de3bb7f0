"""Every claim of the papers, against its expected verdict and against the record.

`make record` rewrites the record, verdicts.json.
"""

import math
from fractions import Fraction
from pathlib import Path

import pytest

from drotheory import verify
from drotheory.claims import CLAIMS
from drotheory.files import verdicts
from drotheory.verify import engine

RECORD = {entry["id"]: entry for entry in verdicts.read(Path(__file__).with_name("verdicts.json"))}
FALSE = [id for id, claim in CLAIMS.items() if claim.expect == "refuted"]


def test_the_record_has_every_claim():
    assert list(RECORD) == list(CLAIMS)


@pytest.mark.parametrize("id", CLAIMS)
def test_the_verdict_is_the_recorded_one_on_another_seed(id, monkeypatch):
    # What does not bear on the verdict is left out, for time.
    monkeypatch.setattr(engine, "shrink", lambda _: None)
    monkeypatch.setattr(engine, "_worsen", lambda *_: None)
    if RECORD[id]["verdict"] == "proved":  # the search around a proof only measures tightness
        monkeypatch.setattr(engine, "_brief", lambda search: search.budget // 100)
    result = verify.check(CLAIMS[id], seed=RECORD[id]["seed"] + 1, seconds=math.inf)
    assert result.as_expected, result
    assert result.verdict == RECORD[id]["verdict"]


@pytest.mark.parametrize("id", FALSE)
@pytest.mark.parametrize("which", ["simplest", "worst"])
def test_a_recorded_witness_stands_without_a_search(id, which):
    recorded = RECORD[id][which]
    assert verify.recertify(CLAIMS[id], recorded["values"]).to_dict() == recorded


@pytest.mark.parametrize("id", FALSE)
def test_a_false_statement_has_a_repair_and_a_witness_free_of_floats(id):
    assert RECORD[id]["repair"]
    assert RECORD[id]["simplest"]["arithmetic"] in ("exact arithmetic", "interval arithmetic")


def test_lemma_2s_witness_breaks_it_by_plain_arithmetic():
    witness = RECORD["lemma-2"]["witness"]
    vertex, losses = (sorted(map(Fraction, witness[k])) for k in ("p", "losses"))
    best, worst = (sum(p * x for p, x in zip(vertex, losses[::s], strict=True)) for s in (-1, 1))
    assert (sum(vertex), len(vertex)) == (1, 3)
    assert min(losses) > 0
    assert abs(best) > worst
