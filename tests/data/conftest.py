import numpy as np
import pytest


@pytest.fixture
def gaussian():
    """Draw two uncentred Gaussian classes with eigenvalues k^-alpha; also return the truth."""

    def draw(counts, d, *, alpha=0.0, norm=3.0, seed=0):
        variances = np.arange(1.0, d + 1) ** -alpha
        mean = np.full(d, norm / np.sqrt(d))
        y = np.repeat([1, -1], counts)
        noise = np.random.default_rng(seed).standard_normal((len(y), d)) * np.sqrt(variances)
        return 5.0 + np.outer(y, mean) + noise, y, mean, variances

    return draw
