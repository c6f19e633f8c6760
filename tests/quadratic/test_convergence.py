import numpy as np
import pytest

from riskbounds import QuadraticClassifier
from riskbounds.quadratic import loss_history


@pytest.fixture
def sample():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((60, 4))
    return X, np.sign(X[:, 0] * X[:, 1] + X[:, 2] + rng.standard_normal(60))


@pytest.mark.parametrize("norm", ["nuclear", "frobenius"])
@pytest.mark.parametrize("fit_linear", [False, True])
def test_papers_method_meets_the_accelerated_rate(sample, norm, fit_linear):
    X, y = sample
    options = {"norm": norm, "radius": 2.0, "fit_linear": fit_linear}
    best = QuadraticClassifier(**options, tol=1e-9).fit(X, y)
    squares = np.sum(X**2, axis=1)
    L = np.mean(squares**2 + fit_linear * (squares + 1))
    distance = sum(np.sum(c**2) for c in (best.quadratic_coef_, best.coef_, best.intercept_))
    history = loss_history(X, y, **options, steps=600)
    excess = history["loss"] - best.objective_
    assert excess.between(-1e-9, 2 * L * distance / (history["step"] + 1) ** 2).all()
    restarted = loss_history(X, y, method="restarted", **options, steps=200)
    assert restarted["loss"].iloc[-1] == pytest.approx(best.objective_, abs=1e-8)


def test_first_step_by_hand():
    # The gradient at zero is -x x' = -4, and L = 16, so A = 1/4 and the margin is 1.
    assert loss_history([[2.0]], [1], fit_linear=False, steps=1)["loss"][0] == 0
    halved = loss_history([[2.0]], [1], fit_linear=False, steps=1, smoothness=32)
    assert halved["loss"][0] == 0.125


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X": [[np.nan]]}, "finite"),
        ({"y": [0]}, "-1 or 1"),
        ({"method": "newton"}, "method"),
        ({"norm": "l1"}, "norm"),
        ({"smoothness": 0}, "smoothness"),
        ({"method": "restarted", "smoothness": 1}, "applies only"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        loss_history(**{"X": [[1.0]], "y": [1]} | changes)
