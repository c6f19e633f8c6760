import numpy as np
import pytest
from scipy.optimize import brentq

from riskbounds import MaxMarginClassifier, Mixture, Spectrum
from riskbounds.mixtures import gradient_descent, gradient_flow


def draw(n, d, seed=0):
    sample = Mixture(Spectrum.polynomial(d, 0.8), 4, direction=1).sample(n, seed=seed)
    return sample.X, sample.y


@pytest.mark.parametrize("shape", [(6, 40), (30, 3)])
def test_descent_matches_the_textbook_loop(shape):
    problems = [draw(*shape, seed) for seed in range(2)]
    paths = gradient_descent(*zip(*problems, strict=True), [1, 50], relative_step=0.7)
    for index, (X, y) in enumerate(problems):
        theta, step = np.zeros(shape[1]), 0.7 * 4 * len(y) / np.linalg.norm(X, 2) ** 2
        for _ in range(50):
            theta += step * np.mean(X.T * y / (1 + np.exp(y * (X @ theta))), axis=1)
        np.testing.assert_allclose(paths[1, index], theta, atol=1e-12)


def test_the_flow_matches_its_closed_form_for_one_point():
    # The margin m obeys m' = 4 / (1 + exp m), so m + exp m = 1 + 4t.
    times = [1, 1e3, 1e80]
    margins = [brentq(lambda m, t=t: np.log((m + np.exp(m)) / (1 + 4 * t)), 0, 700) for t in times]
    np.testing.assert_allclose(-2 * gradient_flow([[2]], [-1], times)[:, 0], margins, rtol=1e-7)


def test_the_flow_is_the_limit_of_small_steps_and_ends_along_the_max_margin_classifier():
    X, y = draw(8, 100)
    early, late, later = gradient_flow(X, y, [20, 1e250, 1e300])
    small_steps = gradient_descent(X, y, [20_000], relative_step=1e-3)[0]
    np.testing.assert_allclose(early, small_steps, atol=1e-4)
    theta = MaxMarginClassifier().fit(X, y).coef_[0]
    np.testing.assert_allclose((later - late) / np.log(1e50), theta, atol=1e-6)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: gradient_descent([[1]], [0], [1]), "y must"),
        (lambda: gradient_descent([[0]], [1], [1]), "X must"),
        (lambda: gradient_descent([[1]], [1], [5, 2]), "steps"),
        (lambda: gradient_descent([[1]], [1], [1.5]), "steps"),
        (lambda: gradient_descent([[1]], [1], [1], relative_step=0), "relative_step"),
        (lambda: gradient_flow([[[1]]], [[1]], [1]), "X must"),
        (lambda: gradient_flow([[1], [2]], [1, -1], [1e100]), "not separable"),
    ],
)
def test_impossible_arguments_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
