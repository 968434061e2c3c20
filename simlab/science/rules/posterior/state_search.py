"""The search for the state whose Bayes classifier does best on two effective densities.

A state's log odds are quadratic along any line, so the mass that it gives to class 1 on a line
through a density's centre has a closed form. The expected error is the mean over many such lines.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from simlab.science.core.classifiers import Classifiers
from simlab.science.numerics.arrays import Floats
from simlab.science.priors.normal_wishart.densities import Density, likelier_class, mean_state
from simlab.science.priors.normal_wishart.hyperparameters import Structure
from simlab.science.priors.normal_wishart.posterior import Posterior
from simlab.science.priors.normal_wishart.spread import InverseCovariance, matvec
from simlab.science.rules.posterior.linear_rule import best_linear_classifiers

MOST_FEATURES = 20


def best_state_classifiers(posterior: Posterior) -> Classifiers:
    if posterior.shared:
        # Every linear classifier is the Bayes classifier of some state, and no other is.
        return best_linear_classifiers(posterior)
    widths = np.stack([each.width for each in mean_state(posterior)])
    roots = np.stack([each.root for each in posterior.spreads]) * widths[..., None, None] ** 0.5
    problems = posterior.mean, roots, posterior.inflation / widths, posterior.dof
    means, whiten = posterior.mean.copy(), np.linalg.inv(roots)
    solved = {}  # With n = 0, every trial has the same problem.
    for at in zip(*np.nonzero(np.isfinite(posterior.log_odds)), strict=True):
        own = (slice(None), *at)
        c, problem = posterior.c[0][at], [np.array(each[own]) for each in problems]
        key = (c, *(each.tobytes() for each in problem))
        if key not in solved:
            solved[key] = StateSearch(posterior.structure, c, *problem).best_state()
        means[own], whiten[own] = solved[key]

    log_det, ones = -2 * np.linalg.slogdet(whiten)[1], np.ones(posterior.c[0].shape)
    zero, one = (
        Density(
            means[y],
            InverseCovariance(0 * means[y], whiten[y], 1.0, log_det[y]),
            ones,
            ones * np.inf,
        )
        for y in (0, 1)
    )
    return likelier_class(zero, one, posterior.log_odds)


_LINES_PER_FEATURE = 128
_MOST_EVALUATIONS = 40
_SIGNS = np.array([-1.0, 1.0])  # of each class's log density in the log odds


@dataclass(frozen=True)
class StateSearch:
    """For one training set. Arrays have the classes along their first axis.

    A state is the `stretch` and `shift` that make stretch·u − shift standard normal in each class,
    where u = root⁻¹·(x − mean) is so in the posterior-mean state.
    """

    structure: Structure
    c: float
    mean: Floats
    root: Floats
    width: Floats
    """An effective density's scale matrix is this multiple of root·rootᵀ."""
    dof: Floats

    def best_state(self) -> tuple[Floats, Floats]:
        """The means, and the inverse roots of the covariances."""
        from scipy.optimize import minimize

        searched, held_out = self._lines(seed=0), self._lines(seed=1)
        starts, options = self._starts(), {"maxfun": _MOST_EVALUATIONS, "ftol": 1e-6}
        found = [
            minimize(self._error, start, searched, "L-BFGS-B", jac=True, options=options).x
            for start in starts
        ]
        stretch, shift = self._state(
            min(starts + found, key=lambda x: self._error(x, *held_out)[0])
        )
        whiten = stretch @ np.linalg.inv(self.root)
        return self.mean + np.linalg.solve(whiten, shift[..., None])[..., 0], whiten

    def _starts(self) -> list[Floats]:
        """The posterior-mean state, and one to either side of it: the error is not convex."""
        size = self.mean.shape[1]
        step = self._allowed(
            np.random.default_rng(0).normal(0, 0.4 / size**0.5, (2, size, size + 1))
        )
        return [0 * step, step, -step]

    def _allowed(self, change: Floats) -> Floats:
        """Project a change of state on those that the structure permits."""
        size = change.shape[1]
        if self.structure == "general":
            change[..., :-1] = np.tril(change[..., :-1])
        elif self.structure == "scaled_identity":
            change[..., :-1] = change.trace(axis1=1, axis2=2)[:, None, None] / size * np.eye(size)
        else:
            change[..., :-1] = 0
        return change.reshape(-1)

    def _state(self, free: Floats) -> tuple[Floats, Floats]:
        """`free` holds the rows of [stretch | shift], with logarithms on the diagonal."""
        size = self.mean.shape[1]
        table = free.reshape(2, size, size + 1)
        logs = table.diagonal(axis1=1, axis2=2).clip(-30, 30)
        return np.tril(table[..., :-1], -1) + np.exp(logs)[..., None] * np.eye(size), table[..., -1]

    def _lines(self, seed: int) -> tuple[Floats, Floats]:
        """u = centre + r·direction, each (2, features, lines): those of class 0 come first."""
        units, frames = _unit_vectors(self.mean.shape[1], seed), np.linalg.inv(self.root)
        directions = np.hstack(tuple(self.root @ units * self.width[:, None, None] ** 0.5))
        centres = np.repeat(self.mean.T, units.shape[1], axis=1)
        return frames @ (centres - self.mean[..., None]), frames @ directions

    def _error(self, free: Floats, centres: Floats, directions: Floats) -> tuple[float, Floats]:
        """The expected error, and its gradient among the states of this structure."""
        stretch, shift = self._state(free)
        at, step = stretch @ centres - shift[..., None], stretch @ directions
        heights = np.log(stretch.diagonal(axis1=1, axis2=2) / self.root.diagonal(axis1=1, axis2=2))
        lead = np.log((1 - self.c) / self.c) + _SIGNS @ heights.sum(axis=1)
        a, b, c = (
            -np.einsum("y,yjl,yjl->l", _SIGNS, *pair)
            for pair in ((step, step), (at, step), (at, at))
        )
        c += 2 * lead
        ends, slope = _roots(a, b, c)
        share, density = _radial_law(ends.reshape(2, 2, -1), self.dof[:, None], shift.shape[1])
        between = abs(share[0] - share[1]).reshape(-1)
        called1 = np.where(slope > 0, np.where(np.signbit(a), between, 1 - between), c > 0)
        lines = len(a) // 2
        cost = np.repeat([self.c, self.c - 1], lines) / lines
        # The error changes only through the ends, as the log odds there move them.
        pull = cost * density.reshape(2, -1) / np.where(slope > 0, slope, np.inf)
        points = centres[:, :, None] + ends * directions[:, :, None]
        gradient = self._gradient(
            stretch, shift, points.reshape(*shift.shape, -1), pull.reshape(-1)
        )
        return float(1 - self.c + cost @ called1), gradient

    def _gradient(self, stretch: Floats, shift: Floats, points: Floats, pull: Floats) -> Floats:
        """Of Σ pull·(log odds at the points)."""
        size, pull = shift.shape[1], np.outer(_SIGNS, pull)
        standard = stretch @ points - shift[..., None]
        by_entry = -(standard * pull[:, None]) @ points.mT
        by_log = (by_entry * stretch).diagonal(axis1=1, axis2=2) + pull.sum(axis=1)[:, None]
        by_entry[:, range(size), range(size)] = by_log
        return self._allowed(np.dstack([by_entry, matvec(standard, pull)]))


