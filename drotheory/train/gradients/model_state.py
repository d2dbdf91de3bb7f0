"""Using someone's model in a mode of our choice, and giving it back as it was."""

import random
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.checkpoint import CheckpointFunction

from drotheory.train.snapshots import RandomState, kept


def unwrapped(model: nn.Module) -> nn.Module:
    """The model inside torch.compile's and data parallelism's wrappers, which it does not need."""
    if not isinstance(model, nn.Module):
        raise ValueError(f"The model is a {type(model).__name__}; pass a torch.nn.Module.")
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    inner = dict(model.named_children()).get("_orig_mod")
    return model if inner is None else unwrapped(inner)


def seed_draws(device: torch.device, rng: np.random.Generator) -> None:
    """Within `preserved`. torch.manual_seed would reach other devices too."""
    seed = int(rng.integers(2**32))
    random.seed(seed)
    np.random.seed((seed, 1))  # noqa: NPY002 (with a bare seed its draws would be torch's)
    torch.default_generator.manual_seed(seed)
    if device.type not in ("cpu", "meta"):
        state = torch.Generator(device).manual_seed(seed).get_state()
        torch.get_device_module(device).set_rng_state(state, device)


@contextmanager
def preserved(model: nn.Module, device: torch.device) -> Iterator[None]:
    """Evaluation mode, with autograd on. Modes, buffers and torch's generators are put back."""
    with ExitStack() as stack:
        stack.callback(RandomState().restore)
        stack.callback(torch.clear_autocast_cache)  # which may hold a checkpoint's weights
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        stack.enter_context(torch.compiler.set_stance("force_eager"))
        # A frozen transformer layer would take this path, which has no backward pass.
        attention = torch.backends.mha
        stack.callback(attention.set_fastpath_enabled, attention.get_fastpath_enabled())
        attention.set_fastpath_enabled(False)
        if "apply" not in vars(CheckpointFunction):
            # Reentrant checkpointing hides its parameters from autograd.grad, to save memory.
            CheckpointFunction.apply = _without_checkpoint  # type: ignore[method-assign]
            stack.callback(delattr, CheckpointFunction, "apply")
        for module in model.modules():
            _preserve(module, stack)
        _follow_own_modes(model, stack)
        if device.type == "cuda" and any(isinstance(m, nn.RNNBase) for m in model.modules()):
            # cuDNN's recurrent layers have no backward pass in evaluation mode.
            stack.callback(setattr, torch.backends.cudnn, "enabled", torch.backends.cudnn.enabled)
            torch.backends.cudnn.enabled = False
        yield


@contextmanager
def in_training(model: nn.Module, modules: Collection[nn.Module]) -> Iterator[None]:
    """Within `preserved`: these modules train, and their running statistics are put back."""
    with ExitStack() as stack:
        for module in model.modules():
            _preserve(module, stack)
            module.training = module in modules
        yield


@contextmanager
def unmoved(modules: Collection[nn.Module]) -> Iterator[None]:
    """Their buffers are put back, with any attributes that describe them."""
    with ExitStack() as stack:
        for module in modules:
            if module._buffers:
                _keep_attributes(module, stack)
                _copy_buffers(module, stack)
        yield


def set_by_train(model: nn.Module) -> frozenset[nn.Module]:
    """The modules of a preserved model that its train() would put in training mode."""
    if all(type(module).train is nn.Module.train for module in model.modules()):
        return frozenset(model.modules())
    with in_training(model, ()), overwritable(model), ExitStack() as stack:
        for p in model.parameters():
            stack.callback(p.requires_grad_, p.requires_grad)
        model.train()
        return frozenset(module for module in model.modules() if module.training)


@contextmanager
def overwritable(model: nn.Module) -> Iterator[None]:
    """The same parameters on other memory, since the loss may hold a reference to one."""
    with ExitStack() as stack:
        for p in model.parameters():
            stack.callback(setattr, p, "grad", p.grad)
            stack.callback(setattr, p, "data", p.data)
            p.data, p.grad = p.data.clone(), None
        yield


def _without_checkpoint(function: Callable[..., Any], preserve_rng_state: bool, *args: Any) -> Any:
    return function(*args)


def _preserve(module: nn.Module, stack: ExitStack) -> None:
    # A forward pass may leave tensors in attributes, as pruning does. vmap's must not stay there.
    _keep_attributes(module, stack)
    # The flag, since an overridden train() may do what cannot be undone.
    stack.callback(setattr, module, "training", module.training)
    module.training = False
    _copy_buffers(module, stack)


def _copy_buffers(module: nn.Module, stack: ExitStack) -> None:
    # The model works on copies: writing old values back would spoil a pending backward pass.
    for name, buffer in list(module.named_buffers(recurse=False, remove_duplicate=False)):
        stack.callback(setattr, module, name, buffer)
        setattr(module, name, buffer.clone())


def _keep_attributes(module: nn.Module, stack: ExitStack) -> None:
    """Those that are dicts too, in which a model may keep a cache."""
    for held in (vars(module), *(x for x in vars(module).values() if type(x) is dict)):
        stack.enter_context(kept(held))


def _follow_own_modes(model: nn.Module, stack: ExitStack) -> None:
    """An overridden train() may derive tensors from the weights, so it runs before each pass."""
    for module in model.modules():
        if type(module).train is not nn.Module.train and _leaves_weights_alone(module):
            stack.enter_context(module.register_forward_pre_hook(_enter_mode, prepend=True))


def _enter_mode(module: nn.Module, _: object = None) -> None:
    modes = {part: part.training for part in module.modules()}
    module.train(True)
    module.train(modes[module])
    for part, mode in modes.items():  # even dropout that the model would leave on
        part.training = mode


def _leaves_weights_alone(module: nn.Module) -> bool:
    """Merging an adapter into its layer does not, and would hide the adapter's gradient."""
    before = [(p, p.data, p.requires_grad) for p in module.parameters()]
    with ExitStack() as stack, overwritable(module):
        for part in module.modules():
            _keep_attributes(part, stack)
        for p, _, is_trained in before:
            stack.callback(p.requires_grad_, is_trained)
        _enter_mode(module)
        return all(
            p.requires_grad == is_trained and torch.equal(p.data, data)
            for p, data, is_trained in before
        )
