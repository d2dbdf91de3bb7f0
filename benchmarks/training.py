"""Time `drotheory train` against a standard loop, WSGD against SGD, and runs that share a GPU.

On a GPU it trains ResNet-44 and ResNet-34 for a few epochs of 50,000 images. On the CPU it runs the
same code in small. The images are synthetic unless --data names some, so it needs no network.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import torch

from drotheory.train import device as devices
from drotheory.train.data import load
from drotheory.train.loop import EpochEnded, Started, train
from drotheory.train.runs.batches import Normaliser, resident
from drotheory.train.runs.evaluation import evaluate
from drotheory.train.runs.trainer import Trainer, initial_model
from drotheory.train.settings import combine
from drotheory.train.together import train_together

SIZES = {
    "cuda": {"models": ["resnet-44", "resnet-34"], "images": 50_000, "workers": 8, "runs": 8},
    "cpu": {"models": ["cnn"], "images": 1024, "workers": 0, "runs": 2},
}
TARGETS = {"resnet-44": "5 × or more", "resnet-34": "3 × or more"}


def write_synthetic(path, m):
    """A colour for each class, under noise that keeps the accuracy short of 100%."""
    rng = np.random.default_rng(0)
    labels = rng.integers(10, size=m + m // 5)
    colours = rng.integers(32, 96, size=(10, 3, 1, 1), dtype=np.uint8)[labels]
    tints = rng.integers(32, size=colours.shape, dtype=np.uint8)
    images = colours + tints + rng.integers(128, size=(len(labels), 3, 32, 32), dtype=np.uint8)
    np.savez(path, x_train=images[:m], y_train=labels[:m], x_test=images[m:], y_test=labels[m:])
    return str(path)


def timed(device, work, *arguments, **options):
    """Seconds until the device is idle again, and the result."""
    wait = torch.cuda.synchronize if device.type == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    result = work(*arguments, **options)
    wait()
    return time.perf_counter() - start, result


class OneAtATime(torch.utils.data.Dataset):
    """Pad, crop, flip and normalise each image on the host, as torchvision's transforms do."""

    def __init__(self, data):
        self.inputs, self.labels = data.train_inputs, data.train_labels
        self.normalise = Normaliser(data.mean, data.std, torch.device("cpu"))

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, i):
        image = torch.tensor(self.inputs[i])
        _, height, width = image.shape
        top, left = torch.randint(9, (2,)).tolist()
        image = torch.nn.functional.pad(image, (4,) * 4)[:, top : top + height, left : left + width]
        return self.normalise(image.flip(2) if torch.rand(()) < 0.5 else image), self.labels[i]


class Standard:
    """The usual float32 loop, with its cheap speed-ups on: lasting workers and pinned memory."""

    def __init__(self, settings, data, device, workers):
        self.settings, self.data, self.device = settings, data, device
        self.model = initial_model(settings, data.shape, len(data.classes)).to(device)
        self.optimiser = torch.optim.SGD(
            self.model.parameters(), momentum=settings.momentum, weight_decay=settings.weight_decay
        )
        self.loader = torch.utils.data.DataLoader(
            OneAtATime(data),
            settings.batch_size,
            shuffle=True,
            drop_last=True,
            num_workers=workers,
            persistent_workers=workers > 0,
            pin_memory=device.type == "cuda",
        )

    def train_epoch(self, epoch):
        self.optimiser.param_groups[0]["lr"] = self.settings.rate(epoch)
        for batch in self.loader:
            inputs, labels = (x.to(self.device, non_blocking=True) for x in batch)
            self.optimiser.zero_grad()
            torch.nn.functional.cross_entropy(self.model(inputs), labels).backward()
            self.optimiser.step()

    def evaluate(self):
        data, device = self.data, self.device
        test = resident(data.test_inputs, data.test_labels, device)
        return {"test": evaluate(self.model, test, Normaliser(data.mean, data.std, device))}


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def compare(settings, data, device, workers, how):
    """The loops take turns, so that a drift in speed falls on all. Gives the standard's seconds."""
    loops = {
        "standard": timed(device, Standard, settings, data, device, workers),
        "SGD": timed(device, Trainer, settings, data, device, **how),
        "WSGD": timed(device, Trainer, replace(settings, wsgd=(0.5, 0.3)), data, device, **how),
    }
    times = {name: [] for name in loops}
    for epoch in range(1, settings.epochs + 1):
        for name, (_, loop) in loops.items():
            times[name].append(timed(device, loop.train_epoch, epoch)[0])
    standard, sgd, wsgd = (median(seconds[1:]) for seconds in times.values())
    results = {
        "standard": ("", ""),
        "SGD": (f"{standard / sgd:.2f} × standard's speed", TARGETS.get(settings.model, "")),
        "WSGD": (f"{wsgd / sgd - 1:+.1%} on an SGD step", "+2% or less"),
    }
    for name, (setup, loop) in loops.items():
        first, *later = times[name]
        accuracy = loop.evaluate()["test"].correct.mean()
        cells = (f"{setup:.2f}", f"{first:.2f}", spread(later), f"{accuracy:.1%}")
        row(f"{settings.model}, {name}", *cells, *results[name])
    return standard


