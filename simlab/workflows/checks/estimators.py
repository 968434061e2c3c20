"""What must hold of any error estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from simlab.science.core.kinds import built_in
from simlab.science.estimators.base import Estimator
from simlab.science.measures.base import ERROR_RATE, Measure
from simlab.science.methods import Rule
from simlab.science.rules.histogram import Majority
from simlab.science.tuning.rule import Tuned
from simlab.spec.study import Study
from simlab.workflows.checks.studies import (
    MODELS,
    SAMPLES,
    accepted,
    check_reproducible,
    naming,
    require,
    results,
)

_LARGE_SAMPLE = {"n": 120}
_GROSS_BIAS = 0.15
_MEASURES = ("sensitivity", "auc", "brier")


def check_estimator(estimator: Any, model: Any = None, rule: Any = None) -> None:
    """Try an estimator in a few small studies, to find the usual faults.

    The estimator must run on samples with few or no points of a class, give the same values in any
    batch of trials, leave the sample as it was, and come near the true error in a large sample.
    If it estimates measures, it must do the same for the sensitivity, the AUC and the Brier score.

    Parameters
    ----------
    estimator : str, dict or Estimator
        The estimator, as a spec would give it.
    model : dict or Model, optional
        The model to try it on. By default, a Gaussian and a discrete one, if it accepts them.
    rule : str, dict or Rule, optional
        The rule whose error it estimates. By default, `lda` or `histogram`.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> from simlab.extending import SimpleEstimator, check_estimator
    >>> class Hopeful(SimpleEstimator):
    ...     def estimate_one(self, X, y, predict, refit, rng):
    ...         return 0.0
    >>> check_estimator(Hopeful(), rule="histogram")
    Traceback (most recent call last):
    AssertionError: ... it gives 0 on average, for a true error rate of ...
    """
    estimator = Estimator.parse(estimator)
    measures = (Measure.parse(built_in("measure", name)) for name in _MEASURES)
    shared = {"estimators": [estimator], "measures": [*filter(estimator.serves, measures)]}
    specs = [
        shared | {"model": each, "sample": sample, "rules": [chosen]}
        for each in (MODELS if model is None else [model])
        for chosen in (_usual_rules(estimator) if rule is None else [rule])
        for sample in (*SAMPLES, _LARGE_SAMPLE)
    ]
    for study in accepted(specs):
        with naming(estimator.label, study):
            is_large = study.experiment.sample == _LARGE_SAMPLE
            (_check_near_the_truth if is_large else check_reproducible)(study)


def _usual_rules(estimator: Estimator) -> Iterator[Rule]:
    for name in ("lda", "histogram"):
        rule = Rule.parse(built_in("rule", name))
        yield rule if estimator.applies(rule, ERROR_RATE) else Tuned(candidates=(rule, Majority()))


def _check_near_the_truth(study: Study) -> None:
    cell = study.cells[0]
    columns = [each for each in study.columns if each.has_meaning(cell)]
    values = dict(zip(columns, results(cell, columns, range(8)), strict=True))
    truths = {
        each.at("measure"): values[each] for each in columns if each.variable.startswith("true_")
    }
    for column in (each for each in columns if each.variable.startswith("estimated_")):
        measure = column.measure(cell)
        estimated, true = np.mean(values[column]), np.mean(truths[column.at("measure")])
        what = "error rate" if measure is ERROR_RATE else f"`{measure.label}`"
        require(
            abs(estimated - true) < _GROSS_BIAS,
            f"it gives {estimated:.3g} on average, for a true {what} of {true:.3g}",
        )
