"""Building scikit-learn objects from a spec, describing them for a store, and seeding them."""

import copy
import inspect
import math
import pkgutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone, is_classifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from simlab.errors import InputError, Place, unknown
from simlab.science.core.digests import stable_repr
from simlab.science.core.kinds import PLUGIN_MODULES
from simlab.science.numerics.arrays import Ints

_THREAD_COUNTS = ("n_jobs", "nthread", "nthreads", "num_threads", "n_threads", "thread_count")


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


def build_step(estimator: Any, params: Mapping[str, Any]) -> Any:
    built = _build(estimator, params, ())
    if not (hasattr(built, "transform") or hasattr(built, "fit_resample")):
        message = f"{final_step(built)} is neither a transformer nor a sampler"
        raise InputError(message, ("estimator",))
    return built


def takes_gaps(estimator: Any) -> bool:
    """A pipeline's tags do not say, so its first step speaks for it."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan


def is_sklearns(cls: type) -> bool:
    return cls.__module__.startswith("sklearn.")


def final_step(estimator: Any) -> str:
    while isinstance(estimator, Pipeline) and estimator.steps:
        estimator = estimator.steps[-1][1]
    return (estimator if isinstance(estimator, type) else type(estimator)).__name__


def _resolve(name: str, place: Place) -> type:
    """Only an estimator's class is ever called."""
    module, _, attribute = name.rpartition(".")
    if not module:
        raise InputError(f"needs a full name, such as sklearn.svm.SVC, not {name!r}", place)
    home = _module(module, place)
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


def _function(name: Any, place: Place) -> Callable[..., Any]:
    module, _, attribute = str(name).rpartition(".")
    if not module:
        example = "sklearn.feature_selection.f_classif"
        raise InputError(f"needs a function's full name, such as {example}, not {name!r}", place)
    home = _module(module, place)
    if not callable(found := getattr(home, attribute, None)):
        names = [each for each in dir(home) if inspect.isroutine(getattr(home, each, None))]
        raise InputError(f"{module}: {unknown('function', attribute, names)}", place)
    return found


def _module(name: str, place: Place) -> Any:
    try:
        return PLUGIN_MODULES.get(name) or pkgutil.resolve_name(name)
    except Exception as error:
        hint = "" if "." in name else f". If {name}.py is a file of yours, list it under `plugins`"
        raise InputError(f"cannot import {name}: {error}{hint}", place) from None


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
        estimator = _pipeline([_value(step, (*at, i)) for i, step in enumerate(steps)], at)
    if not isinstance(estimator, BaseEstimator) and not (
        isinstance(estimator, type) and issubclass(estimator, BaseEstimator)
    ):
        raise InputError(
            f"must be a dotted name, a list of steps or a scikit-learn `BaseEstimator`, "
            f"not {estimator!r:.60}",
            at,
        )
    return _configured(estimator, values, place)


def _pipeline(steps: list[Any], place: Place) -> Pipeline:
    """A sampler changes the training points, which only imbalanced-learn's pipeline allows."""
    if any(hasattr(step, "fit_resample") for step in steps):
        return _module("imblearn.pipeline", place).make_pipeline(*steps)
    return make_pipeline(*steps)


def _configured(estimator: Any, values: dict[str, Any], place: Place) -> Any:
    try:
        if isinstance(estimator, type):
            estimator, values = _constructed(estimator, values)
        _check_cloning(estimator, place)
        built = clone(estimator)
        known = built.get_params()
        for key in values:
            owner = known.get(key.rpartition("__")[0]) if "__" in key else built
            if key not in known and not _takes_any_key(type(owner)):
                problem = unknown("parameter", key, known)
                raise InputError(f"{type(built).__name__}: {problem}", (*place, "params", key))
        built.set_params(**values)
        if hasattr(built, "_parameter_constraints"):  # which `fit` would check in every trial
            built._validate_params()
    except InputError:
        raise
    except (TypeError, ValueError, RuntimeError, AttributeError) as error:
        raise InputError(str(error), (*place, "params")) from None
    return built


