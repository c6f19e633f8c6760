import itertools
import math

import numpy as np
import pytest

from riskbounds.quadratic import complexity_bounds


def enumerate_complexities(X):
    signs = np.array(list(itertools.product([-1, 1], repeat=len(X))))
    sums = np.einsum("si,ij,ik->sjk", signs, X, X) / len(X)
    return [np.linalg.norm(sums, order, axis=(1, 2)).mean() for order in ("fro", 2)]


@pytest.mark.parametrize("seed", range(60))
def test_the_bounds_enclose_the_enumerated_values(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(1, 9), rng.integers(1, 7)
    X = rng.standard_normal((n, d)) * rng.lognormal(size=(n, 1)) * rng.lognormal(size=d)
    frobenius, nuclear = enumerate_complexities(X)
    bounds = complexity_bounds(X, radius=3)
    for value, interval in [
        (3 * frobenius, bounds.frobenius),
        (3 * nuclear, bounds.nuclear),
        (frobenius / nuclear, bounds.ratio),
    ]:
        assert interval.lower * (1 - 1e-9) <= value <= interval.upper * (1 + 1e-9)


def test_two_equal_points_reach_both_lower_bounds():
    X = np.array([[1.0, 2.0], [1.0, 2.0]])
    bounds = complexity_bounds(X)
    assert [bounds.frobenius.lower, bounds.nuclear.lower] == pytest.approx(
        enumerate_complexities(X)
    )


def test_closed_form_on_orthonormal_points_in_a_larger_space():
    bounds = complexity_bounds(np.eye(100, 5000))
    assert bounds.intrinsic_dimension == pytest.approx(100)
    assert bounds.frobenius.upper == pytest.approx(0.1)
    assert bounds.nuclear.upper == pytest.approx(math.sqrt(2 * math.log(200)) / 100)
    assert bounds.ratio.lower == pytest.approx(math.sqrt(25 / math.log(200)))
    assert bounds.ratio.upper == pytest.approx(math.sqrt(200))


def test_points_of_equal_length_give_the_intrinsic_dimension_of_the_sample():
    X = np.random.default_rng(0).standard_normal((40, 5)) * [4, 2, 1, 1, 1]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    assert complexity_bounds(X).intrinsic_dimension == pytest.approx(40 / np.linalg.norm(X, 2) ** 2)


def test_a_sample_of_zeros_is_refused():
    with pytest.raises(ValueError, match="every point of X is zero"):
        complexity_bounds(np.zeros((2, 3)))
