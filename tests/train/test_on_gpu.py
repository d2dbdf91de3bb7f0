"""A GPU against the CPU, and captured steps against eager ones: `pytest -m gpu`.

Each test also runs with the CPU in the GPU's place, so that it is known to work.
"""

import copy
import math
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

import drotheory as dro
from drotheory.train import RobustLoss, WSGDLoss, accumulate, gradient_statistics
from drotheory.train import device as devices
from drotheory.train.data import load
from drotheory.train.loop import train
from drotheory.train.runs.batches import Normaliser, augmented, resident
from drotheory.train.runs.evaluation import evaluate
from drotheory.train.runs.trainer import Trainer, initial_model
from drotheory.train.settings import Settings
from drotheory.train.together import train_together

CPU, M = torch.device("cpu"), 3000
SMALL = Settings(
    model="resnet-8", train_size=96, batch_size=32, epochs=2, learning_rate=0.01, pad=1
)
SETS = {
    "top": dro.TopK(M, 128),
    "fractional top": dro.TopK(M, 300.5),
    "L2": dro.LpBall(M, 2),
    "Linf": dro.LpBall(M, math.inf),
    "wsgd": dro.Permutahedron(dro.wsgd_weights(M, 128, 0.5, 0.3)),
}


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("torch sees no GPU")
    with devices.selected(chosen := devices.choose(request.param)):
        yield chosen


@pytest.fixture
def repeatable(monkeypatch, device):
    """So that two runs differ by what is being tested, and not by cuDNN's choices."""
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", False)
    monkeypatch.setattr(torch.backends.cudnn, "deterministic", True)
    with devices.full_float32():
        yield


@pytest.fixture(scope="module")
def digits():
    data = load("digits")
    return replace(data, train_inputs=data.train_inputs[:96], train_labels=data.train_labels[:96])


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("tied", [False, True])
def test_robust_losses_and_their_gradients_are_numpys(device, rng, name, tied):
    x = rng.lognormal(size=(4, M)).round(0 if tied else 9).astype(np.float32)
    losses = torch.tensor(x, device=device, requires_grad=True)
    found = dro.robust_loss(losses, SETS[name])
    found.sum().backward()
    assert found.device == device
    expected = (f(x.astype(float), SETS[name]) for f in (dro.robust_loss, dro.worst_case_weights))
    for ours, numpys in zip((found.detach(), losses.grad), expected, strict=True):
        np.testing.assert_allclose(ours.cpu(), numpys, rtol=1e-4, atol=1e-9)


@pytest.mark.parametrize("generator", ["G1", "G2"])
def test_wsgd_draws_the_cpus_weights(device, rng, generator):
    here, there = (WSGDLoss(0.5, 0.3, generator, seed=3).to(place) for place in (CPU, device))
    for losses in torch.tensor(rng.random((3, 128)), dtype=torch.float32):
        torch.testing.assert_close(there(losses.to(device)).cpu(), here(losses))


def test_accumulation_replays_the_devices_dropout(device):
    w, tail = torch.ones((), device=device, requires_grad=True), RobustLoss(dro.CVaR(0.2))
    parts = torch.linspace(1, 2, 64, device=device).split(16)

    def losses_of(x):
        return torch.nn.functional.dropout(w * x)

    with torch.random.fork_rng([device] * (device != CPU), device_type=device.type):
        [expected] = torch.autograd.grad(tail(torch.cat([*map(losses_of, parts)])), w)
    accumulate(tail, losses_of, parts)
    torch.testing.assert_close(w.grad, expected)


