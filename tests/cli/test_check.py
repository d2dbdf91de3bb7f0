import json
import subprocess
import sys

import pytest

OWN = '''
from drotheory import verify as v
print("loading")

@v.claim(x=v.reals(0, 2), budget=500)
def grows(x):
    """[bold]x² ≥ x[/nothing] :smile:"""
    return v.ge(x * x, x)

@v.claim(n=v.integers(0, 3))
def crashes(n):
    return v.le(1 / n, 1)

@v.claim(n=v.integers(0, 3))
def small(n):
    return v.le(n, 3)
'''


@pytest.fixture
def own(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(OWN, encoding="utf-8")
    return path


def claims(result):
    record = json.loads(result.stdout)
    assert record["format"] == 1
    return {entry["id"]: entry for entry in record["claims"]}


def test_an_id_selects_the_ids_under_it(run):
    found = list(claims(run("check", "lemma-3", "--list", "--json")))
    assert found[0] == "lemma-3"
    assert "lemma-3.sharper" in found
    assert all(id.startswith("lemma-3.") for id in found[1:])


def test_list_prints_each_domain(run):
    assert "weight_sets(m, signed=True)" in run("check", "lemma-6", "--list").stdout


def test_a_refutation_prints_its_witness_sides_and_repair(run):
    result = run("check", "table-1", "--jobs", 1)
    assert result.exit_code == 0
    for text in ("CIFAR-100, network = ResNet-34", "1800/737 < 9/2"):
        assert text in result.stdout
    assert "repair" in result.stdout


def test_processes_do_not_change_the_result(run):
    arguments = ("check", "lemma-6", "appendix-c.unbiased", "--json", "--effort", 0.03, "--seed", 5)
    assert run(*arguments, "--jobs", 1).stdout == run(*arguments, "--jobs", 2).stdout


def test_a_file_of_claims(run, own):
    result = run("check", own, "--json", "--jobs", 1)
    assert result.exit_code == 1
    found = claims(result)
    assert [entry["verdict"] for entry in found.values()] == ["refuted", None, "proved"]
    assert "mine.py, line 12" in found["crashes"]["error"]


def test_a_users_text_stays_text(run, own):
    assert "[bold]x² ≥ x[/nothing] :smile:" in run("check", own, "--jobs", 1).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lema-2"], "Did you mean lemma-2"),
        (["lemma"], "no claim has the id"),
        (["absent.py"], "no file"),
        (["--effort", "0"], "positive"),
        (["--seconds", "nan"], "positive"),
        (["--out", "no/such/folder/x.json"], "no folder"),
    ],
)
def test_a_wrong_call_exits_with_2(run, arguments, message):
    result = run("check", *arguments)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_recorded_witness_is_certified_again_and_a_doctored_one_is_not(run, own, tmp_path):
    record = tmp_path / "record.json"
    run("check", own, "--jobs", 1, "--out", record)
    assert run("recertify", record).exit_code == 2
    assert run("recertify", record, own).exit_code == 0
    record.write_text(record.read_text().replace('"1/2"', '"3/2"'))
    result = run("recertify", record, own)
    assert result.exit_code == 1
    assert "NOT certified" in result.stdout


def test_a_brief_record_recertifies_and_gives_the_same_report(run, own, tmp_path):
    full, brief, pages = tmp_path / "full.json", tmp_path / "brief.json", []
    full.write_text(run("check", own, "--json", "--brief", "--out", brief).stdout)
    for record in (full, brief):
        run("report", "--verdicts", record, "--no-figures", "--out", tmp_path / "r.html")
        pages.append((tmp_path / "r.html").read_bytes())
        (tmp_path / "r.html").unlink()
    assert pages[0] == pages[1]
    assert brief.read_bytes().count(b"\n") < full.read_bytes().count(b"\n") / 2
    assert "1 of 1 witnesses stand" in run("recertify", brief, own).stdout


@pytest.mark.parametrize("module", ["drotheory", "drotheory.cli"])
def test_start_up_loads_no_heavy_library(module):
    heavy = {"torch", "cvxpy", "sympy", "sklearn", "matplotlib", "scipy", "hypothesis"}
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not heavy & set(loaded.stdout.split())


def test_a_claim_that_has_changed_is_refuted_again_while_it_is_false(run, own, tmp_path):
    record = tmp_path / "record.json"
    run("check", own, "--jobs", 1, "--out", record)
    own.write_text(OWN.replace("x * x, x)", "4 * x * x, x)"), encoding="utf-8")
    result = run("recertify", record, own)
    assert (result.exit_code, "grows: refuted again" in result.stdout) == (0, True)
    own.write_text(OWN.replace("x * x, x)", "x * x, 0)"), encoding="utf-8")
    result = run("recertify", record, own)
    assert (result.exit_code, "Checked again, it is proved" in result.stdout) == (1, True)


def test_an_id_shows_its_formula_and_its_relatives(run):
    printed = run("check", "table-1.prose", "--jobs", 1).stdout
    assert printed.count("The formula of") == 1
    assert "The formula of table-1.prose\n" in printed
    assert "table-1.wins" in printed.partition("Relatives")[2]
