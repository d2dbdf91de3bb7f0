import io
import json
import math
from itertools import combinations

import numpy as np
import pytest
from typer.testing import CliRunner

from drotheory.cli import app


@pytest.fixture
def evaluate():
    def invoke(content, *arguments):
        return CliRunner().invoke(
            app, ["evaluate", "-", *arguments], input=content, catch_exceptions=False
        )

    return invoke


def lines(x):
    return "loss\n" + "\n".join(map(str, x))


def test_each_set_against_its_formula(run, tmp_path):
    x = np.array([4.0, 1, 9, 2, 7, 3])
    np.save(tmp_path / "x.npy", x)
    spread = np.linalg.norm(x - x.mean())
    expected = {
        "topk:2": 8,
        "topk:2.5": 7.2,
        "cvar:0.50": 20 / 3,
        "CVaR:1/3": 8,
        "cvar:1": x.mean(),
        "l2": x.mean() + spread / math.sqrt(30),
        "linf": 20 / 3,
        "lp:2:0.01": x.mean() + spread / 100,
        "lp:3:0": x.mean(),
        "lp:3:inf": 9,
        "wsgd:2:0.5:0.3": np.mean([(max(b) + 0.3 * min(b)) / 1.3 for b in combinations(x, 2)]),
    }
    result = run("evaluate", tmp_path / "x.npy", "--json", *(f"--set={s}" for s in expected))
    record = json.loads(result.stdout)
    assert (record["format"], record["m"]) == (1, 6)
    assert record["robust_loss"] == pytest.approx(expected, rel=1e-12)


def test_the_heaviest_have_their_rows_in_the_file(evaluate):
    text = "Run 3\nid,loss\n1,2\n\n2,9\n3,2\n4,1\n5,2\n"
    record = json.loads(evaluate(text, "--set", "topk:2", "--top", "3", "--json").stdout)
    found = [(e["row"], e["index"], e["loss"], e["weight"]["topk:2"]) for e in record["heaviest"]]
    assert found == [(5, 1, 9, 0.5), (3, 0, 2, 1 / 6), (6, 2, 2, 1 / 6)]


def test_bounds_and_a_set_that_has_none(evaluate):
    text = lines([1] * 50 + [0] * 950)
    sets = "--set=cvar:0.2", "--set=topk:1", "--set=wsgd:8:0.5:-0.2", "--set=l2"
    arguments = *sets, "--loss-range", "0,1", "--delta", "0.1"
    bounds = json.loads(evaluate(text, *arguments, "--json").stdout)["upper_bound"]
    assert bounds["cvar:0.2"]["value"] == pytest.approx(0.358119, abs=1e-6)
    assert bounds["topk:1"]["vacuous"]
    assert bounds["wsgd:8:0.5:-0.2"]["value"] is None
    shown = evaluate(text, *arguments).stdout
    for part in ("m = 1,000", "0.358119", "(vacuous)", "none: it has negative weights", "heaviest"):
        assert part in shown


@pytest.mark.parametrize("x", [[0.25], [0.25] * 3])
def test_the_default_sets_suit_any_size(evaluate, x):
    record = json.loads(evaluate(lines(x), "--loss-range=0,1", "--json").stdout)
    assert list(record["robust_loss"].values()) == pytest.approx([0.25] * 4)


def test_an_array_on_standard_input(evaluate):
    np.savez(stream := io.BytesIO(), a=[1, 2], b=[3, 5])
    assert json.loads(evaluate(stream.getvalue(), "--column=b", "--json").stdout)["mean"] == 4


def test_answers_reach_the_reader(evaluate):
    answers = "--separator=tab", "--decimal=,", "--header", "--column=2", "--json"
    assert json.loads(evaluate("1\t2\n3\t1,500\n", *answers).stdout)["mean"] == 1.5


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("--set=top:3", "topk:K"),
        ("--set=wsgd:2:0.5", "wsgd:BATCH:Q:R"),
        ("--set=topk:4", "m = 3"),
        ("--set=topk:nan", "--set topk:nan"),
        ("--set=cvar:90", "LEVEL <= 1"),
        ("--set=cvar:0,1", "not a number"),
        ("--set=cvar:1/0", "not a number"),
        ("--set=lp:0.5:1", "1 <= p"),
        ("--set=wsgd:1.5:0.5:0", "whole"),
        ("--loss-range=0,2", "row 4"),
        ("--loss-range=0,inf", "finite"),
        ("--loss-range=1", "LOW,HIGH"),
        ("--delta=1", "--delta"),
        ("--clip=2,1", "--clip is"),
        ("--method=betting", "--loss-range or --clip"),
        ("--plot=x.gif", ".png, .svg or .pdf"),
        ("--set=kl:-1", "--set kl:-1"),
        ("--column=nll", "1 'loss'"),
        ("--decimal=;", "--decimal"),
        ("--separator=ab", "one character"),
    ],
)
def test_wrong_calls(evaluate, argument, cause):
    result = evaluate(lines([1, 2, 3]), argument)
    assert result.exit_code == 2
    assert cause in result.output


