"""Theorem 1 in training mode, against closed forms and plain training steps."""

import copy
import random

import numpy as np
import pytest
import torch
from matplotlib.figure import Figure
from torch import nn
from torch.nn import functional as F

from drotheory.plots import update_by_batch_size
from drotheory.simulate.gradient_rows import GradientRows
from drotheory.train import audit_model, gradient_statistics, robust_backward
from drotheory.train.gradients import per_example, shared_noise
from drotheory.train.gradients.loaders import Batch
from drotheory.train.gradients.objective import Objective

LOSS = nn.CrossEntropyLoss(reduction="none")
QUICK = {"loss_range": (0, 9), "clip": True, "examples": 24, "sign_steps": 0}


@pytest.fixture(autouse=True)
def seeded():
    with torch.random.fork_rng():
        torch.manual_seed(0)
        yield


def output(outputs, targets):
    return outputs[:, 0]


def data(m=24):
    return torch.randn(m, 4), torch.randint(4, (m,))


def step(model, losses):
    found = torch.autograd.grad(losses.mean(), list(model.parameters()), materialize_grads=True)
    return float(sum(g.square().sum() for g in found))


@pytest.mark.parametrize("source", ["vmap", "loop", "transform"])
def test_dropout_adds_its_variance_over_k(source, monkeypatch):
    """A gradient is the input after dropout, whose entries have mean x and variance x²."""
    monkeypatch.setattr(per_example, "_vectorised" if source == "loop" else "_looped", None)
    x, linear = torch.randn(8, 200) + 0.3, nn.Linear(200, 1, bias=False)
    model = linear if source == "transform" else nn.Sequential(nn.Dropout(), linear)
    transform = F.dropout if source == "transform" else None
    found = gradient_statistics(model, output, x, x, transform=transform)
    assert (found.is_noisy, found.is_coupled) == (True, False)
    plain = GradientRows(x.numpy())
    for k in (1, 3, 8):
        exact = plain.expected_squared_update(k) + plain.mean_squared_norm / k
        assert found.expected_squared_update(k) == pytest.approx(exact, 0.05)
        assert found.sampled_squared_updates(k, 32).mean() == pytest.approx(exact, 0.08)
    assert list(found.sampled_squared_updates(8, 1)) == list(found.sampled_squared_updates(8, 1))
    assert found.sampled_squared_updates(8, 1) != found.sampled_squared_updates(8, 1, seed=1)


class NeverDrops(nn.Sequential):
    def train(self, mode=True):
        super().train(mode)
        self[0].eval()
        return self


@pytest.mark.parametrize(
    ("prepare", "training", "is_noisy"),
    [
        (nn.Module.eval, None, False),
        (nn.Module.eval, True, True),
        (nn.Module.train, False, False),
        (lambda model: model[0].eval() and model, None, False),
        (lambda model: model.eval()[0].train() and model, None, True),
        (lambda model: NeverDrops(*model).eval(), True, False),
    ],
)
def test_the_mode_is_the_models_own_or_that_asked_for(prepare, training, is_noisy):
    model = prepare(nn.Sequential(nn.Dropout(), nn.Linear(4, 4)))
    before = [part.training for part in model.modules()]
    assert gradient_statistics(model, LOSS, *data(600), training=training).is_noisy == is_noisy
    assert [part.training for part in model.modules()] == before


def test_noise_from_python_is_each_examples_own_and_its_generator_is_put_back():
    model, x, state = nn.Linear(1, 1, bias=False), torch.ones(32, 1), random.getstate()

    def loss(outputs, targets):
        return outputs[:, 0] * torch.tensor([random.choice([-1, 1]) for _ in outputs])

    assert gradient_statistics(model, loss, x, x).squared_norm_of_mean < 0.2  # it is 1/32
    assert random.getstate() == state


def test_a_transform_that_draws_once_for_a_batch_is_refused():
    def flip(x):
        return x.flip(1) if torch.rand(()) < 0.5 else x

    with pytest.raises(ValueError, match="one random choice for a whole batch"):
        gradient_statistics(nn.Linear(4, 4), LOSS, *data(), transform=flip)