def spread(seconds):
    return f"{median(seconds):.3f} ({min(seconds):.3f} to {max(seconds):.3f})"


def share(settings, scratch, device, runs, how, standard):
    """A round is an epoch of every run. Unlike the standard's, it is also measured and saved."""
    seeded = [
        (replace(settings, seed=seed, checkpoints=1), scratch / f"seed-{seed}")
        for seed in range(runs)
    ]
    marks = [time.perf_counter()]

    def note(index, event):
        if index == runs - 1 and isinstance(event, Started | EpochEnded):
            marks.append(time.perf_counter())

    results = train_together(seeded, device=str(device), progress=note, **how)
    for result in results:
        if isinstance(result, Exception):
            raise result
    setup, first, *later = np.diff(marks)
    accuracy = np.mean([run.metrics[-1]["test_accuracy"] for run in results])
    cells = (f"{setup:.2f}", f"{first:.2f}", spread(later), f"{accuracy:.1%}")
    result = f"{runs * standard / median(later):.2f} × standard's epochs a second"
    work = f"{settings.model}, {runs} runs at once, measured and saved"
    row(work, *cells, result, "10 × or more")


def whole_command(settings, folder, device, how):
    """An epoch as a user waits for it: trained, measured on both splits, and saved."""
    ends = []

    def note(event):
        if isinstance(event, EpochEnded):
            ends.append(time.perf_counter())

    run = train(replace(settings, checkpoints=1), folder, device=str(device), progress=note, **how)
    cells = (spread(np.diff(ends)), f"{run.metrics[-1]['test_accuracy']:.1%}")
    row(f"{settings.model}, SGD, measured and saved", "", "", *cells, "", "")


def parse():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--data", help="such as cifar10, for accuracies that mean something")
    parser.add_argument("--epochs", type=int, default=4, help="the first is timed apart")
    parser.add_argument("--no-capture", action="store_true")
    parser.add_argument("--compile", action="store_true")
    arguments = parser.parse_args()
    if arguments.epochs < 2:
        parser.error("--epochs must be at least 2")
    return arguments


def main(scratch):
    arguments = parse()
    device = devices.choose(arguments.device)
    size = SIZES[device.type]
    how = {"capture": not arguments.no_capture, "compile": arguments.compile}
    source = arguments.data or write_synthetic(scratch / "synthetic.npz", size["images"])
    data = load(source)
    torch.manual_seed(0)
    print(f"{devices.label(device)}, torch {torch.__version__}, {len(data.train_labels):,} images")
    print("Times are in seconds. Set-up includes upload, compilation and capture.\n")
    row("work", "set-up", "first epoch", "later epochs", "test accuracy", "result", "GPU target")
    row(*["---"] * 7)
    recipe = {"preset": "paper", "data": source, "epochs": arguments.epochs}
    with devices.selected(device):
        for model in size["models"]:
            settings = combine(recipe | {"model": model, "pad": 4, "flip": True})
            standard = compare(settings, data, device, size["workers"], how)
            if model == size["models"][0]:
                share(settings, scratch, device, size["runs"], how, standard)
            whole_command(settings, scratch / model, device, how)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
