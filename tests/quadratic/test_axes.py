import numpy as np
import pytest

from riskbounds import Spectrum
from riskbounds.quadratic import sample_axis_counts


def test_each_count_is_binomial_with_the_second_moment_asked_for():
    sizes = np.array([[100], [10**12]])
    counts = sample_axis_counts(Spectrum([1.0, 3.0]), [100, 10**12], boundedness=2.5, trials=20_000)
    shares = np.array([0.1, 0.3])
    np.testing.assert_allclose(counts.mean(axis=1), sizes * shares, rtol=0.01)
    np.testing.assert_allclose(counts.var(axis=1), sizes * shares * (1 - shares), rtol=0.05)


@pytest.mark.parametrize(
    ("d", "size", "boundedness", "message"),
    [
        (3, 0, 2, "sizes must be at least 1"),
        (3, 10, 0.5, "boundedness must be at least 1"),
        (10**12, 10, 2, "GB of memory"),
    ],
)
def test_bad_input_is_named(d, size, boundedness, message):
    with pytest.raises(ValueError, match=message):
        sample_axis_counts(Spectrum.isotropic(d), [size], boundedness=boundedness, trials=5)
