import math

import numpy as np
import pytest

from riskbounds import Spectrum
from riskbounds.quadratic import decaying_spectrum, sample_ellipsoid


@pytest.mark.parametrize(("decay", "intrinsic_dimension"), [(0, 10_000), (1, math.pi**2 / 6)])
def test_decay_moves_the_intrinsic_dimension_but_not_the_trace(decay, intrinsic_dimension):
    spectrum = decaying_spectrum(10_000, decay)
    assert spectrum.trace == pytest.approx(10_000)
    assert spectrum.intrinsic_dimension == pytest.approx(intrinsic_dimension, rel=1e-4)


def test_points_lie_on_the_ellipsoid_and_have_the_second_moment_asked_for():
    X = sample_ellipsoid(Spectrum([4.0, 1.0], [1, 2]), 50_000)
    whitened = X / [2, 1, 1]
    np.testing.assert_allclose((whitened**2).sum(axis=1), 3)
    np.testing.assert_allclose(whitened.T @ whitened / len(X), np.eye(3), atol=0.02)


def test_the_seed_decides_the_sample():
    first, again, other = (sample_ellipsoid(Spectrum([2.0, 1.0]), 3, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_sample_too_large_for_memory_is_refused():
    with pytest.raises(ValueError, match="GB of memory"):
        sample_ellipsoid(Spectrum.isotropic(10**12), 100)


def test_a_negative_decay_is_refused():
    with pytest.raises(ValueError, match="decay must be at least 0"):
        decaying_spectrum(5, -1)
