"""The tests that need a GPU, then every GPU row of docs/speed.md.

With --device cpu it runs the same code in small. Each part has a time limit, and the limits come
to less than a quarter of an hour.
"""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

import torch

#: Python's arguments, their seconds, and the further options on a GPU and on the CPU.
#: pytest's usual options need the plugin for claims, which only an installation registers.
PARTS = [
    ("-m pytest -q -o addopts= tests/train/test_on_gpu.py", 240, "-m gpu", "-m 'not gpu'"),
    ("benchmarks/tensors.py", 45, "--device {}", "--device cpu --rows 64"),
    (
        "benchmarks/gradients.py --repeats 2",
        150,
        "--device {} --models resnet-44 --examples 50000",
        "--device cpu",
    ),
    ("benchmarks/training.py --epochs 3", 390, "--device {}", "--device cpu"),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N or cpu")
    device = parser.parse_args().device
    if device != "cpu" and not torch.cuda.is_available():  # the tests would skip, and so pass
        parser.error(f"torch {torch.__version__} sees no GPU")
    failed, root = [], Path(__file__).resolve().parents[1]
    # The clone need not be installed, which would take a network.
    paths = str(root), os.environ.get("PYTHONPATH")
    env = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    for part, seconds, on_gpu, on_cpu in PARTS:
        arguments = f"{part} {on_cpu if device == 'cpu' else on_gpu.format(device)}"
        print(f"\n## python {arguments}\n", flush=True)
        try:
            command = [sys.executable, "-u", *shlex.split(arguments)]
            subprocess.run(command, check=True, timeout=seconds, cwd=root, env=env)
        except subprocess.SubprocessError as error:
            failed.append(str(error))
    sys.exit("\n".join(failed) or None)


if __name__ == "__main__":
    main()
