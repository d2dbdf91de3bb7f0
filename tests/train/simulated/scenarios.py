"""What is run on the simulated device. Each function compares it with the CPU."""

import copy
import math
import tempfile
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from simulator import install, traffic
from torch import nn

import drotheory as dro
from drotheory.train import (
    GroupDROLoss,
    RobustLoss,
    Settings,
    WSGDLoss,
    accumulate,
    audit_model,
    gradient_statistics,
    robust_backward,
    train,
)
from drotheory.train.audit.options import Options
from drotheory.train.audit.run_folder import audit_run
from drotheory.train.data import load
from drotheory.train.loop import EpochEnded
from drotheory.train.runs.trainer import Trainer

SIM, CPU = install(), torch.device("cpu")
QUIET = {"waits": [], "uploads": []}
RISKS = [
    dro.CVaR(0.3),
    dro.ChiSquare(0.5),
    dro.ChiSquare(penalty=0.5),
    dro.KL(0.2),
    dro.KL(penalty=0.5),
    dro.Spectral(lambda u: u**0.5),
]
torch.manual_seed(0)
X, Y = torch.randn(24, 4), torch.arange(24) % 3
ENTROPY = nn.CrossEntropyLoss(reduction="none")
close = partial(torch.testing.assert_close, check_device=False, rtol=1e-3, atol=1e-5)


def network(*layers):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(4, 6), *layers, nn.Tanh(), nn.Linear(6, 3))


def gradients(model):
    return [p.grad for p in model.parameters()]


def the_simulator_refuses_and_counts():
    x = torch.arange(4.0, device=SIM)
    for refused, cause in [
        (lambda: x + torch.ones(4), "two devices"),
        (lambda: torch.cat([torch.ones(4), x]), "two devices"),
        (lambda: torch.ones(4)[x.long()], "two devices"),
        (x.double, "float64"),
        (lambda: x.sum(dtype=torch.float64), "float64"),
        (lambda: torch.ones(1).double().to(SIM), "float64"),
        (x.frexp, "frexp"),
        (x.numpy, "sim"),
    ]:
        with pytest.raises((RuntimeError, TypeError), match=cause):
            refused()
    for wait in (x.tolist, x.cpu, x[0].item, x.nonzero, lambda: x[x > 1], lambda: bool(x[0])):
        with traffic() as log:
            wait()
        assert (len(log["waits"]), log["uploads"]) == (1, [])
    with traffic() as log:
        x[:2].mul_(torch.tensor(3.0)).add_(torch.tensor([1.0, 2.0], device=SIM))
    assert (log["waits"], len(log["uploads"])) == ([], 1)
    assert x.tolist() == [1, 5, 2, 3]
    hosts = torch.get_rng_state()
    assert torch.rand(2, device=SIM).tolist() != torch.rand(2, device=SIM).tolist()
    assert torch.equal(torch.get_rng_state(), hosts)


def _step(function, device, **extras):
    losses = X[:, 0].exp().round(decimals=1).to(device).requires_grad_()  # some are tied
    extras = {name: x.to(device) for name, x in extras.items()}
    with traffic() as log:
        (value := function(losses, **extras)).backward()
    return (value.detach(), losses.grad), log


def every_loss_is_the_cpus_with_no_wait_or_upload():
    mask, groups = {"mask": X[:, 1] < 1}, {"groups": Y}
    cases = [(RobustLoss(risk), extras) for risk in RISKS for extras in ({}, mask | groups)]
    cases += [(RobustLoss(RISKS[0]), extras) for extras in (mask, groups)]
    cases += [(WSGDLoss(0.5, 0.3, G), extras) for G in ("G1", "G2") for extras in ({}, mask)]
    cases += [(GroupDROLoss(3, 0.5), groups | extras) for extras in ({}, mask)]
    for loss, extras in cases:
        there = copy.deepcopy(loss).to(SIM)
        if isinstance(getattr(loss, "risk", None), dro.Spectral):
            _step(there, SIM, **extras)  # it uploads its weights once
        found, log = _step(there, SIM, **extras)
        close(found, _step(loss, CPU, **extras)[0], msg=lambda m, loss=loss: f"{loss}: {m}")
        assert log == QUIET, (loss, log)


def a_capture_of_a_spectral_risk_uploads_nothing():
    loss = RobustLoss(dro.Spectral(lambda u: u**0.5))
    with patch("drotheory.train.losses.robust_loss.is_capturing", return_value=True):
        found, log = _step(loss, SIM)
    close(found, _step(loss, CPU)[0])
    assert log == QUIET, log


def every_set_and_mean_is_the_cpus():
    sets = [dro.TopK(24, 4.5), dro.Permutahedron(dro.wsgd_weights(24, 8, 0.5, 0.3))]
    sets += [dro.LpBall(24, p) for p in (1, 2, 3, math.inf)]
    cases = [(P, {}) for P in sets] + [(risk, {"sample_weight": Y + 0.5}) for risk in RISKS[::2]]
    for P, extras in cases:
        found, log = _step(lambda x, P=P, **named: dro.robust_loss(x, P, **named), SIM, **extras)
        close(
            found, _step(lambda x, P=P, **named: dro.robust_loss(x, P, **named), CPU, **extras)[0]
        )
        assert not log["waits"] or P is sets[-2], (P, log)  # for p = 3 there is a root to find
    weighed = partial(dro.robust_loss, X[:, 0], RISKS[0])  # losses on the host
    close(weighed(sample_weight=(Y + 0.5).to(SIM)), weighed(sample_weight=Y + 0.5))
    here, there = network(), network().to(SIM)
    for model in (here, there):
        robust_backward(model, ENTROPY, X, Y)
    close(gradients(there), gradients(here))


