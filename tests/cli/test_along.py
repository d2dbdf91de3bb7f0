"""`drotheory check --along`."""

import csv
import json

import pytest

from drotheory import verify as v
from drotheory.files import marks
from drotheory.verify.along.spacing import spanning

CLAIMS = """
from drotheory import verify as v

@v.claim(n=v.integers(1, 100), p=v.reals(0, 1))
def variance(n, p):
    return v.le(p * (1 - p) / n, 1 / n**2)

@v.claim(x=v.reals(0, 1))
def other(x):
    return v.le(x, 1)
"""


def test_each_claim_with_the_variable_gets_a_picture_and_its_cases(run, tmp_path):
    (file := tmp_path / "mine.py").write_text(CLAIMS)
    (mine := tmp_path / "variance.csv").write_text("my own\n")
    result = run("check", file, "--along", "n=4:5", "--plot", tmp_path, "--effort", 0.1)
    assert result.exit_code == 1
    assert "skipped: other has no variable 'n'" in result.stderr
    assert mine.read_text() == "my own\n"
    assert all(marks.is_ours(tmp_path / f"variance-2.{kind}") for kind in ("png", "csv"))
    rows = list(csv.DictReader((tmp_path / "variance-2.csv").read_text().splitlines()))
    assert [(r["n"], float(r["left"]), r["verdict"]) for r in rows] == [
        ("4", 1 / 16, "proved"),
        ("5", 1 / 20, "refuted"),
    ]
    assert json.loads(rows[1]["case"]) == {"n": 5, "p": "1/2"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--plot", "out"], "add one"),
        (["--along", "n"], "n=2:100"),
        (["--along", "n=9:2"], "the lower first"),
        (["--along", "n=1:inf"], "finite"),
        (["--along", "n=1:2", "--json"], "none of"),
        (["lemma-2", "--along", "zz=1:2"], "along zz"),
    ],
)
def test_wrong_calls(run, arguments, cause):
    result = run("check", *arguments)
    assert (result.exit_code, cause in result.stderr) == (2, True)


def test_a_range_is_spanned_as_its_variable_needs():
    claim = v.claim(n=v.integers(1, 10**4), t=lambda n: v.reals(0, n))(lambda n, t: v.le(t, n))
    assert spanning(claim, "n", 1, 4096) == [2**k for k in range(13)]
    assert spanning(claim, "t", 0, 6) == [k / 2 for k in range(13)]
