import math

import numpy as np
import pytest
from scipy.special import digamma, zeta

from riskbounds import Spectrum
from riskbounds.spectrum import group_eigenvalues


@pytest.mark.parametrize("alpha", [0, 1e-9, 0.2, 0.5, 0.5 + 1e-12, 0.8, 1, 2.5, 40, 1e4])
@pytest.mark.parametrize("d", [1, 64, 65, 66, 30_000])
def test_polynomial_sums_match_term_by_term_sums(d, alpha):
    values = np.arange(1.0, d + 1) ** -alpha
    spectrum = Spectrum.polynomial(d, alpha)
    assert spectrum.dimension == d
    assert spectrum.trace == pytest.approx(math.fsum(values), rel=1e-14)
    assert spectrum.frobenius_norm**2 == pytest.approx(math.fsum(values**2), rel=1e-14)
    np.testing.assert_array_equal(spectrum.diagonal(), values)


def test_polynomial_sums_match_special_functions_in_the_largest_dimension():
    d = 10**15
    harmonic = digamma(d + 1) + np.euler_gamma
    assert Spectrum.polynomial(d, 1).trace == pytest.approx(harmonic, rel=1e-14)
    assert Spectrum.polynomial(d, 0.5).frobenius_norm ** 2 == pytest.approx(harmonic, rel=1e-14)
    assert Spectrum.polynomial(d, 1.2).trace == pytest.approx(
        zeta(1.2) - zeta(1.2, d + 1), rel=1e-14
    )
    assert Spectrum.polynomial(1e15, 0.25).trace == pytest.approx(
        d**0.75 / 0.75 + zeta(0.25), rel=1e-14
    )
    assert Spectrum.polynomial(d, 0.4).eigenvalue(d) == pytest.approx(1e-6, rel=1e-14)


def test_coordinates_keep_the_order_given_and_ranks_do_not():
    spectrum = Spectrum([2, 7, 1, 2], [2, 1, 3, 1])
    np.testing.assert_array_equal(spectrum.diagonal(), [2, 2, 7, 1, 1, 1, 2])
    np.testing.assert_array_equal(spectrum.eigenvalue(range(1, 8)), [7, 2, 2, 2, 1, 1, 1])
    assert (spectrum.trace, spectrum.frobenius_norm, spectrum.spectral_norm) == (16, 8, 7)
    assert spectrum.intrinsic_dimension == 16 / 7


def test_a_spectrum_keeps_its_own_copy_of_the_eigenvalues():
    values = np.array([3.0, 1.0])
    spectrum = Spectrum(values)
    values[0] = 5
    assert spectrum.diagonal()[0] == 3


@pytest.mark.parametrize("spectrum", [Spectrum([1, 4], [9, 2]), Spectrum.polynomial(500, 0.7)])
def test_scaling_and_squaring(spectrum):
    scaled = spectrum.scaled(3)
    np.testing.assert_allclose(scaled.diagonal(), 3 * spectrum.diagonal())
    assert scaled.trace == pytest.approx(3 * spectrum.trace)
    assert scaled.frobenius_norm == pytest.approx(3 * spectrum.frobenius_norm)
    np.testing.assert_allclose(scaled.squared().diagonal(), 9 * spectrum.diagonal() ** 2)


@pytest.mark.parametrize(
    "spectrum",
    [Spectrum.polynomial(50_000, 0.8), Spectrum(np.random.default_rng(0).lognormal(size=50_000))],
)
def test_blocks_are_few_narrow_and_hold_the_right_sums(spectrum):
    blocks = group_eigenvalues(spectrum, exact=100)
    groups = np.split(np.sort(spectrum.diagonal())[::-1], blocks.counts.cumsum()[:-1])
    assert len(groups) < 150
    assert [len(group) for group in groups] == list(blocks.counts)
    assert np.all(blocks.counts[:100] == 1)
    assert max(group[0] / group[-1] for group in groups) <= 1.2
    np.testing.assert_allclose(blocks.means, [np.mean(group) for group in groups], rtol=1e-13)
    np.testing.assert_allclose(blocks.mean_squares, [np.mean(g**2) for g in groups], rtol=1e-13)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: Spectrum([]), "eigenvalues"),
        (lambda: Spectrum([1, 0]), "eigenvalues"),
        (lambda: Spectrum([1, math.nan]), "eigenvalues"),
        (lambda: Spectrum([[1, 2]]), "eigenvalues"),
        (lambda: Spectrum([[1, 2], 3]), "eigenvalues"),
        (lambda: Spectrum(["1"]), "eigenvalues"),
        (lambda: Spectrum([1e200]), "eigenvalues"),
        (lambda: Spectrum([1, 2], [1]), "multiplicities"),
        (lambda: Spectrum([1], [1.5]), "multiplicities"),
        (lambda: Spectrum([1], [1e16]), "multiplicities"),
        (lambda: Spectrum.isotropic(0), "d must"),
        (lambda: Spectrum.polynomial(10**16, 0.5), "d must"),
        (lambda: Spectrum.polynomial(10, -0.1), "alpha"),
        (lambda: Spectrum.isotropic(3).eigenvalue(0), "k must"),
        (lambda: Spectrum.isotropic(3).eigenvalue([1, 4]), "k must"),
        (lambda: Spectrum.isotropic(3).eigenvalue(1.5), "k must"),
        (lambda: Spectrum.isotropic(3).scaled(0), "factor"),
        (lambda: Spectrum.isotropic(10**15).diagonal(), "memory"),
    ],
)
def test_impossible_arguments_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
