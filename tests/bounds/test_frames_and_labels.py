"""Losses and labels as people hold them: in data frames, tuples and masked arrays."""

import math
from contextlib import nullcontext

import numpy as np
import pytest

import drotheory as dro
from drotheory import bounds, complexity

MATRIX = np.random.default_rng(0).random((3, 12))
P = dro.TopK(12, 4)


@pytest.fixture(params=["pandas", "pyarrow"])
def frame(request):
    library = pytest.importorskip(request.param)
    make = library.DataFrame if request.param == "pandas" else library.table
    return make(dict(zip("abc", MATRIX, strict=True)))


@pytest.mark.parametrize(
    "call",
    [
        lambda x: dro.robust_loss(x, P),
        lambda x: dro.robust_loss(x, dro.CVaR(0.5), groups=np.arange(12) % 3),
        lambda x: [b.value for b in bounds.held_out(x, dro.CVaR(1), loss_range=(0, 1))],
        lambda x: bounds.population_robust_loss(x, P),
        lambda x: bounds.population_robust_loss(x, dro.KL(0.1)),
        lambda x: bounds.expected_robust_loss(x, P),
        lambda x: dro.rademacher(x).value,
        lambda x: dro.rademacher(x, P).value,
        lambda x: complexity.localised_rademacher(x, [0, 0, 2], 1).value,
        lambda x: complexity.loss_vectors(x),
    ],
)
def test_the_rows_of_a_frame_are_the_examples(frame, call):
    np.testing.assert_allclose(call(frame), call(MATRIX))


def test_a_frame_keeps_its_shape_and_obeys_an_axis(frame):
    np.testing.assert_allclose(
        dro.worst_case_weights(frame, P).T, dro.worst_case_weights(MATRIX, P)
    )
    np.testing.assert_allclose(dro.robust_loss(frame, dro.CVaR(0), -1), MATRIX.max(0))


def test_plots_take_a_frame(frame):
    figure = pytest.importorskip("matplotlib.figure").Figure()
    from drotheory.plots.certificate import certificate_by_set_size
    from drotheory.plots.finite_law import loss_table

    table = certificate_by_set_size(figure.subplots(), losses=frame)
    assert table["sample"][:3] == pytest.approx(MATRIX.mean(1))
    assert list(table["column"][:3]) == list("abc")
    np.testing.assert_array_equal(loss_table(frame), MATRIX)


def test_a_frames_groups_must_be_in_its_order():
    frame = pytest.importorskip("pandas").DataFrame(MATRIX.T)
    with pytest.raises(ValueError, match="in another order"):
        bounds.held_out(frame, P, loss_range=(0, 1), groups=(frame[0] > 0.5)[::-1])


@pytest.mark.parametrize(
    ("name", "P"),
    [
        ("population_robust_loss", dro.CVaR(1)),
        ("population_robust_loss", dro.TopK(2, 2)),
        ("expected_robust_loss", dro.TopK(2, 2)),
    ],
)
def test_probabilities_must_be_in_the_order_of_the_atoms(name, P):
    pandas, mean = pytest.importorskip("pandas"), getattr(bounds, name)
    losses = pandas.Series({"a": 0, "b": 1, "c": 0.5})
    counted = pandas.Series(list("aaaaaaaccb")).value_counts(normalize=True)
    with pytest.raises(ValueError, match="probabilities has the index"):
        mean(losses, P, probabilities=counted)
    assert mean(losses, P, probabilities=counted.reindex(losses.index)) == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("own", "theirs", "is_refused"),
    [
        ("abcd", "dabe", True),
        ([0, 2, 3, 4], [0, 1, 3, 2], True),
        ([(1, 1), (1, 2), (2, 1), (2, 2)], [(1, 2), (2, 1), (2, 2), (3, 1)], True),
        ("abcd", "abce", False),
        ("abcd", [7, 5, 3, 1], False),
        ([0, 1, 2, 3], [7, 5, 3, 1], False),  # losses with no labels, beside a split's groups
    ],
)
def test_indexes_that_partly_agree(own, theirs, is_refused):
    pandas = pytest.importorskip("pandas")
    losses = pandas.Series([1, 2, 3, 10], pandas.Index(list(own)))
    groups = pandas.Series(list("xxyy"), pandas.Index(list(theirs)))
    with pytest.raises(ValueError, match="another order") if is_refused else nullcontext():
        assert dro.robust_loss(losses, dro.CVaR(0), groups=groups) == 6.5


