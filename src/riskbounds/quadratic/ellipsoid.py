"""The data of experiment E.1: a sphere, stretched along the coordinate axes."""

import numpy as np

from .._memory import require_memory
from .._validation import real_number, whole_number
from ..spectrum import Spectrum


def decaying_spectrum(d: int, decay: float) -> Spectrum:
    r"""Return the spectrum of experiment E.1: proportional to :math:`k^{-2s}`, with trace ``d``.

    Parameters
    ----------
    d : int
        The dimension.
    decay : float
        The exponent :math:`s`, which the paper takes between 0 (isotropic) and 1.

    Returns
    -------
    Spectrum
        The squares of the factors :math:`\alpha_k` by which the paper scales the coordinates.

    Examples
    --------
    >>> round(decaying_spectrum(2, 1.0).spectral_norm, 9)
    1.6
    """
    spectrum = Spectrum.polynomial(d, 2 * real_number("decay", decay, at_least=0))
    return spectrum.scaled(spectrum.dimension / spectrum.trace)


def sample_ellipsoid(
    spectrum: Spectrum, n: int, *, seed: int | np.random.Generator = 0
) -> np.ndarray:
    r"""Draw points on an ellipsoid whose second moment is diagonal, with the given spectrum.

    A point is uniform on the sphere of radius :math:`\sqrt d` before its coordinates are
    multiplied by the square roots of the eigenvalues. So :math:`\|x\|^2 \le d \|\Sigma\|_2`:
    the boundedness constant is :math:`C = d / r(\Sigma)`.

    Parameters
    ----------
    spectrum : Spectrum
        The eigenvalues of :math:`\Sigma = \mathbb E\, x x^\top`.
    n : int
        The number of points.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (n, d)
        One point in each row.

    Examples
    --------
    >>> X = sample_ellipsoid(Spectrum.isotropic(9), 2)
    >>> np.linalg.norm(X, axis=1).round(9).tolist()
    [3.0, 3.0]
    """
    n, d = whole_number("n", n), spectrum.dimension
    require_memory(3 * n * d, f"A sample of {n:,} points in dimension {d:,}")
    X = np.random.default_rng(seed).standard_normal((n, d))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    X *= np.sqrt(d * spectrum.diagonal())
    return X