def test_a_transform_that_seldom_acts_is_not_taken_for_shared():
    def seldom(x):
        return torch.where(torch.rand(len(x), 1) < 0.02, -x, x)

    objective, batch = Objective(nn.Linear(4, 4), LOSS, seldom), Batch.of(*data())
    assert not any(shared_noise.in_transform(objective, batch) for _ in range(200))


def test_draws_that_follow_the_data_are_no_coupling():
    found = gradient_statistics(nn.Sequential(nn.Linear(4, 4), nn.RReLU()), LOSS, *data(600))
    assert (found.is_noisy, found.is_coupled) == (True, False)


class Centring(nn.Module):
    def forward(self, x):
        return x - x.mean(0) if self.training else x


@pytest.mark.parametrize("layer", [lambda: nn.BatchNorm1d(4), Centring])
def test_batch_statistics_are_sampled_beside_the_prediction(layer):
    model, (x, y) = nn.Sequential(nn.Linear(4, 4), layer()), data()
    state, twin = copy.deepcopy(model.state_dict()), copy.deepcopy(model)
    with pytest.warns(UserWarning, match="does not apply"):
        found = gradient_statistics(model, LOSS, x, y, chunk_size=5)
    assert found.is_coupled
    assert found.squared_norm_of_mean == pytest.approx(step(twin, LOSS(twin.eval()(x), y)), 1e-4)
    real = step(twin, LOSS(twin.train()(x), y))
    assert found.sampled_squared_updates(24, 2) == pytest.approx([real] * 2, 1e-4)
    update_by_batch_size(Figure().add_subplot(), G=found, draws=2)
    audit = audit_model(model.eval(), LOSS, (x, y), data(), **QUICK)
    whole = audit.record["gradients"][0]["full_batch"]
    assert whole["coupled"]["value"] == pytest.approx(real, 1e-4)
    assert "matched with running statistics, which is not the training step" in audit.headline
    torch.testing.assert_close(model.state_dict(), state, rtol=0, atol=0)


class Skipping(nn.Module):
    """Doubles or drops its input, by one draw for the batch or one for each example."""

    def __init__(self, is_shared, p=0.5, dropout=0.0):
        super().__init__()
        self.is_shared, self.p, self.dropout = is_shared, p, dropout

    def forward(self, x):
        kept = torch.rand(() if self.is_shared else (len(x), 1)) >= self.p
        return 2 * kept * F.dropout(x, self.dropout) if self.training else x


@pytest.mark.parametrize("dropout", [0, 0.5])
def test_noise_that_a_batch_shares_is_sampled_beside_the_prediction(dropout):
    model = nn.Sequential(Skipping(True, dropout=dropout), nn.Linear(50, 1, bias=False))
    x = torch.ones(8, 50)
    with pytest.warns(UserWarning, match="share noise"):
        found = gradient_statistics(model, output, x, x, chunk_size=3)
    assert found.is_coupled
    second = 1 / (1 - dropout)  # of an entry after dropout
    assert found.expected_squared_update(8) == pytest.approx(50 * (1 + (2 * second - 1) / 8), 0.3)
    steps = found.sampled_squared_updates(8, 40)
    assert 8 < (steps == 0).sum() < 32
    assert steps[steps > 0].mean() == pytest.approx(200 * (1 + (second - 1) / 8), 0.1)


def test_an_audit_names_shared_noise():
    model = nn.Sequential(Skipping(True), nn.Linear(4, 4))
    headline = audit_model(model, LOSS, data(8), data(), **QUICK).headline
    assert headline.startswith("Theorem 1 matched with each example by itself, which is not the")
    assert "noise that a batch shares couples" in headline


@pytest.mark.parametrize("p", [0.5, 0.02, 0])
def test_each_examples_own_stochastic_depth_is_not_taken_for_shared(p):
    model = nn.Sequential(Skipping(False, p), nn.Linear(4, 4))
    assert not gradient_statistics(model, LOSS, *data(600)).is_coupled


