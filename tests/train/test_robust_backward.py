from functools import partial

import numpy as np
import pytest
import torch
from scipy.optimize import brentq
from torch import nn

import drotheory as dro
from drotheory.train import robust_backward
from drotheory.train.gradients import robust


def squared(outputs, targets):
    return (outputs[:, 0] - targets) ** 2 / 2


def problem(n=40, d=3):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n, d))
    noise = rng.lognormal(0, 1.75, n) - np.exp(1.75**2 / 2)
    model = nn.Linear(d, 1, bias=False, dtype=torch.float64)
    nn.init.zeros_(model.weight)
    return model, torch.tensor(x), torch.tensor(x.sum(1) + noise)


def test_each_coordinate_solves_the_slides_equation():
    model, x, y = problem()
    robust_backward(model, squared, x, y, chunk_size=7)
    for g, found in zip((-y[:, None] * x).numpy().T, model.weight.grad[0], strict=True):
        root = brentq(lambda t, g=g: np.tanh((g - t) / 2.0).sum(), g.min(), g.max(), xtol=1e-13)
        assert dro.robust_mean(g, scale=2.0) == pytest.approx(root)
        assert float(found) == pytest.approx(dro.robust_mean(g))


def test_with_the_plain_mean_it_is_backward_and_accumulates_as_that_does():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(3, 30), nn.Tanh(), nn.Linear(30, 1)).double()
    _, x, y = problem()
    squared(model(x), y).mean().backward()
    once = [p.grad.clone() for p in model.parameters()]
    robust_backward(model, squared, x, y, estimator=lambda g: g.mean(0), chunk_size=16)
    for p, expected in zip(model.parameters(), once, strict=True):
        torch.testing.assert_close(p.grad, 2 * expected)


def test_an_optimiser_follows_it_past_an_outlier():
    model, x, _ = problem(n=200)
    y = x.sum(1)
    y[0] = 1e4
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    for _ in range(25):
        optimiser.zero_grad()
        robust_backward(model, squared, x, y, estimator=partial(dro.robust_mean, scale=1.0))
        optimiser.step()
    assert (model.weight - 1).abs().max() < 0.05
    assert (torch.linalg.lstsq(x, y).solution - 1).abs().max() > 5


def test_an_error_names_the_parameter_and_sets_no_gradient(monkeypatch):
    model, x, y = problem()
    with pytest.raises(ValueError, match="reduce axis 0"):
        robust_backward(model, squared, x, y, estimator=lambda g: g.mean())
    y[3] = torch.nan
    with pytest.raises(ValueError, match=r"'weight'.*NaN"):
        robust_backward(model, squared, x, y)
    monkeypatch.setattr(robust, "MOST_ENTRIES", 100)
    with pytest.raises(ValueError, match="smaller batch"):
        robust_backward(model, squared, x, y)
    assert model.weight.grad is None
