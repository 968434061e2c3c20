"""The model in which logistic regression is the right one."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from simlab.caching import cached_property
from simlab.errors import InputError
from simlab.science.classifiers.linear import LinearClassifiers
from simlab.science.core.classifiers import Form, Linear, Opaque, Quadratic
from simlab.science.core.confusion import Confusion
from simlab.science.core.memo import Memo
from simlab.science.core.normal_scores import LogisticScores
from simlab.science.core.responses import Law, Need, logistic
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import Sampling, class_shares
from simlab.science.models.base import draw_labels
from simlab.science.models.distributions import Distributions, TestPoints, in_parts
from simlab.science.models.gaussian.base import NormalModel
from simlab.science.models.gaussian.covariances import Vector, informative_vector, normals_with
from simlab.science.models.risks import KnownRisks, LinearRisks
from simlab.science.numerics.arrays import Floats, Ints, row_sums
from simlab.science.numerics.normals import BlockNormals, marginals
from simlab.science.numerics.streams import Streams

GREATEST_SPREAD = 100.0
_EDGES = np.linspace(-9, 9, 2**14 + 1)
_MIDDLES = (_EDGES[1:] + _EDGES[:-1]) / 2


@dataclass(frozen=True)
class TrueLogOdds:
    intercept: float
    spread: float

    @classmethod
    def with_auc(cls, auc: float, c: float) -> "TrueLogOdds":
        from scipy.optimize import brentq

        def with_spread(spread: float) -> "TrueLogOdds":
            reach = 20 + 6 * spread
            return cls(brentq(lambda at: cls(at, spread).c - c, -reach, reach, xtol=1e-10), spread)

        if auc == 0.5:
            return with_spread(0)
        return with_spread(
            brentq(lambda at: with_spread(at).auc - auc, 0, GREATEST_SPREAD, xtol=1e-9)
        )

    @property
    def c(self) -> float:
        return float(self._masses[0].sum())

    @property
    def auc(self) -> float:
        below0, below1 = self._below
        return float(np.diff(below1) @ (below0[1:] + below0[:-1]) / 2)

    def quantiles(self, levels: Floats, labels: Ints | int) -> Floats:
        """Of u, given the class."""
        return np.interp(levels + labels, *self._both_classes)

    @cached_property
    def _masses(self) -> Floats:
        """(classes, cells)"""
        density = np.exp(-(_MIDDLES**2) / 2)
        return logistic(self.intercept + self.spread * _MIDDLES).T * density / density.sum()

    @cached_property
    def _below(self) -> Floats:
        below = np.pad(self._masses.cumsum(axis=1), ((0, 0), (1, 0)))
        return below / below[:, -1:]

    @cached_property
    def _both_classes(self) -> tuple[Floats, Floats]:
        return (self._below + np.arange(2)[:, None]).ravel(), np.tile(_EDGES, 2)


_RAREST = 1e-6
_Share = Annotated[float, Field(ge=_RAREST, le=1 - _RAREST)]


class LogisticModel(NormalModel):
    """Gaussian features with the mean 0, whose class follows a logistic regression on them.

    Give either the `coefficients` and the `intercept`, or the `auc` and the `prevalence`.

    Examples
    --------
    >>> from simlab.kinds import LogisticModel
    >>> by_auc = LogisticModel(features=10, auc=0.8, prevalence=0.1)
    >>> by_coefficients = LogisticModel(features=2, coefficients=[1, -0.5], intercept=-2)
    """

    kind: ClassVar[str] = "logistic"

    coefficients: Vector | None = None
    """The coefficients of the log odds of class 1: a list, or one number for every informative
    feature.
    """
    intercept: Annotated[float, Field(ge=-1000, le=1000)] | None = None
    """The intercept of the log odds. The default is 0."""
    auc: Annotated[float, Field(ge=0.5, le=0.999)] | None = None
    """The AUC that the true log odds should have. The informative features then get equal
    coefficients.
    """
    prevalence: _Share | None = None
    """The probability of class 1, for use with `auc`. The default is 0.5."""
    c: _Share | None = None
    """The probability of class 0, in place of `prevalence`."""

    @model_validator(mode="after")
    def _check_regression(self) -> Self:
        if (self.coefficients is None) == (self.auc is None):
            raise InputError("needs either `coefficients` and `intercept`, or `auc` and `c`")
        if self.prevalence and self.c:
            raise InputError("is 1 minus `prevalence`; give just one of them", ("c",))
        if self.auc is None and self._given_c:
            key = "c" if self.c else "prevalence"
            raise InputError("follows from `coefficients` and `intercept`; give `auc`", (key,))
        if self.auc is not None and self.intercept is not None:
            raise InputError("follows from `auc` and `c`; give `coefficients`", ("intercept",))
        if self.informative and isinstance(self.coefficients, tuple):
            raise InputError("has no meaning where `coefficients` is a list", ("informative",))
        if class_shares(_regression(self).odds.c).min() < _RAREST / 2:
            raise InputError(f"leaves a class less than {_RAREST:g} of the points", ("intercept",))
        return self

    @property
    def _given_c(self) -> float | None:
        return round(1 - self.prevalence, 14) if self.prevalence else self.c

    def identity(self) -> dict[str, object]:
        # A prevalence gives the same samples as its `c`.
        given = super().identity()
        return given | {"c": self._given_c} if given.pop("prevalence", None) else given

    @property
    def class_probability(self) -> float:
        return self._given_c or (0.5 if self.auc else _regression(self).odds.c)

    @property
    def has_optimal_error(self) -> bool:
        return True

    @property
    def knows_risks(self) -> bool:
        return True

    def approximation(self, form: type[Form], need: Need) -> str | None:
        note = super().approximation(Opaque if form is Quadratic else form, need)
        return note and note.replace("neither linear nor quadratic", "not linear")

    def draw(
        self, sampling: Sampling, distribution_streams: Streams, sample_streams: Streams
    ) -> tuple[Distributions, Sample]:
        c, streams, known = class_shares(self.class_probability), sample_streams, _regression(self)
        points = known.normals.draw(streams.child("points"), range(sampling.n))
        picks = streams.child("labels").uniform(sampling.n)
        if sampling.stratified:
            labels = draw_labels(sampling, self.class_probability, c, streams)
            u = known.odds.quantiles(picks, labels.astype(int))
            points += (u - row_sums(points * known.direction))[..., None] * known.pull
        else:
            u = row_sums(points * known.direction)
            labels = picks < logistic(known.odds.intercept + known.odds.spread * u)[..., 1]
        return _Regressions(c, known, streams, self.test_points), Sample(points, labels, streams)


@dataclass(frozen=True)
class _Regression:
    normals: BlockNormals
    odds: TrueLogOdds
    direction: Floats
    """(1, d): u = direction · x is the standard normal on which the class depends."""

    @cached_property
    def pull(self) -> Floats:
        """(1, d): each feature's covariance with u."""
        pull = self.normals.loadings(self.direction)[None].copy()
        self.normals.colour(pull, np.ones((1, 1), bool))
        return pull[0]

    @cached_property
    def bayes_error(self) -> Floats:
        best = self.odds.spread * self.direction[None], np.array([[self.odds.intercept]])
        return self.scores(Linear(*best, classifiers=LinearClassifiers(*best))).wrong().sum(axis=0)

    def seen(self, selected: Ints | None) -> tuple[BlockNormals, Floats]:
        """The normals and the `pull` of the selected features."""
        pull = self.pull if selected is None else self.pull[0, selected[:, 0]]
        return marginals([self.normals], selected)[0], pull

    def scores(self, form: Linear) -> LogisticScores:
        (normals, pull), weights = self.seen(form.features), form.weights[:, 0]
        spread = np.sqrt(row_sums(normals.loadings(weights) ** 2))
        correlation = row_sums(weights * pull) / np.where(spread > 0, spread, np.inf)
        odds = self.odds.intercept, self.odds.spread
        return LogisticScores(form.offset[:, 0], spread, *odds, correlation, "scores")


