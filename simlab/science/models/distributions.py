"""What a distribution says of classifiers: exactly for the forms it knows, or else by testing."""

from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab.science.core.classifiers import Choice, Classifiers, Constant, Form
from simlab.science.core.mistakes import ClassErrors, Mistakes, weighted_error
from simlab.science.core.responses import ChosenLaws, Law, Need, Responses
from simlab.science.core.sampling import class_shares, label_type
from simlab.science.numerics.arrays import BATCH_BYTES, Bools, Floats, Ints

TEST_POINTS = 10_000
PointCount = Annotated[int, Field(ge=2, le=10**9)]

# More than a cache holds, because a classifier may pay a high price for each call.
_POINT_BYTES = 2 * BATCH_BYTES


class TestPoints(NamedTuple):
    """Some of the points that test classifiers. Those of one class weigh the same."""

    features: NDArray[Any]
    """Laid out as in a `Sample`."""
    labels: NDArray[Any] | int
    """(trials or 1, points), or the class of them all."""
    counted: Bools | bool = True
    """(trials, points): which of them test each trial."""


class Distributions:
    """A feature-label distribution for each trial of a batch. Define `exact` or `test_points`."""

    c: Floats
    """(classes, trials or 1) probabilities; for two classes, just the first row."""

    def exact(self, form: Form, need: Need) -> Law | None:
        """The law of these responses, if it has a closed form for classifiers of this form."""
        return None

    def test_points(self, selected: Ints | None) -> Iterable[TestPoints]:
        """The points, a part at a time. They have just the `selected` features, (trials, 1, k)."""
        raise NotImplementedError

    def laws(self, classifiers: Classifiers, needs: Collection[Need]) -> dict[Need, Law]:
        """The law of each sort of response, of one classifier a trial."""
        form = classifiers.form()
        if isinstance(form, Choice) and form.features is None:
            return self._chosen_laws(form, needs)
        laws = {need: law for need in needs if (law := self.exact(form, need)) is not None}
        if inexact := [need for need in needs if need not in laws]:
            laws |= _tested(form.classifiers, self._points_for(form), inexact, self.c)
        return laws

    def class_errors(self, classifiers: Classifiers) -> Floats:
        """(classes, trials): the error on each class."""
        return cast(ClassErrors, self.laws(classifiers, ["labels"])["labels"]).errors

    def error(self, class_errors: Floats) -> Floats:
        return weighted_error(self.c, class_errors)

    def optimal_error(self) -> Floats:
        """The Bayes error: (trials,) or (1,). Needed only if the model says that it has one."""
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """The first trial's distribution, for `replay` and for users' own outputs."""
        return {"c": self.c.T[0]}

    def _chosen_laws(self, form: Choice, needs: Collection[Need]) -> dict[Need, Law]:
        chosen = form.chosen[:, 0]
        each = {key: self.laws(form.options[key], needs) for key in np.unique(chosen).tolist()}
        mixed = {need: ChosenLaws({key: each[key][need] for key in each}, chosen) for need in needs}
        if "labels" not in needs:
            return {**mixed}
        errors = mixed["labels"].pick(lambda law: cast(ClassErrors, law).errors)
        called = None
        if len(errors) > 2:
            called = mixed["labels"].pick(lambda law: cast(ClassErrors, law).confusion)
        return {**mixed, "labels": ClassErrors(errors, self.c, called)}

    def _points_for(self, form: Form) -> Iterable[TestPoints]:
        if isinstance(form, Constant):  # any one point stands for its class
            labels = np.arange(len(class_shares(self.c)))[None]
            return [TestPoints(np.empty((len(form.labels), labels.size, 0)), labels)]
        return self.test_points(form.features)


def in_parts(count: int, numbers_each: int) -> Iterator[range]:
    """Divide `count` random points, or sets of them, into parts of bounded memory."""
    at_once = max(1, _POINT_BYTES // (8 * numbers_each))
    return (range(start, min(start + at_once, count)) for start in range(0, count, at_once))


def _tested(
    classifiers: Classifiers, parts: Iterable[TestPoints], needs: list[Need], c: Floats
) -> dict[Need, Law]:
    """Labels are counted as they come. Other responses are kept, for measures that rank them."""
    classes, mistakes = len(class_shares(c)), None
    kept: dict[Need, list[Any]] = {need: [] for need in needs if need != "labels"}
    points = []
    for features, labels, counted in parts:
        labels, counted = (np.broadcast_to(each, features.shape[:2]) for each in (labels, counted))
        if "labels" in needs:
            mistakes = mistakes or Mistakes.none(len(features), classes)
            own, skipped = labels.astype(label_type(classes), "C"), np.ascontiguousarray(~counted)
            predicted, weights = classifiers.predict(features), skipped.view(np.uint8)[..., None]
            mistakes.add(slice(None), Mistakes.held_out(predicted, own, weights, classes))
        for need, values in kept.items():
            values.append(classifiers.respond(need, features))
        points.append((labels, counted))
    laws: dict[Need, Law] = {"labels": mistakes.as_law(c)} if mistakes else {}
    for need, values in kept.items():
        labels, counted = (np.hstack(each)[..., None] for each in zip(*points, strict=True))
        laws[need] = Responses(
            np.hstack(values), labels.astype(np.uint8), counted, classes
        ).weighted(c)
    return laws
