"""Training in either precision, and measuring in float32 whatever torch has been allowed."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch

from drotheory.train.loop import train
from drotheory.train.runs import records


def test_bf16_trains_otherwise_and_auto_is_float32_on_a_cpu(settings, tmp_path):
    runs = {
        name: train(replace(settings, precision=name, epochs=1), tmp_path / name, device="cpu")
        for name in ("auto", "float32", "bf16")
    }
    assert runs["auto"].metrics == runs["float32"].metrics != runs["bf16"].metrics
    assert runs["bf16"].metrics[0] == pytest.approx(runs["auto"].metrics[0], abs=0.1)
    assert records.read_lines(tmp_path / "bf16/timings.jsonl")[0]["precision"] == "bfloat16"


def test_evaluation_has_tf32_off_and_training_does_not(settings, tmp_path):
    seen = set()

    def note(module, inputs):
        if isinstance(module, torch.nn.Conv2d):
            seen.add((module.training, torch.backends.cudnn.conv.fp32_precision))

    with torch.nn.modules.module.register_module_forward_pre_hook(note):
        train(settings, tmp_path / "run", device="cpu")
    assert seen == {(True, "tf32"), (False, "ieee")}


# A process of its own, since torch has no way back to its first state.
SWITCHES = """
import contextlib, torch
from drotheory.train.device import full_float32
b = torch.backends
new = (b.cuda.matmul, b.cudnn.conv, b.cudnn.rnn, b.mkldnn.matmul, b.mkldnn.conv, b.mkldnn.rnn)
def state():
    found = [switch.fp32_precision for switch in new]
    for old in (lambda: b.cudnn.allow_tf32, lambda: b.cuda.matmul.allow_tf32):
        try:
            found.append(old())
        except RuntimeError:
            found.append("refused")
    return found
b.fp32_precision = "ieee"
followed = state()
b.fp32_precision = "none"
with full_float32(), full_float32():
    pass
before = state()
b.fp32_precision = "ieee"
after = state()
b.fp32_precision = "none"
assert after == followed, "a switch no longer follows its parent"
assert state() == before
with full_float32():
    with b.cudnn.flags(enabled=False):  # as speech models do
        pass
    assert state()[:6] == ["ieee"] * 6
assert state() == before
for older, choice in [
    (True, ""),
    (True, "torch.set_float32_matmul_precision('medium')"),
    (True, "b.cudnn.allow_tf32 = False; torch.set_float32_matmul_precision('highest')"),
    (False, "b.cuda.matmul.fp32_precision = b.cudnn.conv.fp32_precision = 'tf32'"),
]:
    exec(choice)
    before = state()
    with contextlib.suppress(KeyError), full_float32():
        assert state()[:6] == ["ieee"] * 6, choice
        assert state()[6:] == [False, False] or not older, choice
        raise KeyError
    assert state() == before, choice
"""


def test_both_of_torchs_kinds_of_switch_are_turned_off_and_put_back():
    subprocess.run([sys.executable, "-c", SWITCHES], check=True)
