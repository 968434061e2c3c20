"""Building scikit-learn objects from a spec, describing them for a store, and seeding them."""

import inspect
import math
import pkgutil
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from simlab.errors import InputError, Place, unknown
from simlab.science.core.digests import stable_repr
from simlab.science.numerics.arrays import Floats


def build_classifier(estimator: Any, params: Mapping[str, Any]) -> Any:
    """An unfitted classifier that shares nothing with what was given."""
    if isinstance(estimator, str):
        found = _resolve(estimator, ("estimator",))
        if not issubclass(found, ClassifierMixin | MetaEstimatorMixin | Pipeline):
            raise InputError(f"{estimator} is not a classifier", ("estimator",))
    built = _build(estimator, params, ())
    if not is_classifier(built):
        raise InputError(f"{final_step(built)} is not a classifier", ("estimator",))
    return built


def final_step(estimator: Any) -> str:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return (estimator if isinstance(estimator, type) else type(estimator)).__name__


def _resolve(name: str, place: Place) -> type:
    """Only an estimator's class is ever called."""
    module, _, attribute = name.rpartition(".")
    if not module:
        raise InputError(f"needs a full name, such as sklearn.svm.SVC, not {name!r}", place)
    try:
        home = pkgutil.resolve_name(module)
    except Exception as error:
        raise InputError(f"cannot import {module}: {error}", place) from None
    found = getattr(home, attribute, None)
    if found is None:
        names = {each.lower(): each for each in dir(home) if each[0].isupper()}
        problem = unknown("class", attribute, names)
        for lower, proper in names.items():
            problem = problem.replace(f"mean {lower!r}", f"mean {proper!r}")
        raise InputError(f"{module}: {problem}", place)
    if not (isinstance(found, type) and issubclass(found, BaseEstimator)):
        raise InputError(f"{name} is not a scikit-learn estimator", place)
    return found


def _build(estimator: Any, params: Any, place: Place) -> Any:
    at = (*place, "estimator")
    if not isinstance(params, Mapping):
        raise InputError("must be a mapping of keys to values", (*place, "params"))
    values = {key: _value(each, (*place, "params", key)) for key, each in params.items()}
    if isinstance(estimator, str):
        estimator = _resolve(estimator, at)
    elif isinstance(estimator, Mapping):
        estimator = _value(estimator, at)
    elif isinstance(estimator, list | tuple) and estimator:
        steps = ({"estimator": step} if isinstance(step, str) else step for step in estimator)
        estimator = make_pipeline(*(_value(step, (*at, i)) for i, step in enumerate(steps)))
    if not isinstance(estimator, BaseEstimator) and not (
        isinstance(estimator, type) and issubclass(estimator, BaseEstimator)
    ):
        raise InputError(
            f"must be a dotted name, a list of steps or a scikit-learn `BaseEstimator`, "
            f"not {estimator!r:.60}",
            at,
        )
    return _configured(estimator, values, place)


def _configured(estimator: Any, values: dict[str, Any], place: Place) -> Any:
    try:
        if isinstance(estimator, type):
            accepted = inspect.signature(estimator).parameters
            estimator = estimator(**{key: values[key] for key in values if key in accepted})
            values = {key: values[key] for key in values if key not in accepted}
        built = clone(estimator)
        for key in values:
            if key not in built.get_params():
                problem = unknown("parameter", key, built.get_params())
                raise InputError(f"{type(built).__name__}: {problem}", (*place, "params", key))
        built.set_params(**values)
        if hasattr(built, "_parameter_constraints"):  # which `fit` would check in every trial
            built._validate_params()
    except InputError:
        raise
    except (TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(str(error), (*place, "params")) from None
    return built


def _value(given: Any, place: Place) -> Any:
    """A parameter, in which {estimator: …, params: …} stands for an object."""
    if isinstance(given, Mapping):
        names_one = isinstance(given.get("estimator"), str | list | Mapping | BaseEstimator)
        if names_one and given.keys() <= {"estimator", "params"}:
            return _build(given["estimator"], given.get("params", {}), place)
        return {key: _value(each, (*place, key)) for key, each in given.items()}
    if type(given) in (list, tuple):
        return type(given)(_value(each, (*place, index)) for index, each in enumerate(given))
    return given


def as_json(value: Any) -> Any:
    """The form that a spec would give it, as far as there is one."""
    if isinstance(value, BaseEstimator):
        name = f"{type(value).__module__}.{type(value).__qualname__}"
        return {"estimator": name, "params": as_json(value.get_params(deep=False))}
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [as_json(each) for each in value]
    if isinstance(value, np.ndarray | np.generic):
        return as_json(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return value if value is None or isinstance(value, str | int | float) else stable_repr(value)


def nested_objects(value: Any) -> Iterator[Any]:
    """This and all in its parameters: steps, candidates of a search, splitters."""
    yield value
    if isinstance(value, BaseEstimator):
        value = value.get_params(deep=False)
    if isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from nested_objects(part)


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    copy = clone(estimator)
    for part in nested_objects(copy):
        if not isinstance(part, type) and hasattr(part, "random_state"):
            part.random_state = int(rng.integers(2**31))
    return copy


def is_linear(classifier: Any) -> bool:
    """scikit-learn's linear models all inherit one of two `predict` methods."""
    return type(classifier).predict in (LogisticRegression.predict, RidgeClassifier.predict)


def is_logistic(classifier: Any) -> bool:
    """Whether a linear classifier's probabilities are the logistic function of its score."""
    methods = (LogisticRegression.predict_proba, LinearDiscriminantAnalysis.predict_proba)
    return getattr(type(classifier), "predict_proba", None) in methods


def hyperplane(fitted: Any) -> tuple[Floats, float]:
    """The weights and the offset of a linear classifier."""
    weights = fitted.coef_.toarray() if issparse(fitted.coef_) else fitted.coef_
    return np.ravel(weights).astype(float), float(np.ravel(fitted.intercept_)[0])
