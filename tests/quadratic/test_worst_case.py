import itertools

import joblib
import numpy as np
import pandas as pd
import pytest

from riskbounds import Spectrum
from riskbounds.quadratic import maximize_gap, simulate_gaps

ORDERS = {"nuclear": "nuc", "frobenius": "fro"}


def gap_of(matrices, X_train, y_train, X_test, y_test):
    def mean_loss(X, y):
        m = y * np.einsum("ij,...jk,ik->...i", X, matrices, X)
        return np.where(m <= 0, 0.5 - m, np.maximum(1 - m, 0) ** 2 / 2).mean(axis=-1)

    return mean_loss(X_test, y_test) - mean_loss(X_train, y_train)


def two_samples(seed, d):
    rng = np.random.default_rng(seed)
    parts = [(rng.standard_normal((n, d)), rng.choice([-1, 1], n)) for n in (30, 20)]
    return [*parts[0], *parts[1]]


@pytest.mark.parametrize("norm", ORDERS)
@pytest.mark.parametrize("seed", range(5))
def test_the_matrix_is_in_the_ball_and_has_the_reported_gap(norm, seed):
    data = two_samples(seed, d=5)
    found = maximize_gap(*data, norm=norm, radius=2)
    assert np.linalg.norm(found.matrix, ORDERS[norm]) <= 2 + 1e-9
    assert found.value == pytest.approx(gap_of(found.matrix, *data))
    assert 0 < maximize_gap(*data, norm=norm, radius=2, max_steps=1).value <= found.value


@pytest.mark.parametrize("norm", ORDERS)
def test_the_ascent_usually_finds_what_a_grid_search_finds(norm):
    axis = np.linspace(-1, 1, 13)
    grid = np.array([[[a, b], [b, c]] for a, b, c in itertools.product(axis, repeat=3)])
    grid = grid[np.abs(grid).max(axis=(1, 2)) > 0]
    grid /= np.linalg.norm(grid, ORDERS[norm], axis=(1, 2), keepdims=True)
    shares = [
        maximize_gap(*data, norm=norm).value / gap_of(grid, *data).max()
        for data in (two_samples(seed, d=2) for seed in range(15))
    ]
    assert np.median(shares) == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize(("norm", "order"), [("nuclear", 2), ("frobenius", "fro")])
def test_in_a_tiny_ball_the_gap_is_linear_and_its_supremum_a_dual_norm(norm, order):
    X, y, X_test, y_test = data = two_samples(0, d=6)
    slope = (X.T * y) @ X / len(X) - (X_test.T * y_test) @ X_test / len(X_test)
    found = maximize_gap(*data, norm=norm, radius=1e-6)
    assert found.value == pytest.approx(1e-6 * np.linalg.norm(slope, order), rel=1e-3)


def test_a_sample_has_no_gap_against_itself():
    X, y, _, _ = two_samples(0, d=3)
    assert maximize_gap(X, y, X, y).value == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("labels", ["quadratic", "random"])
def test_on_the_sphere_the_smaller_ball_has_the_smaller_gap(labels):
    gaps = simulate_gaps(Spectrum.isotropic(15), 150, labels=labels, trials=4)
    by_norm = gaps.pivot_table(index="run", columns="norm", values="gap")
    assert by_norm["nuclear"].nunique() == 4
    assert (by_norm["frobenius"] > 1.3 * by_norm["nuclear"]).all()


def test_runs_do_not_depend_on_the_backend():
    serial = simulate_gaps(Spectrum.isotropic(4), 20, trials=4, seed=3)
    with joblib.parallel_config(backend="threading", n_jobs=2):
        parallel = simulate_gaps(Spectrum.isotropic(4), 20, trials=4, seed=3)
    pd.testing.assert_frame_equal(serial, parallel)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (([[1.0]], [0], [[1.0]], [1]), "y_train must hold 1 labels, each -1 or 1"),
        (([[1.0]], [1], [[1.0]], [1, 1]), "y_test must hold 1 labels"),
        (([[1.0]], [1], [[1.0, 2.0]], [1]), "X_train has 1 columns, but X_test has 2"),
        (([[1.0]], [1], [[np.nan]], [1]), "X_test contains NaN"),
    ],
)
def test_bad_samples_are_named(data, message):
    with pytest.raises(ValueError, match=message):
        maximize_gap(*data)


def test_unknown_labels_are_refused():
    with pytest.raises(ValueError, match="labels must be 'quadratic' or 'random'"):
        simulate_gaps(Spectrum.isotropic(2), 5, labels="coins")
