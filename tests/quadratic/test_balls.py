import cvxpy as cp
import numpy as np
import pytest

from riskbounds.quadratic.balls import (
    NORMS,
    dual_norm,
    hinge_slope,
    project,
    scores,
    smoothed_hinge,
    weighted_moment,
)

ORDER = {"nuclear": "nuc", "frobenius": "fro"}


def random_symmetric(seed, d=5):
    M = np.random.default_rng(seed).standard_normal((d, d))
    return M + M.T


@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("radius", [0.1, 4.0, 100.0])
def test_projection_matches_a_conic_solver(norm, radius):
    S = random_symmetric(0)
    A = cp.Variable(S.shape, symmetric=True)
    constraint = cp.norm(A, ORDER[norm]) <= radius
    cp.Problem(cp.Minimize(cp.sum_squares(A - S)), [constraint]).solve(cp.CLARABEL)
    np.testing.assert_allclose(project(S, norm, radius), A.value, atol=1e-4)


@pytest.mark.parametrize("norm", NORMS)
def test_a_distant_matrix_projects_to_where_the_dual_norm_is_attained(norm):
    for seed in range(10):
        S = random_symmetric(seed)
        A = project(1e20 * S, norm, 2.0)
        assert np.linalg.norm(A, ORDER[norm]) == pytest.approx(2.0)
        assert np.vdot(A, S) == pytest.approx(2.0 * dual_norm(S, norm))


def test_scores_and_moment_match_their_definitions():
    rng = np.random.default_rng(1)
    X, weights, A = rng.standard_normal((7, 5)), rng.standard_normal(7), random_symmetric(2)
    np.testing.assert_allclose(scores(X, A), [x @ A @ x for x in X])
    expected = sum(w * np.outer(x, x) for w, x in zip(weights, X, strict=True))
    np.testing.assert_allclose(weighted_moment(X, weights), expected)


def test_loss_has_its_three_pieces_and_the_slope_is_minus_its_derivative():
    m = np.linspace(-2, 3, 51)
    expected = np.select([m <= 0, m < 1], [0.5 - m, (1 - m) ** 2 / 2], 0.0)
    np.testing.assert_allclose(smoothed_hinge(m), expected, atol=1e-15)
    derivative = (smoothed_hinge(m + 1e-7) - smoothed_hinge(m - 1e-7)) / 2e-7
    np.testing.assert_allclose(hinge_slope(m), -derivative, atol=1e-6)


def test_an_unknown_norm_is_refused():
    with pytest.raises(ValueError, match="norm must be"):
        project(np.eye(2), "spectral", 1.0)
