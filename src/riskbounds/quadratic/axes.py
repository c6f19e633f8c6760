"""Points that are zero or lie at full length on an axis: hard data for concentration bounds."""

from collections.abc import Sequence

import numpy as np

from .._memory import require_memory
from .._validation import real_number, whole_number
from ..spectrum import Spectrum


def sample_axis_counts(
    spectrum: Spectrum,
    sizes: Sequence[int],
    *,
    boundedness: float,
    trials: int,
    seed: int | np.random.Generator = 0,
) -> np.ndarray:
    r"""Draw samples of points on the coordinate axes, and count the points on each axis.

    With :math:`B = C \operatorname{tr}\Sigma`, a point is :math:`\sqrt B` times the k-th basis
    vector with probability :math:`\Sigma_{kk} / B`, and otherwise zero. Its second moment is
    :math:`\Sigma`, and that of a sample is diagonal, with entries ``B * counts / n``. The cost
    does not depend on the size of a sample.

    Parameters
    ----------
    spectrum : Spectrum
        The diagonal of :math:`\Sigma`.
    sizes : sequence of int
        The sample sizes.
    boundedness : float
        The constant :math:`C \ge 1`.
    trials : int
        The number of samples of each size.
    seed : int or numpy.random.Generator
        The source of randomness.

    Returns
    -------
    ndarray of shape (len(sizes), trials, d)
        The counts.

    Examples
    --------
    >>> sample_axis_counts(Spectrum.isotropic(3), [10], boundedness=1, trials=2).sum(axis=2)
    array([[10, 10]])
    """
    n = np.array([whole_number("sizes", size, at_most=1e15) for size in sizes], dtype=np.int64)
    trials, d = whole_number("trials", trials), spectrum.dimension
    boundedness = real_number("boundedness", boundedness, at_least=1)
    # The counts are of no use without room for several arrays of their shape.
    require_memory(8 * len(n) * trials * d, f"Counting {trials:,} samples in dimension {d:,}")
    rng = np.random.default_rng(seed)
    not_zero = rng.binomial(n[:, None], 1 / boundedness, size=(len(n), trials))
    variances = spectrum.diagonal()
    return rng.multinomial(not_zero, variances / variances.sum())
