"""A stored proof or witness that no longer fits is made again, and a damaged one is refused."""

import json

import pytest

from drotheory import verify as v


def bound(c):
    return v.claim(x=v.reals(0, 1), budget=500)(lambda x: v.le(x * (1 - x), c))


@pytest.fixture(scope="module")
def proof():
    return json.loads(json.dumps(v.check(bound(0.25)).to_dict()["proof"]))


OLD = {"format": 1, "covers": [[{}, 0, None]], "polynomials": [], "certificates": [], "lemmas": []}


def test_only_a_proof_that_does_not_fit_is_made_again(proof, caplog):
    v.recertify_proof(bound(0.25), proof)
    assert not caplog.text
    v.recertify_proof(bound(0.25), OLD)
    assert "proved again" in caplog.text


def test_no_old_proof_vouches_for_a_false_claim(proof):
    for stored in (proof, OLD):
        with pytest.raises(ValueError, match="Checked again, it is refuted at x = 1/2"):
            v.recertify_proof(bound(0.24), stored)


def test_a_damaged_proof_of_a_true_claim_is_refused(proof):
    with pytest.raises(ValueError, match="the proof of"):
        v.recertify_proof(bound(0.25), proof | {"polynomials": []})


def test_a_witness_in_other_variables_is_found_again(caplog):
    assert v.recertify(bound(0.24), {"p": "1/2"}).values == {"x": 0.5}
    assert "refuted again" in caplog.text
    with pytest.raises(ValueError, match="Checked again, it is proved"):
        v.recertify(bound(0.25), {"p": "1/2"})
