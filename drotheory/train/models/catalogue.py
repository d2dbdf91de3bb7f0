"""Which models there are, and which inputs each can take."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from torch import nn

from drotheory.train.models import densenet, resnet, small, vgg
from drotheory.train.models.layers import Shape


class Design(NamedTuple):
    make: Callable[[Shape, int], nn.Module]
    # Every stage gets at least 2 x 2 pixels, so batch norm can train on a last batch of one.
    least_side: int


_DESIGNS = {
    "mlp": Design(small.mlp, 1),
    "cnn": Design(small.cnn, 4),
    "resnet-8": Design(partial(resnet.narrow, blocks=1), 8),
    "resnet-20": Design(partial(resnet.narrow, blocks=3), 8),
    "resnet-44": Design(partial(resnet.narrow, blocks=7), 8),
    "resnet-56": Design(partial(resnet.narrow, blocks=9), 8),
    "vgg-16": Design(vgg.vgg_16, 17),
    "resnet-34": Design(resnet.resnet_34, 9),
    "densenet-121": Design(densenet.densenet_121, 16),
}

NAMES = tuple(_DESIGNS)


def canonical(name: str) -> str:
    """The spelling in `NAMES`, whatever the case, hyphens, underscores and spaces.

    >>> canonical("ResNet44")
    'resnet-44'
    """
    for known in NAMES:
        if known.replace("-", "") == re.sub(r"[-_\s]", "", name.lower()):
            return known
    raise ValueError(f"there is no model {name!r}: choose one of {', '.join(NAMES)}")


def build(name: str, shape: Sequence[int], classes: int) -> nn.Module:
    """A network from batches of (channels, height, width) inputs to `classes` logits each.

    The weights come from torch's global generator: seed it, or fork it, first.

    The smallest side is 1 for mlp, 4 for cnn, 9 for resnet-34 and 8 for the other ResNets, 16 for
    densenet-121 and 17 for vgg-16.
    """
    name = canonical(name)
    if len(shape) != 3 or min(shape) < 1:
        raise ValueError(f"shape must be (channels, height, width), each at least 1, not {shape}")
    if classes < 2:
        raise ValueError(f"a classifier needs at least 2 classes, not {classes}")
    channels, height, width = map(int, shape)
    make, least = _DESIGNS[name]
    if min(height, width) < least:
        fitting = [other for other in NAMES if _DESIGNS[other].least_side <= min(height, width)]
        raise ValueError(
            f"{name} needs images of at least {least} x {least} pixels, and these inputs are "
            f"{height} x {width}: choose {' or '.join(fitting)}"
        )
    return make((channels, height, width), int(classes))
