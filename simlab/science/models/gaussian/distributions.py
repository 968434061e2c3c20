"""Gaussian classes: the exact laws of linear and quadratic classifiers, and the Bayes error."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simlab.science.core.classifiers import Constant, Form, Linear, Opaque, Quadratic
from simlab.science.core.confusion import Confusion
from simlab.science.core.fields import RandomShares
from simlab.science.core.normal_scores import NormalScores
from simlab.science.core.responses import Law, Need
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling
from simlab.science.models.base import draw_labels
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.models.risks import KnownRisks, LinearRisks, bayes_rule, linear_bayes_rule
from simlab.science.numerics import quadratic_kernels
from simlab.science.numerics.arrays import Floats, Ints, packed, row_sums
from simlab.science.numerics.normals import BlockNormals, Normals, marginals, normal_error
from simlab.science.numerics.streams import Streams


@dataclass(frozen=True)
class NormalClasses(Distributions):
    """Each array has a row for each trial, or one row that serves all."""

    c: Floats
    classes: Sequence[Normals]
    streams: Streams
    """One for each trial. Test points come from children of these."""
    point_count: int
    """Points that test a classifier whose law has no closed form, equally many a class."""
    salt: str = "test"

    def exact(self, form: Form, need: Need) -> Law | None:
        return exact_law(form, need, marginals(self.classes, form.features), self.c)

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        count = -(-self.point_count // len(self.classes))
        for label, normals in enumerate(marginals(self.classes, selected)):
            streams = self.streams.child(f"{self.salt} {label}")
            for part in in_parts(count, len(streams) * normals.means.shape[1]):
                yield TestPoints(normals.draw(streams, part), label)


@dataclass(frozen=True)
class GaussianDistributions(NormalClasses, KnownRisks):
    """The normal classes of a model, which can be sampled and have a Bayes error."""

    classes: Sequence[BlockNormals]

    def sample(self, sampling: Sampling, c: RandomShares, streams: Streams) -> Sample:
        """`c` is the model's own, from which stratified class sizes follow."""
        labels = draw_labels(sampling, c, self.c, streams)
        points = streams.child("points").normal(sampling.n, self.classes[0].means.shape[1])
        for label, normals in enumerate(self.classes):
            normals.colour(points, labels == label)
        return Sample(points, labels, streams, len(self.classes))

    def replicates(self, subjects: Sample, size: int, icc: float) -> Floats:
        return normal_replicates(self.classes, subjects.labels.view(np.uint8), subjects, size, icc)

    def risks(self, features: Floats) -> Floats:
        return bayes_rule(features, self.classes, np.eye(len(self.c))[..., None] * self.c)

    def linear_risks(self) -> LinearRisks | None:
        return linear_bayes_rule(self.classes, self.c)

    def optimal_error(self) -> Floats:
        return bayes_errors(self.c, *self.classes)

    def describe(self) -> dict[str, Any]:
        described = super().describe()
        for label, normals in enumerate(self.classes):
            described[f"mean{label}"] = normals.means[0]
            described |= normals.describe_covariance(f"covariance{label}")
        return described


def normal_replicates(
    components: Sequence[BlockNormals], chosen: Ints, subjects: Sample, size: int, icc: float
) -> Floats:
    """For subjects that were drawn from their (trials, subjects) `chosen` components."""
    trials, count, d = subjects.features.shape
    points = subjects.streams.child("replicates").normal(count * size, d)
    points *= math.sqrt(1 - icc)
    for place, normals in enumerate(components):
        normals.colour(points, (chosen == place).repeat(size, axis=1))
    means = np.stack(np.broadcast_arrays(*(each.means for each in components)), axis=1)
    shared = means[np.arange(len(means))[:, None], chosen]
    shared -= subjects.features
    shared *= math.sqrt(icc)
    points.reshape(trials, count, size, d)[:] -= shared[:, :, None]
    return points


_ONE_EACH = np.eye(2)


def exact_law(
    form: Form, need: Need, components: Sequence[Normals], c: Floats, mixing: Floats = _ONE_EACH
) -> Law | None:
    """For normals that have just the features of the form.

    `mixing` is (classes, components): each component's share of the one class that it is in.
    """
    labels = mixing.argmax(axis=0)
    match form:
        case Linear() if form.settles(need):
            weights, offset = form.weights[:, 0], form.offset_of(need)
            means = np.stack([row_sums(weights * each.means) for each in components]) + offset.T
            spreads = np.sqrt([row_sums(each.loadings(weights) ** 2) for each in components])
            if need != "labels":
                masses = mixing.sum(axis=0)[:, None] * c[labels]
                return NormalScores(means, spreads, labels, masses, need)
            errors = normal_error(means, spreads, labels[:, None] == 1)
        case Quadratic() if form.settles(need):
            each = zip(components, labels, strict=True)
            errors = np.stack([quadratic_error(*_diagonalised(form, one), y) for one, y in each])
        case _:
            return None
    return Confusion(errors if mixing is _ONE_EACH else (mixing[..., None] * errors).sum(1), c=c)


