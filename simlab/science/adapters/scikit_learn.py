"""Any scikit-learn classifier as a rule, and any transformer or sampler as a step."""

import warnings
from inspect import isfunction
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PrivateAttr, field_serializer, model_validator

from simlab.science.adapters.predictors import OneClass, OwnPredictors
from simlab.science.adapters.rules import SimpleRule
from simlab.science.adapters.steps import SimpleStep
from simlab.science.core.classifiers import Classifiers
from simlab.science.core.digests import digest_of, is_library
from simlab.science.core.kinds import Kind
from simlab.science.core.responses import Need
from simlab.science.core.samples import TrainingSets
from simlab.science.core.setting import Setting
from simlab.science.numerics.arrays import Ints

_WARNED: set[tuple[str, type[Warning]]] = set()


class _SklearnObject(Kind):
    estimator: Any
    params: dict[str, Any] = Field(default_factory=dict)

    _template: Any = PrivateAttr()

    @field_serializer("estimator", "params", when_used="json")
    def _dump(self, value: Any) -> Any:
        from simlab.science.adapters.sklearn_objects import as_json

        return as_json(value)

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self.identity() == other.identity()

    def __hash__(self) -> int:
        return hash(self.kind)

    @property
    def runs_user_code(self) -> bool:
        return True

    def fingerprints(self) -> dict[str, str]:
        from simlab.science.adapters.sklearn_objects import nested_objects

        parts = nested_objects(self._template.classifier)
        code = {part if isfunction(part) else type(part) for part in parts}
        own = (each for each in code if not is_library(each.__module__))
        return super().fingerprints() | {f"the code of {c.__name__}": digest_of(c) for c in own}


class Sklearn(_SklearnObject, SimpleRule):
    """A scikit-learn classifier or pipeline.

    Each fit is on a fresh clone, in which every `random_state` is set from the trial.

    Examples
    --------
    >>> from sklearn.svm import SVC
    >>> from simlab.kinds import Sklearn
    >>> by_object = Sklearn(estimator=SVC(C=10), name="svc")
    >>> by_name = Sklearn(estimator="sklearn.svm.SVC", params={"C": 10}, name="svc")
    """

    kind: ClassVar[str] = "sklearn"

    estimator: Any
    """The classifier itself, its dotted name such as sklearn.svm.SVC, or a list of the steps of a
    pipeline.
    """
    params: dict[str, Any] = Field(default_factory=dict)
    """The classifier's parameters. Here and in a step of a pipeline, a mapping {estimator: …,
    params: …} stands for an object.
    """
    linear: bool = False
    """Set this if a pipeline or a search is linear, so that its true error can be found exactly."""

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """A bare object in a list of rules, labelled by the class that predicts."""
        from simlab.science.adapters.sklearn_objects import final_step

        return cls(estimator=estimator, name=final_step(estimator))

    @model_validator(mode="after")
    def _build(self) -> Self:
        from simlab.science.adapters.sklearn_objects import Unfitted, build_classifier

        self._template = Unfitted(build_classifier(self.estimator, self.params))
        return self

    def declared_responses(self, setting: Setting) -> frozenset[Need] | None:
        given: set[Need] = {"labels"}
        if hasattr(self._template.classifier, "decision_function"):
            given |= {"scores"}
        if hasattr(self._template.classifier, "predict_proba"):
            given |= {"scores", "probabilities"}
        return (possible := super().declared_responses(setting)) and possible & given

    def takes_gaps_in(self, setting: Setting) -> bool:
        from simlab.science.adapters.sklearn_objects import takes_gaps

        steps = self.short_forms(setting).values()
        return takes_gaps(self._template.classifier) and all(step.takes_gaps for step in steps)

    def train(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        with warnings.catch_warnings(record=True, action="always") as caught:
            classifier = self._template.fitted(X, y, rng)
        # scikit-learn would repeat a warning in each of a million fits.
        for each in caught:
            if (self.label, each.category) not in _WARNED:
                _WARNED.add((self.label, each.category))
                warnings.warn(f"`{self.label}`: {each.message}", each.category, stacklevel=1)
        return classifier

    def _with_form(self, classifiers: OwnPredictors, training: TrainingSets) -> Classifiers:
        """As hyperplanes, linear classifiers have exact true errors."""
        from simlab.science.adapters import sklearn_planes as planes

        is_known = planes.is_linear(self._template.classifier)
        # Probing is slow, and a refit is only ever tested on the sample's points.
        if not (is_known or (self.linear and training.resampled is None)):
            return classifiers
        features = training.sample.features
        weights, offset = np.zeros((*training.shape, features.shape[2])), np.empty(training.shape)
        for at in np.ndindex(training.shape):
            fitted = classifiers.members[at[0]][at[1]].trained
            if isinstance(fitted, OneClass):
                offset[at] = np.inf if fitted.label else -np.inf
            elif is_known:
                weights[at], offset[at] = planes.hyperplane(fitted)
            else:
                weights[at], offset[at] = planes.probed_hyperplane(fitted, features[at[0]])
        return planes.with_planes(self._template.classifier, weights, offset, classifiers)


class SklearnStep(_SklearnObject, SimpleStep):
    """A scikit-learn transformer, or a sampler of imbalanced-learn.

    Each training set gets a fresh clone, in which every `random_state` is set from the trial.

    Examples
    --------
    >>> from sklearn.preprocessing import RobustScaler
    >>> from simlab.kinds import Pipeline, SklearnStep
    >>> by_name = SklearnStep(estimator="sklearn.decomposition.NMF", params={"n_components": 2})
    >>> rules = [Pipeline(steps=[RobustScaler()], base="knn")]
    """

    kind: ClassVar[str] = "sklearn"

    estimator: Any
    """The object itself, its dotted name, or a list of the steps of a pipeline of transformers."""
    params: dict[str, Any] = Field(default_factory=dict)
    """Its parameters, as for the rule `sklearn`."""

    @model_validator(mode="after")
    def _build(self) -> Self:
        from simlab.science.adapters.sklearn_objects import Unfitted, build_step

        self._template = Unfitted(build_step(self.estimator, self.params))
        return self

    @property
    def changes_points(self) -> bool:
        return hasattr(self._template.classifier, "fit_resample")

    def check(self, setting: Setting) -> None:
        """The object checks its input itself."""

    def transformer(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> Any:
        return self._template.seeded(rng).fit(X, y)

    def resample(self, X: NDArray[Any], y: Ints, rng: np.random.Generator) -> tuple[Any, Any]:
        return self._template.seeded(rng).fit_resample(X, y)