TABLE = "a,b,w,g\n1,2,2,x\n2,2,1,x\n4,9,1,y\n50,3,0,z\n"


def record_of(evaluate, text, *arguments):
    result = evaluate(text, "--json", *arguments)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_the_risks_against_their_formulas(evaluate):
    expected = {
        "chi2:0.125": 2.5,
        "chi2-penalty:2": 2.25,
        "kl:9": 3,
        "kl-penalty:1": math.log((math.e + math.e**3) / 2),
        "cvar:0": 3,
    }
    record = record_of(evaluate, lines([1, 3]), *(f"--set={name}" for name in expected))
    assert record["robust_loss"] == pytest.approx(expected)


def test_dkw_shares_delta_between_the_sides(evaluate):
    arguments = "--set=cvar:0.2", "--clip=0,1", "--method=dkw", "--side=both", "--delta=0.1"
    record = record_of(evaluate, lines([7] * 50 + [-1] * 950), *arguments)
    width = math.sqrt(math.log(20) / 2000)
    assert record["upper_bound"]["cvar:0.2"]["value"] == pytest.approx((0.05 + width) / 0.2)
    assert record["lower_bound"]["cvar:0.2"]["value"] == pytest.approx((0.05 - width) / 0.2)
    assert (record["max"], record["loss_range"]) == (1, [0, 1])
    assert "changed 1,000" in record["notes"][-1]


def test_betting_shares_delta_between_the_levels(evaluate):
    text, common = lines([1] * 20 + [0] * 180), ("--loss-range=0,1", "--method=betting")
    one = record_of(evaluate, text, *common, "--set=cvar:0.5", "--delta=0.05")["upper_bound"]
    sets = "--set=cvar:0.5", "--set=topk:50", "--set=kl:1"
    two = record_of(evaluate, text, *common, *sets, "--delta=0.1")["upper_bound"]
    assert two["cvar:0.5"]["value"] == pytest.approx(one["cvar:0.5"]["value"])
    assert two["kl:1"] == {"value": None, "reason": "betting is for CVaR"}


def test_the_binomial_bound_is_asked_for_and_never_assumed(evaluate, tmp_path):
    text, common = lines([1] * 3 + [0] * 297), ("--loss-range=0,1", "--set=cvar:1")
    exact = "--method=binomial", f"--plot={tmp_path / 'a.svg'}"
    for flags, expected in ((), 0.039), (exact, 0.026):
        record = record_of(evaluate, text, *common, *flags)
        assert round(record["upper_bound"]["cvar:1"]["value"], 3) == expected
    assert "can only be 0 or 1" in evaluate(lines([0, 0.5, 1]), *common, exact[0]).output


def test_whole_weights_are_repeats_and_have_no_bound(evaluate):
    record = record_of(evaluate, TABLE, "--column=a", "--weights=w", "--clip=0,99")
    repeated = record_of(evaluate, lines([1, 1, 2, 4]))
    assert record["robust_loss"].items() <= repeated["robust_loss"].items()
    assert (record["mean"], record["max"], record["heaviest"][0]["loss"]) == (2, 4, 4)
    assert record["upper_bound"]["cvar:0.5"]["value"] is None
    assert "takes no --weights" in evaluate(TABLE, "--column=a", "--weights=w", "--set=l2").output


def test_groups(evaluate):
    arguments = "--column=a", "--groups=g", "--weights=w"
    record = record_of(evaluate, TABLE, *arguments)
    assert record["robust_loss"] == pytest.approx({"cvar:0.5": 8 / 3, "cvar:0.1": 4, "cvar:0": 4})
    found = [(g["label"], g["size"], g["share"], g["mean"]) for g in record["groups"]]
    assert found == [("y", 1, 0.25, 4), ("x", 2, 0.75, pytest.approx(4 / 3))]
    assert "The worst groups of 2" in evaluate(TABLE, *arguments).stdout


def test_two_columns_are_both_reported_and_compared(evaluate):
    arguments = "--column=a", "--column=b", "--set=topk:2", "--loss-range=0,50"
    record = record_of(evaluate, TABLE, *arguments)
    assert [c["robust_loss"]["topk:2"] for c in record["columns"]] == [27, 6]
    found = record["differences"][0]["sets"]["topk:2"]
    assert found["value"] == -21
    assert found["exact"]["low"] < -21 < found["exact"]["high"]
    assert found["bootstrap"] == {"low": None, "high": None, "reason": "there are too few examples"}
    shown = evaluate(TABLE, *arguments).stdout
    assert all(part in shown for part in ("'b' less 'a'", "bootstrap interval", "exact interval"))


