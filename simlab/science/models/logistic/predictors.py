"""The laws of a logistic model's features."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from simlab.caching import cached_property
from simlab.science.models.distributions import in_parts
from simlab.science.models.logistic.odds import NORMAL, Cells
from simlab.science.models.risks import People
from simlab.science.numerics.arrays import Floats, row_sums
from simlab.science.numerics.normals import BlockNormals
from simlab.science.numerics.streams import Streams

_SOBOL_POINTS = 2**18


class Predictors(ABC):
    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def draw(self, streams: Streams, points: range) -> Floats:
        """(trials, points, size): the points with these numbers."""

    @abstractmethod
    def law_of(self, weights: Floats) -> tuple[float, Cells]:
        """The standard deviation of weights · x, and its law in units of that."""

    @abstractmethod
    def describe(self) -> dict[str, Any]: ...

    def people(self, streams: Streams, count: int) -> Iterator[People]:
        parts = in_parts(count, len(streams) * self.size)
        return (People(self.draw(streams, part), np.ones((1, 1))) for part in parts)


@dataclass(frozen=True)
class NormalPredictors(Predictors):
    normals: BlockNormals

    @property
    def size(self) -> int:
        return self.normals.means.shape[1]

    def draw(self, streams: Streams, points: range) -> Floats:
        return self.normals.draw(streams, points)

    def law_of(self, weights: Floats) -> tuple[float, Cells]:
        return float(np.linalg.norm(self.normals.loadings(weights))), NORMAL

    def covariances_with(self, weights: Floats) -> Floats:
        """(1, size): that of each feature with weights · x."""
        found = self.normals.loadings(weights)[None].copy()
        self.normals.colour(found, np.ones((1, 1), bool))
        return found[0]

    def describe(self) -> dict[str, Any]:
        return self.normals.describe_covariance("covariance")


@dataclass(frozen=True)
class CutPredictors(Predictors):
    """Normal ones, of which the last are 1 above a cut and 0 below it."""

    uncut: NormalPredictors
    shares: Floats
    """Of the 1s, in each feature that is cut."""

    @property
    def size(self) -> int:
        return self.uncut.size

    def draw(self, streams: Streams, points: range) -> Floats:
        drawn = self.uncut.draw(streams, points)
        drawn[..., self._first :] = drawn[..., self._first :] > self._cuts
        return drawn

    def law_of(self, weights: Floats) -> tuple[float, Cells]:
        """By Sobol's points, in the features that are cut and the weighted sum of the others."""
        from scipy.special import ndtri
        from scipy.stats.qmc import Sobol

        is_cut, cut = np.arange(self.size) >= self._first, self._cut_normals
        others = self.uncut.covariances_with(weights * ~is_cut)
        slopes = cut.solve(others[None, :, is_cut])[0, 0]
        rest = np.sqrt(
            max(0, others[0, ~is_cut] @ weights[0, ~is_cut] - slopes @ others[0, is_cut])
        )
        sobol, sums = Sobol(len(self.shares) + 1, scramble=False), []
        for _ in range(_SOBOL_POINTS // 4096):
            z = ndtri(sobol.random(4096) + 0.5 / _SOBOL_POINTS)
            x = z[None, :, 1:].copy()
            cut.colour(x, np.ones(x.shape[:2], bool))
            terms = slopes * x[0] + weights[0, is_cut] * (x[0] > self._cuts)
            sums.append(rest * z[:, 0] + row_sums(terms))
        return _standardised(np.concatenate(sums))

    def describe(self) -> dict[str, Any]:
        return self.uncut.describe() | {"binary_shares": self.shares}

    @property
    def _first(self) -> int:
        return self.size - len(self.shares)

    @cached_property
    def _cut_normals(self) -> BlockNormals:
        return self.uncut.normals.marginal(np.arange(self._first, self.size)[None])

    @cached_property
    def _cuts(self) -> Floats:
        spreads = np.linalg.norm(self._cut_normals.dense_roots()[0], axis=1)
        return -spreads * [NormalDist().inv_cdf(share) for share in self.shares]


@dataclass(frozen=True)
class Rows(Predictors):
    """Those of a table, each as likely as any other."""

    values: Floats
    names: tuple[str, ...]

    @property
    def size(self) -> int:
        return len(self.names)

    def draw(self, streams: Streams, points: range) -> Floats:
        picks = streams.split(points).uniform().reshape(len(streams), len(points))
        return self.values[(picks * len(self.values)).astype(int)]

    def law_of(self, weights: Floats) -> tuple[float, Cells]:
        return _standardised(row_sums(self.values * weights))

    def people(self, streams: Streams, count: int) -> Iterator[People]:
        for part in in_parts(len(self.values), len(streams) * self.size):
            rows = self.values[part.start : part.stop]
            yield People(np.broadcast_to(rows, (len(streams), *rows.shape)), np.ones((1, 1)))

    def describe(self) -> dict[str, Any]:
        return {"features": list(self.names)}


def _standardised(sums: Floats) -> tuple[float, Cells]:
    spread = float(sums.std()) if np.ptp(sums) else 0.0
    return spread, Cells.of(sums / (spread or 1))
