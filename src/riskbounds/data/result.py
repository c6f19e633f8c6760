"""What a diagnosis holds."""

import math
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from .report import html_fragment, html_page, summary


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Diagnosis:
    r"""The result of :func:`.diagnose`. It prints as a summary, and shows plots in a notebook.

    The estimates are for the model :math:`x = c \pm \mu + q`, with noise :math:`q` of covariance
    :math:`\Sigma`. Being unbiased, those that involve :math:`\mu` can be negative.

    Attributes
    ----------
    n_samples, n_features : int
        The shape of the data that were diagnosed.
    class_counts : dict
        The number of samples in each of the two classes.
    standardized : bool
        Whether the features were scaled to unit variance.
    mean_norm_squared, mean_sigma_norm_squared : float
        Unbiased estimates of :math:`\|\mu\|_2^2` and :math:`\|\mu\|_\Sigma^2`.
    trace, frobenius_norm_squared : float
        Unbiased estimates of :math:`\operatorname{tr}\Sigma` and :math:`\|\Sigma\|_F^2`.
    spectral_norm, intrinsic_dimension : float
        Estimates of :math:`\|\Sigma\|_2` and of :math:`\operatorname{tr}\Sigma/\|\Sigma\|_2`.
        Unless a few directions stand out, the first is too high and the second too low.
    intrinsic_dimension_bound : float
        :math:`(\operatorname{tr}\Sigma)^2/\|\Sigma\|_F^2`, which the intrinsic dimension cannot
        exceed.
    signal_p_value : float
        The share of shuffled labellings whose class means lie as far apart as the real ones.
    has_signal : bool
        Whether that share is at most 0.005 or, in a tiny sample, as small as it can be.
    hypotheses : DataFrame
        For each condition of Theorem 3.1: its ``name``, the ``condition``, and the largest
        ``constant`` C with which the estimates meet it.
    hypothesis_constant : float
        The smallest of those constants. The book asks for at least 2.
    support_fraction : float
        The share of the samples that are support vectors; NaN if they are not separable.
    learning_curve : DataFrame
        For each training size ``n``, the balanced error ``measured`` and ``forecast``, their 95%
        intervals (``measured_low`` to ``forecast_high``), and the share of training sets that were
        ``separable``. NaN marks what cannot be measured or forecast.
    forecast_reach : int
        The largest training size for which there can be a forecast.
    complexity_ratios : DataFrame
        For raw, standardized and, if n > d, whitened ``features``: the ``ratio`` of the Frobenius
        ball's Rademacher complexity to the nuclear ball's, and its ``standard_error``.
    findings : tuple of str
        What all this means, in plain sentences.
    notes : tuple of str
        How the file was read, if the diagnosis comes from the command line.
    """

    n_samples: int
    n_features: int
    class_counts: dict[str, int]
    standardized: bool
    mean_norm_squared: float
    mean_sigma_norm_squared: float
    trace: float
    frobenius_norm_squared: float
    spectral_norm: float
    intrinsic_dimension: float
    intrinsic_dimension_bound: float
    signal_p_value: float
    has_signal: bool
    hypotheses: pd.DataFrame
    hypothesis_constant: float
    support_fraction: float
    learning_curve: pd.DataFrame
    forecast_reach: int
    complexity_ratios: pd.DataFrame
    findings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """Return the attributes as plain values fit for JSON; NaN and infinity become None."""
        return {"format": 1} | {
            item.name: _plain(getattr(self, item.name)) for item in fields(self)
        }

    def to_html(self, *, title: str = "Diagnosis") -> str:
        """Return one self-contained web page, with plots."""
        return html_page(self, title)

    def __repr__(self) -> str:
        return summary(self)

    def _repr_html_(self) -> str:
        return html_fragment(self)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return _plain(value.to_dict("records"))
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
