"""Distributions that know each point's true risk: the probabilities of its classes."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from simlab.errors import InputError
from simlab.science.core.classifiers import Choice, Classifiers, Linear
from simlab.science.core.fields import class_count
from simlab.science.core.normal_risks import NormalRisks
from simlab.science.core.responses import ChosenLaws, Law, Need, Responses, normalised
from simlab.science.models.base import Model
from simlab.science.models.distributions import Distributions
from simlab.science.numerics.arrays import Floats, row_sums
from simlab.science.numerics.normals import BlockNormals

_MOST_PROBABILITIES = 2 * 10**7


class People(NamedTuple):
    """Some of the weighted points that stand for a population, without their labels."""

    features: NDArray[Any]
    """Laid out as in a `Sample`."""
    weights: Floats
    """(trials or 1, points or 1)"""


class LinearRisks(NamedTuple):
    """Features that are a mixture of normals, with the true log odds weights · x + offset."""

    components: Sequence[BlockNormals]
    masses: Floats
    """(components, trials or 1)"""
    weights: Floats
    """(trials or 1, d)"""
    offset: Floats

    def with_score(self, form: Linear, need: Need) -> NormalRisks:
        own = form.weights[:, 0]
        if form.features is not None:
            own = np.zeros((len(own), self.weights.shape[1]))
            np.add.at(own, (np.arange(len(own))[:, None], form.features[:, 0]), form.weights[:, 0])
        true, moments = np.broadcast_to(self.weights, own.shape), []
        for mass, normals in zip(self.masses, self.components, strict=True):
            a, b = normals.loadings(own), normals.loadings(true.copy())
            score = row_sums(own * normals.means) + form.offset_of(need)[:, 0], row_sums(a * a)
            odds = row_sums(true * normals.means) + self.offset, row_sums(b * b)
            moments.append(np.broadcast_arrays(mass, *score, *odds, row_sums(a * b)))
        return NormalRisks(*np.stack(moments, axis=-1), need)  # type: ignore[call-arg, arg-type]


class KnownRisks(Distributions):
    """Define `risks`. The model that draws these says that it `knows_risks`."""

    def risks(self, features: NDArray[Any]) -> Floats:
        """(trials, points, classes): the probability of each class at each trial's points."""
        raise NotImplementedError

    def linear_risks(self) -> LinearRisks | None:
        """Where the risks have this form, a linear classifier needs no test points."""
        return None

    def people(self) -> Iterable[People]:
        """By default, they are the test points, of which each class must have equally many."""
        parts = self.test_points(None)
        return (People(part.features, self.c[part.labels, :, None]) for part in parts)

    def law_with_risks(self, classifiers: Classifiers, need: Need) -> Law:
        """The law of the responses, with the `true_probabilities`."""
        form = classifiers.form()
        if isinstance(form, Choice) and form.features is None:
            chosen = form.chosen[:, 0]
            options = {key: form.options[key] for key in np.unique(chosen).tolist()}
            laws = {key: self.law_with_risks(each, need) for key, each in options.items()}
            return ChosenLaws(laws, chosen)
        if isinstance(form, Linear) and form.settles(need) and (linear := self.linear_risks()):
            return linear.with_score(form, need)
        people = self.people()
        return responses_of((classifiers.respond(need, X), self.risks(X), w) for X, w in people)


def require_risks(model: Model, what: str) -> None:
    if not model.knows_risks:
        raise InputError(
            f"`{what}` needs the true risks, which this `{model.kind}` model does not know; "
            "`logistic` does, and so do the Gaussian and the discrete models"
        )
    most = _MOST_PROBABILITIES // class_count(model.class_probability) ** 2
    if model.points_tested > most and not model.space.discrete:
        raise InputError(f"`{what}` can keep {most:,} test points, not {model.points_tested:,}")


def responses_of(parts: Iterable[tuple[NDArray[Any], Floats, Floats]]) -> Responses:
    """From the responses to each part of some `People`, their risks and their weights."""
    full = [(values, risks, np.broadcast_to(w, values.shape[:2])) for values, risks, w in parts]
    values, risks, weights = map(np.hstack, zip(*full, strict=True))
    unknown, risks = np.zeros((1, 1, 1), np.uint8), risks[:, :, None]
    people = Responses(values, unknown, weights[..., None], risks.shape[-1], None, risks)
    return people.with_every_label()


def bayes_rule(features: Floats, components: Sequence[BlockNormals], joint: Floats) -> Floats:
    """The `risks` of normals. `joint` is (classes, components, trials or 1) probabilities."""
    densities = np.stack([each.log_density(features) for each in components])
    relative = np.exp(densities - densities.max(axis=0))
    return normalised(np.stack([(each[..., None] * relative).sum(axis=0) for each in joint]))


def linear_bayes_rule(classes: Sequence[BlockNormals], c: Floats) -> LinearRisks | None:
    """The `linear_risks` of normal classes, if they are two and share their covariance."""
    zero, one, *others = classes
    if others or not zero.shares_covariance(one) or not c.all():
        return None
    trials = max(map(len, (zero.means, one.means, zero.blocks)))
    gap = np.broadcast_to(one.means - zero.means, (trials, zero.means.shape[1]))
    weights = zero.solve(gap[:, None].copy())[:, 0]
    offset = np.log(c[1] / c[0]) - row_sums(weights * (zero.means + one.means)) / 2
    return LinearRisks(classes, c, weights, offset)