@lru_cache(maxsize=16)
def _regression(model: LogisticModel) -> _Regression:
    normals = normals_with(model.covariance, np.zeros((1, model.features)), "covariance")
    given = 1.0 if model.coefficients is None else model.coefficients
    way = informative_vector(given, model.features, model.informative, "coefficients")
    spread = float(np.linalg.norm(normals.loadings(way)))
    if model.auc is not None:
        return _Regression(normals, _with_auc(model.auc, model._given_c or 0.5), way / spread)
    if spread > GREATEST_SPREAD:
        message = f"give log odds whose spread is {spread:.4g}; the limit is {GREATEST_SPREAD:g}"
        raise InputError(message, ("coefficients",))
    return _Regression(normals, TrueLogOdds(model.intercept or 0.0, spread), way / (spread or 1))


_with_auc = lru_cache(maxsize=256)(TrueLogOdds.with_auc)


@dataclass(frozen=True)
class _Regressions(KnownRisks, Memo):
    c: Floats
    known: _Regression
    streams: Streams
    point_count: int

    def exact(self, form: Form, need: Need) -> Law | None:
        if not (isinstance(form, Linear) and form.settles(need)):
            return None
        if need == "probabilities" and np.any(form.shift):
            form = replace(form, offset=form.offset_of(need))
        # The form is kept with the result, so that no other can take its identity.
        _, scores = self.cached(id(form), lambda: (form, self.known.scores(form)))
        if need == "labels":
            return Confusion(scores.wrong() / row_sums(scores.masses()[0]), c=self.c)
        return replace(scores, need=need)

    def linear_risks(self) -> LinearRisks:
        odds = self.known.odds
        line = odds.spread * self.known.direction, np.array([odds.intercept])
        return LinearRisks([self.known.normals], np.ones((1, 1)), *line)

    def risks(self, features: Floats) -> Floats:
        odds = self.known.odds
        return logistic(odds.intercept + odds.spread * row_sums(features * self.known.direction))

    def test_points(self, selected: Ints | None) -> Iterator[TestPoints]:
        (normals, pull), trials = self.known.seen(selected), len(self.streams)
        # The regression of u on the features that are seen, and the spread that it leaves.
        slopes = normals.solve(pull[:, None])
        rest = np.sqrt((1 - row_sums(slopes * pull[:, None])).clip(min=0))
        for label in (0, 1):
            streams = self.streams.child(f"test {label}")
            for part in in_parts(-(-self.point_count // 2), trials * pull.shape[1]):
                points, each = normals.draw(streams, part), streams.child("class").split(part)
                has = row_sums(points * slopes) + rest * each.normal().reshape(trials, -1)
                levels = each.child("level").uniform().reshape(trials, -1)
                shift = self.known.odds.quantiles(levels, label) - has
                points += shift[..., None] * pull[:, None]
                yield TestPoints(points, label)

    def optimal_error(self) -> Floats:
        return self.known.bayes_error

    def describe(self) -> dict[str, Any]:
        odds, covariance = self.known.odds, self.known.normals.describe_covariance("covariance")
        coefficients = odds.spread * self.known.direction[0]
        regression = {"coefficients": coefficients, "intercept": odds.intercept}
        return super().describe() | regression | covariance
