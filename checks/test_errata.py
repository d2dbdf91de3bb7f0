"""The witnesses that docs/errata.md gives by hand are certified, with the sides that it prints."""

from pathlib import Path

import pytest

from drotheory import verify
from drotheory.claims import CLAIMS

PAGE = (Path(__file__).parents[1] / "docs" / "errata.md").read_text(encoding="utf-8")


def permuted(*vertex):
    return {"m": len(vertex), "P": {"call": "Permutahedron", "arguments": [list(vertex)]}}


ONE_ROW = {"hypotheses": 1, "order": 1}
TOP_1 = {"m": 14, "k": 1, "distinct": 2, "copies": 3, "columns": [[1, 0]], "epsilon": "1/100"}
SIGNED = permuted(12, "-11/2", "-11/2") | {"epsilon": "1/10"}
BATCH_OF_1 = {"m": 4, "P": {"call": "TopK", "arguments": [4, 1]}}
WSGD = {"m": 2, "B": 2, "q": "1/2", "r": 2}
PARABOLAS = {"d": 1, "curvatures": ["1/2"], "centres": [[1], [-1]], "floors": [0, 0]}


def bernoulli(rho, p, n, delta):
    return {"rho": rho, "atoms": 2, "n": n, "between": [], "masses": [p], "delta": delta}


WITNESSES = [
    ("theorem-4.robust.top-k", ONE_ROW | TOP_1),
    ("theorem-4.robust", ONE_ROW | SIGNED | {"distinct": 1, "copies": 3, "columns": [[1]]}),
    ("theorem-4.radius-step", BATCH_OF_1 | {"loss": [1] * 4, "p": [1, 0, 0, 0]}),
    ("appendix-c.unbiased", WSGD | {"losses": [0, 1], "gradients": [0, 1]}),
    ("corollary-1", WSGD | PARABOLAS | {"run": "full batch", "T": 3768, "start": ["1/2"]}),
    ("lemma-2", permuted(3, 2, -4) | {"p": [3, 2, -4], "losses": [1, 1, 4]}),
    (
        "theorem-5.lemma-2-step",
        permuted(2, 2, -3) | {"plus": 2, "losses": [0, 0, 1]},
    ),
    ("table-1.prose", {"data": "CIFAR-100", "network": "ResNet-34"}),
    ("m-estimate.bound", bernoulli("logcosh", "1/100", 2, "1/100")),
    ("m-estimate.bound", bernoulli("square", "1/50000", 100, "1/1000")),
    ("m-estimate.bound", bernoulli("absolute", "1/2", 100, "1/100")),
    ("m-estimate.sample-variance", bernoulli("logcosh", "1/50000", 100, "1/1000")),
]


@pytest.mark.parametrize(("id", "values"), WITNESSES, ids=[id for id, _ in WITNESSES])
def test_the_pages_witness_is_certified(id, values):
    claim = CLAIMS[id]
    case = verify.recertify(claim, dict.fromkeys(claim.variables) | values)
    assert case.arithmetic in ("exact arithmetic", "interval arithmetic")
    left, _, right = case.failure().split()
    section = next(part for part in PAGE.split("\n## ") if f"`{id}`" in part)
    assert left in section
    assert right in section or id == "table-1.prose"  # whose 9/2 is our reading of "5%"
