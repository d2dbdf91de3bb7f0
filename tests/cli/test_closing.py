"""A check ends on one screen, whatever it found."""

import io
import shlex
from pathlib import Path

import pytest
from rich.console import Console

from drotheory.cli import closing
from drotheory.files import verdicts

RECORD = verdicts.read(Path(__file__).parents[2] / "checks" / "verdicts.json")


def screen(entries, *targets):
    closing.show(Console(file=(text := io.StringIO()), width=80, markup=False), entries, targets)
    return text.getvalue()


def test_the_papers_verdicts_are_counted_and_every_step_is_a_command(run):
    text = screen(RECORD)
    lines = text.splitlines()
    assert len(lines) < 24
    assert max(map(len, lines)) <= 80
    for verdict in ("proved", "supported", "refuted"):
        ids = {entry["id"] for entry in RECORD if entry["verdict"] == verdict}
        assert f" {len(ids)} {verdict} " in text
    first = shlex.split(lines[lines.index("Next:") + 1], comments=True)
    assert "expected: refuted" in run(*first[1:], "--list").stdout


@pytest.mark.parametrize("as_expected", [True, False])
def test_many_findings_of_every_kind_still_fit(as_expected):
    kinds = ["proved", "supported", "refuted", "inconclusive", None] * 40
    common = {"statement": "long\n" * 50, "expected": "holds", "as_expected": as_expected}
    entries = [{"id": f"claim-{i}", "verdict": kind, **common} for i, kind in enumerate(kinds)]
    text = screen(entries, "my lemma.py")
    assert len(text.splitlines()) < 24
    assert f"and {30 if as_expected else 190} more" in text
    assert ("refuted, and was expected to hold" in text) != as_expected
    assert "my lemma.py" in text.partition("Next:")[2]


def test_the_command_ends_with_it(run):
    end = run("check", "table-1", "--jobs", 1).stdout.partition("\nChecked ")[2]
    assert "Refuted:\n  table-1.prose " in end
    assert "drotheory check table-1 --export DIR" in end.splitlines()[-1]
