import math

import numpy as np
import pytest

import drotheory as dro
from drotheory import plots
from drotheory.plots import certificate


def test_the_curves_of_a_coin(ax):
    errors, options = 2.0 * (np.arange(1000) < 100), {"method": "dkw", "delta": 0.1}
    table = plots.certificate_by_set_size(ax, losses=errors, loss_range=(0, 2), **options)
    width, level = math.sqrt(math.log(20) / 2000), table["size"]
    for series, share in (("sample", 0.1), ("upper", 0.1 + width), ("lower", 0.1 - width)):
        assert table[series] == pytest.approx(2 * np.minimum(share / level, 1))
    assert table["theorem_3"][0] == pytest.approx(0.2 + 2 * 3 * width, abs=0.01)


def test_names_stay_text_and_groups_have_no_theorem_3(ax):
    losses = {"_a": [0, 1, 1, 0], r"$\oops$": [0, 0, 1, 0]}
    table = plots.certificate_by_set_size(ax, losses=losses, loss_range=(0, 1), groups=[0, 0, 1, 1])
    ax.figure.draw_without_rendering()
    assert [t.get_text() for t in ax.get_legend().get_texts()][-2:] == list(losses)
    assert np.isnan(table["theorem_3"]).all()
    assert table["sample"].max() == 0.5


def test_a_large_sample_has_the_same_picture(ax, monkeypatch):
    x = np.random.default_rng(0).beta(2, 8, 70_000)  # as many as take two draws of signs
    families = [
        certificate.Family("level", [1, 0.5, 0.05, 0.001], dro.CVaR),
        certificate.Family("radius", [1e-5, 1e-3, 0.1, 0.5], lambda r: dro.LpBall(len(x), 2, r)),
    ]
    options = {"losses": x, "loss_range": (0, 1), "families": families}
    exact = plots.certificate_by_set_size(ax, **options)
    monkeypatch.setattr(certificate, "_LARGE", 1000)
    quick = plots.certificate_by_set_size(ax, **options)
    np.testing.assert_array_equal(quick["sample"], exact["sample"])
    for side in ("upper", "lower"):
        np.testing.assert_allclose(quick[side], exact[side], rtol=0, atol=2**-14)
    drawn = np.isfinite(quick["theorem_3"])
    np.testing.assert_allclose(quick["theorem_3"][drawn], exact["theorem_3"][drawn])
    assert exact["theorem_3"][~drawn].min() > ax.child_axes[-1].get_ylim()[1]
