import numpy as np
import pytest
import torch
from scipy import stats

from drotheory.train import data, models
from drotheory.train.runs.trainer import Trainer
from drotheory.train.sweep import local, paired, paper, plan, request, work

CPU = torch.device("cpu")


def planned(**flags):
    return plan.make(request.read(flags), {})


def test_a_grid_shares_its_sgd_runs_and_goes_seed_by_seed():
    wsgd = ["0.5,0.3", "0.5,0", "0.50,0.30", "none"]
    jobs = planned(model=["mlp", "CNN", "cnn"], wsgd=wsgd, control=["g2"], seeds=2, seed=7).jobs
    assert [job.settings.seed for job in jobs] == [7] * 10 + [8] * 10
    assert len({job.name for job in jobs}) == len({job.settings for job in jobs}) == 20
    assert sum(job.settings.wsgd is None for job in jobs) == 4


def test_paired_runs_share_their_start_batches_and_augmentation():
    jobs = planned(wsgd="0.5,0.3", control=["g2", "matched"], pad=1, flip=True, seeds=2).jobs
    seen = []
    for job in jobs[:5]:
        trainer = Trainer(job.settings, data.load("digits"), CPU)
        start = [p.detach().clone() for p in trainer.model.parameters()]
        trainer.train_epoch(1)  # which draws G2's shares
        seen.append([*start, torch.cat([inputs for inputs, _ in trainer.batches(2)])])
    assert all(all(map(torch.equal, seen[0], other)) for other in seen[1:4])
    assert not torch.equal(seen[0][0], seen[4][0])
    assert not torch.equal(seen[0][-1], seen[4][-1])


@pytest.mark.parametrize(("q", "r"), [(0.5, 0.3), (0.5, -0.1), (0.25, 0)])
def test_matched_sgd_takes_wsgds_steps_once_the_light_examples_are_fitted(q, r):
    _, wsgd, matched = planned(wsgd=(q, r), control="matched", weight_decay=0.05).arms
    assert matched.factor == pytest.approx(1 / (1 - q + q * r))
    ends = []
    for arm in (wsgd, matched):
        trainer = Trainer(arm.settings, data.load("digits"), CPU)
        losses, heavy = trainer.step.losses, torch.arange(128) >= q * 128
        trainer.step.losses = lambda x, y, losses=losses, heavy=heavy: losses(x, y) * heavy
        trainer.train_epoch(1)
        ends.append(torch.nn.utils.parameters_to_vector(trainer.model.parameters()))
    torch.testing.assert_close(*ends, atol=1e-5, rtol=0)


def test_the_factor_rounds_the_share_up_as_wsgd_does():
    assert plan.step_factor(5, 0.5, 0) == 2.5
    assert plan.step_factor(1, 0.5, 0) == plan.step_factor(128, 0.5, 1) == 1


def test_table_1_is_the_papers_14_rows(monkeypatch):
    def cifar(name, progress):
        x, y = np.zeros((2, 3, 32, 32), np.uint8), np.arange(2)
        return data.Dataset(x, y, x, y, tuple(map(str, range(int(name[5:])))))

    monkeypatch.setattr(plan, "load", cifar)
    arms = planned(preset="table-1", epochs=60).arms
    assert len(arms) == 14
    assert [arm.settings.wsgd[1] for arm in arms[1::2]] == [0.3, 0.4, 0.2, 0, 0, 0, -0.1]
    assert [arms[0].settings.rate(epoch) for epoch in (30, 31, 46)] == [0.1, 0.01, 0.001]
    assert len(planned(preset="table-1", model="vgg16").arms) == 4
    assert len(planned(preset="table-1", data="CIFAR-100").arms) == 6
    assert list(planned(preset="table-1", model="resnet-44").datasets) == ["cifar10"]
    with pytest.raises(ValueError, match="no row for densenet-121"):
        planned(preset="table-1", data="cifar10", model="densenet-121")


def test_the_table_is_that_of_the_claims():
    pytest.importorskip("z3")
    from drotheory.claims.hou.table_1 import TABLE

    for (name, model), printed in TABLE.items():
        row = paper.TABLE_1[data.canonical(name)][models.canonical(model)]
        assert row[1:] == tuple(tuple(map(float, line.split())) for line in printed)


def test_an_arm_that_would_be_sgd_at_every_step_is_refused():
    assert planned(model="mlp", wsgd=[0.5, -0.5], batch_size=4).arms
    with pytest.raises(ValueError, match="every step would be SGD's"):
        planned(model="mlp", wsgd=[0.5, -0.5], batch_size=3)


def test_a_file_takes_one_value_or_a_list_and_flags_win(tmp_path):
    path = tmp_path / "sweep.toml"
    path.write_text('wsgd = [0.5, 0.3]\nmodel = ["mlp", "cnn"]\nseeds = 3\ncontrol = "g2"')
    asked = request.read({"model": (), "seeds": 4}, path)
    assert (asked.wsgd, asked.models, asked.seeds) == (((0.5, 0.3),), ("mlp", "cnn"), 4)
    path.write_text("wsgd = [[0.5, 0.3], [0.5, 0]]")
    assert request.read({}, path).wsgd == ((0.5, 0.3), (0.5, 0))
    for text in ("sedes = 3", "epochs = [1, 2]", "model = 3", "wsgd = [", "", r'data = ["a\b"]'):
        path.write_text(text)
        with pytest.raises(ValueError, match=r"sweep\.toml"):
            request.read({}, path)


def test_workers_go_round_the_gpus(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)

    def devices(name, jobs):
        return [slot.device for slot in local.slots(work.Options(device=name), jobs)]

    assert devices("auto", None) == ["cuda:0", "cuda:1"]
    assert devices("cuda", 3) == ["cuda:0", "cuda:1", "cuda:0"]
    assert devices("cuda:1", 2) == ["cuda:1", "cuda:1"]


@pytest.mark.parametrize(("shift", "verdict"), [(3, "higher"), (-3, "lower"), (0, "too few seeds")])
def test_the_interval_is_that_of_the_paired_t_test(rng, shift, verdict):
    baseline = 10 * rng.normal(size=6)
    method = baseline + shift + rng.normal(size=6)
    found = paired.difference(method, baseline)
    expected = stats.ttest_rel(method, baseline).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)
    assert found.verdict == verdict


def test_one_seed_or_tied_differences_give_no_interval():
    for method, baseline in (([1.0], [0.0]), ([351 / 359, 340 / 359], [350 / 359, 339 / 359])):
        found = paired.difference(method, baseline)
        assert (found.low, found.verdict) == (None, "too few seeds")


@pytest.mark.parametrize("effect", [0.3, -1])
def test_the_seeds_needed_tell_four_times_in_five(rng, effect):
    draws = rng.normal(effect, size=(5000, paired.seeds_needed(effect)))
    assert 0.78 < np.mean(stats.ttest_1samp(draws, 0, axis=1).pvalue < 0.05) < 0.83