def test_a_bootstrap_interval_is_not_worded_as_a_certificate(evaluate):
    table = "a,b\n" + "".join(f"{i % 7},{i % 5}\n" for i in range(200))
    arguments = "--column=a", "--column=b", "--set=cvar:0.5"
    found = record_of(evaluate, table, *arguments)["differences"][0]["sets"]["cvar:0.5"]
    assert found["bootstrap"]["note"].startswith("no certificate")
    shown = " ".join(evaluate(table, *arguments).stdout.split())
    assert "is no certificate" in shown
    assert "probability" not in shown


def test_columns_on_different_rows_are_not_paired(evaluate):
    log = "step,train,val\n1,0.9,\n1,,0.7\n2,0.5,\n2,,0.6\n"
    record = record_of(evaluate, log, "--column=train", "--column=val", "--skip-empty")
    assert [c["mean"] for c in record["columns"]] == pytest.approx([0.7, 0.65])
    assert record["differences"][0]["sets"] is None


def test_a_plot_has_a_panel_for_each_kind_of_set(run, tmp_path):
    x = [0.5, 0.5]
    (source := tmp_path / "x.csv").write_text(lines(x))
    sets = ["cvar:0", "topk:1", "linf", "chi2:1", "kl-penalty:0", "wsgd:1:0:1"]
    plot = tmp_path / "x.svg"
    result = run("evaluate", source, "--clip=0,1", "--plot", plot, *(f"--set={s}" for s in sets))
    assert result.exit_code == 0, result.output
    assert plot.read_text().count('id="axes_') == 1 + 5
    assert source.read_text() == lines(x)


def test_a_printed_bound_is_rounded_away_from_what_it_bounds(evaluate):
    text = lines(1e6 + np.linspace(0, 1, 200))
    printed = evaluate(text, "--set=cvar:1", "--loss-range=1000000,1000001", "--top=0").stdout
    [row] = (line for line in printed.splitlines() if line.startswith("cvar:1"))
    assert float(row.split()[2]) > 1e6 + 0.5


def test_two_groupings_give_their_intersections(evaluate):
    text = "method,light,loss\na,day,1\na,night,8\nb,day,3\nb,day,5\nb,night,0\n"
    arguments = "--groups=method", "--groups=light", "--loss-range=0,10"
    found = {g["label"]: g["mean"] for g in record_of(evaluate, text, *arguments)["groups"]}
    assert found == pytest.approx({"a × night": 8, "b × day": 4, "a × day": 1, "b × night": 0})
    assert "the 4 groups seen" in " ".join(evaluate(text, *arguments).stdout.split())


def test_a_score_is_read_as_its_negative(evaluate):
    text = "image,dice\na.png,0.9\nb.png,0.2\nc.png,0.8\n"
    assert "--higher-is-better" in evaluate(text).output
    record = record_of(evaluate, text, "--higher-is-better", "--set=cvar:0", "--loss-range=-1,0")
    assert (record["robust_loss"]["cvar:0"], record["heaviest"][0]["row"]) == (-0.2, 3)
    assert record_of(evaluate, text, "--lower-is-better")["max"] == 0.9
    assert "pass -1,0" in evaluate(text, "--higher-is-better", "--clip=0,1").output


FILTERED = "".join(
    json.dumps({"doc_id": i, "filter": name, "loss": i % 3 / 2}) + "\n"
    for name in ("strict", "flexible")
    for i in range(40)
)


def test_repeated_examples_get_no_bound(evaluate):
    refused = evaluate(FILTERED, "--loss-range=0,1")
    assert (refused.exit_code, "'doc_id'" in refused.output) == (2, True)
    record = record_of(evaluate, FILTERED, "--loss-range=0,1", "--where=filter=flexible")
    assert (record["m"], record["heaviest"][0]["row"]) == (40, 43)
    assert record_of(evaluate, FILTERED, "--loss-range=0,1", "--independent")["m"] == 80
    assert record_of(evaluate, FILTERED)["m"] == 80
    for where in (["filter"], ["filter=strict", "filter=flexible"], ["filter=other"]):
        assert evaluate(FILTERED, *(f"--where={pair}" for pair in where)).exit_code == 2


def test_figures_read_as_evaluate_does(run, tmp_path):
    (path := tmp_path / "x").write_text(FILTERED.replace("loss", "acc"))
    call = "figures", "--list", "--losses", path, "--column=acc"
    assert "--higher-is-better" in run(*call).output
    call = *call, "--higher-is-better", "--loss-range=-1,0"
    assert "'doc_id'" in run(*call).output
    assert run(*call, "--where=filter=strict").exit_code == 0