def accumulation_replays_the_devices_dropout_and_waits_once():
    parts, tail = [*zip(X.to(SIM).split(8), Y.to(SIM).split(8), strict=True)], RobustLoss(RISKS[0])
    whole = network(nn.BatchNorm1d(6), nn.Dropout(0.5)).to(SIM)
    (value := tail(torch.cat([ENTROPY(whole(x), y) for x, y in parts]))).backward()
    expected = value, gradients(whole), whole.state_dict(), torch.rand(3, device=SIM)
    model = network(nn.BatchNorm1d(6), nn.Dropout(0.5)).to(SIM)
    with traffic() as log:
        value = accumulate(tail, lambda part: ENTROPY(model(part[0]), part[1]), parts)
    close((value, gradients(model), model.state_dict(), torch.rand(3, device=SIM)), expected)
    assert (len(log["waits"]), log["uploads"]) == (1, []), log


def gradient_statistics_are_the_cpus():
    here, there = (
        gradient_statistics(network(nn.LayerNorm(6)).to(device), ENTROPY, X, Y, chunk_size=10)
        for device in (CPU, SIM)
    )
    close(there.squared_norms, here.squared_norms)
    close(there.squared_norm_of_mean, here.squared_norm_of_mean)
    close(there.sampled_squared_updates(4, 3), here.sampled_squared_updates(4, 3))
    close(there.noise_scale().low, here.noise_scale().low)


def gradient_statistics_follow_the_devices_dropout():
    """A kept input has gradient 2 and a dropped one 0, so the mean of k has E = 1 + 1/k."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Dropout(0.5), nn.Linear(50, 1, bias=False)).to(SIM)
    x, before = torch.ones(200, 50, device=SIM), torch.sim.get_rng_state()
    found = gradient_statistics(model, torch.mul, x, x[:, :1])
    sampled = found.sampled_squared_updates(4, 40)
    assert found.expected_squared_update(4) == pytest.approx(50 * 1.25, rel=0.05)
    assert sampled.mean() == pytest.approx(50 * 1.25, rel=0.1)
    assert len(set(sampled)) > 10
    assert torch.equal(torch.sim.get_rng_state(), before)


def _numbers(record, path=""):
    if isinstance(record, dict | list | tuple):
        items = record.items() if isinstance(record, dict) else enumerate(record)
        return {k: x for key, part in items for k, x in _numbers(part, f"{path}/{key}").items()}
    return {path: record} if isinstance(record, float) else {}


def _same_audits(here, there):
    expected = _numbers(here.record)
    assert len(expected) > 20
    found = _numbers(there.record)
    assert found == pytest.approx(expected, rel=1e-2, abs=1e-4, nan_ok=True), {
        path: (x, expected.get(path)) for path, x in found.items() if x != expected.get(path)
    }


def a_models_audit_is_the_cpus():
    splits = (X[:12], Y[:12]), (X[12:], Y[12:])
    options = {"clip": True, "examples": 8, "sign_steps": 1}
    _same_audits(
        *(audit_model(network().to(d), ENTROPY, *splits, (0, 3), **options) for d in (CPU, SIM))
    )


def _settings(folder):
    x = np.random.default_rng(0).integers(256, size=(24, 3, 8, 8), dtype=np.uint8)
    y, path = Y.numpy(), Path(folder, "images.npz")
    np.savez(path, x_train=x[:16], y_train=y[:16], x_test=x[16:], y_test=y[16:])
    method = {"wsgd": (0.5, 0.3), "generator": "G2", "learning_rate": 0.01}
    return Settings(
        data=str(path),
        model="cnn",
        epochs=2,
        batch_size=8,
        pad=1,
        flip=True,
        checkpoints=1,
        **method,
    )


def a_training_step_neither_waits_nor_uploads():
    with tempfile.TemporaryDirectory() as folder:
        settings = replace(_settings(folder), generator="G1")
        trainer = Trainer(settings, load(settings.data), SIM)
    with traffic() as log:
        batches = list(trainer.batches(1))
    assert (log["waits"], len(log["uploads"])) == ([], 1), log  # the epoch's order and crops
    with traffic() as log:
        for batch in batches:
            trainer.update(*batch)
    assert log == QUIET, log


def a_run_trains_resumes_and_is_audited_as_on_the_cpu():
    def stop(event):
        if isinstance(event, EpochEnded):
            raise KeyboardInterrupt

    with tempfile.TemporaryDirectory() as folder:
        settings, out, events = _settings(folder), Path(folder), []
        expected = train(settings, out / "cpu", device="cpu")
        with patch("drotheory.train.device.choose", return_value=SIM), traffic() as log:
            with suppress(KeyboardInterrupt):
                train(settings, out / "sim", progress=stop)
            resumed = train(settings, out / "sim", progress=events.append)
        assert log["uploads"]
        assert sum(isinstance(event, EpochEnded) for event in events) == 1
        close(resumed.metrics, expected.metrics)
        options = Options(examples=4, update_examples=4, passes=2, sign_steps=0, draws=4)
        _same_audits(*(audit_run(resumed, options, device=device) for device in (CPU, SIM)))
