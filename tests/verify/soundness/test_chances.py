"""No random claim about E and Pr is proved where enumeration finds it false."""

from collections import Counter

from chances import run


def test_no_near_miss_is_proved_for_every_law(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    tally = Counter(outcome for seed in range(3) for outcome in run(seed, tmp_path))
    assert tally.keys() - {"neither"} == {"proved", "false, and not proved"}
