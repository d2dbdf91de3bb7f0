"""The loop against a plain one, and the GPU's path as far as a CPU can take it."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from drotheory.train import device, models
from drotheory.train.data import load
from drotheory.train.loop import train
from drotheory.train.runs.batches import Normaliser, augmented, draws, resident
from drotheory.train.runs.step import Step, criterion
from drotheory.train.runs.trainer import Trainer
from drotheory.train.settings import Settings

CPU = torch.device("cpu")


def test_the_ninth_model_is_compiled_too(monkeypatch):
    graphs = []

    def backend(graph, inputs):
        graphs.append(graph)
        return graph

    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    normalise = Normaliser([0], [1], CPU)
    for n in range(2, 12):
        model = torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(1, n))
        step = Step(model, criterion(Settings()), normalise, Settings(), compile=True)
        step(torch.ones(n, 1, 1, 1), torch.arange(n))
    assert len(graphs) == 10


def one_at_a_time(data, settings, epoch):
    pad, (_, height, width) = settings.pad, data.shape
    images, labels = [], []
    for i, top, left, flip in draws(36, pad, settings.seed, epoch).T:
        image = np.pad(data.train_inputs[i], ((0, 0), (pad, pad), (pad, pad)))
        image = image[:, top : top + height, left : left + width]
        images.append(image[:, :, ::-1] if flip and settings.flip else image)
        labels.append(data.train_labels[i])
    return np.stack(images), np.array(labels)


@pytest.mark.parametrize("pad", [0, 2])
@pytest.mark.parametrize("flip", [False, True])
def test_a_whole_epoch_is_augmented_as_each_image_would_be(settings, pad, flip):
    settings, data = replace(settings, pad=pad, flip=flip), load(settings.data)
    inputs, labels = augmented(resident(data.train_inputs, data.train_labels, CPU), settings, 2)
    expected = one_at_a_time(data, settings, 2)
    assert np.array_equal(inputs, expected[0])
    assert np.array_equal(labels, expected[1])
    assert inputs.is_contiguous(memory_format=torch.channels_last)


def test_draws_cover_every_example_crop_and_flip_and_differ_by_seed_and_epoch():
    order, *choices = draws(5000, 4, 0, 1)
    assert sorted(order) == list(range(5000))
    assert len(set(zip(*choices, strict=True))) == 9 * 9 * 2
    assert len({draws(50, 4, *key).tobytes() for key in [(0, 1), (0, 2), (1, 1), (1, 2)]}) == 4


def plain_loop(data, settings):
    def normalised(x):
        return torch.from_numpy((x - data.mean[:, None, None]) / data.std[:, None, None])

    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        model = models.build(settings.model, data.shape, 3)
    optimiser = torch.optim.SGD(model.parameters(), 0.02, settings.momentum, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [2, 3])
    weights = torch.tensor([settings.wsgd[1] if settings.wsgd else 1.0] * 8 + [1.0] * 8)
    for epoch in range(1, 5):
        images, labels = one_at_a_time(data, settings, epoch)
        for batch in (slice(0, 16), slice(16, 32)):
            logits = model(normalised(images[batch]))
            losses = cross_entropy(logits, torch.from_numpy(labels[batch]), reduction="none")
            optimiser.zero_grad()
            (losses.sort().values @ weights / weights.sum()).backward()
            optimiser.step()
        schedule.step()
    return model.eval()


@pytest.mark.parametrize(
    ("model", "wsgd", "momentum"),
    [("cnn", None, 0.9), ("cnn", (0.5, -0.1), 0.9), ("mlp", (0.5, 0.3), 0)],
)
def test_the_run_ends_where_a_plain_loop_does(settings, tmp_path, model, wsgd, momentum):
    changes = {"model": model, "wsgd": wsgd, "momentum": momentum}
    settings = replace(settings, generator="G1", epochs=4, weight_decay=0.01, **changes)
    expected = plain_loop(load(settings.data), settings).state_dict()
    found = train(settings, tmp_path / "run", device="cpu").model().state_dict()
    torch.testing.assert_close(found, expected, atol=2e-5, rtol=1e-4)


def test_metrics_and_losses_are_those_of_the_kept_model(settings, tmp_path):
    run = train(settings, tmp_path / "run", device="cpu")
    assert run.checkpoints == (2, 3)
    line = run.metrics[1]
    for i, split in enumerate(["train", "test"]):
        inputs, labels = run.data()[i]
        logits = run.model(2)(inputs).detach()
        x = cross_entropy(logits, labels, reduction="none").numpy()
        right = (logits.argmax(1) == labels).numpy()
        assert run.losses(2)[i] == pytest.approx(x, rel=1e-4)
        assert np.array_equal(run.correct(2)[i], right)
        l2, linf = x.mean() + x.std(ddof=1) / len(x) ** 0.5, np.sort(x)[len(x) // 2 :].mean()
        found = [line[f"{split}_{key}"] for key in ("loss", "accuracy", "l2_ball", "linf_ball")]
        assert found == pytest.approx([x.mean(), right.mean(), l2, linf], rel=1e-5)
    with pytest.raises(ValueError, match=r"epochs \(2, 3\), not at 1"):
        run.model(1)


def test_methods_are_paired_and_global_generators_are_left_alone(settings, tmp_path):
    before = torch.get_rng_state()
    sgd = train(replace(settings, wsgd=None, generator="G1"), tmp_path / "a", device="cpu")
    same = train(replace(settings, wsgd=(0.5, 1)), tmp_path / "b", device="cpu")
    other = train(settings, tmp_path / "c", device="cpu")
    assert sgd.metrics == same.metrics != other.metrics
    assert torch.equal(before, torch.get_rng_state())


class Graph(TorchDispatchMode):
    """What a CUDA graph is: kernels on fixed memory, with no Python between them."""

    def __init__(self):
        super().__init__()
        self.kernels, self.replays = [], 0

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        assert not {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & {
            *kernel.tags
        }, f"{kernel} waits for the device"
        assert kernel is not torch.ops.aten.lift_fresh.default, "a copy from the host"
        out = kernel(*args, **kwargs or {})
        self.kernels.append((kernel, args, kwargs or {}, out))
        return out

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        for kernel, args, kwargs, out in self.kernels:
            for old, new in zip(*map(tree_leaves, (out, kernel(*args, **kwargs))), strict=True):
                if torch.is_tensor(old) and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@pytest.mark.parametrize("generator", ["G1", "G2"])
def test_a_captured_bfloat16_step_equals_an_uncaptured_one(settings, monkeypatch, generator):
    settings, data, graph = replace(settings, generator=generator), load(settings.data), Graph()
    full = Trainer(settings, data, CPU)
    settings = replace(settings, precision="bf16")
    monkeypatch.setattr(device, "can_capture", lambda _: True)
    cuda = Mock(CUDAGraph=lambda: graph, graph=lambda g, stream: g, stream=nullcontext)
    with monkeypatch.context() as patch:
        patch.setattr(device, "torch", Mock(cuda=cuda, bfloat16=torch.bfloat16))
        captured = Trainer(settings, data, CPU)
    eager = Trainer(settings, data, CPU, capture=False)
    for epoch in (1, 2, 3):
        objective = captured.train_epoch(epoch)
        assert objective == eager.train_epoch(epoch)
        assert 0 < abs(objective - full.train_epoch(epoch)) < 0.1
        captured.evaluate()
    assert graph.replays == 6
    torch.testing.assert_close(captured.step.state(), eager.step.state(), atol=0, rtol=0)


def test_choosing_a_device(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    chosen = [str(device.choose(name)) for name in ("auto", "cpu", "cuda", "cuda:1")]
    assert chosen == ["cuda:0", "cpu", "cuda:0", "cuda:1"]
    with pytest.raises(ValueError, match="sees 2 CUDA devices"):
        device.choose("cuda:2")
