"""Catching the two factors of a weight's gradient, wherever the weight is multiplied.

The calls to `linear` and `conv2d` are watched, not the modules, so a weight is followed into any
module that shares it and any function that uses it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from drotheory.train.gradients.blocks import Factored

_CONV_ARGUMENTS = ("input", "weight", "bias", "stride", "padding", "dilation", "groups")


@dataclass(frozen=True)
class Product:
    """One product with a weight. `window` has `unfold`'s arguments, if it is a convolution."""

    name: str
    window: dict[str, Any] | None

    def factors(self, x: Tensor, delta: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and output gradients of n examples, as n × T × in and n × T × out."""
        n = len(x)
        if self.window is None:
            return x.reshape(n, -1, x.shape[-1]), delta.reshape(n, -1, delta.shape[-1])
        a = functional.unfold(x.flatten(0, -4), **self.window).mT
        delta = delta.flatten(0, -4).flatten(2).mT
        return a.reshape(n, -1, a.shape[-1]), delta.reshape(n, -1, delta.shape[-1])


class Recording(TorchFunctionMode):
    """Records the products with `weights`, which are cut off from autograd there.

    The j-th product has `probes[j]` added to it. A probe is zero, so it changes nothing, and its
    gradient is δ. Without probes, new ones are made.
    """

    def __init__(self, weights: Mapping[str, Tensor], probes: Sequence[Tensor] = ()) -> None:
        super().__init__()
        self._names = {id(weight): name for name, weight in weights.items()}
        self.probes = list(probes)
        self.products: list[Product] = []
        self.inputs: list[Tensor] = []

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        product = self._product(func, args, kwargs)
        if product is None:
            return func(*args, **kwargs)
        output = func(args[0], args[1].detach(), *args[2:], **kwargs)
        j = len(self.products)
        if j == len(self.probes):
            self.probes.append(torch.zeros_like(output, requires_grad=True))
        self.products.append(product)
        self.inputs.append(args[0].detach().clone())  # the model may yet change it in place
        return output + self.probes[j]

    def _product(
        self, func: object, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Product | None:
        if func not in (functional.linear, functional.conv2d) or len(args) < 2:
            return None
        name, weight = self._names.get(id(args[1])), args[1]
        if name is None or weight.ndim < 2:
            return None
        if func is functional.linear:
            return Product(name, None)
        given = dict(zip(_CONV_ARGUMENTS, args, strict=False)) | kwargs
        if given.get("groups", 1) != 1 or isinstance(given.get("padding"), str):
            return None
        window = {key: given[key] for key in given.keys() & {"stride", "padding", "dilation"}}
        return Product(name, {"kernel_size": weight.shape[2:], **window})


def factored(
    products: Sequence[Product],
    inputs: Sequence[Tensor],
    deltas: Sequence[Tensor],
    name: str,
    like: Tensor,
) -> Factored:
    """The gradients of one weight, with all its products side by side."""
    uses = zip(products, inputs, deltas, strict=True)
    pairs = [product.factors(x, delta) for product, x, delta in uses if product.name == name]
    a, delta = pairs[0] if len(pairs) == 1 else (torch.cat(f, 1) for f in zip(*pairs, strict=True))
    return Factored(a, delta, like.shape)
