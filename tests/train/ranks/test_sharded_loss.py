"""WSGDLoss in a user's DistributedDataParallel loop, against the same loop in one process."""

import numpy as np
import pytest

from drotheory.train import WSGDLoss


@pytest.mark.parametrize(
    "shardings",
    [
        [(0, 5, 10), (0, 3, 10), (0, 0, 10)],
        [(0, 3, 6, 10), (0, 9, 9, 10)],
    ],
    ids=["two", "three"],
)
def test_every_rank_takes_the_steps_of_one_process(launch, jobs, shardings):
    # With q = 0.3 and 0.5, the first step's cut falls inside a tie that spans two shards.
    methods = [(0.3, 0.2), (0.5, -0.1), (0.5, 1), (0.5, 0.3, "G2"), (0, 0, jobs.by_position)]
    cases = [(method, cuts) for method in methods for cuts in shardings]
    expected = [jobs.descend(WSGDLoss(*method)) for method, _ in cases]
    for paths in launch(len(shardings[0]) - 1, jobs.user_loops, cases):
        np.testing.assert_allclose(paths, expected, rtol=1e-12)


def test_risks_and_group_weights_weigh_the_global_batch(launch, jobs):
    for paths in launch(2, jobs.robust_loops):
        np.testing.assert_allclose(paths, jobs.robust_loops(), rtol=1e-12)


def test_accumulated_parts_are_the_global_batch_and_are_exchanged_once(launch, jobs):
    for path, exchanges in launch(2, jobs.accumulated):
        np.testing.assert_allclose(path, jobs.accumulated()[0], rtol=1e-12)
        assert exchanges == len(path)


def test_the_keyword_chooses_whose_losses_are_joined(launch, jobs):
    first, *rest = found = launch(3, jobs.choices)
    assert [rank["joined"] for rank in found] == pytest.approx([5, 5, 5])
    assert [rank["weights"] for rank in found] == [[0, 0], [0, 1], [1, 1]]
    assert [rank["masked"] for rank in found] == [3.5] * 3
    assert all("not empty" in rank["empty"] for rank in found)
    assert [rank["pair"] for rank in rest] == [5.5, 5.5]
    assert first["alone"] == 2
    assert "distributed=False" in first["evaluated"]


def test_robust_backward_takes_one_robust_mean_over_all_ranks(launch, jobs):
    [(expected, _)] = jobs.robust_gradients()
    for found in launch(2, jobs.robust_gradients, [(0, 3, 10), (0, 10, 10)]):
        assert found == [(pytest.approx(expected, rel=1e-12), None)] * 2


def test_a_rank_left_alone_is_told_the_remedy(launch, jobs):
    [note], _ = launch(2, jobs.forgotten)
    assert "distributed=False" in note


def test_without_a_process_group_the_keyword_changes_nothing(jobs):
    assert jobs.descend(WSGDLoss(0.5, 0, distributed=True)) == jobs.descend(WSGDLoss(0.5, 0))
    with pytest.raises(ValueError, match="distributed is 'yes'"):
        WSGDLoss(0.5, 0, distributed="yes")


def test_batch_norm_over_shards_is_torchs_over_the_batch(launch, jobs):
    for found in launch(3, jobs.normalised, (0, 6, 6, 7)):
        np.testing.assert_allclose(found, jobs.normalised(), rtol=1e-9, atol=1e-12)