def test_a_certificate_has_a_draw_for_each_example():
    def loss(outputs, targets):
        return 0 * outputs[:, 0] + (torch.rand(()) < 0.5)

    audit = audit_model(nn.Linear(4, 4), loss, data(2), data(100), **QUICK)
    assert audit.record["sets"]["mean"]["loss"]["test"] == pytest.approx([0.5], abs=0.2)


class Following(nn.Module):
    """Takes away a running mean, and then replaces that."""

    def __init__(self):
        super().__init__()
        self.register_buffer("centre", torch.zeros(4))

    def forward(self, x):
        centred = x - self.centre
        if self.training:
            self.centre = self.centre.lerp(x.detach().mean(0), 0.1)
        return centred


@pytest.mark.parametrize("layer", [Following, lambda: nn.utils.spectral_norm(nn.Linear(4, 4))])
def test_every_pass_starts_from_the_buffers_as_they_were(layer):
    model, (x, y) = nn.Sequential(nn.Linear(4, 4), layer(), nn.Linear(4, 4)), data()
    twin, found = copy.deepcopy(model), gradient_statistics(model, LOSS, x, y, chunk_size=5)
    real = step(twin, LOSS(twin(x), y))
    assert (found.is_noisy, found.is_coupled) == (False, False)
    assert found.squared_norm_of_mean == pytest.approx(real, 1e-4)
    assert found.sampled_squared_updates(24, 3) == pytest.approx([real] * 3, 1e-4)


def test_checkpoints_that_differ_only_by_a_replaced_buffer_are_no_copies():
    model, states = nn.Sequential(Following(), nn.Linear(4, 4)), []
    for _ in range(2):
        model(data()[0])
        states.append(model.state_dict())
    with pytest.raises(ValueError, match="same tensors"):
        audit_model(model, LOSS, data(), data(), checkpoints=states, **QUICK)


def test_a_test_loader_keeps_its_last_batch():
    model, x, y = nn.Linear(4, 2), torch.randn(30, 4), (torch.arange(30) >= 16).long()
    model.bias.data[0] = 50
    test = torch.utils.data.DataLoader([*zip(x, y, strict=True)], 16, drop_last=True)
    audit = audit_model(model, LOSS, (torch.randn(2, 4), y[:2]), test, errors=True)
    assert audit.record["sets"]["mean"]["loss"]["test"] == pytest.approx([14 / 30])


def zero_head(layer, d):
    """The losses show nothing of the layer. With `output`, a gradient is what the layer gives."""
    head = nn.Linear(d, 1, bias=False)
    nn.init.zeros_(head.weight)
    return nn.Sequential(layer, head)


class Shaking(nn.Module):
    """Adds noise of variance 1."""

    def __init__(self, draw, generator=None):
        super().__init__()
        self.draw, self.generator = draw, generator

    def forward(self, x):
        if not self.training:
            return x
        return x + torch.as_tensor(self.draw(self.generator, x.shape), dtype=x.dtype)


@pytest.mark.parametrize(
    "layer",
    [
        nn.Dropout,
        lambda: Shaking(lambda _, shape: np.random.randn(*shape)),  # noqa: NPY002
        lambda: Shaking(np.random.Generator.standard_normal, np.random.default_rng(0)),
        lambda: Shaking(np.random.RandomState.standard_normal, np.random.RandomState(0)),
        lambda: Shaking(lambda g, shape: torch.randn(shape, generator=g), torch.Generator()),
    ],
)
def test_noise_before_a_layer_that_starts_at_zero(layer):
    x = torch.ones(8, 200)
    found = gradient_statistics(zero_head(layer(), 200), output, x, x)
    assert (found.is_noisy, found.is_coupled) == (True, False)
    for k in (1, 8):
        assert found.expected_squared_update(k) == pytest.approx(200 + 200 / k, 0.05)


