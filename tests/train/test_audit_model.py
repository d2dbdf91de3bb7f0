"""`audit_model` on networks of a user's own, against plain NumPy."""

import copy
import re
from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn
from torch.utils.data import (
    BatchSampler,
    DataLoader,
    RandomSampler,
    TensorDataset,
    WeightedRandomSampler,
)

import drotheory as dro
from drotheory.files import audits
from drotheory.report import audit_tables
from drotheory.train import audit_model
from drotheory.train.audit.losses import at_size

QUICK = {"examples": 12, "sign_steps": 0}


def squared(outputs, targets):
    return (outputs[:, 0] - targets) ** 2


def line(slope=1.0):
    model = nn.utils.skip_init(nn.Linear, 1, 1, bias=False)
    nn.init.constant_(model.weight, slope)
    return model


def hooked(model):
    model.weight.register_hook(torch.square)
    return model


def uniform(m, seed=0):
    """With the slope 1, each loss is the square of a uniform number."""
    x = torch.rand(m, 1, generator=torch.Generator().manual_seed(seed))
    return x, torch.zeros(m)


def audited(**changes):
    arguments = {"model": line(), "loss": squared, "train": uniform(30), "test": uniform(40, 1)}
    return audit_model(**arguments | {"loss_range": (0, 1)} | QUICK | changes)


def test_the_tutorial(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "audit.md").read_text("utf-8")
    network, ten_lines, *_ = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len([line for line in ten_lines.splitlines() if line]) <= 10
    monkeypatch.chdir(tmp_path)
    with torch.random.fork_rng():
        exec(network + ten_lines, names := {})
    assert names["audit"].headline.startswith("Theorem 1 matched.")
    assert audits.read("audit/audit.json") == names["audit"].record
    html = Path("audit/audit.html").read_text("utf-8")
    assert "Certified" in html
    assert html.count("<img") == len(list(Path("audit").glob("*.csv"))) == 6


def test_certificates_are_in_the_losss_own_units_and_cover_the_truth():
    def loss(outputs, targets):
        return 7 * squared(outputs, targets) - 3

    x, y = uniform(500, 1)
    shuffled = DataLoader(TensorDataset(x, y), 64, shuffle=True)
    checkpoints = {9: line(), 2: line(0.5)}
    audit = audited(loss=loss, loss_range=(-3, 4), test=shuffled, checkpoints=checkpoints)
    losses = 7 * np.array([[0.25], [1]]) * x.double().numpy().T ** 2 - 3
    expected = dro.bounds.held_out(losses, dro.TopK(500, 100), loss_range=(-3, 4))
    entry = audit.record["sets"]["cvar"]
    assert audit.record["epochs"] == [2, 9]
    assert entry["loss"]["test"] == pytest.approx(np.sort(losses)[:, -100:].mean(1), abs=1e-5)
    for found, bound in zip(entry["bounds"]["held_out"], expected, strict=True):
        assert found["value"] == pytest.approx(bound.value, abs=1e-5)
        assert found["terms"] == pytest.approx(dict(bound.terms), abs=1e-5)
    said = float(re.search(r"worst 20% of examples at most ([\d.]+)", audit.headline)[1])
    assert 7 * (1 - 0.8**3) / 0.6 - 3 < expected[1].value <= said < expected[1].value + 0.01


def test_every_printed_bound_is_rounded_outwards():
    audit = audited(test=uniform(300, 1), sign_steps=1, delta=3e-7)
    record = audit.record
    tables = {table.title.split()[0]: table for table in audit_tables.tables(record)}
    assert "with probability 0.9999997:" in audit.headline
    for row, entry in zip(tables["Bounds"].rows, record["sets"].values(), strict=True):
        for cell, key in zip(row[1:], audits.BOUNDS, strict=True):
            value = entry["bounds"][key][-1]["value"]
            assert value <= float(cell.rstrip("*")) <= 1.01 * value
    assert f"averages at most {tables['Bounds'].rows[0][1]} " in audit.headline
    for _, cell, terms in tables["By"].rows:
        parts = [float(term.split()[-1]) for term in terms.split(" + ")]
        assert sum(parts) == pytest.approx(float(cell.rstrip("*")), rel=0.02)
    for row, fit in zip(tables["Rademacher"].rows, record["signs"], strict=True):
        low, high = map(float, re.search(r"\((.*) to (.*)\)", row[2]).groups())
        assert low <= fit["checkpoints"]["low"] <= fit["checkpoints"]["high"] <= high
        assert float(row[1]) <= fit["network"]["value"]


def test_the_same_losses_at_another_size_show_no_gap():
    x, y = uniform(40)
    record = audited(train=(-x.repeat(5, 1), y.repeat(5)), test=(x, y), batch_size=8).record
    assert record["sets"]["batch"]["label"] == "P(8), worst 20%"
    for entry in record["sets"].values():
        assert entry["loss"]["train"] == pytest.approx(entry["loss"]["test"])


@pytest.mark.parametrize("m", [3, 7, 20])
def test_resized_losses_keep_the_mean_of_each_worst_share(rng, m):
    losses = rng.exponential(size=7)
    for j in range(1, m + 1):
        exact = np.sort(losses.repeat(m))[-7 * j :].mean()
        assert at_size(losses, m)[-j:].mean() == pytest.approx(exact)


