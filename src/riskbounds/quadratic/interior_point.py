"""A primal-dual interior-point method, for the problems on which gradient steps crawl.

It works on the dual: maximize ``sum(a - a**2 / 2) - radius t`` over slopes ``a`` in [0, 1] such
that the dual norm of ``G = sum a_i y_i x_i x_i'`` is at most ``t`` and ``y a`` is orthogonal to
the linear terms. The model is the multiplier of the last two constraints.
"""

from collections.abc import Iterator

import numpy as np

from .balls import dual_norm, scores, weighted_moment
from .cones import Box, FrobeniusBall, NuclearBall
from .newton_system import FeatureSystem, factorize
from .problem import Iterate, Problem

_MOST_STEPS = 150
_SHARE_OF_LONGEST_STEP = 0.95


def interior_point_iterates(problem: Problem) -> Iterator[Iterate]:
    """Yield the iterates of Mehrotra's predictor-corrector method until rounding stops it."""
    path = _CentralPath(problem)
    for _ in range(_MOST_STEPS):
        try:
            with np.errstate(over="raise", invalid="raise", divide="raise"):
                path.advance()
        except (np.linalg.LinAlgError, FloatingPointError):
            return
        # Rounding can leave the matrix a hair outside the ball.
        A = path.ball.matrix
        size = np.linalg.norm(A, "nuc" if problem.norm == "nuclear" else "fro")
        A = A * (problem.radius / max(size, problem.radius))
        yield Iterate(A, path.scores(A), np.clip(path.box.state[0, 0], 0.0, 1.0))
        if path.barrier() < 1e-18:
            return


class _CentralPath:
    """The current point, and the step towards a point with a lower barrier."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        G = weighted_moment(problem.X, problem.y / 2)
        bound = 2 * dual_norm(G, problem.norm) + 1 / problem.radius
        kind = NuclearBall if problem.norm == "nuclear" else FrobeniusBall
        self.ball: NuclearBall | FrobeniusBall = kind(G, bound, problem.radius)
        self.box = Box(
            len(problem.y), self.ball.complementarity(self.ball.state) / self.ball.degree
        )
        self.cones = (self.box, self.ball)
        self.linear = np.zeros(problem.basis.shape[1])

    def scores(self, A: np.ndarray) -> np.ndarray:
        return scores(self.problem.X, A) + self.problem.basis @ self.linear

    def barrier(self, moves: tuple = (0.0, 0.0), step: float = 0.0) -> float:
        """Return the mean product of a constraint and its multiplier, here or after a step."""
        pairs = zip(self.cones, moves, strict=True)
        total = sum(cone.complementarity(cone.state + step * move) for cone, move in pairs)
        return total / (self.box.degree + self.ball.degree)

    def advance(self) -> None:
        X, basis, ball = self.problem.X, self.problem.basis, self.ball
        ball.linearize()
        self._system = factorize(X, self.box.curvature(), ball.pairs)
        # The changes of the linear terms and of t border the system; eliminate the rest.
        self._columns = np.column_stack([basis, -scores(X, ball.column)])
        self._rows = np.vstack([basis.T, -scores(X, ball.row)])
        self._solved_columns = self._system.solve(self._columns)
        self._complement = self._rows @ self._solved_columns
        self._complement[-1, -1] -= ball.pivot

        self._repair = self._undo_drift()

        predicted, _ = self._direction(0.0, tuple(np.zeros_like(c.state) for c in self.cones))
        now, reachable = self.barrier(), self.barrier(predicted, self._step(predicted, 1.0))
        moves, linear_move = self._direction(now * (reachable / now) ** 2, predicted)
        step = self._step(moves, _SHARE_OF_LONGEST_STEP)
        for cone, move in zip(self.cones, moves, strict=True):
            cone.state = cone.state + step * move
        self.linear = self.linear + step * linear_move
        del self._system  # or two n × n matrices would be alive during the next factorization

    def _undo_drift(self) -> np.ndarray:
        """Return a change of ``y a`` that brings its moment back to the one that the ball holds.

        Rounding moves the two apart, and the lower bound pays the difference times the radius.
        """
        X, y = self.problem.X, self.problem.y
        if isinstance(self._system, FeatureSystem):
            drift = self.ball.moment - weighted_moment(X, y * self.box.state[0, 0])
            if self.problem.radius * np.linalg.norm(drift) > 1e-3 * self.barrier():
                return self._system.preimage(drift)
        return np.zeros(len(y))

    def _direction(self, barrier: float, predicted: tuple) -> tuple[tuple, np.ndarray]:
        """Return Newton's moves of the two cones, and of the linear terms."""
        y, basis = self.problem.y, self.problem.basis
        margins = self.box.aim(barrier, predicted[0])
        offset, shortfall = self.ball.aim(barrier, predicted[1])
        right = y * margins - self.scores(self.ball.matrix + offset)
        solved = self._system.solve(right[:, None])[:, 0]
        wanted = np.append(-(y * self.box.state[0, 0]) @ basis, shortfall)
        border = np.linalg.solve(self._complement, self._rows @ solved - wanted)
        z = solved - self._solved_columns @ border + self._repair
        moment = self._system.moment(z, right - self._columns @ border)
        moment = (moment + moment.T) / 2
        return (self.box.direction(y * z), self.ball.direction(moment, border[-1])), border[:-1]

    def _step(self, moves: tuple, share: float) -> float:
        shrinkage = max(cone.shrinkage(move) for cone, move in zip(self.cones, moves, strict=True))
        return share / max(shrinkage, share)