def test_a_generator_that_is_out_of_reach_is_named():
    rng = np.random.default_rng(0)
    model = zero_head(Shaking(lambda _, shape: rng.standard_normal(shape)), 4)
    with pytest.raises(ValueError, match="keep the generator as an attribute"):
        gradient_statistics(model, output, *data())


def test_rare_noise_is_noise():
    model = nn.Sequential(nn.Dropout(1e-4), nn.Linear(4, 4))
    assert gradient_statistics(model, LOSS, *data(600)).is_noisy


def test_coupling_before_a_layer_that_starts_at_zero():
    model, x = zero_head(Centring(), 4), torch.randn(24, 4) + 1
    with pytest.warns(UserWarning, match="does not apply"):
        found = gradient_statistics(model, output, x, x)
    assert found.is_coupled
    assert found.squared_norm_of_mean == pytest.approx(float(x.mean(0).square().sum()), 1e-4)
    assert found.sampled_squared_updates(24, 1) == pytest.approx([0], abs=1e-9)
    model[0].forward = lambda x: x - x.mean(0)
    for function in (gradient_statistics, robust_backward):
        with pytest.raises(ValueError, match="depends on its batch"):
            function(model, output, x, x)


def test_an_audit_measures_the_training_step_and_certifies_the_other():
    model, train, test = nn.Sequential(nn.Dropout(), nn.Linear(4, 4)).eval(), data(), data()
    real, plain = (
        audit_model(model, LOSS, train, test, **QUICK, training=t) for t in (True, False)
    )
    assert real.headline.startswith("Theorem 1 matched. This is the training step, with its noise.")
    assert "step in evaluation mode" in plain.headline
    assert "noise scale" in real.headline
    assert real.record["sets"] == plain.record["sets"]
    exact = np.mean(
        [
            step(model, LOSS(model.train()(x[None]), y[None]))
            for x, y in 9 * [*zip(*train, strict=True)]
        ]
    )
    assert real.record["gradients"][0]["updates"][0]["predicted"] == pytest.approx(exact, 0.25)


@pytest.mark.parametrize("loops", [False, True])
def test_sketches_give_nearly_the_interval_of_the_whole_gradients(loops, monkeypatch):
    monkeypatch.setattr(per_example, "_vectorised" if loops else "_looped", None)
    x, y = torch.randn(300, 70) + 0.3, torch.randn(300, 50) + 0.5
    found = gradient_statistics(
        nn.Linear(70, 50, bias=False), lambda out, y: (out * y).sum(1), x, y, chunk_size=77
    ).noise_scale()
    whole = GradientRows((y[:, :, None] * x[:, None]).flatten(1).numpy()).noise_scale()
    assert found.value == pytest.approx(whole.value, 1e-4)
    assert found.high - found.low == pytest.approx(whole.high - whole.low, 0.3)
    assert found.low < 1.09 * 1.25 / (0.09 * 0.25) - 1 < found.high


def tokens(*lengths):
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    ids = torch.randint(1, 20, mask.shape) * mask
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.masked_fill(~mask, -100)}


def next_tokens(outputs, labels):
    return LOSS(outputs.logits[:, :-1].mT, labels[:, 1:])


def assert_is_the_models_own_loss(model, loss, loader, alone):
    found = gradient_statistics(model.eval(), loss, loader)
    losses = torch.stack([model(**example).loss for example in alone])
    theta = list(model.parameters())
    each = [
        torch.autograd.grad(x, theta, retain_graph=True, materialize_grads=True) for x in losses
    ]
    norms = [float(sum(g.square().sum() for g in parts)) for parts in each]
    assert found.squared_norms.tolist() == pytest.approx(norms, 1e-3)
    assert found.sampled_squared_updates(found.m, 1) == pytest.approx([step(model, losses)], 1e-3)


def unpadded(loader):
    for batch in loader:
        for ids, labels in zip(batch["input_ids"], batch["labels"], strict=True):
            labels = labels[ids > 0] if labels.ndim else labels
            yield {"input_ids": ids[ids > 0][None], "labels": labels[None]}


