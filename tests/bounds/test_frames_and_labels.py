"""Losses and labels as people hold them: in data frames, tuples and masked arrays."""

import math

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
