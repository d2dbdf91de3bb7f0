"""How a model is called and its losses are read, Hugging Face's ways included."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.loss import _Loss

#: The label of a token that has no loss.
IGNORED = -100
#: By the name of a Hugging Face model's outputs, how many labels at the start are not predicted.
_SHIFTS = {"CausalLM": 1, "MaskedLM": 0, "TokenClassifier": 0, "Seq2SeqLM": 0}


def takes_keywords(model: nn.Module, inputs: Any) -> bool:
    """Whether a dict holds the model's arguments. One that can take it whole is given it whole."""
    if not isinstance(inputs, Mapping):
        return False
    if hasattr(model, "main_input_name"):
        return True
    try:
        signature = inspect.signature(model.forward)
    except ValueError:  # as for TorchScript
        return False
    return not _fits(signature, inputs) and _fits(signature, **inputs)


def _fits(signature: inspect.Signature, /, *args: Any, **kwargs: Any) -> bool:
    try:
        signature.bind(*args, **kwargs)
    except TypeError:
        return False
    return True


def losses_of(model: nn.Module, loss: Callable[..., Any], inputs: Any, targets: Any) -> Any:
    if not takes_keywords(model, inputs):
        outputs = model(inputs)
    elif _decodes_labels(model, inputs) and isinstance(targets, Tensor):
        outputs = model(**inputs, labels=targets)
    else:
        outputs = model(**inputs)
    if isinstance(loss, _Loss) and hasattr(outputs, "logits"):
        outputs = outputs.logits
        if outputs.ndim == 3:
            raise ValueError(
                "The model gives logits for each token, which a torch loss would neither transpose "
                "nor shift; pass None for the model's own loss, or a function of its outputs."
            )
    losses = loss(outputs, targets)
    if losses is None and hasattr(outputs, "logits"):
        raise ValueError(
            "The loss gave None. The model is called without its labels, so its outputs have no "
            "loss; pass None for the model's own loss, or compute one from the logits."
        )
    return _over_tokens(losses, inputs, targets, outputs)


def _decodes_labels(model: nn.Module, inputs: Mapping[str, Any]) -> bool:
    config = getattr(model, "config", None)
    return getattr(config, "is_encoder_decoder", False) and "decoder_input_ids" not in inputs


def _over_tokens(losses: Any, inputs: Any, targets: Any, outputs: Any) -> Any:
    """A sequence's mean over the tokens that count, if the outputs say that these are tokens'."""
    kind = next((kind for kind in _SHIFTS if kind in type(outputs).__name__), None)
    labels = targets.get("input_ids") if isinstance(targets, Mapping) else targets
    logits = getattr(outputs, "logits", None)
    if not (kind and isinstance(inputs, Mapping) and isinstance(losses, Tensor)):
        return losses
    if not (isinstance(labels, Tensor) and isinstance(logits, Tensor)):
        return losses
    if labels.ndim != 2 or labels.is_floating_point() or labels.shape != logits.shape[:-1]:
        return losses
    n, length = len(labels), labels.shape[1] - _SHIFTS[kind]
    if losses.shape == (n,):  # the sequences' own
        return losses
    if losses.shape not in ((n, length), (n * length,)):
        if kind == "CausalLM" and losses.numel() == labels.numel():
            raise ValueError(
                "A causal model's loss has a number for every token, which does not show whether "
                "they are shifted against the labels. Pass None for the model's own loss, compare "
                "logits[:, :-1] with labels[:, 1:], or return one loss for each sequence."
            )
        return losses
    counts, mask = labels >= 0, inputs.get("attention_mask")
    # With an encoder and a decoder, the mask is of another sequence than the labels.
    if mask is not None and mask.shape == labels.shape and kind != "Seq2SeqLM":
        # Nor does a first token count that is predicted from the padding on its left.
        counts = counts & (mask != 0) & (mask != 0).roll(_SHIFTS[kind], 1)
    counts = counts[:, _SHIFTS[kind] :]
    return torch.where(counts, losses.reshape(n, length), 0).sum(1) / counts.sum(1).clamp(min=1)


def own_losses(model: nn.Module, inputs: Any, labels: Any, together: bool) -> Tensor:
    """What the model reports for each example alone, or for each that of them all `together`."""
    if not (takes_keywords(model, inputs) and isinstance(labels, Tensor)):
        raise ValueError(
            'With None for the loss, pass a Hugging Face model and batches that have "labels".'
        )

    def reported(rows: slice) -> Tensor:
        given = {key: x if x is None else x[rows] for key, x in inputs.items()}
        loss = getattr(model(**given, labels=labels[rows]), "loss", None)
        if not isinstance(loss, Tensor):
            raise ValueError("The model reports no loss; pass one, or use a model with a head.")
        # A mean over no tokens is NaN.
        return torch.where((labels[rows] != IGNORED).any(), loss.reshape(()), 0)

    if together:
        return reported(slice(None)).expand(len(labels))
    return torch.stack([reported(slice(i, i + 1)) for i in range(len(labels))])
