"""What each release wrote still opens, resumes and reports."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from drotheory.claims import CLAIMS
from drotheory.cli import app
from drotheory.verify import recertify

RUN = "sweep/runs/digits/mlp/g1_0.5_0.3/seed-0"
FLAGS = "--wsgd 0.5,0.3 --epochs 2 --checkpoints 1 --device cpu"


@pytest.fixture(autouse=True, params=["0.1.0", "d56826d"])
def release(request, tmp_path, monkeypatch):
    monkeypatch.setenv("DROTHEORY_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "old"))


since_d56826d = pytest.mark.parametrize("release", ["d56826d"], indirect=True)


def drotheory(command):
    result = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def metrics(run):
    return [json.loads(line) for line in Path(run, "metrics.jsonl").read_text().splitlines()]


def test_witnesses_and_proofs_are_certified_again():
    assert "lemma-2" in drotheory("recertify verdicts.json")


@since_d56826d
def test_a_program_that_stored_a_witness_gets_one_that_breaks_lemma_2():
    stored = json.loads(Path("verdicts.json").read_text())["claims"][0]
    case = recertify(CLAIMS[stored["id"]], stored["witness"])
    assert case.left > case.right


@since_d56826d
def test_a_retired_id_is_named_with_its_successor():
    record = json.loads(Path("verdicts.json").read_text())
    record["claims"] = [entry for entry in record["claims"] if entry["id"] == "lemma-3.every-m"]
    Path("verdicts.json").write_text(json.dumps(record))
    printed = drotheory("recertify verdicts.json")
    assert "lemma-3.every-m: retired, and lemma-3 takes its place" in printed


@since_d56826d
def test_a_users_proofs_and_witness_stand():
    printed = drotheory("recertify mine.json mine.py")
    assert "1 of 1 witnesses stand.\n4 of 4 proofs stand." in printed
    subprocess.run([sys.executable, "exports/squaring_shrinks.py"], check=True)


def keeps(new, old):
    """Whether every key of the old record is in the new, with the same value."""
    if isinstance(old, dict):
        return all(key in new and keeps(new[key], x) for key, x in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(keeps, new, old))
    return new == pytest.approx(old)


@since_d56826d
def test_the_record_of_gradients_keeps_its_keys_and_values():
    new = json.loads(drotheory("gradients G.npy --draws 20 --json"))
    assert keeps(new, json.loads(Path("gradients.json").read_text()))


def places(record, path=""):
    if isinstance(record, dict | list):
        items = record.items() if isinstance(record, dict) else (("*", x) for x in record)
        return {path}.union(*(places(x, f"{path}/{key}") for key, x in items))
    return {path}


@since_d56826d
def test_the_record_of_evaluate_keeps_its_keys():
    new = drotheory("evaluate losses.csv --column a --column b --loss-range 0,1 --json")
    assert places(json.loads(Path("evaluate.json").read_text())) <= places(json.loads(new))


def test_a_report_shows_the_verdicts_the_audit_and_the_sweep():
    drotheory(
        "report --verdicts verdicts.json --audit audit --sweep sweep --no-figures --out r.html"
    )
    page = Path("r.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("lemma-2.repaired", "Audit", "WSGD(0.5, 0.3)"))


def test_a_finished_run_gives_the_model_that_it_measured(torch):
    from drotheory.train.run import Run

    run = Run(RUN)
    inputs, labels = run.data().test
    loss = torch.nn.functional.cross_entropy(run.model(2)(inputs), labels).item()
    assert loss == pytest.approx(metrics(RUN)[-1]["test_loss"], rel=1e-4)
    assert run.losses(2).test.mean() == pytest.approx(loss, rel=1e-4)
    assert "already finished" in drotheory(f"train {FLAGS} --out {RUN}")


def test_an_unfinished_run_resumes_to_the_same_end(torch):
    (first,) = metrics("unfinished")
    drotheory(f"train {FLAGS} --out unfinished")
    kept, last = metrics("unfinished")
    assert kept["test_loss"] == first["test_loss"]
    assert last["test_loss"] == pytest.approx(metrics(RUN)[-1]["test_loss"], rel=1e-3)


def test_a_sweep_keeps_its_runs_and_takes_more_seeds(torch):
    before = Path(RUN, "weights-0002.pt").read_bytes()
    drotheory(f"sweep {FLAGS} --seeds 2 --jobs 1 --out sweep")
    assert Path(RUN, "weights-0002.pt").read_bytes() == before
    assert len(list(Path("sweep").rglob("run.json"))) == 4


@since_d56826d
def test_a_report_shows_a_users_saved_verdicts():
    drotheory("report mine.py --verdicts mine.json --out r.html")
    assert "squaring_shrinks" in Path("r.html").read_text(encoding="utf-8")