@pytest.mark.parametrize(
    "risk", [dro.CVaR(0.2), dro.ChiSquare(penalty=1), dro.Spectral(lambda u: u**0.5)]
)
def test_a_captured_risk_weighs_new_losses(device, risk):
    losses, groups = torch.linspace(0, 1, 32, device=device), torch.arange(32, device=device) % 5
    loss, found = RobustLoss(risk), torch.zeros(2, device=device)

    def step(losses, groups):
        found.copy_(torch.stack([loss(losses), loss(losses, groups=groups)]))

    replay = devices.captured(step, losses, groups) if devices.can_capture(device) else step
    replay(losses**2, groups)
    expected = [dro.robust_loss(losses.cpu() ** 2, risk, groups=g) for g in (None, groups.cpu())]
    torch.testing.assert_close(found.cpu(), torch.stack(expected))


def test_batches_are_the_cpus(device, digits):
    here, there = (
        augmented(resident(digits.train_inputs, digits.train_labels, place), SMALL, 1)
        for place in (CPU, device)
    )
    torch.testing.assert_close(there, here, rtol=0, atol=0, check_device=False)


def test_losses_and_gradient_statistics_are_those_of_float64(device, digits):
    """The tolerances are too tight for TF32, which keeps three digits."""
    model = initial_model(SMALL, digits.shape, 10).eval()
    exact = copy.deepcopy(model).double()
    loss = partial(torch.nn.functional.cross_entropy, reduction="none")
    data = resident(digits.train_inputs[:16], digits.train_labels[:16], device)
    normalise = Normaliser(digits.mean, digits.std, device)
    inputs = normalise(data.inputs)
    losses = loss(exact(inputs.cpu().double()), data.labels.cpu())
    each = (torch.autograd.grad(x, [*exact.parameters()], retain_graph=True) for x in losses)
    G = torch.stack([torch.cat([g.flatten() for g in gradient]) for gradient in each])
    model.to(device)
    np.testing.assert_allclose(evaluate(model, data, normalise).losses, losses.detach(), rtol=1e-5)
    found = gradient_statistics(model, loss, inputs, data.labels)
    np.testing.assert_allclose(found.squared_norms, G.square().sum(1), rtol=1e-4)
    assert found.squared_norm_of_mean == pytest.approx(G.mean(0).square().sum().item(), rel=1e-4)


@pytest.mark.usefixtures("repeatable")
@pytest.mark.parametrize(
    "changes",
    [
        {"precision": "float32"},
        {"precision": "float32", "wsgd": (0.5, 0.3), "generator": "G2"},
        {"precision": "auto", "wsgd": (0.5, 0.3)},
    ],
)
def test_captured_steps_are_eager_ones(device, digits, changes):
    settings = replace(SMALL, **changes)
    captured, eager = (Trainer(settings, digits, device, capture=x) for x in (True, False))
    assert captured.mode == ("captured" if device.type == "cuda" else "not captured")
    for epoch in (1, 2):  # the rate falls between them
        assert captured.train_epoch(epoch) == pytest.approx(eager.train_epoch(epoch), rel=1e-4)
    torch.testing.assert_close(captured.step.state(), eager.step.state(), rtol=1e-3, atol=1e-4)


def test_more_runs_than_streams_each_end_as_alone_and_leave_no_memory(device, tmp_path):
    base = Settings(train_size=96, batch_size=32, learning_rate=0.01, precision="float32")
    # They end at different times, so graphs are freed while others are being replayed.
    kinds = [replace(base, epochs=epochs, checkpoints=1) for epochs in (1, 3)]
    alone = [train(kind, tmp_path / f"alone-{i}", device="cpu") for i, kind in enumerate(kinds)]
    count = devices.STREAMS + 3 if device.type == "cuda" else 3
    held = []
    for batch in "ab":  # the first fills torch's lasting workspaces
        runs = [(kinds[i % 2], tmp_path / f"{batch}-{i}") for i in range(count)]
        for i, run in enumerate(train_together(runs, device=str(device))):
            assert not isinstance(run, Exception), run
            expected = alone[i % 2].metrics[-1]["train_loss"]
            assert run.metrics[-1]["train_loss"] == pytest.approx(expected, rel=1e-3)
        held.append(torch.cuda.memory_allocated())
    assert held[1] <= held[0] + 2**20
