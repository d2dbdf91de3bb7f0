"""Store what a release offers and writes. Run it with that release on the path.

python record.py FOLDER
"""

import shutil
import subprocess
import sys
from contextlib import chdir, suppress
from pathlib import Path

import interface
import numpy as np

from drotheory.train.loop import train
from drotheory.train.settings import Settings

#: Between them: witnesses, and proofs by enumeration, algebra, z3, sums and enclosures.
CLAIMS = (
    "lemma-2 theorem-1 lemma-3 lemma-1.every-m lemma-6.every-m theorem-2.convexity-step "
    "theorem-4.mean-step theorem-5.union-step theorem-5.variance-step"
)
OWN_CLAIMS = '''"""A user's claims."""

from math import inf

from drotheory import verify as v


def anything(n):
    return v.vectors(n, -inf, inf)


@v.claim(n=v.integers(1, inf), x=anything, y=anything)
def cauchy_schwarz(x, y):
    return v.le((x @ y) ** 2, (x @ x) * (y @ y))


@v.claim(T=v.integers(1, inf), x=v.reals(0, 1))
def chung(T, x):
    for t in range(1, T + 1):
        x = (1 - 2 / (t + 1)) * x + 4 / (t + 1) ** 2
        v.invariant(v.le(x, 4 / (t + 1)))
    return v.le(x, 4 / T)


@v.claim(p=v.reals(0, 1), t=v.reals(-inf, inf))
def hoeffding(p, t):
    return v.le(v.log(1 - p + p * v.exp(t)) - p * t, t * t / 8)


@v.claim(x=v.reals(0, 1), y=v.reals(0, 1))
def larger(x, y):
    return v.ge(max(x, y), (x + y) / 2)


@v.claim(x=v.reals(0, 2), expect="refuted")
def squaring_shrinks(x):
    return v.le(x * x, x)
'''


def drotheory(command, output=None):
    call = [sys.executable, "-m", "drotheory", *command.split()]
    printed = subprocess.run(call, check=True, stdout=subprocess.PIPE).stdout
    if output:
        Path(output).write_bytes(printed)


def stop_after_an_epoch(_):
    if Path("unfinished/metrics.jsonl").exists() and Path("unfinished/metrics.jsonl").read_text():
        raise KeyboardInterrupt


def verdicts():
    drotheory(f"check {CLAIMS} --effort 0.05 --seconds 200 --jobs 1 --out verdicts.json")
    Path("mine.py").write_text(OWN_CLAIMS)
    drotheory("check mine.py --effort 0.02 --jobs 1 --out mine.json --export exports")


def measurements():
    rng = np.random.default_rng(0)
    losses = rng.random((40, 2))
    np.savetxt("losses.csv", losses, fmt="%.3f", delimiter=",", header="a,b", comments="")
    drotheory("evaluate losses.csv --column a --column b --loss-range 0,1 --json", "evaluate.json")
    np.save("G.npy", rng.normal(size=(16, 3)))
    drotheory("gradients G.npy --draws 20 --json --plot figures/update.pdf", "gradients.json")
    for format in ("png", "svg"):
        drotheory(
            f"figures robust-loss --losses losses.csv --column a --format {format} "
            "--jobs 1 --out figures"
        )


def runs():
    flags = "--wsgd 0.5,0.3 --epochs 2 --checkpoints 1 --device cpu"
    drotheory(f"sweep {flags} --seeds 1 --jobs 1 --out sweep")
    run = next(p.parent for p in Path("sweep").rglob("run.json") if "g1" in str(p))
    drotheory(f"audit {run} --examples 64 --sign-steps 2 --device cpu --out audit")
    with suppress(KeyboardInterrupt):
        settings = Settings(wsgd=(0.5, 0.3), epochs=2, checkpoints=1)
        train(settings, "unfinished", device="cpu", progress=stop_after_an_epoch)
    # What is large and may be deleted: pictures, and the state of finished runs.
    large = ("audit/*.png", "audit/*.html", "sweep/*.png", "sweep/**/resume.pt", "**/.lock")
    for pattern in large:
        for file in Path().glob(pattern):
            file.unlink()


def main(folder):
    folder.mkdir()
    with chdir(folder):
        Path("interface.json").write_text(interface.dumps() + "\n")
        verdicts()
        measurements()
        runs()
        for cache in (".hypothesis", "__pycache__"):
            shutil.rmtree(cache, ignore_errors=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
