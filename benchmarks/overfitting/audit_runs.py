"""Audit each finished run of a sweep, seed by seed, into its audit/audit.json."""

import argparse
from pathlib import Path

import torch

from drotheory.files import audits, sweeps
from drotheory.files.outputs import Outputs
from drotheory.train.audit.options import Options
from drotheory.train.audit.run_folder import audit_run
from drotheory.train.run import Run

# Every training example goes into the ratio. What the results do not use is cut short.
OPTIONS = Options(examples=2000, update_examples=128, passes=3, draws=200, sign_steps=0)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path)
    sweep = parser.parse_args().sweep
    for run in sweeps.read(sweep / sweeps.NAME).runs:
        record = sweep / run.folder / "audit/audit.json"
        if run.status == "finished" and not record.exists():
            found = audit_run(Run(sweep / run.folder), OPTIONS, device=torch.device("cpu"))
            Outputs().replace({record: audits.dumps(found.record) + "\n"})
            print(run.folder, flush=True)