def test_the_model_is_left_as_found_and_checkpoints_may_be_files(tmp_path):
    model = nn.Sequential(nn.BatchNorm1d(1), line(0.5))
    model[1].weight.grad = torch.ones(1, 1)
    other = copy.deepcopy(model)
    other[0].running_var.fill_(4)
    other[0].bias.data.fill_(0.01)
    wrapped = {f"module.{name}": x for name, x in other.state_dict().items()}
    torch.save({"model": wrapped, "epoch": 1}, tmp_path / "1.pt")
    before, generator = copy.deepcopy(model.state_dict()), torch.get_rng_state()
    audit = audited(model=model, checkpoints=[tmp_path / "1.pt", model], sign_steps=2)
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert (model.training, model[1].weight.grad, model[0].bias.grad) == (True, 1, None)
    assert torch.equal(torch.get_rng_state(), generator)
    x, y = uniform(40, 1)
    expected = [squared(each.eval()(x), y).mean().item() for each in (other, model)]
    assert audit.record["sets"]["mean"]["loss"]["test"] == pytest.approx(expected)
    assert audit.record["estimates"]["theorem_2"]["constants"]["B"] == pytest.approx(0.01)


def test_a_clipped_loss_says_so_and_a_name_stays_text():
    audit = audited(model=line(2.0), clip=True, name="<b>$x^^$", test=iter([uniform(40, 1)]))
    losses = 4 * uniform(40, 1)[0].numpy() ** 2
    entry = audit.record["sets"]["mean"]
    assert entry["loss"]["test"] == pytest.approx([losses.clip(0, 1).mean()])
    assert entry["unclipped"]["test"] == pytest.approx([losses.mean()])
    assert "the loss clipped to [0, 1]" in repr(audit)
    html = audit._repr_html_()
    assert ("&lt;b&gt;$x^^$" in html, "<b>$" in html, html.count("<img")) == (True, False, 5)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"test": uniform(20)}, "Nothing is certified: 20 of the 20 test examples are in the"),
        ({"test": uniform(40)}, "Nothing is certified: 30 of the 40 test examples are in the"),
        ({"test": (uniform(10, 1)[0].repeat(9, 1), torch.zeros(90))}, "only 10 of the 90 test"),
        ({"loss": lambda out, y: out[:, 0] > 0.5}, "every example's gradient is 0"),
        ({"loss": lambda out, y: out[:, 0] * torch.rand(len(y))}, "training step, with its noise"),
        ({"model": hooked(line())}, "Theorem 1 did not match"),
        ({"level": 0.01}, "no bound is below the trivial 1"),
    ],
)
def test_the_headline_says_what_went_wrong(changes, words):
    assert words in audited(**changes).headline


def test_real_batches_far_from_the_prediction_show_in_the_headline():
    audit = audited()
    update = audit.record["gradients"][0]["updates"][1]
    update["sampled"] = {key: x + update["predicted"] * 9 for key, x in update["sampled"].items()}
    assert re.match(r"Theorem 1 matched only in part.* 0 of 1 sampled", audit.headline)


DATA, STATE = TensorDataset(*uniform(9)), line().state_dict()
REDRAWN = RandomSampler(DATA, True, 99)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"model": line(2.0)}, r"outside loss_range = \(0, 1\).*clip=True"),
        ({"model": line(np.nan), "clip": True}, "40 of the 40 test losses are NaN"),
        ({"loss_range": (0, np.inf)}, "finite ends"),
        ({"loss": lambda out, y: out[:, 0].softmax(0)}, "depends on its batch"),
        ({"test": DataLoader(DATA, 3, sampler=RandomSampler(DATA, True, 99))}, "replacement"),
        ({"test": DataLoader(DATA, 3, sampler=RandomSampler(DATA, False, 99))}, "replacement"),
        ({"test": DataLoader(DATA, batch_sampler=BatchSampler(REDRAWN, 3, False))}, "replacement"),
        ({"test": DataLoader(DATA, sampler=WeightedRandomSampler([1, 2], 2, False))}, "by weight"),
        ({"test": uniform(1)}, "at least 2"),
        ({"checkpoints": [STATE, dict(STATE)]}, "copy.deepcopy"),
        ({"checkpoints": STATE}, "Put a single one in a list"),
        ({"checkpoints": [nn.Linear(2, 2)]}, "Checkpoint 1 does not fit"),
        ({"checkpoints": [__file__]}, "damaged, or holds more than tensors"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(ValueError, match=message):
        audited(**changes)


class Prepared(nn.Linear):
    """It derives a tensor from its weight on entering evaluation mode."""

    def train(self, mode=True):
        self.ready = None if mode else 1 * self.weight
        return super().train(mode)

    def forward(self, x):
        return x @ (self.weight if self.training else self.ready)


@pytest.mark.parametrize("mode", [True, False])
def test_what_a_model_derives_in_its_own_train_method_follows_the_checkpoint(mode):
    model = Prepared(1, 1, bias=False).train(mode)
    ready, state = model.ready, line(0.5).state_dict()
    found = audited(model=model, checkpoints=[state])
    assert found.record["sets"] == audited(checkpoints=[state]).record["sets"]
    assert found.headline.startswith("Theorem 1 matched")
    assert model.ready is ready
