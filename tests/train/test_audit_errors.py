"""An audit of the error rate, against counted errors and the binomial law."""

import pytest
import torch
from scipy.stats import binom
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from drotheory.train import audit_model


def labelled(m, wrong, seed):
    """The label is the greater input, except in the first few."""
    x = torch.randn(m, 2, generator=torch.Generator().manual_seed(seed))
    return x, x.argmax(1) ^ (torch.arange(m) < wrong)


def audited(**options):
    model = nn.Sequential(nn.utils.skip_init(nn.Linear, 2, 2, bias=False), nn.Dropout(0.5))
    model.load_state_dict({"0.weight": torch.eye(2)})
    train = DataLoader(TensorDataset(*labelled(40, 4, 0)), 16, shuffle=True)
    loss = nn.CrossEntropyLoss(reduction="none")
    return audit_model(model, loss, train, labelled(300, 3, 1), examples=6, **options)


def test_the_certificate_is_binomial_and_theorem_1_keeps_the_training_loss():
    states = [{"0.weight": sign * torch.eye(2)} for sign in (-1, 1)]
    audit = audited(errors=True, checkpoints=states)
    mean = audit.record["sets"]["mean"]
    assert mean["loss"]["test"] == pytest.approx([0.99, 0.01])
    assert mean["loss"]["train"] == pytest.approx([0.9, 0.1])
    assert binom.cdf(3, 300, mean["bounds"]["held_out"][-1]["value"]) == pytest.approx(0.025)
    assert "the 0-1 error averages at most 0.029 (measured: 0.01)" in str(audit).replace("\n", " ")
    assert (audit.record["signs"], audit.record["estimates"]) == ([], {})
    plain = audited(loss_range=(0, 5), clip=True, sign_steps=0, checkpoints=states).record
    assert audit.record["gradients"][-1]["mean_squared_norm"] == pytest.approx(
        plain["gradients"][-1]["mean_squared_norm"]
    )


def test_autocast_serves_no_checkpoint_the_weights_of_another():
    model, (x, y) = nn.Linear(2, 2, bias=False), labelled(300, 3, 1)
    states = [{"weight": sign * torch.eye(2)} for sign in (-1, 1)]
    loss, x = nn.CrossEntropyLoss(reduction="none"), x + 0.1 * (x > x.flip(1))
    with torch.autocast("cpu"):
        before = model(x)
        audit = audit_model(model, loss, labelled(8, 1, 0), (x, y), None, states, errors=True)
        assert torch.equal(model(x), before)
    assert audit.record["sets"]["mean"]["loss"]["test"] == pytest.approx([0.99, 0.01])


def test_a_rule_of_ones_own():
    audit = audited(errors=lambda z, y: z.argmax(1, keepdim=True) == y[:, None])
    assert audit.record["sets"]["mean"]["loss"]["test"] == pytest.approx([0.99])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "Pass a loss_range .* or errors=True"),
        ({"errors": True, "loss_range": (0, 5)}, "no loss_range"),
        ({"errors": "top-1"}, "errors is a str"),
        ({"errors": lambda z, y: (z.argmax(1) != y).float()}, "torch.float32 .* one bool"),
        ({"errors": lambda z, y: z > 0}, "one bool for each example"),
        ({"errors": lambda z, y: z[:, 0] >= z[:, 0].max()}, "depends on its batch"),
    ],
)
def test_what_is_no_error_rate_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        audited(**options)


@pytest.mark.parametrize("label", [-100, 2])
def test_a_label_outside_the_classes_is_no_error(label):
    x, y = labelled(40, 0, 0)
    y[30] = label
    loss = nn.CrossEntropyLoss(reduction="none", ignore_index=label)
    with pytest.raises(ValueError, match=f"A label is {label}, and the classes are 0 to 1"):
        audit_model(nn.Linear(2, 2), loss, labelled(8, 0, 1), (x, y), errors=True)


def test_one_logit_needs_a_rule():
    data = torch.arange(8.0)[:, None], torch.ones(8, 1)
    with pytest.raises(ValueError, match="a score for each class"):
        audit_model(
            nn.Linear(1, 1), nn.BCEWithLogitsLoss(reduction="none"), data, data, errors=True
        )
