"""From a name or a path to the reader for it."""

import re
from pathlib import Path

from drotheory.train.data import cache, cifar, digits, download, idx, images, npz, official, tree
from drotheory.train.data.dataset import Dataset
from drotheory.train.data.progress import Progress, silent

NAMES = ("digits", *official.RELEASES)

_KINDS = "an .npz file, or a folder or archive of CIFAR batches, IDX files or images"


def canonical(source: str | Path) -> str:
    """The spelling in `NAMES` if `source` is a name, and otherwise its absolute path.

    >>> canonical("CIFAR-10"), canonical("FashionMNIST")
    ('cifar10', 'fashion-mnist')
    """
    for name in NAMES:
        if isinstance(source, str) and re.sub(r"[-_\s]", "", source.lower()) == name.replace(
            "-", ""
        ):
            return name
    if not str(source).strip():
        raise ValueError(f"the data source is empty: give one of {', '.join(NAMES)}, or a path")
    return str(Path(source).expanduser().absolute())


def load(source: str | Path = "digits", *, progress: Progress | None = None) -> Dataset:
    """The data set with a name in `NAMES`, or at a path (./cifar10 for a folder of that name).

    `progress(task, done, total)` is called while downloading and decoding.

    Names forgive case, hyphens and underscores. A broken download goes on from where it stopped,
    until four tries in a row get no further. Debian's dataset-fashion-mnist is used if installed.
    CIFAR batches may be the Python or the binary version, and CIFAR-100 has its fine labels.

    Images may be JPEG, PNG, BMP, GIF, PNM, TIFF or WebP, and classes are numbered in the order of
    their names. Without `test`, a folder `val`, `valid` or `validation` is the test part. Wrapping
    folders and subfolders are read, and hidden or other files passed over. There is one channel if
    every image is grey. Transparency is laid on white, and an EXIF orientation is obeyed. 16-bit
    grey is divided by 257 and makes the data float32, and 16-bit colour is reduced to 8 bits.

    In an .npz, keys such as `X_train`, `train_images`, `x_val`, or just `x` and `y`, work too.
    Inputs are N × F, N × H × W, NCHW or NHWC. The channel axis is the one of length at most 4, or
    as an array `layout` says. Labels are whole numbers, strings or one-hot rows, and an array
    `classes` or `class_names` names the numbers.

    Folders and archives are decoded once, and again if a file's name, size or times change. Loading
    can peak at a few times the limit on decoded data. Archives are never extracted, and CIFAR's
    pickles may name only NumPy's array constructors, which get inert stand-ins. A file that is cut
    off or fails its checksum raises ValueError. A changed pixel goes unseen in JPEG, BMP, plain IDX
    and unpacked CIFAR batches, which have no checksum.

    >>> load("digits").train_inputs.shape
    (1438, 1, 8, 8)
    """
    name, progress = canonical(source), progress or silent
    if name == "digits":
        return digits.read()
    path = Path(name)
    if name in official.RELEASES:
        path = download.fetch(
            official.RELEASES[name], cache.folder() / "downloads" / name, progress
        )
    try:
        return _read(path, progress)
    except (ValueError, OSError) as error:
        raise ValueError(f"cannot load {source}: {error}") from error


def _read(path: Path, progress: Progress) -> Dataset:
    if not path.exists():
        raise ValueError(f"there is no such path or name. The names are {', '.join(NAMES)}")
    if path.is_file() and path.suffix.lower() == ".npz":
        return npz.read(path)  # as quick to read as a cached copy would be
    if not path.is_dir():
        _check_archive(path)
    return cache.through(path, lambda: _decode(tree.read(path), progress))


def _check_archive(path: Path) -> None:
    name = (path.name,)
    if cifar.is_batch(name) or idx.is_idx(name) or images.is_image(name):
        raise ValueError("it is one file of a data set: give the folder that holds them all")
    if not path.is_file() or path.suffix.lower() in (".csv", ".tsv", ".npy", ".pt", ".pkl", ".mat"):
        raise ValueError(f"this kind of file is not read: give {_KINDS}")


def _decode(files: tree.Tree, progress: Progress) -> Dataset:
    batches, has_images = sum(map(cifar.is_batch, files)), any(map(images.is_image, files))
    if batches > (1 if has_images else 0):  # a stray file called "test" does not make CIFAR-100
        return cifar.read(files)
    if any(map(idx.is_idx, files)):
        return idx.read(files)
    if has_images:
        return images.read(files, progress)
    found = ", ".join(map(tree.show, sorted(files)[:3])) or "no files"
    raise ValueError(f"it holds no data that can be read (found {found}): give {_KINDS}")
