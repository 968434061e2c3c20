"""What must hold of any classification rule, and of any step."""

from dataclasses import replace
from typing import Any

import numpy as np

from simlab.errors import InputError
from simlab.science.batch import Batch
from simlab.science.classifiers.mapped import columns
from simlab.science.core.classifiers import Classifiers, Linear, NotGivenError
from simlab.science.core.refits import Shortcut
from simlab.science.core.responses import Need
from simlab.science.core.samples import Sample
from simlab.science.core.splits import Bootstrap, LeaveOneOut
from simlab.science.estimators.holdout import Holdout
from simlab.science.estimators.resubstitution import Resub
from simlab.science.estimators.trained import Trained
from simlab.science.methods import Rule
from simlab.science.rules.discriminants.rules import Lda
from simlab.science.rules.histogram import Histogram
from simlab.science.steps.base import Step
from simlab.science.steps.pipeline import Pipeline
from simlab.workflows.checks.studies import (
    MODELS,
    SAMPLES,
    TRIALS,
    UNSEEDED,
    accepted,
    check_reproducible,
    naming,
    require,
)

_POSITIVE = {key: MODELS[0][key] for key in ("kind", "features", "test_points")}
_POSITIVE |= {"mean0": 8, "mean1": [9, 8, 9, 8]}


def check_rule(rule: Any, model: Any = None) -> None:
    """Try a rule in a few small studies, to find the usual faults.

    The rule must run on samples with few or no points of a class, give the same values in any
    batch of trials, leave the sample as it was, and learn nothing from held-out points.

    Parameters
    ----------
    rule : str, dict, Rule or scikit-learn classifier
        The rule, as a spec would give it.
    model : dict or Model, optional
        The model to try it on. By default, a Gaussian and a discrete one, if it accepts them.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> from simlab.extending import SimpleRule, check_rule
    >>> class AboveAverage(SimpleRule):
    ...     def train(self, X, y, rng):
    ...         return lambda points: points[:, 0] > X[:, 0].mean()
    >>> check_rule(AboveAverage(), model={"kind": "zipf", "bins": 4, "alpha": 1})
    """
    rule = Rule.parse(rule)
    specs = [
        {"model": each, "sample": sample, "rules": [rule], "estimators": [Resub(), Holdout()]}
        for each in (MODELS if model is None else [model])
        for sample in SAMPLES
    ]
    for study in accepted(specs):
        with naming(rule.label, study):
            check_reproducible(study)
            trained = Batch(study.cells[0], TRIALS).trained(0)
            _check_responses(trained.classifiers, trained.sample)
            if isinstance(rule, Pipeline):
                _check_scores(trained)
            _check_no_leak(trained)
            _check_shortcuts(trained)


def check_step(step: Any, model: Any = None) -> None:
    """Try a step before a rule in a few small studies, to find the usual faults.

    It must pass all that `check_rule` asks, and treat each new point by itself.

    Parameters
    ----------
    step : str, dict, Step or scikit-learn transformer
        The step, as a spec would give it.
    model : dict or Model, optional
        The model to try it on. By default, a Gaussian one whose values are positive.

    Raises
    ------
    AssertionError
        At the first fault, which the message describes.

    Examples
    --------
    >>> from simlab.extending import SimpleStep, check_step
    >>> class Centre(SimpleStep):
    ...     def transformer(self, X, y, rng):
    ...         return lambda points: points - X.mean(axis=0)
    >>> check_step(Centre())
    """
    step, refusals = Step.parse(step), []
    for base in Lda(), Histogram():  # for real features, and for bins
        try:
            return check_rule(
                Pipeline(steps=(step,), base=base, name=step.kind), model or _POSITIVE
            )
        except InputError as error:
            refusals.append(error)
    raise refusals[0]


def _check_scores(trained: Trained) -> None:
    """A step's faults may be too slight to change a label."""
    features, need = trained.sample.features, _finest(trained)
    together, again = (
        each.classifiers.respond(need, features) for each in (trained, replace(trained))
    )
    require(np.allclose(together, again, rtol=1e-9), UNSEEDED)
    apart = trained.classifiers.respond(need, np.ascontiguousarray(features[:, :2]))
    is_same = np.allclose(together[:, :2], apart, rtol=1e-4, atol=1e-6)
    require(is_same, "a point's score depends on the other points that are scored with it")


def _finest(trained: Trained) -> Need:
    given = trained.rule.declared_responses(trained.setting) or ()
    return "scores" if "scores" in given else "labels"


def _check_responses(classifiers: Classifiers, sample: Sample) -> None:
    features = sample.features
    shape: tuple[int, ...] = (len(sample), sample.n, 1)
    if isinstance(form := classifiers.form(), Linear):
        sums = columns(features, form.features) @ form.weights.mT + form.offset[:, None]
        agree = (classifiers.predict(features) == (sums > 0)) | np.isclose(sums, 0)
        require(agree.all(), "its classifiers do not predict as their `form` says")
    try:
        if sample.classes == 2:
            scores = classifiers.scores(features)
            require(scores.shape == shape, f"its scores must have the shape {shape}")
            require(not np.isnan(scores).any(), "its scores must not be NaN")
        chances, shape = classifiers.probabilities(features), (*shape, sample.classes)
    except NotGivenError:
        return
    require(chances.shape == shape, f"its probabilities must have the shape {shape}")
    is_proper = (chances >= 0).all() and np.allclose(chances.sum(axis=-1), 1, atol=1e-4)
    require(is_proper, "its probabilities must be from 0 to 1, and sum to 1 over the classes")


def _check_no_leak(trained: Trained) -> None:
    sample, space = trained.sample, trained.setting.space
    training = Bootstrap(1, stratify=False).training_sets(sample, range(1))
    left_out, moved = training.weights[..., 0] == 0, sample.features.copy()
    if space.discrete:
        moved[left_out] = (moved[left_out] + 1) % space.size
    else:
        moved[left_out] += abs(9 * sample.streams.child("moved").normal(*moved.shape[1:])[left_out])
    labels = (sample.labels + left_out.view(np.uint8)) % sample.classes
    other = sample.but(features=moved, labels=labels.astype(sample.labels.dtype))
    before, after = (
        trained.rule.fit(sets, trained.setting).predict(sample.features)
        for sets in (training, replace(training, sample=other))
    )
    require(np.array_equal(before, after), "a fit depends on points of weight 0, which test it")


def _check_shortcuts(trained: Trained) -> None:
    for splits in (LeaveOneOut(), Bootstrap(20, stratify=False)):
        refits = trained.refits(splits)
        if fast := refits.shortcut.mistakes():
            is_same = np.array_equal(
                fast.wrong, replace(refits, shortcut=Shortcut()).mistakes.wrong
            )
            require(is_same, f"its `shortcut` for {splits} differs from refitting")
