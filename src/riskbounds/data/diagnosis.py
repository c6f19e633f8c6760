"""Put one labelled table through the tools of both papers."""

import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from .._validation import whole_number
from ..mixtures.bounds import bound_terms
from ..quadratic.complexity import compare_complexities
from ..spectrum import Spectrum
from .findings import describe
from .forecast import Forecast, check_sizes
from .moments import Moments, detect_signal, estimate_moments
from .result import Diagnosis
from .subsampling import COLUMNS, largest_size, measure, support_fraction
from .two_classes import TwoClasses, check_sample, span, whiten

_CONDITIONS = {
    "spectral": "tr Σ ≥ C n^(3/2) ‖Σ‖₂",
    "frobenius": "tr Σ ≥ C n ‖Σ‖_F",
    "mean": "tr Σ ≥ C n √(log n) ‖μ‖_Σ",
    "separation": "‖μ‖² ≥ C ‖μ‖_Σ",
}
_LARGEST_DEFAULT_FIT = 512  # in samples and in features at once; a fit costs its cube


def diagnose(
    X: Any,
    y: Any,
    *,
    classes: Sequence[Any] | None = None,
    sizes: Sequence[int] | None = None,
    standardize: bool = False,
    seed: int = 0,
) -> Diagnosis:
    """Ask whether the theory applies to a labelled table, and whether more samples would help.

    No square matrix larger than ``min(n, d)`` is formed.

    Parameters
    ----------
    X : array-like of shape (n, d)
        Finite numbers. They need not be centred.
    y : array-like of shape (n,)
        The classes. They need not be balanced, but each needs four samples.
    classes : sequence, optional
        With more than two classes: a pair to compare, or one to set against the rest.
    sizes : sequence of int, optional
        Training sizes for the learning curve, half from each class. By default they double up to
        eight times n, or until the forecast cannot tell or the classes stop being separable.
    standardize : bool
        Whether to scale each feature to unit variance.
    seed : int
        The source of the subsamples, shuffles and signs.

    Returns
    -------
    Diagnosis
        Print it for a summary, or display it in a notebook.

    Examples
    --------
    >>> from riskbounds.data import load_example
    >>> data = load_example("leukemia")
    >>> result = diagnose(np.log(data.X), data.y, sizes=[10, 76])
    >>> result.has_signal, result.hypothesis_constant >= 2
    (True, False)
    >>> result.learning_curve[["measured", "forecast"]].notna().to_numpy().tolist()
    [[True, True], [False, True]]
    """
    seed = whole_number("seed", seed, at_least=0)
    sizes = None if sizes is None else check_sizes(sizes)
    sample = check_sample(X, y, classes=classes, standardize=standardize)
    n, d = sample.X.shape
    moments = estimate_moments(sample.points, sample.positive)
    hypotheses = _hypotheses(moments, n)
    p_value, has_signal = detect_signal(sample, np.random.default_rng([seed, 0]))
    support = support_fraction(sample)
    forecast = Forecast(sample.points, sample.positive, seed)
    with np.errstate(divide="ignore"):  # one outlying row alone gives no estimate of ‖Σ‖_F
        trace = np.float64(moments.trace)
        dimensions = trace / moments.spectral_norm, trace**2 / moments.frobenius_norm_squared
    result = Diagnosis(
        n_samples=n,
        n_features=d,
        class_counts=dict(zip(sample.class_names, sample.counts, strict=True)),
        standardized=sample.standardize,
        **asdict(moments),
        intrinsic_dimension=float(min(dimensions[0], d)),
        intrinsic_dimension_bound=float(min(max(dimensions), d)),
        signal_p_value=p_value,
        has_signal=has_signal,
        hypotheses=hypotheses,
        hypothesis_constant=float(hypotheses["constant"].min()),
        support_fraction=support,
        learning_curve=_learning_curve(sample, forecast, sizes, not math.isnan(support), seed),
        forecast_reach=forecast.reach,
        complexity_ratios=_complexity_ratios(sample, seed),
    )
    return replace(result, findings=describe(result, sample))


def _hypotheses(moments: Moments, n: int) -> pd.DataFrame:
    constants = [math.nan] * len(_CONDITIONS)
    if moments.spectral_norm > 0:
        squared = max(moments.mean_norm_squared, 0.0)
        # The variance along μ lies in (0, ‖Σ‖₂]. An estimate outside takes the cautious end.
        variance = moments.spectral_norm
        if 0 < moments.mean_sigma_norm_squared < squared * variance:
            variance = moments.mean_sigma_norm_squared / squared
        terms = bound_terms(cast(Spectrum, moments), n, np.sqrt(squared), variance)
        constants = [float(terms[f"{name}_constant"]) for name in _CONDITIONS]
    return pd.DataFrame(
        {"name": list(_CONDITIONS), "condition": list(_CONDITIONS.values()), "constant": constants}
    )


def _default_sizes(sample: TwoClasses, reach: int) -> list[int]:
    n, d = sample.X.shape
    balanced = 2 * min(sample.counts)
    top = min(largest_size(sample), 2 * round(0.4 * balanced))
    if d > _LARGEST_DEFAULT_FIT:
        top = min(top, _LARGEST_DEFAULT_FIT)
    doubling = [2**k for k in range(2 if min(d, top) < 16 else 3, 40) if 1.2 * 2**k < top]
    ahead = [size for size in (balanced, n, 2 * n, 4 * n, 8 * n) if size <= reach]
    furthest = int(float(f"{0.95 * reach:.2g}"))  # a round number within reach
    if 1.3 * max([balanced, *ahead]) < furthest < 8 * n:
        ahead.append(furthest)
    return sorted({*doubling, top, *ahead})


def _learning_curve(
    sample: TwoClasses, forecast: Forecast, sizes: list[int] | None, separable: bool, seed: int
) -> pd.DataFrame:
    limit = math.inf if separable else len(sample.X)  # from here on there is no classifier
    rows = []
    for size in sizes or _default_sizes(sample, forecast.reach):
        if sizes is None and size >= limit:
            break
        rows.append(measure(sample, size, seed))
        if rows[-1][COLUMNS.index("separable")] == 0:
            limit = min(limit, size)
    measured = pd.DataFrame(rows, columns=COLUMNS)
    forecasts = forecast.at(measured["n"]).drop(columns="n")
    forecasts[measured["n"] >= limit] = np.nan
    return pd.concat([measured.drop(columns="separable"), forecasts, measured["separable"]], axis=1)


def _complexity_ratios(sample: TwoClasses, seed: int) -> pd.DataFrame:
    n, d = sample.X.shape
    versions = {"raw": span(sample.X), "standardized": sample.standardized}
    if n > d:
        versions["whitened"] = whiten(sample.standardized)
    draws = int(np.clip(2e9 / (n * min(n, d) ** 2), 8, 100))
    rows = []
    for name, points in versions.items():
        scaled = points / np.abs(points).max()
        ratio = compare_complexities(
            scaled, draws=draws, seed=np.random.default_rng([seed, 3])
        ).ratio
        rows.append((name, ratio.value, ratio.standard_error))
    return pd.DataFrame(rows, columns=["features", "ratio", "standard_error"])
