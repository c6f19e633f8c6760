"""Checking a sample, and writing it in as few coordinates as its inner products allow."""

import numpy as np
from numpy.typing import ArrayLike


def check_points(X: ArrayLike, name: str = "X") -> np.ndarray:
    """Return ``X`` as a finite matrix of floats with one point in each row."""
    try:
        if np.iscomplexobj(X):
            raise TypeError("it holds complex ones")
        points = np.asarray(X, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a dense array of real numbers: {error}") from None
    if points.ndim != 2 or points.size == 0:
        raise ValueError(f"{name} must have one point in each row, but has shape {points.shape}")
    largest = max(points.max(), -points.min())
    if not np.isfinite(largest):
        raise ValueError(f"{name} contains NaN or infinity")
    # Frobenius norms of second moments take fourth powers of the entries.
    if largest > 1e60 or 0 < largest < 1e-60:
        raise ValueError(f"the largest entry of {name} has size {largest:.3g}: rescale the data")
    return points


def span_coordinates(X: np.ndarray) -> np.ndarray:
    """Return points with the same inner products as ``X``, in ``min(n, d)`` coordinates."""
    if X.shape[0] >= X.shape[1]:
        return X
    eigenvalues, vectors = np.linalg.eigh(X @ X.T)
    return vectors * np.sqrt(np.maximum(eigenvalues, 0.0))
