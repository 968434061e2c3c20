"""The law of the number of points in each bin, and how two bins depend on each other."""

from dataclasses import dataclass

import numpy as np

from simlab.caching import cached_property
from simlab.science.numerics import urns_kernels as kernels
from simlab.science.numerics.arrays import Floats, Ints

FIXED, DIRICHLET, WITHOUT_REPLACEMENT = 0.0, 1.0, -1.0
"""What a draw adds to the weight of its own sort."""


@dataclass(frozen=True)
class Urns:
    """For each of several bins: n points that fall in it or not, with odds `mass` : `rest`."""

    n: int | Ints
    mass: Floats
    rest: Floats
    step: float = FIXED

    def __getitem__(self, rows: Ints) -> "Urns":
        return Urns(self.n, self.mass[rows], self.rest[rows], self.step)

    @cached_property
    def _draws(self) -> Ints:
        return np.full(len(self.mass), self.n, np.int64)

    @cached_property
    def _spans(self) -> Ints:
        return kernels.spans(self._draws, self.mass, self.rest, self.step)

    @property
    def last(self) -> Ints:
        """The greatest count of each bin that is not negligible."""
        return self._spans[1].copy()

    @cached_property
    def widths(self) -> Ints:
        """How many counts of each bin are not negligible."""
        return self._spans[1] - self._spans[0] + 1

    @cached_property
    def width(self) -> int:
        return int(self.widths.max())

    def counts(self) -> Ints:
        """(bins, width). A short row repeats its last count, with no probability."""
        first, last = self._spans[..., None]
        return np.minimum(first + np.arange(self.width), last).astype(np.int32)

    def probabilities(self) -> Floats:
        """(bins, width)"""
        return kernels.laws(self._draws, self.mass, self.rest, self.step, self.width)

    def polynomials(self, degrees: int) -> Floats:
        """(bins, degrees, width): orthonormal under each bin's law (Krawtchouk's or Hahn's)."""
        return kernels.polynomials(
            int(self.n), self.mass, self.rest, self.step, degrees, self.width
        )

    def log_couplings(self, degrees: int) -> Floats:
        """(bins, degrees): ln r, where two bins' polynomials of degree k correlate (−1)ᵏ·r·r′.

        Polynomials of different degrees are uncorrelated.
        """
        added = self.step * np.arange(degrees - 1)
        mass, rest = (np.maximum(w[:, None] + added, 1e-300) for w in (self.mass, self.rest))
        out = np.zeros((len(self.mass), degrees))
        np.cumsum((np.log(mass) - np.log(rest)) / 2, axis=1, out=out[:, 1:])
        return out
