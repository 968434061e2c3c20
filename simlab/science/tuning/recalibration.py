"""Refitting the intercept and the slope of a classifier's log odds."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, SerializeAsAny

from simlab.errors import InputError, within
from simlab.science.core.classifiers import Classifiers, NotGivenError
from simlab.science.core.responses import NEEDS, Need, Responses
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.core.splits import Splits
from simlab.science.estimators.base import CountingEstimator
from simlab.science.estimators.resubstitution import Resub
from simlab.science.estimators.trained import Trained
from simlab.science.measures.base import ERROR_RATE
from simlab.science.methods import Rule
from simlab.science.numerics.arrays import Floats, Ints, packed
from simlab.science.numerics.regression_kernels import regressions
from simlab.science.steps.base import Handed
from simlab.science.steps.threshold import Adjustment, Moved, log_masses

_SWEEPS = 30  # over the intercepts of more than two classes, one at a time


class Recalibrate(Adjustment):
    """Refits the intercept of the log odds, and the slope if asked, by maximum likelihood.

    The scores of a rule without probabilities, such as `svm`, stand for its log odds. If the
    responses are constant or separate the classes, the slope stays 1.

    Examples
    --------
    >>> from simlab.kinds import Pipeline, Recalibrate
    >>> mended = Pipeline(steps=[Recalibrate(), "smote"], base="logistic")
    >>> platt = Pipeline(steps=[Recalibrate(slope=True, by="cv")], base="svm")
    """

    kind: ClassVar[str] = "recalibrate"

    slope: bool = False
    """Whether to refit the slope too. That needs two classes."""
    by: Annotated[SerializeAsAny[CountingEstimator], BeforeValidator(CountingEstimator.parse)] = (
        Resub()
    )
    """The estimator whose responses are used: `resub`, or else those at the points that it holds
    out. If it has a `c`, the probabilities are made right for those class shares.
    """

    def check(self, setting: Setting) -> None:
        if self.slope and setting.classes > 2:
            raise InputError(f"is for two classes, but there are {setting.classes}", ("slope",))
        if not (isinstance(self.by, Resub) or isinstance(getattr(self.by, "splits", None), Splits)):
            message = (
                f"needs `resub`, or an estimator with splits such as `cv`, not `{self.by.kind}`"
            )
            raise InputError(message, ("by",))

    def check_rest(self, rest: Rule, setting: Setting) -> None:
        if rest.declared_responses(setting) == {"labels"}:
            raise InputError("needs a rule that gives probabilities or scores")
        with within("by"):
            self.by.check_for(rest, ERROR_RATE, setting)

    def passed_responses(self, given: frozenset[Need] | None) -> frozenset[Need]:
        return frozenset(NEEDS)

    def hand_on(self, training: TrainingSets, setting: Setting, rest: Rule) -> Handed:
        def recalibrated(fitted: Classifiers) -> Classifiers:
            reads = _best_response(fitted, training)

            def learn(sets: TrainingSets) -> Floats:
                terms = np.empty((len(sets.streams), 1 + setting.classes))
                own = fitted if sets is training else None
                for places, responses in self._responses(sets, setting, rest, reads, own):
                    terms[places] = self._terms(responses.weighted(self.by.shares), reads)
                return terms.reshape(*sets.shape, -1)

            terms = self.learnt(training, rest, learn)
            return Moved.of(training.shape, terms[..., 0], terms[..., 1:], fitted, reads)

        return Handed(training, setting, recalibrated)

    def _responses(
        self, sets: TrainingSets, setting: Setting, rest: Rule, need: Need, fitted: Any
    ) -> Iterator[tuple[Ints | slice, Responses]]:
        """Those of some of the sets, each of which is a trial or else a group."""
        if (splits := getattr(self.by, "splits", None)) is None:
            values = (fitted or rest.fit(sets, setting)).respond(need, sets.sample.features)
            labels = sets.sample.labels.view(np.uint8)[..., None]
            yield slice(None), Responses(values, labels, sets.weights, setting.classes)
            return
        for places, sample in sets.as_samples():
            refits = self.by.view_of(Trained(rest, sample, setting)).refits(splits)
            copies = 1 if sample.copies is None else sample.copies[..., None]
            yield places, refits.at(need, (refits.weights(need) == 0) * copies).pooled()

    def _terms(self, responses: Responses, need: Need) -> Floats:
        """(trials · groups, 1 + classes): the slope, and each class's shift."""
        logs = np.moveaxis(log_masses(responses.values, need), 3, 0).swapaxes(2, 3)
        labels, weights = (
            packed(np.broadcast_to(each, responses.shape).swapaxes(1, 2))
            for each in (responses.labels, responses.weights)
        )
        slope, shifts = np.ones(labels.shape[:2]), np.zeros((len(logs), *labels.shape[:2]))
        if self.slope:
            slope = np.nan_to_num(
                regressions(packed(logs[1] - logs[0]), labels, weights, True), nan=1
            )
        for label in [1] if len(logs) == 2 else [*range(len(logs))] * _SWEEPS:
            moved = slope[..., None] * logs + shifts[..., None]
            odds = moved[label] - np.logaddexp.reduce(np.delete(moved, label, axis=0))
            step = regressions(packed(odds), packed(labels == label), weights, False)
            shifts[label] += np.nan_to_num(step)  # a class that is absent is left alone
        return np.column_stack([slope.ravel(), shifts.reshape(len(logs), -1).T])


def _best_response(classifiers: Classifiers, training: TrainingSets) -> Need:
    try:
        classifiers.probabilities(np.ascontiguousarray(training.sample.features[:, :1]))
    except NotGivenError:
        return "scores"
    return "probabilities"