def _roots(a: Floats, b: Floats, c: Floats) -> tuple[Floats, Floats]:
    """Of a·r²/2 + b·r + c/2, and the size of its slope there: 0 where it has none."""
    slope = np.sqrt(np.maximum(b**2 - a * c, 0))
    far = -(b + np.copysign(slope, b))
    with np.errstate(divide="ignore", invalid="ignore"):
        roots = np.stack([far / a, c / far])
    return np.where(slope > 0, roots.clip(-1e30, 1e30), 1.0), slope


def _radial_law(r: Floats, dof: Floats, size: int) -> tuple[Floats, Floats]:
    """The distribution function, less ½, and the density of a standard t point's signed length."""
    from scipy.special import betainc, betaln, gammainc, gammaln, xlogy

    half, squared = size / 2, r**2
    if np.isinf(dof).all():
        inside = gammainc(half, squared / 2)
        log_density = -squared / 2 - half * np.log(2) - gammaln(half)
    else:
        inside = betainc(half, dof / 2, squared / (squared + dof))
        log_density = -(dof / 2 + half) * np.log1p(squared / dof)
        log_density -= half * np.log(dof) + betaln(half, dof / 2)
    return np.sign(r) * inside / 2, np.exp(log_density + xlogy(size - 1, abs(r)))


@lru_cache(maxsize=16)
def _unit_vectors(size: int, seed: int) -> Floats:
    """(size, lines): evenly spread, and the same in every search."""
    from scipy.stats.qmc import Sobol

    doublings, pairs = (_LINES_PER_FEATURE * size - 1).bit_length(), (size + 1) // 2
    cube = Sobol(2 * pairs, seed=seed).random_base2(doublings).T
    # Box and Muller's pairs, in which angles are as even as the cube. A line needs half a turn.
    turns, radii = cube[:pairs], np.sqrt(-np.log1p(-cube[pairs:]))
    turns[0] /= 2
    points = np.stack(
        [radii * np.cos(2 * np.pi * turns), radii * np.sin(2 * np.pi * turns)], axis=1
    )
    points = points.reshape(2 * pairs, -1)[:size]
    return points / np.linalg.norm(points, axis=0)
