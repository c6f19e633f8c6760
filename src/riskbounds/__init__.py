"""Experiments on how the spectrum of the data's covariance governs generalization.

The public names are listed in ``__init__.pyi`` and load on first use, so that a command or a
chapter pays only for the libraries it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
