"""With no target, a check reads like the papers."""

import pytest

from drotheory.claims import CLAIMS, RESULTS
from drotheory.cli import check, selection


@pytest.fixture
def entries(monkeypatch):
    """Stands in for a check of every claim, which takes minutes."""
    blank = dict.fromkeys(("simplest", "suspect", "estimates")) | {"as_expected": True}
    verdicts = {"holds": "supported", "proved": "proved", "refuted": "refuted"}
    found = {
        id: selection.describe(claim) | blank | {"verdict": verdicts[claim.expect]}
        for id, claim in CLAIMS.items()
    }
    monkeypatch.setattr(check, "check_all", lambda *_: [*map(check.Outcome, found.values())])
    return found


def test_each_result_stands_in_order_with_its_repair(run, entries):
    result = run("check")
    lines = result.stdout.splitlines()
    assert (result.exit_code, len(lines) <= 80, max(map(len, lines)) <= 80) == (0, True, True)
    wanted = [id for r in RESULTS for id in (r.claim, r.repair) if id]
    rows = [words[-2:] for words in map(str.split, lines) if words and words[-1] in wanted]
    assert rows == [[entries[id]["verdict"], id] for id in wanted]


def test_every_surprise_is_shown(run, entries):
    surprises = list(entries)[::4]
    for id in surprises:
        entries[id] |= {"verdict": "inconclusive", "as_expected": False}
    result = run("check")
    assert result.exit_code == 1
    assert all(f"  {id}: inconclusive, and was expected" in result.stdout for id in surprises)


def test_all_prints_every_claim(run, entries, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    printed = run("check", "--all").stdout
    assert all(f"\n{id} " in printed for id in CLAIMS)


def test_a_retired_id_selects_its_successor(run, monkeypatch):
    monkeypatch.setattr(selection, "RETIRED", {"lemma-0": "lemma-4"})
    assert "lemma-4 (expected" in run("check", "lemma-0", "--list").stdout
