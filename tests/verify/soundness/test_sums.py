"""No random claim about arrays of any size is proved where Python finds it false."""

from collections import Counter

import pytest
from sums import run


@pytest.mark.parametrize(("sizes", "seeds"), [(1, range(15, 26)), (2, range(22, 30))])
def test_no_false_claim_is_proved_for_every_size(sizes, seeds, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    tally = Counter(run(seed, tmp_path, sizes, work=30_000) for seed in seeds)
    assert tally.keys() - {"neither"} == {"proved", "false, and not proved"}