def tested_note(form: type[Form], need: Need, test_points: int, classes: int) -> str | None:
    """What a model of normal classes says of the laws that `exact_law` may lack."""
    if classes > 2 and form is not Constant:
        return f"True values come from {test_points:,} test points, equally many from each class."
    points = f"from {test_points:,} test points, half from each class."
    if need == "labels" and form is Opaque:
        return f"The true error of a classifier that is neither linear nor quadratic comes {points}"
    if need != "labels" and form not in (Linear, Constant):
        return f"For a nonlinear classifier, true measures such as the AUC come {points}"
    return None


def quadratic_error(squares: Floats, slopes: Floats, offset: Floats, label: int) -> Floats:
    """The same for the score offset + Σ (squares·z² + slopes·z), where z is standard normal."""
    called1 = quadratic_kernels.chance_positive(packed(squares), packed(slopes), packed(offset))
    return 1 - called1 if label else called1


def _diagonalised(form: Quadratic, normals: Normals) -> tuple[Floats, Floats, Floats]:
    quadratic, weights = packed(form.quadratic[:, 0]), form.weights[:, 0]
    roots, means = packed(normals.dense_roots()), normals.means - form.origin[:, 0]
    pull = row_sums(quadratic * means[:, None])
    squares, axes = np.linalg.eigh(roots.transpose(0, 2, 1) @ quadratic @ roots)
    slopes = (weights + 2 * pull)[:, None] @ roots @ axes
    return squares, slopes[:, 0], row_sums((weights + pull) * means) + form.offset[:, 0]


def bayes_errors(c: Floats, zero: BlockNormals, one: BlockNormals) -> Floats:
    """(trials,), or (1,) where all trials share the distribution."""
    with np.errstate(divide="ignore"):
        odds = np.log1p(-c[0]) - np.log(c[0])
    trials = max(map(len, (odds, zero.means, one.means, zero.blocks, one.blocks)))
    gap = np.broadcast_to(one.means - zero.means, (trials, zero.means.shape[1]))
    if zero.shares_covariance(one):
        squared = row_sums(gap * zero.solve(gap[:, None])[:, 0])
        error0 = normal_error(odds - squared / 2, np.sqrt(squared), False)
        error1 = normal_error(odds + squared / 2, np.sqrt(squared), True)
    else:
        squares, slopes, offset = _log_ratio(zero, one, gap)
        error0 = quadratic_error(squares, slopes, offset + odds, 0)
        squares, slopes, offset = _log_ratio(one, zero, gap)
        error1 = quadratic_error(-squares, slopes, odds - offset, 1)
    return c[0] * error0 + c[1] * error1


def common_period(zero: BlockNormals, one: BlockNormals) -> int:
    """The size of the least block that repeats in both covariances."""
    return min(math.lcm(zero.period, one.period), zero.means.shape[1])


def _log_ratio(own: BlockNormals, other: BlockNormals, gap: Floats) -> tuple[Floats, ...]:
    """log(other density / own density) at a point of `own`, as a form in standard normals.

    In a block whose roots are R and R′, let R′⁻¹·R = U·diag(s)·Vᵀ and e = Uᵀ·R′⁻¹·gap. The form is
    then Σ [(1 − s²)·z²/2 + s·e·z − e²/2 + log s].
    """
    (trials, d), period = gap.shape, common_period(own, other)
    whole, stretches, shifts = d - d % period, [], []
    for size, part in ((period, gap[:, :whole]), (d - whole, gap[:, whole:])):
        if size:
            root, other_root = own.leading_roots(size), other.leading_roots(size)
            inverse = np.linalg.inv(other_root)
            axes, stretch, _ = np.linalg.svd(inverse @ root)
            shift = part.reshape(trials, -1, size) @ (inverse.transpose(0, 2, 1) @ axes)
            shifts.append(shift.reshape(trials, -1))
            stretches.append(np.broadcast_to(stretch[:, None], shift.shape).reshape(trials, -1))
    s, e = np.hstack(stretches), np.hstack(shifts)
    return (1 - s**2) / 2, s * e, row_sums(np.log(s) - e**2 / 2)
