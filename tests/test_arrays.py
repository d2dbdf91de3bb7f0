import math
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from drotheory import arrays


@pytest.fixture(params=["numpy", "torch"])
def array(request):
    if request.param == "numpy":
        return np.array
    return lambda x: request.getfixturevalue("torch").from_numpy(np.array(x))


def test_importing_the_package_loads_no_heavy_library():
    heavy = "{'torch', 'cvxpy', 'sympy', 'sklearn', 'matplotlib', 'scipy'}"
    code = (
        "import sys, drotheory as d; d.robust_loss([1, 2], d.TopK(2, 1)); "
        f"print(sorted({heavy} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("shape", [(7,), (2, 3, 7)])
def test_unsort_undoes_sorting(array, rng, shape):
    x = array(rng.normal(size=shape))
    order = arrays.argsort(x)
    assert_array_equal(arrays.take(x, order), np.sort(np.asarray(x)))
    assert_array_equal(arrays.unsort(arrays.sort(x), order), x)


@pytest.mark.parametrize(("rank", "cut", "above"), [(1, 9, 0), (2, 4, 9), (3, 4, 13), (5, -2, 18)])
def test_select(array, rank, cut, above):
    x = array([4.0, -2, 9, 1, 4])
    assert tuple(map(float, arrays.select(x, rank))) == (cut, above)


@pytest.mark.parametrize("rank", [1, 128, 5000, 100_000])
@pytest.mark.parametrize("pattern", ["random", "sorted", "tied", "constant", "periodic"])
def test_select_on_long_rows_whatever_a_sample_of_them_shows(rng, pattern, rank):
    m = 2**17
    x = {
        "random": rng.normal(size=m),
        "sorted": np.arange(m, dtype=float),
        "tied": rng.integers(3, size=m).astype(float),
        "constant": np.ones(m),
        "periodic": rng.random(m) + (np.arange(m) % 127 == 0),
    }[pattern]
    descending = np.sort(x)[::-1]
    cut, above = arrays.select(x, rank)
    assert cut == descending[rank - 1]
    assert_allclose(above, descending[: rank - 1].sum(), rtol=1e-13)


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_binade_is_frexps_power_of_two(torch, kind):
    info = np.finfo(kind)
    x = np.array([info.smallest_normal, 0.3, 1, 2 - info.eps, 2, 1e30, info.max], kind)
    expected = [math.ldexp(0.5, math.frexp(y)[1]) for y in x.tolist()]
    for convert in (np.asarray, torch.from_numpy):
        assert arrays.binade(convert(x)).tolist() == expected
        assert arrays.binade(convert(x[:1] / 4)).tolist() == expected[:1]
    assert arrays.binade(torch.from_numpy(np.array([np.inf, np.nan], kind))).isnan().all()


def test_ties_are_averaged_within_rows_only(array):
    ascending = array([[1.0, 1, 2, 2], [2, 3, 3, 3]])
    averaged = arrays.average_over_ties(array([0.0, 2, 4, 6]), ascending)
    assert_array_equal(averaged, [[1, 1, 5, 5], [0, 4, 4, 4]])


def test_small_tied_values_are_not_swamped_by_large_ones(array):
    averaged = arrays.average_over_ties(array([1, 1e-30, 3e-30]), array([0.0, 1, 1]))
    assert_allclose(averaged, [1, 2e-30, 2e-30], rtol=1e-15)


@pytest.mark.parametrize("m", [5, 4096, 8192, 3_000_001])
def test_long_sums_do_not_drift(m):
    tenths = np.full(m, 0.1)
    assert_allclose(arrays.running_sum(tenths), 0.1 * np.arange(1, m + 1), rtol=2e-13)
    assert_allclose(arrays.dot(np.ones((2, m)), tenths), 0.1 * m, rtol=1e-13)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_dot_does_not_skip_zeros(array, bad):
    with np.errstate(invalid="ignore"):
        products = arrays.dot(array([[bad, 1], [1, 1]]), array([0.0, 1]))
    assert_array_equal(products, [math.nan, 1])


@pytest.mark.parametrize(("device", "waits"), [("cuda", False), ("mps", True), ("xpu", True)])
def test_only_cuda_is_sent_a_temporary_without_waiting(torch, monkeypatch, device, waits):
    class Elsewhere(torch.Tensor):
        pass

    like, copies = torch.zeros(1).as_subclass(Elsewhere), []
    Elsewhere.device = torch.device(device)
    monkeypatch.setattr(torch.Tensor, "to", lambda x, _, **how: copies.append(how) or x)
    arrays.constant(np.ones(3), like)
    assert copies[-1] == {"non_blocking": not waits}
