"""The constraints of the training problem as cones, for the interior-point method.

Each class holds a strictly feasible point and its multipliers, stacked in ``state``. For both
balls, a change ``dG`` of the dual moment and ``dt`` of the bound on its norm changes the model by

    dA = offset + sum(sym(L dG R) for L, R in pairs) - column dt,

where ``pivot dt - <row, dG>`` must equal a number that `aim` returns with the offset.
"""

import numpy as np
from scipy.linalg import eigh


def symmetric(M: np.ndarray) -> np.ndarray:
    """Return the symmetric part of a matrix, or of each in a stack."""
    return (M + M.swapaxes(-1, -2)) / 2


class Box:
    """Slopes in [0, 1]. The state is ``a`` and ``1 - a``, then their multipliers."""

    def __init__(self, n: int, barrier: float) -> None:
        self.degree = 2 * n
        self.state = np.stack([np.full((2, n), 0.5), np.full((2, n), 2 * barrier)])

    def complementarity(self, state: np.ndarray) -> float:
        return float(np.vdot(*state))

    def curvature(self) -> np.ndarray:
        slack, multiplier = self.state
        return 1 + np.sum(multiplier / slack, axis=0)

    def aim(self, barrier: float, predicted: np.ndarray) -> np.ndarray:
        """Set the target of the next step, and return the margins that it asks for."""
        slack = self.state[0]
        self._target = (barrier - predicted[0] * predicted[1]) / slack
        return slack[1] + self._target[0] - self._target[1]

    def direction(self, da: np.ndarray) -> np.ndarray:
        slack, multiplier = self.state
        change = np.stack([da, -da])
        return np.stack([change, self._target - multiplier * (1 + change / slack)])

    def shrinkage(self, direction: np.ndarray) -> float:
        """Return the reciprocal of the step that reaches the boundary; not positive if none."""
        return float(np.max(-direction / self.state))


class NuclearBall:
    """``A = P - N`` with ``tr(P + N) = radius``. The state is P and N, then tI - G and tI + G.

    The search direction is that of Helmberg, Rendl, Vanderbei and Wolkowicz (1996).
    """

    def __init__(self, G: np.ndarray, bound: float, radius: float) -> None:
        self.degree, self._radius, self._eye = 2 * len(G), radius, np.eye(len(G))
        half = radius / self.degree * self._eye
        self.state = np.array([[half, half], [bound * self._eye - G, bound * self._eye + G]])

    @property
    def matrix(self) -> np.ndarray:
        return self.state[0, 0] - self.state[0, 1]

    @property
    def moment(self) -> np.ndarray:
        return (self.state[1, 1] - self.state[1, 0]) / 2

    def complementarity(self, state: np.ndarray) -> float:
        return float(np.vdot(*state))

    def linearize(self) -> None:
        self._inverses = symmetric(np.linalg.inv(self.state[1]))
        self.pairs = list(zip(self.state[0], self._inverses, strict=True))
        first, second = symmetric(self.state[0] @ self._inverses)
        self.column = self.row = first - second
        self.pivot = np.trace(first + second)

    def aim(self, barrier: float, predicted: np.ndarray) -> tuple[np.ndarray, float]:
        wanted = symmetric((barrier * self._eye - predicted[0] @ predicted[1]) @ self._inverses)
        self._offsets = wanted - self.state[0]
        return self._offsets[0] - self._offsets[1], np.trace(wanted.sum(axis=0)) - self._radius

    def direction(self, dG: np.ndarray, dt: float) -> np.ndarray:
        slacks = np.stack([dt * self._eye - dG, dt * self._eye + dG])
        parts = self._offsets - symmetric(self.state[0] @ slacks @ self._inverses)
        return np.stack([parts, slacks])

    def shrinkage(self, direction: np.ndarray) -> float:
        shape = (4, *self._eye.shape)
        pencils = zip(direction.reshape(shape), self.state.reshape(shape), strict=True)
        return max(-eigh(*pencil, eigvals_only=True, check_finite=False)[0] for pencil in pencils)


class FrobeniusBall:
    """Two points of the second-order cone. The state is (radius, A), then (t, -G), flattened."""

    degree = 1

    def __init__(self, G: np.ndarray, bound: float, radius: float) -> None:
        self._shape = G.shape
        # This start is on the central path, where t A = radius G.
        self.state = np.array([np.append(radius, G * (radius / bound)), np.append(bound, -G)])

    @property
    def matrix(self) -> np.ndarray:
        return self.state[0, 1:].reshape(self._shape)

    @property
    def moment(self) -> np.ndarray:
        return -self.state[1, 1:].reshape(self._shape)

    def complementarity(self, state: np.ndarray) -> float:
        return float(np.vdot(*state))

    def linearize(self) -> None:
        radius, t = self.state[:, 0]
        A, G, eye = self.matrix, self.moment, np.eye(self._shape[0])
        self.pairs = [(eye, radius / t * eye)]
        self.column, self.row, self.pivot = A / t, A + radius / t * G, radius + np.vdot(G, A) / t

    def aim(self, barrier: float, predicted: np.ndarray) -> tuple[np.ndarray, float]:
        product = sum(x[0] * s[1:] + s[0] * x[1:] for x, s in (self.state, predicted))
        self._offset = -product / self.state[1, 0]
        excess = self.complementarity(self.state) + self.complementarity(predicted) - barrier
        return self._offset.reshape(self._shape), -excess - self.state[1, 1:] @ self._offset

    def direction(self, dG: np.ndarray, dt: float) -> np.ndarray:
        radius, t = self.state[:, 0]
        dA = self._offset + (radius * dG - dt * self.matrix).ravel() / t
        return np.array([np.append(0.0, dA), np.append(dt, -dG)])

    def shrinkage(self, direction: np.ndarray) -> float:
        def form(u: np.ndarray, v: np.ndarray) -> np.ndarray:
            return u[:, 0] * v[:, 0] - np.sum(u[:, 1:] * v[:, 1:], axis=1)

        # The largest root s of form(s x + dx, s x + dx) = 0, for each of the two points.
        x, dx = self.state, direction
        a, b, c = form(x, x), form(x, dx), form(dx, dx)
        return float(np.max((np.sqrt(np.maximum(b * b - a * c, 0.0)) - b) / a))