def _constructed(cls: type, values: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """An object, and the values that its constructor does not take."""
    named, takes_any = inspect.signature(cls).parameters, _takes_any_key(cls)
    taken = {key: values[key] for key in values if key in named or (takes_any and "__" not in key)}
    every_core = [key for key in _THREAD_COUNTS if key in named and named[key].default == -1]
    threads = {} if values.keys() & _THREAD_COUNTS else dict.fromkeys(every_core, 1)
    built = cls(**taken, **threads)
    if taken.keys() - built.get_params().keys():  # `clone` would lose these
        built.__sklearn_clone__ = partial(copy.deepcopy, built)
    return built, {key: values[key] for key in values if key not in taken}


def _check_cloning(estimator: Any, place: Place) -> None:
    """An object that came ready made may have had keywords that neither a clone nor a store has."""
    for part in (each for each in nested_objects(estimator) if _takes_any_key(type(each))):
        for key, default in vars(clone(part)).items():
            is_setting = key == key.strip("_") and key not in part.get_params(deep=False)
            if is_setting and as_json(getattr(part, key, default)) != as_json(default):
                raise InputError(
                    f"`get_params` of {type(part).__name__} leaves out `{key}`, so its value would "
                    "be lost; give the class, with its arguments under `params`",
                    (*place, "estimator"),
                )


def _takes_any_key(cls: type) -> bool:
    if not issubclass(cls, BaseEstimator):
        return False
    return any(each.kind is each.VAR_KEYWORD for each in inspect.signature(cls).parameters.values())


def _value(given: Any, place: Place) -> Any:
    """A parameter, in which {estimator: …, params: …} stands for an object.

    {function: NAME} stands for a function, as does a name under a key such as `score_func`.
    """
    if isinstance(given, str) and str(place[-1]).rpartition("_")[2] == "func" and "." in given:
        return _function(given, place)
    if isinstance(given, Mapping):
        if given.keys() == {"function"}:
            return _function(given["function"], (*place, "function"))
        names_one = isinstance(given.get("estimator"), str | list | Mapping | type | BaseEstimator)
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


class Unfitted:
    """An unfitted classifier, and what can be worked out once for all of its fits."""

    def __init__(self, classifier: Any) -> None:
        self.classifier = clone(classifier)
        parts = list(nested_objects(self.classifier))
        self.random = [p for p in parts if not isinstance(p, type) and hasattr(p, "random_state")]
        estimators = [part for part in parts if isinstance(part, BaseEstimator)]
        foreign = [each for each in estimators if not is_sklearns(type(each))]
        self.is_plain = len(estimators) == 1
        # A parameter such as `class_weight` would mean other classes if they were renumbered.
        keys = (key for part in parts if isinstance(part, Mapping) for key in part)
        self.may_renumber = bool(foreign) and all(isinstance(key, str) for key in keys)
        for each in foreign:
            _use_one_thread(each)

    def seeded(self, rng: np.random.Generator) -> Any:
        """A fresh copy. This takes a fraction of the time of `clone`."""
        classifier, random = copy.deepcopy((self.classifier, self.random))
        for part in random:
            part.random_state = int(rng.integers(2**31))
        return classifier

    def fitted(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        """A fresh copy, trained. If y skips a class, XGBoost and its like need other numbers."""
        if not self.may_renumber or (seen := np.unique(y))[-1] < len(seen):
            return self._fit(X, y, rng)
        with suppress(Exception):  # any other fault comes again below
            if np.array_equal((classifier := self._fit(X.copy(), y.copy(), rng)).classes_, seen):
                return classifier
        return _Renumbered(self._fit(X, np.searchsorted(seen, y), rng), seen)

    def _fit(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        classifier = self.seeded(rng)
        # These checks have been made already, but a composite's inner values may be anything.
        trusting = partial(config_context, assume_finite=True, skip_parameter_validation=True)
        with trusting() if self.is_plain else nullcontext():
            classifier.fit(X, y)
        return classifier


class _Renumbered:
    """A classifier that knows its `classes_` as 0, 1, 2 and so on."""

    def __init__(self, classifier: Any, classes: Ints) -> None:
        self._classifier, self.classes_ = classifier, classes

    def predict(self, X: NDArray[Any]) -> Ints:
        return self.classes_[np.asarray(self._classifier.predict(X), np.intp)]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._classifier, name)


def _use_one_thread(estimator: Any) -> None:
    """Unless a number is given. To scikit-learn None means one, but to LightGBM every core."""
    params = estimator.get_params(deep=False)
    counts = {key: params[key] for key in _THREAD_COUNTS if key in params}
    bases = filter(is_sklearns, type(estimator).__mro__)
    is_inherited = any("n_jobs" in inspect.signature(base).parameters for base in bases)
    given = (count for count in counts.values() if count is not None)
    if not is_inherited and (unset := [key for key in counts if counts[key] is None]):
        estimator.set_params(**{unset[0]: next(given, 1)})
