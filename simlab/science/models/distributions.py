"""What a distribution says of classifiers: exactly for the forms it knows, or else by testing."""

from collections.abc import Collection, Iterable, Iterator
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from simlab.science.core.classifiers import Choice, Classifiers, Constant, Form
from simlab.science.core.confusion import Confusion
from simlab.science.core.responses import ChosenLaws, Law, Need, Responses
from simlab.science.core.samples import Sample
from simlab.science.core.sampling import label_type
from simlab.science.numerics.arrays import BATCH_BYTES, Bools, Floats, Ints

TEST_POINTS = 10_000
PointCount = Annotated[int, Field(ge=2, le=10**9)]

# More than a cache holds, because a classifier may pay a high price for each call.
_POINT_BYTES = 2 * BATCH_BYTES
_MOST_KEPT = 2**20  # responses of a trial. With more, it is the only trial of its batch.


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
    """(classes, trials or 1) probabilities."""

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

    def confusion(self, classifiers: Classifiers) -> Confusion:
        """The law of their labels."""
        return cast(Confusion, self.laws(classifiers, ["labels"])["labels"])

    def optimal_error(self) -> Floats:
        """The Bayes error: (trials,) or (1,). Needed only if the model says that it has one."""
        raise NotImplementedError

    def replicates(self, subjects: Sample, size: int, icc: float) -> Floats:
        """(trials, subjects · size, d): the points of each subject, given one draw for each.

        Needed only if the model's `in_subjects` is `OneClassEach`.
        """
        raise NotImplementedError

    def describe(self) -> dict[str, Any]:
        """The first trial's distribution, for `replay` and for users' own outputs."""
        return {"c": self.c[0, 0] if len(self.c) == 2 else self.c[:, 0]}

    def _chosen_laws(self, form: Choice, needs: Collection[Need]) -> dict[Need, Law]:
        chosen = form.chosen[:, 0]
        each = {key: self.laws(form.options[key], needs) for key in np.unique(chosen).tolist()}
        mixed = {need: ChosenLaws({key: each[key][need] for key in each}, chosen) for need in needs}
        if "labels" not in needs:
            return {**mixed}
        pick: Any = mixed["labels"].pick
        wrong = pick(lambda law: law.wrong)
        tested = pick(lambda law: np.broadcast_to(law.tested, law.wrong.shape))
        called = pick(lambda law: law.matrix) if len(wrong) > 2 else None
        return {**mixed, "labels": Confusion(wrong, tested, called, self.c)}

    def _points_for(self, form: Form) -> Iterable[TestPoints]:
        if isinstance(form, Constant):  # any one point stands for its class
            labels = np.arange(len(self.c))[None]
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
    classes, mistakes = len(c), None
    kept: dict[Need, list[Responses]] = {need: [] for need in needs if need != "labels"}
    for features, labels, counted in parts:
        labels, counted = (np.broadcast_to(each, features.shape[:2]) for each in (labels, counted))
        if "labels" in needs:
            mistakes = mistakes or Confusion.none(len(features), classes)
            own, skipped = labels.astype(label_type(classes), "C"), np.ascontiguousarray(~counted)
            predicted, weights = classifiers.predict(features), skipped.view(np.uint8)[..., None]
            mistakes.add(slice(None), Confusion.held_out(predicted, own, weights, classes))
        for need, so_far in kept.items():
            values = classifiers.respond(need, features)
            so_far.append(Responses(values, labels[..., None], counted[..., None], classes))
            if len(features) == 1 and sum(each.labels.size for each in so_far) > _MOST_KEPT:
                so_far[:] = [_thinned(_joined(so_far), _MOST_KEPT // 4)]
    laws: dict[Need, Law] = {"labels": mistakes.weighted(c)} if mistakes else {}
    return laws | {need: _joined(so_far).weighted(c) for need, so_far in kept.items()}


def _joined(parts: list[Responses]) -> Responses:
    return Responses(
        np.hstack([each.values for each in parts]),
        np.hstack([each.labels for each in parts], dtype=np.uint8, casting="unsafe"),
        np.hstack([each.weights for each in parts]),
        parts[0].classes,
    )


def _thinned(responses: Responses, count: int) -> Responses:
    """Evenly spaced quantiles of one trial's responses in each class, which stand for them all.

    That moves no rank by more than 1/count, which is far less than the points' own noise does.
    """
    values, labels = responses.values[0, :, 0], responses.labels.ravel()
    order = np.argsort(values if values.ndim == 1 else values[np.arange(len(labels)), labels])
    order = order[np.argsort(labels[order], kind="stable")]
    passed = responses.weights.ravel()[order].cumsum(dtype=float)
    weight = passed[-1] / count
    chosen = order[passed.searchsorted(weight * (np.arange(count) + 0.5))]
    weights = np.full((1, count, 1), weight)
    return Responses(
        responses.values[:, chosen], labels[None, chosen, None], weights, responses.classes
    )
