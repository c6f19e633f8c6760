"""A mixture in a few hundred numbers: blocks of eigenvalues and the mean's share in each."""

from dataclasses import dataclass

import numpy as np

from ..spectrum import Blocks, group_eigenvalues
from .model import Mixture


@dataclass(frozen=True)
class MeanBlocks(Blocks):
    """Blocks of eigenvalues, and where the mean lies among them.

    ``shares`` are the parts of ‖μ‖² in each block (their expectations for a random direction).
    ``mean_variances`` are the noise's variances along those parts, so that the squared Σ-norm
    of μ is exactly ``mean_norm**2 * shares @ mean_variances``.
    """

    shares: np.ndarray
    mean_variances: np.ndarray


def mixture_blocks(mixture: Mixture, *, exact: int = 0, ratio: float = 1.2) -> MeanBlocks:
    """Group the eigenvalues as ``group_eigenvalues`` does, and locate the mean among them."""
    spectrum, direction = mixture.spectrum, mixture.direction
    blocks = group_eigenvalues(spectrum, exact=exact, ratio=ratio)
    ends = blocks.counts.cumsum()
    variances = blocks.means.copy()
    if isinstance(direction, np.ndarray):
        diagonal = spectrum.diagonal()
        order, starts = np.argsort(-diagonal, kind="stable"), ends - blocks.counts
        shares = np.add.reduceat(direction[order] ** 2, starts)
        weighted = np.add.reduceat((direction**2 * diagonal)[order], starts)
        np.divide(weighted, shares, out=variances, where=shares > 1e-200)
    elif direction == "random":
        shares = blocks.counts / spectrum.dimension
    else:
        shares, block = np.zeros(len(ends)), np.searchsorted(ends, direction)
        shares[block], variances[block] = 1, spectrum.eigenvalue(direction)
    return MeanBlocks(blocks.counts, blocks.means, blocks.mean_squares, shares, variances)
