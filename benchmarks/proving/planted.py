"""Plant one fault at a time in a copy of the formula reader or of the logic, and see what notices.

The evaluation compares the formula of each statement in this folder with its body, as a check does
after a proof. It never runs the rules, so only the tests are given a fault in the logic.
"""

import argparse
import importlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

from faults import FAULTS, TESTS

ROOT = Path(__file__).parents[2]
MODULES = ("learning", "learning_more", "several_sizes")
CAUGHT = 1


def evaluate():
    """Whether some formula differs from its body. Run in the copy."""
    from pairs import pairs_in

    from drotheory.verify.agreement.proofs import objection
    from drotheory.verify.guards import blaming
    from drotheory.verify.second_opinion.dispute import is_exact_on_floats

    unproved = SimpleNamespace(statement=None, lemmas=())
    for module in map(importlib.import_module, MODULES):
        for claim in (pair.true for pair in pairs_in(module)):
            with blaming(claim):
                if reason := objection(claim, unproved, lambda _: (), is_exact_on_floats):
                    print(f"{claim.id}: {reason}")
                    return True
    return False


def notices(copy, *arguments):
    environment = os.environ | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, check=False)
    if done.returncode not in (0, CAUGHT) or b"Traceback" in done.stderr:
        raise RuntimeError((done.stdout + done.stderr).decode())
    return done.returncode == CAUGHT


def outcome(copy, part):
    """Whether the evaluation notices what is in the copy, and whether the tests do."""
    script = Path(__file__).relative_to(ROOT)
    return (
        part == "reader" and notices(copy, script, "--evaluate"),
        notices(copy, "-m", "pytest", "-xq", "-p", "no:cacheprovider", *TESTS[part]),
    )


def with_fault(copy, part, file, right, wrong):
    path = copy / "drotheory/verify/kernel" / file
    source = path.read_text(encoding="utf-8")
    if source.count(right) != 1:
        raise ValueError(f"{file} does not have {right!r} just once")
    path.write_text(source.replace(right, wrong), encoding="utf-8")
    try:
        return outcome(copy, part)
    finally:
        path.write_text(source, encoding="utf-8")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=FAULTS, help="plant only in this part")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="plant only these faults")
    parser.add_argument("--evaluate", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.evaluate:
        return CAUGHT * evaluate()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in ("drotheory", "tests", "checks", "benchmarks/proving"):
            shutil.copytree(ROOT / name, copy / name)
        shutil.copy(ROOT / "pyproject.toml", copy)
        print("| part | fault | the evaluation | the tests |\n|---|---|---|---|")
        for part in [options.part] if options.part else FAULTS:
            if any(outcome(copy, part)):
                raise RuntimeError(f"the {part} fails with no fault planted")
            for name, fault in FAULTS[part].items():
                if not options.only or name in options.only:
                    words = ["caught" if x else "missed" for x in with_fault(copy, part, *fault)]
                    evaluated = words[0] if part == "reader" else ""
                    print(f"| {part} | {name} | {evaluated} | {words[1]} |", flush=True)
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
