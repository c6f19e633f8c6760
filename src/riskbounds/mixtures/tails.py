"""Log-probabilities that a weighted sum of independent bounded variables exceeds a level."""

import itertools
import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np
from scipy.special import log_ndtr

# Up to these numbers of non-zero weights, the exact sums take a few milliseconds at most.
_ENUMERATED_SIGNS = 24
_ENUMERATED_CORNERS = 8
# Sums within this share of their range from the level count as ties, which are not errors.
_TIE = 1e-12

Cumulants = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def rademacher_log_tail(weights: np.ndarray, level: float) -> float:
    """Return log P(Σ wᵢuᵢ > level) for independent fair signs uᵢ."""
    weights = np.abs(weights[weights != 0])
    reach = weights.sum()
    level += _TIE * reach
    if not -reach <= level < reach:
        return -math.inf if level >= reach else 0.0
    log_one_pattern = -len(weights) * math.log(2)
    if len(weights) > _ENUMERATED_SIGNS:
        return max(_saddlepoint(weights, level, _sign_slopes, _sign_cumulant), log_one_pattern)
    # Meet in the middle: pair each sum over one half with the sums over the other that exceed it.
    left, right = _signed_sums(weights[::2]), np.sort(_signed_sums(weights[1::2]))
    count = np.sum(len(right) - np.searchsorted(right, level - left, side="right"))
    return math.log(max(count, 1)) + log_one_pattern


def uniform_log_tail(weights: np.ndarray, level: float) -> float:
    """Return log P(Σ wᵢuᵢ > level) for independent uᵢ, uniform with mean 0 and variance 1."""
    widths = math.sqrt(3) * np.abs(weights[weights != 0])
    reach = widths.sum() * (1 - _TIE)
    if not -reach < level < reach:
        return -math.inf if level >= reach else 0.0
    if len(widths) > _ENUMERATED_CORNERS:
        return _saddlepoint(widths, level, _uniform_slopes, _uniform_cumulant)
    # The volume that a plane cuts off a box. The sum alternates, so it needs exact arithmetic.
    sides, volume = [Fraction(width) for width in widths], Fraction(0)
    for signs in itertools.product((1, -1), repeat=len(sides)):
        height = sum(sign * side for sign, side in zip(signs, sides, strict=True)) - Fraction(level)
        if height > 0:
            volume += math.prod(signs) * height ** len(sides)
    return math.log(volume / math.factorial(len(sides)) / math.prod(2 * side for side in sides))


def _signed_sums(weights: np.ndarray) -> np.ndarray:
    sums = np.zeros(1)
    for weight in weights:
        sums = np.concatenate([sums - weight, sums + weight])
    return sums


def _saddlepoint(
    weights: np.ndarray,
    level: float,
    slopes: Cumulants,
    cumulant: Callable[[np.ndarray], np.ndarray],
) -> float:
    """Barndorff-Nielsen's tail formula, for symmetric terms with the given cumulant function."""
    if level < 0:
        return math.log1p(-math.exp(_saddlepoint(weights, -level, slopes, cumulant)))
    squares = weights**2
    variance = squares.sum() * slopes(np.zeros(1))[1][0]
    if level < 1e-3 * math.sqrt(variance):  # The formula is 0/0 at the centre.
        return float(log_ndtr(-level / math.sqrt(variance)))
    # The tilted mean is concave in the tilt, so Newton's method rises to the root from below.
    tilt = level / variance
    for _ in range(200):
        means, variances = slopes(tilt * weights)
        shortfall, variance = level - weights @ means, squares @ variances
        if shortfall <= max(1e-10 * tilt * variance, 1e-14 * level):
            break
        tilt += shortfall / variance
    rate = tilt * level - cumulant(tilt * weights).sum()
    root = math.sqrt(2 * rate)
    corrected = root + math.log(tilt * math.sqrt(variance) / root) / root
    # At the edge of a discrete law's range the formula fails, and Chernoff's bound becomes exact.
    return float(min(log_ndtr(-corrected), -rate, -math.log(2)))


def _sign_cumulant(x: np.ndarray) -> np.ndarray:
    """log cosh x, accurate for small and large x."""
    capped = np.minimum(x, 20)
    return np.log1p(2 * np.sinh(capped / 2) ** 2) + (x - capped)


def _sign_slopes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = np.tanh(x)
    return mean, np.maximum(1 - mean**2, 1e-300)


def _uniform_cumulant(x: np.ndarray) -> np.ndarray:
    """log(sinh(x) / x), by its series where the closed form cancels."""
    square = x * x
    values = square * (1 / 6 - square * (1 / 180 - square * (1 / 2835 - square / 37800)))
    large = x[far := x > 0.1]
    values[far] = large + np.log(-np.expm1(-2 * large) / (2 * large))
    return values


def _uniform_slopes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    square = x * x
    mean = x * (1 / 3 - square * (1 / 45 - square * (2 / 945 - square / 4725)))
    variance = 1 / 3 - square * (1 / 15 - square * (2 / 189 - square / 675))
    large = x[far := x > 0.1]
    mean[far] = 1 / np.tanh(large) - 1 / large
    variance[far] = large**-2 - np.sinh(np.minimum(large, 300)) ** -2
    return mean, variance