def test_hugging_face_models_and_their_batches():
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 20, "n_embd": 8, "n_layer": 1, "n_head": 2, "n_positions": 8}
    config = transformers.GPT2Config(**sizes, pad_token_id=0, bos_token_id=1, eos_token_id=1)
    model, loader = transformers.GPT2LMHeadModel(config), [tokens(5, 2, 3), tokens(4, 2)]
    alone = list(unpadded(loader))
    for loss in (None, next_tokens):
        assert_is_the_models_own_loss(model, loss, loader, alone)
    unlabelled = [{k: x for k, x in batch.items() if k != "labels"} for batch in loader]
    assert_is_the_models_own_loss(
        model, lambda out, batch: next_tokens(out, batch["input_ids"]), unlabelled, alone
    )
    with pytest.raises(ValueError, match="neither transpose nor shift"):
        gradient_statistics(model, LOSS, loader)
    with pytest.raises(ValueError, match="without its labels"):
        gradient_statistics(model, lambda outputs, labels: outputs.loss, loader)
    with pytest.raises(ValueError, match="whether they are shifted"):
        gradient_statistics(
            model, lambda out, y: LOSS(out.logits.mT, F.pad(y[:, 1:], (0, 1), value=-100)), loader
        )
    noisy = gradient_statistics(model.train(), next_tokens, iter(loader))
    assert (noisy.is_noisy, noisy.is_coupled) == (True, False)

    model = transformers.GPT2ForSequenceClassification(config)
    labelled = (batch | {"labels": batch["input_ids"][:, 0] % 2} for batch in loader)
    loader = list(map(transformers.BatchEncoding, labelled))
    assert_is_the_models_own_loss(model, LOSS, loader, unpadded(loader))
    audit = audit_model(model, LOSS, loader, loader[:1], **QUICK, training=False)
    assert audit.headline.startswith("Theorem 1 matched.")


@pytest.mark.parametrize("side", ["left", "right"])
def test_padding_on_either_side_changes_no_gradient(side):
    transformers = pytest.importorskip("transformers")
    sizes = {"vocab_size": 20, "n_embd": 8, "n_layer": 1, "n_head": 2, "n_positions": 8}
    config = transformers.GPT2Config(**sizes, pad_token_id=0, bos_token_id=1, eos_token_id=1)
    batch = {key: x.flip(1) if side == "left" else x for key, x in tokens(5, 2, 3).items()}
    batch["position_ids"] = (batch["attention_mask"].cumsum(1) - 1).clamp(min=0)
    model = transformers.GPT2LMHeadModel(config)
    assert_is_the_models_own_loss(model, next_tokens, [batch], unpadded([batch]))


def test_only_the_losses_of_tokens_are_masked():
    transformers = pytest.importorskip("transformers")
    sizes = {"hidden_size": 4, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=20, intermediate_size=4, num_labels=20, **sizes)
    loader = [tokens(20, 2, 3)]
    for kind in (transformers.BertForMaskedLM, transformers.BertForTokenClassification):
        assert_is_the_models_own_loss(
            kind(config), lambda out, y: LOSS(out.logits.mT, y), loader, unpadded(loader)
        )
    model = transformers.BertForSequenceClassification(config)  # as many labels as tokens
    with pytest.raises(ValueError, match="average over any other axes"):
        gradient_statistics(model, lambda out, y: (out.logits - y) ** 2, loader)


def test_a_dict_is_spread_only_where_the_model_cannot_take_it_whole():
    class Two(nn.Linear):
        def forward(self, x, shift):
            return super().forward(x + shift)

    class One(nn.Linear):
        def forward(self, x):
            return super().forward(x["x"] + x["shift"])

    x, y = data()
    for kind in (One, Two):
        found = gradient_statistics(model := kind(4, 4), LOSS, {"x": x, "shift": x, "labels": y})
        exact = step(model, LOSS(nn.Linear.forward(model, 2 * x), y))
        assert found.squared_norm_of_mean == pytest.approx(exact, 1e-4)