def test_a_scorer_and_a_plot_check_the_order_too():
    pandas, dummy = pytest.importorskip("pandas"), pytest.importorskip("sklearn.dummy")
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    from drotheory.estimators import RiskScorer
    from drotheory.plots.certificate import certificate_by_set_size

    X = pandas.DataFrame(MATRIX.T)
    groups, model = (X[0] > 0.5).sort_values(), dummy.DummyRegressor().fit(X, X[1])
    with pytest.raises(ValueError, match="in another order"):
        RiskScorer(dro.CVaR(0))(model, X, X[1], groups=groups)
    for losses in (X, X[0], {"a": X[0]}):
        with pytest.raises(ValueError, match="in another order"):
            certificate_by_set_size(ax, losses=losses, groups=groups)


def test_plots_refuse_masked_losses():
    ax = pytest.importorskip("matplotlib.figure").Figure().subplots()
    from drotheory.plots.certificate import certificate_by_set_size
    from drotheory.plots.finite_law import loss_table

    masked = np.ma.masked_greater(MATRIX, 0.5)
    with pytest.raises(ValueError, match="masked entries"):
        certificate_by_set_size(ax, losses=masked[0])
    with pytest.raises(ValueError, match="masked entries"):
        loss_table(masked)


@pytest.mark.parametrize("name", ["held_out", "finite_class", "any_class", "theorem_3"])
def test_a_column_is_not_taken_for_many_hypotheses(name):
    with pytest.raises(ValueError, match="12 hypotheses with one example each"):
        getattr(bounds, name)(MATRIX[0][:, None], dro.CVaR(1), loss_range=(0, 1))


def test_a_missing_bool_is_named():
    errors = pytest.importorskip("pandas").Series([True, None, False], dtype="boolean")
    with pytest.raises(ValueError, match=r"losses\[1\] is <NA>"):
        bounds.held_out(errors, dro.CVaR(1), loss_range=(0, 1))


@pytest.mark.parametrize(
    "groups",
    [
        [("f", 30), ("f", 30), ("m", float("nan")), ("m", float("nan"))],
        [("f", 30), ("f", 30), ("m", math.nan), ("m", math.nan)],
        [("f", 30), ("f", 30), ("m", None), ("m", 1)],
        [("f", 30), ("f", 30), ("m", (1, np.float32("nan"))), ("m", 1)],
        [("f", 30), ("f", 30), ("m", np.datetime64("NaT", "D")), ("m", 1)],
        np.array([("f", 30), ("f", 30), ("m", np.nan), ("m", 1)], "U1, f8"),
        np.array(["f", "f", np.nan, "m"], np.dtypes.StringDType(na_object=np.nan)),
        np.ma.array([1, 1, 2, 2], mask=[0, 0, 1, 0]),
    ],
)
def test_a_label_with_a_missing_part_is_refused(groups):
    with pytest.raises(ValueError, match=r"groups\[2\] is missing"):
        dro.robust_loss([1, 2, 3, 10], dro.CVaR(0), groups=groups)


def test_a_multiindex_with_a_missing_part_is_refused():
    index = pytest.importorskip("pandas").MultiIndex.from_arrays([list("ffmm"), [3, 3, None, None]])
    with pytest.raises(ValueError, match=r"groups\[2\] is missing"):
        dro.robust_loss([1, 2, 3, 10], dro.CVaR(0), groups=index)


def test_long_ids_stay_apart():
    assert dro.robust_loss([1, 3, 0], dro.CVaR(0), groups=[2**63 + 1, 2**63 + 2, -1]) == 3


def test_tuples_of_tensors_are_grouped_by_value(torch):
    groups = list(zip(torch.tensor([0, 0, 1, 1]), "aabb", strict=True))
    assert dro.robust_loss([1, 2, 3, 10], dro.CVaR(0), groups=groups) == 6.5


@pytest.mark.parametrize("side", ["upper", "lower"])
def test_the_worst_group_is_of_those_seen(side):
    options = {"loss_range": (0, 1), "groups": np.arange(12) % 3}
    for found in (
        bounds.held_out(MATRIX[0], dro.CVaR(0), side=side, **options),
        bounds.compare(*MATRIX[:2], dro.CVaR(0), **options),
    ):
        assert "on the worst of the 3 groups seen" in repr(found)
    assert bounds.held_out(MATRIX[0], dro.CVaR(0.5), side=side, **options).scope is None
