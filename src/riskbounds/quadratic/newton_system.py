"""The linear system of an interior-point step, solved through the kernel or the features.

With ``G(z) = sum z_i x_i x_i'`` and ``H(G) = sum(sym(L G R) for L, R in pairs)``, the system is

    diagonal_i z_i + x_i' H(G(z)) x_i = right_i        for every row i.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve, lstsq, qr

from .balls import scores, weighted_moment

Pairs = list[tuple[np.ndarray, np.ndarray]]

_BLOCK_ROWS = 256
# The features are built for the sake of accuracy only up to this many entries (80 MB).
_SMALL_FEATURES = 1e7


def system_cost(n: int, d: int) -> tuple[float, float]:
    """Return rough counts of the operations and the stored numbers of one factorization."""
    p = d * (d + 1) / 2
    kernel = (n**3 / 2 + n**2 * (4 * d + 150), n**2)
    features = (8 * n * p**2 + 8 * p**3 + 300 * n * p, 4 * n * p)
    return min(kernel, features)


def factorize(X: np.ndarray, diagonal: np.ndarray, pairs: Pairs) -> "KernelSystem | FeatureSystem":
    """Factorize the system in the cheaper way, unless only the other is accurate enough."""
    n, d = X.shape
    if system_cost(n, d)[1] != n**2:
        return FeatureSystem(X, diagonal, pairs)
    if n * d * (d + 1) / 2 <= _SMALL_FEATURES:
        # Adding the diagonal to a far larger kernel would round it away.
        kernel_diagonal = sum(scores(X, L) * scores(X, R) for L, R in pairs)
        if np.max(kernel_diagonal / diagonal) > 1e12:
            return FeatureSystem(X, diagonal, pairs)
    return KernelSystem(X, diagonal, pairs)


class KernelSystem:
    """Cholesky's factorization of the n × n matrix, which is the only large array."""

    def __init__(self, X: np.ndarray, diagonal: np.ndarray, pairs: Pairs) -> None:
        self._X, n = X, len(X)
        matrix = np.zeros((n, n))
        for start in range(0, n, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            for L, R in pairs:
                block = X[rows] @ L @ X[start:].T
                block *= X[rows] @ R @ X[start:].T
                matrix[rows, start:] += block
        # The last digits of the kernel are noise, which could make the matrix indefinite.
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-14) + diagonal)
        self._factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Return ``z`` for each column of ``right``."""
        return cho_solve(self._factor, right, check_finite=False)

    def moment(self, z: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return ``G(z)``, where ``z`` is the solution for ``right``."""
        return weighted_moment(self._X, z)


class FeatureSystem:
    """A QR factorization of the d(d+1)/2 features: linear in n, and accurate at any scale."""

    def __init__(self, X: np.ndarray, diagonal: np.ndarray, pairs: Pairs) -> None:
        n, d = X.shape
        first, second = np.triu_indices(d)
        sizes = np.linalg.norm(X, axis=0)
        # Taking the largest features first keeps them from swamping the small ones.
        order = np.argsort(-sizes[first] * sizes[second], kind="stable")
        first, second = first[order], second[order]
        self._weights = 1 / np.sqrt(diagonal)[:, None]
        features = (X * self._weights)[:, first] * X[:, second]
        self._basis, triangle = qr(features, mode="economic", overwrite_a=True, check_finite=False)
        moments = np.zeros((len(triangle), d, d))
        moments[:, first, second] = moments[:, second, first] = triangle
        self._moments, self._entries = moments, (first, second)
        images = sum(L @ moments @ R for L, R in pairs)
        matrix = np.tensordot(moments, images, axes=([1, 2], [1, 2]))
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-14) + 1)
        self._factor = cho_factor(matrix, overwrite_a=True, check_finite=False)

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Return ``z`` for each column of ``right``."""
        right = right * self._weights
        inside = self._basis.T @ right
        solved = cho_solve(self._factor, inside, check_finite=False)
        return (right + self._basis @ (solved - inside)) * self._weights

    def moment(self, z: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Return ``G(z)``, where ``z`` is the solution for ``right``, without cancellation."""
        inside = (right * self._weights[:, 0]) @ self._basis
        return np.tensordot(cho_solve(self._factor, inside, check_finite=False), self._moments, 1)

    def preimage(self, G: np.ndarray) -> np.ndarray:
        """Return the ``z`` of least weighted length whose moment is nearest ``G``."""
        triangle = self._moments[:, *self._entries]
        lengths = np.linalg.norm(triangle, axis=0)
        lengths[lengths == 0] = 1.0
        wanted = G[self._entries] / lengths
        inside = lstsq((triangle / lengths).T, wanted, cond=1e-10, lapack_driver="gelsy")[0]
        return self._basis @ inside * self._weights[:, 0]
